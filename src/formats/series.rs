//! The names of a run's snapshots, and the `.pvd` that lists them for ParaView.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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

    /// Has `write` make the file of a step, at the path that it is given, and lists that file.
    pub fn save(
        &mut self,
        step: u64,
        time: f64,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(step);
        let Some(collection) = &mut self.collection else { return write(&path) };
        // Finishing a file waits for the disk. Under its real name it would be unlisted meanwhile.
        let mut hidden = std::ffi::OsString::from(".");
        hidden.push(path.file_name().unwrap_or_default());
        let hidden = path.with_file_name(hidden);
        write(&hidden).map_err(|error| match error.downcast::<std::io::Error>() {
            Ok(cause) => anyhow::Error::from(cause).context(atomic::cannot_write(&path)),
            Err(error) => error,
        })?;
        std::fs::rename(&hidden, &path).with_context(|| atomic::cannot_write(&path))?;
        collection.add(time, &path)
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
