//! Particle files, checkpoints, pictures and video, to and from plain data.
//!
//! `docs/formats.md` describes every format and limit.

pub mod atomic;
pub mod checkpoint;
mod columns;
mod field;
mod gravity;
pub mod mesh;
pub mod names;
mod options;
pub mod pattern;
mod ply;
mod records;
mod scaling;
mod series;
mod sniff;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
mod tipsy;
mod units;
pub mod video;
mod vtk;
mod writer;

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::particles::Particles;
pub use columns::Columns;
pub use gravity::GravityValues;
pub use options::ReadOptions;
pub use series::Series;
pub use sniff::{Kind, sniff};
pub use writer::{Format, Header, Writer};

/// The contents of a particle file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loaded {
    /// Positions are relative to `origin`.
    pub particles: Particles,
    /// Zero, unless `f32` would lose the detail of coordinates far from zero.
    pub origin: [f64; 3],
    /// The simulated time, where the file records it.
    pub time: f64,
    pub gravity: GravityValues,
    /// What the reader assumed or left out. Show these to the user.
    pub notes: Vec<String>,
}

/// Reads a Tipsy, PLY, CSV, TSV or XYZ file, told apart by content.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let has_options = *options != ReadOptions::default();
    let read = || match sniff::content(path)? {
        (Kind::Checkpoint, _) => {
            bail!("it is a checkpoint, not a particle file; open it by itself")
        }
        // A title can look like the start of a scene.
        (Kind::Scene, _) if !has_options => bail!("it is a scene, not a particle file"),
        (_, None) => table::read(path, options),
        (_, Some(read)) if !has_options => read(path),
        (_, Some(_)) => bail!(
            "it describes its own columns; --columns, --separator, --decimal and --skip-lines \
             are for CSV, TSV and XYZ"
        ),
    };
    let mut loaded = read().with_context(|| text::cannot_read(path))?;
    let names: Vec<_> = loaded.particles.attributes.iter().map(|each| &*each.name).collect();
    if !names.is_empty() {
        let names = text::quote(names.join(", ").as_bytes());
        loaded.notes.push(format!("kept {names} as attributes"));
    }
    Ok(loaded)
}

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
