//! Writing an array of records, whose fields have the names of a table's columns.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;

use super::MAGIC;
use super::literal::quoted;
use crate::formats::atomic::Stream;
use crate::formats::columns::{FIRST_ATTRIBUTE, write_records};
use crate::formats::field::{COLOR, POSITION};
use crate::formats::writer::Chunk;
use crate::particles::Values;

/// The longest text sets the size of its field, so where there is text, `chunk` must have all of it.
pub fn write(file: &mut Stream, chunk: &Chunk) -> Result<()> {
    let Chunk { header, particles, .. } = *chunk;
    let mut fields = Vec::new();
    for field in header.columns.written() {
        let code = match field {
            _ if POSITION.contains(&field) && header.is_shifted() => "<f8",
            _ if COLOR.contains(&field) => "|u1",
            _ => "<f4",
        };
        fields.push(format!("('{}', '{code}')", field.name()));
    }
    let mut columns = chunk.bytes();
    let attributes = particles.attributes.iter().zip(&mut columns[FIRST_ATTRIBUTE..]);
    for ((attribute, bytes), name) in attributes.zip(chunk.names) {
        let code: Cow<str> = match &attribute.values {
            Values::F32(_) => "<f4".into(),
            Values::F64(_) => "<f8".into(),
            Values::I64(_) => "<i8".into(),
            Values::U64(_) => "<u8".into(),
            Values::U8(_) => "|u1".into(),
            Values::U16(_) => "<u2".into(),
            Values::Text(texts) => {
                let width = texts.iter().map(|text| text.chars().count()).fold(1, usize::max);
                let padded = texts
                    .iter()
                    .flat_map(|it| it.chars().chain(std::iter::repeat('\0')).take(width));
                *bytes = padded.flat_map(|c| u32::from(c).to_le_bytes()).collect();
                format!("<U{width}").into()
            }
        };
        fields.push(format!("({}, '{code}')", quoted(name)));
    }
    if chunk.done == 0 {
        let (fields, count) = (fields.join(", "), header.count);
        let dictionary =
            format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': ({count},), }}");
        file.write_all(&preamble(&dictionary))?;
    }
    Ok(write_records(&columns, particles.len(), file)?)
}

/// All that comes before the data, which starts at a multiple of 64 bytes.
pub fn preamble(dictionary: &str) -> Vec<u8> {
    // Version 1 has two bytes for the header's length, and version 2 has four.
    let (version, length_bytes) = if dictionary.len() < 65_000 { (1, 2) } else { (2, 4) };
    let prefix = MAGIC.len() + 2 + length_bytes;
    let end = (prefix + dictionary.len() + 1).next_multiple_of(64);
    let length = &(end - prefix).to_le_bytes()[..length_bytes];
    let mut bytes = [MAGIC, &[version, 0], length, dictionary.as_bytes()].concat();
    bytes.resize(end - 1, b' ');
    bytes.push(b'\n');
    bytes
}
