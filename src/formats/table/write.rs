//! Writing a table, with the fewest digits that read back as the same floats.

use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;

use crate::formats::atomic::AtomicFile;
use crate::formats::writer::{Encoder, Header, velocity};
use crate::particles::Particles;

/// Rows that one thread formats at a time, and rows formatted between writes.
const PIECE: usize = 1 << 11;
const BATCH: usize = 1 << 16;

struct Table {
    origin: [f64; 3],
    separator: u8,
}

/// `mark` goes before the column names, to make them a comment.
pub fn encoder(
    file: &mut AtomicFile,
    header: &Header,
    mark: &str,
    separator: u8,
) -> Result<Box<dyn Encoder>> {
    let mut names = vec!["x", "y", "z", "vx", "vy", "vz"];
    names.extend(header.columns.mass.then_some("mass"));
    names.extend(header.columns.life.then_some("life"));
    if header.columns.color {
        names.extend(["red", "green", "blue"]);
    }
    writeln!(file, "{mark}{}", names.join(&char::from(separator).to_string()))?;
    Ok(Box::new(Table { origin: header.origin, separator }))
}

impl Encoder for Table {
    fn write(&mut self, file: &mut AtomicFile, chunk: &Particles, _done: usize) -> Result<()> {
        for start in (0..chunk.len()).step_by(BATCH) {
            let pieces: Vec<Vec<u8>> = (start..chunk.len().min(start + BATCH))
                .into_par_iter()
                .fold_chunks(PIECE, Vec::new, |mut text, index| {
                    self.put_row(chunk, index, &mut text);
                    text
                })
                .collect();
            pieces.iter().try_for_each(|piece| file.write_all(piece))?;
        }
        Ok(())
    }
}

impl Table {
    fn put_row(&self, chunk: &Particles, index: usize, out: &mut Vec<u8>) {
        let mut digits = zmij::Buffer::new();
        let mut put = |text: &str| {
            out.extend_from_slice(text.as_bytes());
            out.push(self.separator);
        };
        for (value, origin) in chunk.position[index].into_iter().zip(self.origin) {
            if origin == 0.0 {
                put(digits.format(value));
            } else {
                put(&shifted(value, origin));
            }
        }
        let optional = chunk.mass.get(index).into_iter().chain(chunk.life.get(index));
        for &value in velocity(chunk, index).iter().chain(optional) {
            put(digits.format(value));
        }
        for &channel in chunk.color.get(index).into_iter().flatten() {
            put(itoa::Buffer::new().format(channel));
        }
        out.pop();
        out.push(b'\n');
    }
}

/// The sum with as many decimals as `value` needs, which is all that a whole origin needs too.
fn shifted(value: f32, origin: f64) -> String {
    let decimals = value.to_string().split_once('.').map_or(0, |(_, after)| after.len());
    format!("{:.*}", decimals.min(17), origin + f64::from(value))
}
