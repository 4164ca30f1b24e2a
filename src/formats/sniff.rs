//! Telling what a file is from its content.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::atoms::{Dialect, lammps, xyz};
use super::mesh::{self, vertices, vertices::MeshFormat};
use super::{READABLE, ReadOptions, checkpoint, foreign, frames, las, npy, ply, snapshot};
use super::{table, text, tipsy, vtk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scene,
    Checkpoint,
    Particles,
}

/// Fails for a binary file that is none of these, saying what it seems to be.
pub fn sniff(path: &Path) -> Result<Kind> {
    Ok(match content(path, &ReadOptions::default()).with_context(|| text::cannot_read(path))? {
        Content::Scene => Kind::Scene,
        Content::Checkpoint => Kind::Checkpoint,
        _ => Kind::Particles,
    })
}

pub(super) enum Content {
    Scene,
    Checkpoint,
    /// The name is a pattern, such as `s%04d.csv`.
    Numbered,
    Pvd,
    Table,
    Atoms(&'static Dialect),
    Ply,
    Tipsy,
    Vtp,
    Npy,
    Las,
    Snapshot,
    Mesh(MeshFormat),
    /// Text in a format that is not read: what it is, and what to do.
    Foreign(String),
}

impl Content {
    /// The time that the header of a file with this content gives.
    pub fn time(&self, path: &Path) -> Option<f64> {
        match self {
            Self::Atoms(dialect) => dialect.time(path),
            Self::Ply => ply::time(path),
            Self::Tipsy => tipsy::time(path),
            Self::Snapshot => snapshot::time(path),
            Self::Vtp => vtk::time(path),
            _ => None,
        }
        .filter(|time| time.is_finite())
    }
}

pub(super) fn content(path: &Path, options: &ReadOptions) -> Result<Content> {
    if frames::pattern(path).is_some() {
        return Ok(Content::Numbered);
    }
    let (raw, size) = text::first_bytes(path, 1024)?;
    ensure!(!raw.is_empty(), "it is empty");
    let extension = super::extension(path);
    if raw.starts_with(&checkpoint::MAGIC[..raw.len().min(6)]) {
        return Ok(Content::Checkpoint);
    } else if ply::is_ply(&raw) {
        return Ok(Content::Ply);
    } else if raw.starts_with(npy::MAGIC) {
        return Ok(Content::Npy);
    } else if raw.starts_with(las::MAGIC) {
        return Ok(Content::Las);
    } else if raw.starts_with(snapshot::MAGIC) {
        return Ok(Content::Snapshot);
    } else if mesh::is_binary_stl(&raw)
        && (extension == "stl" || vertices::has_stl_size(&raw, size))
    {
        return Ok(Content::Mesh(MeshFormat::BinaryStl));
    } else if let Some(what) = foreign::binary(&raw, &extension) {
        bail!("it is {what}");
    } else if tipsy::is_big_endian(&raw).is_some() {
        return Ok(Content::Tipsy);
    }
    match vtk::file_type(&raw) {
        Some(kind) => vtk_content(&kind),
        None => text_content(&text::start(path)?, &extension, options),
    }
}

fn vtk_content(kind: &str) -> Result<Content> {
    match kind {
        "PolyData" => Ok(Content::Vtp),
        "Collection" => Ok(Content::Pvd),
        _ => bail!(
            "it is VTK's {}, and not PolyData; save it as CSV in ParaView",
            text::quote(kind.as_bytes())
        ),
    }
}

fn text_content(start: &[u8], extension: &str, options: &ReadOptions) -> Result<Content> {
    if ply::is_ply(start) {
        return Ok(Content::Ply);
    } else if let Some(kind) = vtk::file_type(start) {
        return vtk_content(&kind);
    }
    let foreign = foreign::text(start);
    if let Some(at) = memchr::memchr(0, start).filter(|&at| !table::has_rows(&start[..at])) {
        match foreign {
            Some(what) => bail!("it is {what}"),
            None => bail!(
                "it is not text (see byte {at}), and its header is unknown, cut short or damaged; \
                 {READABLE}"
            ),
        }
    }
    let first = text::lines(start).find(|line| table::is_filled(line)).unwrap_or_default();
    // A table's title may be "N = 100" or "[Data]".
    let is_toml = || text::to_string(start).parse::<toml::Table>().is_ok();
    let is_scene = match starts_like_toml(first) {
        true => extension == "toml" || !table::has_rows(start) || is_toml(),
        false => extension == "toml" && !table::has_rows(start),
    };
    Ok(match foreign {
        _ if options.shapes_a_table() => Content::Table,
        _ if lammps::is_item(first) => Content::Atoms(&lammps::DIALECT),
        _ if xyz::is_xyz(start) => Content::Atoms(&xyz::DIALECT),
        _ if options.columns.is_some() && foreign.is_none() => Content::Table,
        _ if let Some(format) = vertices::of_text(start) => Content::Mesh(format),
        _ if is_scene => Content::Scene,
        Some(what) => Content::Foreign(what),
        None => Content::Table,
    })
}

fn starts_like_toml(line: &[u8]) -> bool {
    let in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-. \t\"".contains(byte);
    matches!(line.trim_ascii(), [b'[', b'[' | b'a'..=b'z' | b'A'..=b'Z', ..])
        || line.iter().find(|byte| !in_key(byte)) == Some(&b'=')
}
