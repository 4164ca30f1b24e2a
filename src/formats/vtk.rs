//! VTK's XML formats, for ParaView: `.vtp` for one state and `.pvd` for a series of them.

use std::fmt::Write as _;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::atomic::{self, Stream};
use super::text;
use super::writer::{Chunk, Header};
use crate::particles::Values;

/// Arrays follow the XML as raw bytes, each after its length, and every chunk adds to each of
/// them. Text has no fixed size, so where there is any, `chunk` must have all the particles.
pub(super) fn write(file: &mut Stream, chunk: &Chunk) -> Result<()> {
    let Chunk { header: &Header { count, time, .. }, particles, done, .. } = *chunk;
    let mut columns = chunk.bytes().into_iter();
    let mut next = || columns.next().unwrap_or_default();
    let position = next();
    // The parent element, name, type, components and bytes of each array.
    let mut arrays = vec![
        ("PointData", "velocity", "Float32", 3, next()),
        ("PointData", "mass", "Float32", 1, next()),
        ("PointData", "life", "Float32", 1, next()),
        ("PointData", "color", "UInt8", 3, next()),
    ];
    for ((attribute, name), bytes) in
        particles.attributes.iter().zip(chunk.names).zip(columns.skip(1))
    {
        let (scalar, bytes) = match &attribute.values {
            Values::F32(_) => ("Float32", bytes),
            Values::F64(_) => ("Float64", bytes),
            Values::I64(_) => ("Int64", bytes),
            Values::U64(_) => ("UInt64", bytes),
            // Each string ends in a zero byte.
            Values::Text(all) => (
                "String",
                all.iter().flat_map(|text| text.bytes().filter(|&b| b != 0).chain([0])).collect(),
            ),
        };
        arrays.push(("PointData", name, scalar, 1, bytes));
    }
    let cells =
        |first: usize| (first as u64..).take(particles.len()).flat_map(u64::to_le_bytes).collect();
    let float = if chunk.header.is_shifted() { "Float64" } else { "Float32" };
    arrays.extend([
        ("Points", "Points", float, 3, position),
        // One vertex cell for each point, without which ParaView draws nothing.
        ("Verts", "connectivity", "Int64", 1, cells(done)),
        ("Verts", "offsets", "Int64", 1, cells(done + 1)),
    ]);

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
    let (mut open, mut offset, mut places) = ("PointData", 0, Vec::new());
    for (parent, name, scalar, components, bytes) in arrays.iter().filter(|it| !it.4.is_empty()) {
        if *parent != open {
            writeln!(xml, "</{open}>\n<{parent}>")?;
            open = parent;
        }
        let (tag, name) = (if *scalar == "String" { "Array" } else { "DataArray" }, escape(name));
        writeln!(
            xml,
            r#"<{tag} type="{scalar}" Name="{name}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
        )?;
        let size =
            |rows: usize| (bytes.len() as u128 * rows as u128 / particles.len() as u128) as u64;
        places.push((offset, size(count), size(done), bytes));
        offset += 8 + size(count);
    }
    write!(xml, "</{open}>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_")?;

    let mut put =
        |at, bytes: &[u8]| file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(bytes));
    put(0, xml.as_bytes())?;
    let start = xml.len() as u64;
    for (offset, length, before, bytes) in places {
        put(start + offset, &length.to_le_bytes())?;
        put(start + offset + 8 + before, bytes)?;
    }
    Ok(put(start + offset, b"\n</AppendedData>\n</VTKFile>\n")?)
}

/// A `.pvd`: a list of `.vtp` files in the same folder, each with its time.
pub struct Collection {
    path: PathBuf,
    /// Each member's time and line.
    members: Vec<(f64, String)>,
    is_on_disk: bool,
}

impl Collection {
    const MEMBER: &str = r#"<DataSet timestep=""#;
    const END: &str = "</Collection>\n</VTKFile>\n";

    pub(super) fn new(path: &Path) -> Result<Self> {
        atomic::check(path)?;
        attribute(path)?;
        Ok(Self { path: path.to_owned(), members: Vec::new(), is_on_disk: false })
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

    /// Lists one more file. The list on disk is whole after each, however the program then ends.
    pub fn add(&mut self, time: f64, member: &Path) -> Result<()> {
        let line = format!(r#"{}{time}" part="0" file="{}"/>"#, Self::MEMBER, attribute(member)?);
        let replaces = self.members.pop_if(|(last, _)| *last == time).is_some();
        let is_appended = self.is_on_disk && !replaces && self.append(&line).is_ok();
        self.members.push((time, line));
        if is_appended { Ok(()) } else { self.save() }
    }

    /// Writes over the closing tags, since writing the whole list each time would take N² work.
    fn append(&self, line: &str) -> std::io::Result<()> {
        let mut file = std::fs::File::options().write(true).open(&self.path)?;
        let start = file.seek(SeekFrom::End(-(Self::END.len() as i64)))?;
        file.write_all(format!("{line}\n{}", Self::END).as_bytes()).or_else(|error| {
            // The disk is full, but there is room for what was there before.
            file.seek(SeekFrom::Start(start))?;
            file.write_all(Self::END.as_bytes())?;
            file.set_len(start + Self::END.len() as u64).and(Err(error))
        })
    }

    /// Writes the whole list, and makes it outlast a power cut. An empty one is not written.
    pub fn save(&mut self) -> Result<()> {
        if self.members.is_empty() {
            return Ok(());
        }
        atomic::write(&self.path, |file| {
            writeln!(file, "<?xml version=\"1.0\"?>")?;
            writeln!(file, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
            self.members.iter().try_for_each(|(_, line)| writeln!(file, "{line}"))?;
            Ok(file.write_all(Self::END.as_bytes())?)
        })?;
        self.is_on_disk = true;
        Ok(())
    }
}

/// A file's name as an XML attribute.
fn attribute(path: &Path) -> Result<String> {
    let is_legal = |name: &&str| !name.contains(|c| c < ' ' && !"\t\n\r".contains(c));
    let name = path.file_name().and_then(|name| name.to_str()).filter(is_legal).map(escape);
    name.with_context(|| format!("a .pvd cannot list a name like {path:?}; choose another"))
}

/// Text for an XML attribute.
fn escape(text: &str) -> String {
    let escaped = |c: char| "&<>\"\t\n\r".contains(c).then(|| format!("&#{};", u32::from(c)));
    text.chars().map(|c| escaped(c).unwrap_or_else(|| c.into())).collect()
}
