//! Writing `.vtp`.

use std::fmt::Write as _;
use std::io::{Seek, SeekFrom, Write};

use anyhow::Result;

use super::xml::escape;
use super::{OWN_VALUE, TIME};
use crate::formats::atomic::Stream;
use crate::formats::writer::{Chunk, Header};
use crate::particles::Values;

/// Arrays follow the XML as raw bytes, each after its length, and every chunk adds to each of
/// them. Text has no fixed size, so where there is any, `chunk` must have all the particles.
pub fn write(file: &mut Stream, chunk: &Chunk) -> Result<()> {
    let Chunk { header: &Header { count, time, mut gravity, .. }, particles, done, .. } = *chunk;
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
            Values::U8(_) => ("UInt8", bytes),
            Values::U16(_) => ("UInt16", bytes),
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

    let mut field_data = String::new();
    let own = (gravity.named().into_iter()).filter_map(|(name, value)| {
        Some((format!("{OWN_VALUE}{name}"), format!("{:?}", (*value)?)))
    });
    for (name, value) in [(TIME.into(), time.to_string())].into_iter().chain(own) {
        writeln!(
            field_data,
            r#"<DataArray type="Float64" Name="{name}" NumberOfTuples="1" format="ascii">{value}</DataArray>"#
        )?;
    }
    let mut xml = format!(
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData>
<FieldData>
{field_data}</FieldData>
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
