//! Writing binary little-endian PLY.

use std::io::Write;

use anyhow::Result;

use super::{HIGH_HALF, LOW_HALF, OWN_COMMENT};
use crate::formats::atomic::Stream;
use crate::formats::columns::{FIRST_ATTRIBUTE, write_records};
use crate::formats::field::Field;
use crate::formats::writer::Chunk;
use crate::particles::{Attribute, Values};

/// The type of an integer attribute depends on its values, so `chunk` must have all of them.
pub fn write(file: &mut Stream, chunk: &Chunk) -> Result<()> {
    let Chunk { header, particles, .. } = *chunk;
    let mut properties = Vec::new();
    for field in header.columns.written() {
        let scalar = match field {
            Field::X | Field::Y | Field::Z if header.is_shifted() => "double",
            Field::Red | Field::Green | Field::Blue => "uchar",
            _ => "float",
        };
        properties.push((scalar, field.name().to_owned()));
    }
    let mut columns = chunk.bytes();
    let attributes = particles.attributes.iter().zip(&mut columns[FIRST_ATTRIBUTE..]);
    for ((Attribute { values, .. }, bytes), name) in attributes.zip(chunk.names) {
        if let Some(scalar) = scalar_for(values) {
            if matches!(values, Values::I64(_) | Values::U64(_)) {
                *bytes = bytes.chunks(8).flat_map(|whole| &whole[..4]).copied().collect();
            }
            properties.push((scalar, name.clone()));
        } else if values.is_number() {
            // The two halves have the same bytes as the whole.
            let high = if matches!(values, Values::I64(_)) { "int" } else { "uint" };
            properties.push(("uint", format!("{name}{LOW_HALF}")));
            properties.push((high, format!("{name}{HIGH_HALF}")));
        }
    }
    if chunk.done == 0 {
        writeln!(file, "ply\nformat binary_little_endian 1.0\n{OWN_COMMENT} time {}", header.time)?;
        for (name, value) in { header.gravity }.named() {
            value.map_or(Ok(()), |value| writeln!(file, "{OWN_COMMENT} {name} {value:?}"))?;
        }
        writeln!(file, "element vertex {}", header.count)?;
        properties
            .iter()
            .try_for_each(|(scalar, name)| writeln!(file, "property {scalar} {name}"))?;
        writeln!(file, "end_header")?;
    }
    Ok(write_records(&columns, particles.len(), file)?)
}

/// The PLY type that holds all the values. There is none for text or for 64-bit integers.
pub fn scalar_for(values: &Values) -> Option<&'static str> {
    let numbers = || (0..values.len()).filter_map(|index| values.number(index));
    match values {
        Values::Text(_) => None,
        Values::F32(_) => Some("float"),
        Values::F64(_) => Some("double"),
        Values::U8(_) => Some("uchar"),
        Values::U16(_) => Some("ushort"),
        _ if numbers().all(|value| f64::from(value as i32) == value) => Some("int"),
        _ => numbers().all(|value| f64::from(value as u32) == value).then_some("uint"),
    }
}
