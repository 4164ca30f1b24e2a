//! Writing a table, with the fewest digits that read back as the same floats.

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use super::quotes;
use crate::formats::atomic::Stream;
use crate::formats::writer::Chunk;
use crate::particles::Values;

/// Rows that one thread formats at a time, and rows formatted between writes.
const PIECE: usize = 1 << 11;
const BATCH: usize = 1 << 16;

/// Between spaces, the header is a comment.
pub fn write(file: &mut Stream, chunk: &Chunk, separator: u8) -> Result<()> {
    if chunk.done == 0 {
        let fields = chunk.header.columns.written().map(|field| field.name());
        let names = fields.chain(chunk.names.iter().map(String::as_str));
        let names: Vec<_> = names.map(|name| quotes::quoted(name, separator)).collect();
        let mark: &[u8] = if separator == b' ' { b"# " } else { b"" };
        file.write_all(&[mark, &names.join(&separator), b"\n"].concat())?;
    }
    let count = chunk.particles.len();
    for start in (0..count).step_by(BATCH) {
        let pieces: Vec<Vec<u8>> = (start..count.min(start + BATCH))
            .into_par_iter()
            .fold_chunks(PIECE, Vec::new, |mut text, index| {
                put_row(chunk, index, separator, &mut text);
                text
            })
            .collect();
        pieces.iter().try_for_each(|piece| file.write_all(piece))?;
    }
    Ok(())
}

fn put_row(chunk: &Chunk, index: usize, separator: u8, out: &mut Vec<u8>) {
    let Chunk { header, particles, .. } = chunk;
    let (mut float, mut integer) = (zmij::Buffer::new(), itoa::Buffer::new());
    let mut put = |cell: &[u8]| {
        out.extend_from_slice(cell);
        out.push(separator);
    };
    for (value, origin) in particles.position[index].into_iter().zip(header.origin) {
        match origin {
            0.0 => put(float.format(value).as_bytes()),
            _ => put(shifted(value, origin).as_bytes()),
        }
    }
    let velocity = particles.velocity.get(index).unwrap_or(&[0.0; 3]);
    for &value in velocity.iter().chain(particles.mass.get(index)).chain(particles.life.get(index))
    {
        put(float.format(value).as_bytes());
    }
    for &channel in particles.color.get(index).into_iter().flatten() {
        put(integer.format(channel).as_bytes());
    }
    for attribute in &particles.attributes {
        match &attribute.values {
            // A missing value is an empty cell, which spaces could not show.
            values if separator != b' ' && values.number(index).is_some_and(f64::is_nan) => {
                put(b"")
            }
            Values::F32(values) => put(float.format(values[index]).as_bytes()),
            Values::F64(values) => put(float.format(values[index]).as_bytes()),
            Values::I64(values) => put(integer.format(values[index]).as_bytes()),
            Values::U64(values) => put(integer.format(values[index]).as_bytes()),
            Values::U8(values) => put(integer.format(values[index]).as_bytes()),
            Values::U16(values) => put(integer.format(values[index]).as_bytes()),
            Values::Text(values) => put(&quotes::quoted(&values[index], separator)),
        }
    }
    out.pop();
    out.push(b'\n');
}

/// The sum with as many decimals as `value` needs, which is all that a whole origin needs too.
fn shifted(value: f32, origin: f64) -> String {
    let decimals = value.to_string().split_once('.').map_or(0, |(_, after)| after.len());
    format!("{:.*}", decimals.min(17), origin + f64::from(value))
}
