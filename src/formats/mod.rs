//! Particle files, checkpoints, pictures and video, to and from plain data.
//!
//! `docs/formats.md` describes every format and limit.

pub mod atomic;
mod atoms;
pub mod cache;
pub mod checkpoint;
mod columns;
mod field;
mod foreign;
mod frames;
mod gravity;
mod las;
pub mod lettering;
pub mod mesh;
mod named;
pub mod names;
mod npy;
pub mod pattern;
pub mod picture;
mod ply;
mod records;
mod scaling;
mod series;
mod snapshot;
mod sniff;
mod splats;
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

use anyhow::{Context, Result, bail, ensure};

use crate::particles::Particles;
pub use crate::scene::reading::ReadOptions;
pub use columns::Columns;
use frames::Part;
pub use frames::{Frames, members};
pub use gravity::GravityValues;
pub use npy::preamble as npy_preamble;
pub use series::Series;
use sniff::Content;
pub use sniff::{Kind, sniff};
pub use writer::{Format, Header, Writer};

const READABLE: &str = "Sparkfield reads CSV, TSV, XYZ, PTS, PLY, LAS, LAZ, NumPy, Tipsy, HDF5 \
                        snapshots, LAMMPS dumps, VTP, OBJ and STL";
/// The note of [`read`] for a series, or a file of several frames.
pub const FIRST_FRAME_NOTE: &str = "it has several frames, and the first was read";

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
    /// The unit of the positions, where the file names it.
    pub length_unit: Option<String>,
    /// Whether the particles are atoms or grains, which are drawn as spheres and feel no gravity.
    pub holds_atoms: bool,
    /// Whether it is a frame of a series, and not the last.
    pub has_more_frames: bool,
    /// What the reader assumed or left out. Show these to the user.
    pub notes: Vec<String>,
}

impl Loaded {
    /// The size of the particles' numbers in memory.
    pub fn bytes(&self) -> usize {
        columns::bytes(&self.particles).iter().map(|column| column.len()).sum()
    }

    /// Makes the positions relative to another origin, such as that of a series' first frame.
    pub fn move_origin(&mut self, origin: [f64; 3]) {
        let shift = [0, 1, 2].map(|axis| self.origin[axis] - origin[axis]);
        for position in self.particles.position.iter_mut().filter(|_| shift != [0.0; 3]) {
            *position = [0, 1, 2].map(|axis| (f64::from(position[axis]) + shift[axis]) as f32);
        }
        self.origin = origin;
    }
}

/// Reads a particle file, whose format is told by its content. Of a series it reads the first frame.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let mut loaded = match sniff::content(path, options) {
        Ok(Content::Numbered | Content::Pvd) => Frames::open(path, options)?.read(0)?,
        _ => read_part(path, Part::First, options)?,
    };
    loaded.notes.extend(loaded.has_more_frames.then(|| FIRST_FRAME_NOTE.into()));
    Ok(loaded)
}

fn read_part(path: &Path, part: Part, options: &ReadOptions) -> Result<Loaded> {
    let loaded = decode(path, part, options).and_then(|loaded| {
        ensure!(!loaded.particles.is_empty(), "it has no particles, or none that are valid");
        Ok(loaded)
    });
    let mut loaded = loaded.with_context(|| text::cannot_read(path))?;
    splats::add_colors(&mut loaded);
    let names: Vec<_> = loaded.particles.attributes.iter().map(|each| &*each.name).collect();
    if !names.is_empty() {
        loaded.notes.push(format!("kept {} as attributes", text::quote_list(&names)));
    }
    Ok(loaded)
}

fn decode(path: &Path, part: Part, options: &ReadOptions) -> Result<Loaded> {
    let content = sniff::content(path, options)?;
    let takes_columns = matches!(content, Content::Atoms(_) | Content::Vtp | Content::Npy);
    ensure!(
        matches!(content, Content::Table | Content::Foreign(_) | Content::Checkpoint)
            || !options.shapes_a_table() && (takes_columns || options.columns.is_none()),
        "it describes its own columns; --columns, --separator, --decimal and --skip-lines are for \
         tables, as are those keys in a scene's `read`"
    );
    match (content, part) {
        (Content::Checkpoint, _) => {
            bail!("it is a checkpoint, not a particle file; open it by itself")
        }
        (Content::Scene, _) => bail!("it is a scene, not a particle file"),
        (Content::Numbered | Content::Pvd, _) => bail!("it is a series within a series"),
        (Content::Foreign(what), _) => bail!("it is {what}"),
        (Content::Table, _) => table::read(path, options),
        (Content::Atoms(dialect), Part::Text(place)) => dialect.read(path, place, options),
        (Content::Atoms(dialect), _) => dialect.read(path, atoms::Place::START, options),
        (Content::Ply, _) => ply::read(path, options),
        (Content::Tipsy, _) => tipsy::read(path, options),
        (Content::Npy, Part::Index(frame)) => npy::read(path, frame, options),
        (Content::Npy, _) => npy::read(path, 0, options),
        (Content::Las, _) => las::read(path, options),
        (Content::Snapshot, _) => snapshot::read(path, options),
        (Content::Mesh(format), _) => mesh::vertices::read(path, format, options),
        (Content::Vtp, _) => vtk::read(path, options),
    }
}

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
