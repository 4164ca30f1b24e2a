//! Tipsy, the N-body snapshot format: a header, then gas, dark and star records.

use std::io::{Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::atomic::AtomicFile;
use super::field::Field::{Mass, Vx, Vy, Vz, X, Y, Z};
use super::records::{Layout, Scalar, Slots};
use super::scaling::Scaling;
use super::writer::{Encoder, Header, velocity};
use super::{Loaded, text};
use crate::particles::Particles;

/// One of the three kinds of record. Each starts with mass, position and velocity.
struct Family {
    /// Four-byte fields in a record.
    fields: usize,
    /// How its particles are drawn, which is also how the writer knows them again.
    color: [u8; 3],
}

/// Gas, dark matter and stars, in the file's order.
const FAMILIES: [Family; 3] = [
    Family { fields: 12, color: [255, 122, 150] },
    Family { fields: 9, color: [58, 66, 122] },
    Family { fields: 11, color: [255, 236, 208] },
];
const DARK: usize = 1;
const HEADER_BYTES: usize = 32;

/// Tipsy has no magic number. Its count of dimensions serves as one, and gives the byte order.
fn is_big_endian(start: &[u8]) -> Option<bool> {
    match start.get(12..16)? {
        [0, 0, 0, 2 | 3] => Some(true),
        [2 | 3, 0, 0, 0] => Some(false),
        _ => None,
    }
}

pub(super) fn is_tipsy(start: &[u8]) -> bool {
    is_big_endian(start).is_some()
}

pub(super) fn read(path: &Path) -> Result<Loaded> {
    let file = text::open(path)?;
    let size = file.metadata()?.len();
    let mut header = Vec::new();
    file.take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    ensure!(header.len() == HEADER_BYTES, "it is cut short at byte {size}, in its Tipsy header");
    let big_endian = is_big_endian(&header).context("it is not a Tipsy file")?;
    let time = Scalar::F64.value(big_endian, &header);
    ensure!(time.is_finite(), "the time at byte 0 is not a finite number");
    let [total, gas, dark, stars] =
        [8, 16, 20, 24].map(|at| Scalar::U32.value(big_endian, &header[at..]) as u64);
    let counts = [gas, dark, stars];
    ensure!(
        total == gas + dark + stars,
        "its Tipsy header is damaged: the total at byte 8 is {total}, but it has {gas} gas, {dark} \
         dark and {stars} star particles"
    );
    ensure!(total > 0, "it has no particles");
    let body: u64 =
        FAMILIES.iter().zip(counts).map(|(family, count)| 4 * family.fields as u64 * count).sum();
    let end = HEADER_BYTES as u64 + body;
    ensure!(
        size == end,
        "it ends at byte {size}, but the {total} particles of its Tipsy header should end at {end}; {}",
        if size < end { "it is cut short" } else { "only single-precision Tipsy is read" }
    );

    let fields = [Mass, X, Y, Z, Vx, Vy, Vz].into_iter().zip((0..).step_by(4));
    let fields = fields.map(|(field, offset)| (field, Scalar::F32, offset)).collect();
    let mut layout = Layout { record_bytes: 0, big_endian, fields };
    let mut particles = layout.allocate(total as usize)?;
    let (mut slots, mut start) = (Slots::new(&mut particles), HEADER_BYTES as u64);
    for (family, count) in FAMILIES.iter().zip(counts) {
        layout.record_bytes = 4 * family.fields;
        layout.read(path, start, slots.take(count as usize), &Scaling::NONE)?;
        start += count * layout.record_bytes as u64;
    }
    // Dark matter alone would be too dim to see, and is also how plain particles are written.
    if dark < total {
        for (family, count) in FAMILIES.iter().zip(counts) {
            particles.color.extend(std::iter::repeat_n(family.color, count as usize));
        }
    }
    if particles.mass.iter().all(|&mass| mass == 0.0) {
        particles.mass = Vec::new();
    }
    Ok(Loaded { particles, time, ..Loaded::default() })
}

/// Writes standard (big-endian) Tipsy.
struct Tipsy {
    header: Header,
    counts: [u32; 3],
    /// The family being written. It only rises, since rows keep their order.
    family: usize,
}

pub(super) fn encoder(file: &mut AtomicFile, header: &Header) -> Result<Box<dyn Encoder>> {
    ensure!(
        i32::try_from(header.count).is_ok(),
        "Tipsy holds at most 2^31 - 1 particles; use .ply"
    );
    // The families' sizes are known only at the end.
    file.write_all(&[0; HEADER_BYTES])?;
    Ok(Box::new(Tipsy { header: header.clone(), counts: [0; 3], family: 0 }))
}

impl Encoder for Tipsy {
    fn write(&mut self, file: &mut AtomicFile, chunk: &Particles, _done: usize) -> Result<()> {
        for (index, &position) in chunk.position.iter().enumerate() {
            let color = chunk.color.get(index);
            let family = FAMILIES.iter().position(|family| Some(&family.color) == color);
            self.family = self.family.max(family.unwrap_or(DARK));
            self.counts[self.family] += 1;

            let mut fields = [0.0; 12];
            fields[0] = chunk.mass.get(index).copied().unwrap_or(0.0);
            for (axis, (value, origin)) in position.into_iter().zip(self.header.origin).enumerate()
            {
                fields[1 + axis] =
                    if origin == 0.0 { value } else { (origin + f64::from(value)) as f32 };
            }
            fields[4..7].copy_from_slice(&velocity(chunk, index));
            let bytes = fields.map(f32::to_be_bytes);
            file.write_all(bytes[..FAMILIES[self.family].fields].as_flattened())?;
        }
        Ok(())
    }

    fn finish(&mut self, file: &mut AtomicFile) -> Result<()> {
        let [gas, dark, stars] = self.counts;
        file.rewind()?;
        file.write_all(&self.header.time.to_be_bytes())?;
        let words = [gas + dark + stars, 3, gas, dark, stars].map(u32::to_be_bytes);
        Ok(file.write_all(words.as_flattened())?)
    }
}
