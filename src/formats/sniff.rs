//! Telling what a file is from its content.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Loaded, checkpoint, ply, table, text, tipsy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scene,
    Checkpoint,
    Particles,
}

/// Fails for a file that is none of these, saying what it seems to be.
pub fn sniff(path: &Path) -> Result<Kind> {
    Ok(content(path).with_context(|| text::cannot_read(path))?.0)
}

/// Reads a format that describes its own columns.
type Reader = fn(&Path) -> Result<Loaded>;

/// Formats that people will try, and what to do about each.
const FOREIGN: [(&[u8], &str); 12] = [
    (b"\x1f\x8b\x08", "compressed with gzip; unpack it first"),
    (b"PK\x03\x04", "a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"),
    (b"LASF", "a LAS or LAZ file; convert it to PLY, with PDAL or CloudCompare"),
    (b"# .PCD", "a PCD file; convert it to PLY"),
    (b"\x89HDF", "an HDF5 file; export the particles as Tipsy or CSV"),
    (b"\x93NUMPY", "a NumPy array; write it with numpy.savetxt"),
    (b"\x89PNG", "a picture, not particles"),
    (b"GIF8", "a picture, not particles"),
    (b"<?xml", "XML, such as VTK, which Sparkfield only writes; use PLY or CSV"),
    (b"<VTKFile", "a VTK file, which Sparkfield only writes; use PLY or CSV"),
    (b"# vtk DataFile", "a VTK file, which Sparkfield only writes; use PLY or CSV"),
];

/// Particles that have no reader are a table.
pub(super) fn content(path: &Path) -> Result<(Kind, Option<Reader>)> {
    let mut raw = Vec::new();
    text::open(path)?.take(64).read_to_end(&mut raw)?;
    ensure!(!raw.is_empty(), "it is empty");
    if raw.starts_with(&checkpoint::MAGIC[..raw.len().min(6)]) {
        return Ok((Kind::Checkpoint, None));
    } else if ply::is_ply(&raw) {
        return Ok((Kind::Particles, Some(ply::read)));
    } else if tipsy::is_big_endian(&raw).is_some() {
        return Ok((Kind::Particles, Some(tipsy::read)));
    } else if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| raw.starts_with(magic)) {
        bail!("it is {what}");
    }

    let start = text::start(path)?;
    if ply::is_ply(&start) {
        return Ok((Kind::Particles, Some(ply::read)));
    }
    if let Some(at) = memchr::memchr(0, &start).filter(|&at| !table::has_rows(&start[..at])) {
        bail!(
            "it is not text (see byte {at}), and does not start as Tipsy, PLY or a checkpoint \
             does; if it is one of those, its header is cut short or damaged"
        );
    }
    let first =
        text::lines(&start).find(|line| !table::is_blank(line) && table::comment(line).is_none());
    let named_so = super::extension(path) == "toml";
    // A table's title may be "N = 100" or "[Data]".
    let is_toml = || text::to_string(&start).parse::<toml::Table>().is_ok();
    let is_scene = match first.is_some_and(starts_like_toml) {
        true => named_so || !table::has_rows(&start) || is_toml(),
        false => named_so && !table::has_rows(&start),
    };
    Ok((if is_scene { Kind::Scene } else { Kind::Particles }, None))
}

fn starts_like_toml(line: &[u8]) -> bool {
    let in_key = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-. \t\"".contains(byte);
    matches!(line.trim_ascii(), [b'[', b'[' | b'a'..=b'z' | b'A'..=b'Z', ..])
        || line.iter().find(|byte| !in_key(byte)) == Some(&b'=')
}
