//! Tipsy, the N-body snapshot format: a header, then gas, dark and star records.

use std::io::{Seek, Write};

use anyhow::{Result, ensure};

use super::atomic::AtomicFile;
use super::writer::{Encoder, Header, velocity};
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
    Ok(Box::new(Tipsy { header: *header, counts: [0; 3], family: 0 }))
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
