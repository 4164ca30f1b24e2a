//! The names of a run's snapshots, and the `.pvd` that lists them for ParaView.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::pattern::Pattern;
use super::vtk::Collection;
use super::{Format, atomic, extension};

/// Where each saved step of a run goes.
pub struct Series {
    path: PathBuf,
    /// `None` if every step replaces the one file.
    pattern: Option<Pattern>,
    collection: Option<Collection>,
}

impl Series {
    /// Fails now if the files could not be written later. `many` if several steps will be saved.
    pub fn new(path: &Path, many: bool) -> Result<Self> {
        let kind = extension(path);
        let member = if kind == "pvd" { path.with_extension("vtp") } else { path.to_owned() };
        if kind != "spark" {
            Format::of(&member)?;
        }
        // A checkpoint with no place for a number is kept up to date instead.
        let needs_numbers = kind == "pvd" || many && kind != "spark";
        let pattern =
            Pattern::parse(&member).or_else(|| needs_numbers.then(|| Pattern::after_stem(&member)));
        let is_listed = needs_numbers && extension(&member) == "vtp";
        let list = match Pattern::parse(path) {
            Some(pattern) => pattern.unnumbered().with_extension("pvd"),
            None if kind == "pvd" => path.to_owned(),
            None => path.with_extension("pvd"),
        };
        let collection = is_listed.then(|| Collection::new(&list)).transpose()?;
        let series = Self { path: member, pattern, collection };
        atomic::check(&series.path(0))?;
        Ok(series)
    }

    pub fn path(&self, step: u64) -> PathBuf {
        self.pattern.as_ref().map_or_else(|| self.path.clone(), |pattern| pattern.path(step))
    }

    /// The one file that a checkpoint of any step would go to, if there is one.
    pub fn checkpoint(&self) -> Option<&Path> {
        (self.pattern.is_none() && extension(&self.path) == "spark").then_some(&self.path)
    }

    /// The `.pvd`, if there is one.
    pub fn collection(&mut self) -> Option<&mut Collection> {
        self.collection.as_mut()
    }
}
