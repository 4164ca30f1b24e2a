//! VTK's XML formats, for ParaView: `.vtp` for one state and `.pvd` for a series of them.

use std::fmt::Write as _;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

use super::atomic::{self, AtomicFile};
use super::text;
use super::writer::{Encoder, Header, put_floats, velocity};
use crate::particles::Particles;

#[derive(Clone, Copy, PartialEq)]
enum Array {
    Velocity,
    Mass,
    Life,
    Color,
    Points,
    /// With `Offsets`, one vertex cell for each point, without which ParaView draws nothing.
    Connectivity,
    Offsets,
}

impl Array {
    /// The parent element, name, type, components and bytes for each particle.
    fn layout(self, header: &Header) -> (&'static str, &'static str, &'static str, usize, usize) {
        match self {
            Self::Velocity => ("PointData", "velocity", "Float32", 3, 12),
            Self::Mass => ("PointData", "mass", "Float32", 1, 4),
            Self::Life => ("PointData", "life", "Float32", 1, 4),
            Self::Color => ("PointData", "color", "UInt8", 3, 3),
            Self::Points if header.is_shifted() => ("Points", "Points", "Float64", 3, 24),
            Self::Points => ("Points", "Points", "Float32", 3, 12),
            Self::Connectivity => ("Verts", "connectivity", "Int64", 1, 8),
            Self::Offsets => ("Verts", "offsets", "Int64", 1, 8),
        }
    }
}

/// Arrays follow the XML as raw bytes, each after its length. Every chunk adds to each of them.
struct PolyData {
    header: Header,
    /// Each array, and where in the file its next value goes.
    arrays: Vec<(Array, u64)>,
}

pub(super) fn encoder(file: &mut AtomicFile, header: &Header) -> Result<Box<dyn Encoder>> {
    let Header { count, time, ref columns, .. } = *header;
    let present = [
        (Array::Velocity, true),
        (Array::Mass, columns.mass),
        (Array::Life, columns.life),
        (Array::Color, columns.color),
        (Array::Points, true),
        (Array::Connectivity, true),
        (Array::Offsets, true),
    ];
    let mut xml = format!(
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData>
<FieldData>
<DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{time}</DataArray>
</FieldData>
<Piece NumberOfPoints="{count}" NumberOfVerts="{count}">
<PointData>
"#
    );
    let (mut open, mut offset, mut extents) = ("PointData", 0, Vec::new());
    for (array, _) in present.into_iter().filter(|(_, present)| *present) {
        let (parent, name, scalar, components, bytes) = array.layout(header);
        if parent != open {
            writeln!(xml, "</{open}>\n<{parent}>")?;
            open = parent;
        }
        writeln!(
            xml,
            r#"<DataArray type="{scalar}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
        )?;
        let length = bytes as u64 * count as u64;
        extents.push((array, offset, length));
        offset += 8 + length;
    }
    write!(xml, "</{open}>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_")?;
    file.write_all(xml.as_bytes())?;

    let start = xml.len() as u64;
    let mut arrays = Vec::new();
    for (array, offset, length) in extents {
        file.seek(SeekFrom::Start(start + offset))?;
        file.write_all(&length.to_le_bytes())?;
        arrays.push((array, start + offset + 8));
    }
    Ok(Box::new(PolyData { header: header.clone(), arrays }))
}

impl Encoder for PolyData {
    fn write(&mut self, file: &mut AtomicFile, chunk: &Particles, done: usize) -> Result<()> {
        let mut out = Vec::new();
        let cells =
            |first: usize| (first..first + chunk.len()).flat_map(|n| (n as u64).to_le_bytes());
        for (array, next) in &mut self.arrays {
            out.clear();
            match array {
                Array::Velocity => {
                    (0..chunk.len())
                        .for_each(|index| put_floats(&velocity(chunk, index), &mut out));
                }
                Array::Mass => put_floats(&chunk.mass, &mut out),
                Array::Life => put_floats(&chunk.life, &mut out),
                Array::Color => out.extend_from_slice(chunk.color.as_flattened()),
                Array::Points => {
                    chunk.position.iter().for_each(|&at| self.header.put_position(at, &mut out));
                }
                Array::Connectivity => out.extend(cells(done)),
                Array::Offsets => out.extend(cells(done + 1)),
            }
            file.seek(SeekFrom::Start(*next))?;
            file.write_all(&out)?;
            *next += out.len() as u64;
        }
        Ok(())
    }

    fn finish(&mut self, file: &mut AtomicFile) -> Result<()> {
        file.seek(SeekFrom::End(0))?;
        Ok(file.write_all(b"\n</AppendedData>\n</VTKFile>\n")?)
    }
}

/// A `.pvd`: a list of `.vtp` files in the same folder, each with its time.
pub struct Collection {
    path: PathBuf,
    /// Each member's time and line.
    members: Vec<(f64, String)>,
    saved_at: Option<Instant>,
}

impl Collection {
    const MEMBER: &str = r#"<DataSet timestep=""#;

    pub(super) fn new(path: &Path) -> Result<Self> {
        atomic::check(path)?;
        attribute(path)?;
        Ok(Self { path: path.to_owned(), members: Vec::new(), saved_at: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the members that an earlier run listed, up to `time`.
    pub fn resume(&mut self, time: f64) {
        let old = text::read_to_string(&self.path, 1 << 28).unwrap_or_default();
        let member = |line: &str| {
            let (at, _) = line.strip_prefix(Self::MEMBER)?.split_once('"')?;
            Some((at.parse().ok().filter(|&at| at <= time)?, line.to_owned()))
        };
        self.members = old.lines().filter_map(member).collect();
    }

    /// Saves the list now and then, so that a run can be watched. Call `save` at the end.
    pub fn add(&mut self, time: f64, member: &Path) -> Result<()> {
        let line = format!(r#"{}{time}" part="0" file="{}"/>"#, Self::MEMBER, attribute(member)?);
        self.members.pop_if(|(last, _)| *last == time);
        self.members.push((time, line));
        if self.saved_at.is_none_or(|at| at.elapsed().as_secs() >= 1) {
            self.save()
        } else {
            Ok(())
        }
    }

    /// An empty list is not written.
    pub fn save(&mut self) -> Result<()> {
        if self.members.is_empty() {
            return Ok(());
        }
        self.saved_at = Some(Instant::now());
        atomic::write(&self.path, |file| {
            writeln!(file, "<?xml version=\"1.0\"?>")?;
            writeln!(file, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
            self.members.iter().try_for_each(|(_, line)| writeln!(file, "{line}"))?;
            Ok(writeln!(file, "</Collection>\n</VTKFile>")?)
        })
    }
}

/// A file's name as an XML attribute.
fn attribute(path: &Path) -> Result<String> {
    let name = path.file_name().and_then(|name| name.to_str()).and_then(escape);
    name.with_context(|| format!("a .pvd cannot list a name like {path:?}; choose another"))
}

/// Text for an XML attribute, unless it has a character that XML forbids.
fn escape(text: &str) -> Option<String> {
    text.chars()
        .map(|c| match c {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => Some(format!("&#{};", u32::from(c))),
            '\0'..' ' => None,
            _ => Some(c.to_string()),
        })
        .collect()
}
