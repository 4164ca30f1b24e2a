//! The body of a binary PLY file.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};

use super::Vertices;
use super::header::{Element, Header};
use crate::formats::columns::{Columns, Slots};
use crate::formats::field::Column;
use crate::formats::records::{Layout, Scalar};
use crate::formats::scaling::{self, Rows};
use crate::formats::text::{self, quote};
use crate::formats::{Loaded, ReadOptions};

pub fn read(
    path: &Path,
    header: &Header,
    vertices: Vertices,
    big_endian: bool,
    options: &ReadOptions,
) -> Result<Loaded> {
    let file = BufReader::with_capacity(1 << 16, text::open(path)?);
    let mut walker = Walker { size: file.get_ref().metadata()?.len(), file, offset: 0, big_endian };
    walker.skip(header.bytes as u128, vertices.element)?;
    // Vertices with lists differ in size, so their other values and their offsets are gathered.
    let (mut start, mut gathered, mut offsets) = (0, Vec::new(), Vec::new());
    for element in &header.elements {
        start = if element.is_vertex() { walker.offset } else { start };
        // The size of the records if their lists are empty.
        let sizes = element.properties.iter().map(|it| it.length.unwrap_or(it.scalar).bytes());
        let least = u128::from(element.count) * sizes.sum::<usize>() as u128;
        if element.properties.iter().all(|property| property.length.is_none()) {
            walker.skip(least, element)?;
            continue;
        }
        walker.require(least, element)?;
        for _ in 0..element.count {
            offsets.extend(element.is_vertex().then_some(walker.offset));
            walker.record(element, &mut gathered)?;
        }
    }
    // Some programs end the file with a line break.
    let (end, size, mut rest) = (walker.offset, walker.size, Vec::new());
    walker.file.take(64).read_to_end(&mut rest)?;
    ensure!(
        matches!(rest[..], [] | [b'\n'] | [b'\r', b'\n']),
        "its data should end at byte {end} but runs to {size}, so a count or a type in its header \
         is wrong; export it again"
    );

    let typed = vertices.columns.iter().zip(&vertices.element.properties);
    let values = typed.filter(|(column, _)| **column != Column::List).map(|(&column, property)| {
        let unsigned = matches!(column, Column::Field(field) if vertices.signed.contains(&field));
        (column, if unsigned { Scalar::U8 } else { property.scalar })
    });
    let layout = Layout::packed(values, big_endian);
    let columns = Columns::holding(&vertices.columns, vertices.attributes);
    let count = usize::try_from(vertices.element.count)?;
    scaling::load(options, vertices.byte_colors, |scaling, extent| {
        let count = extent.of(count);
        let mut particles = columns.allocate(count)?;
        let slots = Slots::new(&mut particles);
        let place = |row: usize| format!("the record at byte {}", offsets[row]);
        let tally = match gathered.get(..count * layout.record_bytes) {
            Some(records) => layout.decode(records, slots, scaling, place)?,
            None => layout.read(path, start, slots, scaling)?,
        };
        Ok(Rows::new(particles, tally))
    })
}

/// Moves through records one at a time, never past the end of the file.
struct Walker {
    file: BufReader<File>,
    offset: u64,
    size: u64,
    big_endian: bool,
}

impl Walker {
    fn require(&self, bytes: u128, element: &Element) -> Result<()> {
        let Element { count, name, line, .. } = element;
        ensure!(
            u128::from(self.offset) + bytes <= u128::from(self.size),
            "it ends at byte {}, before the {count} {} records that line {line} announces; it is \
             cut short or its header is wrong",
            self.size,
            quote(name.as_bytes())
        );
        Ok(())
    }

    fn skip(&mut self, bytes: u128, element: &Element) -> Result<()> {
        self.require(bytes, element)?;
        self.offset += bytes as u64;
        Ok(self.file.seek_relative(bytes as i64)?)
    }

    /// Passes a record. If it is a vertex, all but its lists are added to `gathered`.
    fn record(&mut self, element: &Element, gathered: &mut Vec<u8>) -> Result<()> {
        for property in &element.properties {
            let bytes = &mut [0; 8][..property.length.unwrap_or(property.scalar).bytes()];
            self.require(bytes.len() as u128, element)?;
            self.file.read_exact(bytes)?;
            self.offset += bytes.len() as u64;
            if let Some(length) = property.length.map(|it| it.value(self.big_endian, bytes)) {
                ensure!(length >= 0.0, "the list at byte {} has a length of {length}", self.offset);
                self.skip(u128::from(length as u64) * property.scalar.bytes() as u128, element)?;
            } else if element.is_vertex() {
                gathered.extend_from_slice(bytes);
            }
        }
        Ok(())
    }
}
