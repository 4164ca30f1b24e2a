//! Writing binary little-endian PLY.

use std::io::Write;

use anyhow::Result;

use super::TIME_COMMENT;
use crate::formats::atomic::AtomicFile;
use crate::formats::writer::{Encoder, Header, put_floats, velocity};
use crate::particles::Particles;

struct Ply(Header);

pub fn encoder(file: &mut AtomicFile, header: &Header) -> Result<Box<dyn Encoder>> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\n{TIME_COMMENT} {}", header.time)?;
    writeln!(file, "element vertex {}", header.count)?;
    let groups: [(bool, &str, &[&str]); 5] = [
        (true, if header.is_shifted() { "double" } else { "float" }, &["x", "y", "z"]),
        (true, "float", &["vx", "vy", "vz"]),
        (header.columns.mass, "float", &["mass"]),
        (header.columns.life, "float", &["life"]),
        (header.columns.color, "uchar", &["red", "green", "blue"]),
    ];
    for (_, scalar, names) in groups.iter().filter(|(present, ..)| *present) {
        names.iter().try_for_each(|name| writeln!(file, "property {scalar} {name}"))?;
    }
    writeln!(file, "end_header")?;
    Ok(Box::new(Ply(header.clone())))
}

impl Encoder for Ply {
    fn write(&mut self, file: &mut AtomicFile, chunk: &Particles, _done: usize) -> Result<()> {
        let mut record = Vec::new();
        for (index, &position) in chunk.position.iter().enumerate() {
            record.clear();
            self.0.put_position(position, &mut record);
            put_floats(&velocity(chunk, index), &mut record);
            put_floats(chunk.mass.get(index..=index).unwrap_or_default(), &mut record);
            put_floats(chunk.life.get(index..=index).unwrap_or_default(), &mut record);
            record.extend(chunk.color.get(index).into_iter().flatten());
            file.write_all(&record)?;
        }
        Ok(())
    }
}
