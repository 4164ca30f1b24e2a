//! Particle files, checkpoints, pictures and video, to and from plain data.
//!
//! `docs/formats.md` describes every format and limit.

pub mod atomic;
pub mod checkpoint;
mod options;
pub mod pattern;
mod ply;
mod sniff;
mod table;
pub mod text;
mod tipsy;
pub mod video;
pub mod vtk;
mod writer;

use std::path::Path;

use anyhow::{Result, bail};

use crate::particles::Particles;
pub use options::ReadOptions;
pub use sniff::{Kind, sniff};
pub use writer::{Columns, Format, Header, Writer};

/// The contents of a particle file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loaded {
    /// Positions are relative to `origin`.
    pub particles: Particles,
    /// Zero, unless `f32` would lose the detail of coordinates far from zero.
    pub origin: [f64; 3],
    /// The simulated time, where the file records it.
    pub time: f64,
    /// What the reader assumed or left out. Show these to the user.
    pub notes: Vec<String>,
}

/// Reads a Tipsy, PLY, CSV, TSV or XYZ file, told apart by content.
pub fn read(path: &Path, _options: &ReadOptions) -> Result<Loaded> {
    bail!("cannot read {}: this build has no particle readers", path.display())
}

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
