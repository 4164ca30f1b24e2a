//! The body of a binary PLY file.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, ensure};

use super::header::{Element, Header};
use crate::formats::field::{COLOR, Field};
use crate::formats::records::{Layout, Scalar, Slots};
use crate::formats::scaling::{Extent, Rows, Scaling};
use crate::formats::text::{self, quote};

/// Vertices that are gathered before decoding, where lists make their sizes differ.
const BATCH: usize = 1024;
/// Vertices in `Extent::Start`.
const START: usize = 4096;

/// The vertices of a file whose size has been found to agree with its header.
pub struct Body<'a> {
    path: &'a Path,
    vertex: &'a Element,
    start: u64,
    /// Of a vertex without its lists.
    layout: Layout,
}

impl<'a> Body<'a> {
    pub fn locate(
        path: &'a Path,
        header: &'a Header,
        vertex: &'a Element,
        fields: &[Option<Field>],
        big_endian: bool,
    ) -> Result<Self> {
        let mut walker = Walker::new(path, header.bytes as u64, big_endian)?;
        let mut start = 0;
        for element in &header.elements {
            if element.is_vertex() {
                start = walker.offset;
            }
            walker.skip_element(element)?;
        }
        // Some programs end the file with a line break.
        let (end, size) = (walker.offset, walker.size);
        let mut rest = Vec::new();
        walker.file.take(64).read_to_end(&mut rest)?;
        ensure!(
            matches!(rest[..], [] | [b'\n'] | [b'\r', b'\n']),
            "its data should end at byte {end} but runs to {size}, so a count or a type in its \
             header is wrong; export it again"
        );

        let mut layout = Layout { record_bytes: 0, big_endian, fields: Vec::new() };
        for (property, field) in
            vertex.properties.iter().zip(fields).filter(|(p, _)| p.length.is_none())
        {
            if let Some(field) = *field {
                // A channel declared signed still runs from 0 to 255.
                let byte = COLOR.contains(&field) && property.scalar == Scalar::I8;
                layout.fields.push((
                    field,
                    if byte { Scalar::U8 } else { property.scalar },
                    layout.record_bytes,
                ));
            }
            layout.record_bytes += property.scalar.bytes();
        }
        Ok(Self { path, vertex, start, layout })
    }

    pub fn read(&self, scaling: &Scaling, extent: Extent) -> Result<Rows> {
        let count = usize::try_from(self.vertex.count)?;
        let mut particles =
            self.layout.allocate(if extent == Extent::Start { count.min(START) } else { count })?;
        let slots = Slots::new(&mut particles);
        let brightest = match self.vertex.has_lists() {
            true => self.read_around_lists(slots, scaling)?,
            false => self.layout.read(self.path, self.start, slots, scaling)?,
        };
        Ok(Rows { particles, brightest })
    }

    fn read_around_lists(&self, mut slots: Slots, scaling: &Scaling) -> Result<f64> {
        let mut walker = Walker::new(self.path, self.start, self.layout.big_endian)?;
        let mut brightest = 0.0_f64;
        while slots.len() > 0 {
            let batch = slots.take(BATCH);
            let (mut scalars, mut offsets) = (Vec::new(), Vec::new());
            for _ in 0..batch.len() {
                offsets.push(walker.offset);
                walker.record(self.vertex, &mut scalars)?;
            }
            brightest =
                brightest.max(self.layout.decode(&scalars, batch, scaling, |row| offsets[row])?);
        }
        Ok(brightest)
    }
}

/// Moves through records one at a time, never past the end of the file.
struct Walker {
    file: BufReader<File>,
    offset: u64,
    size: u64,
    big_endian: bool,
}

impl Walker {
    fn new(path: &Path, offset: u64, big_endian: bool) -> Result<Self> {
        let mut file = text::open(path)?;
        let size = file.metadata()?.len();
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self { file: BufReader::with_capacity(1 << 16, file), offset, size, big_endian })
    }

    fn require(&self, bytes: u128, element: &Element) -> Result<()> {
        ensure!(
            u128::from(self.offset) + bytes <= u128::from(self.size),
            "it ends at byte {}, before the {} {} records that line {} announces; it is cut short \
             or its header is wrong",
            self.size,
            element.count,
            quote(element.name.as_bytes()),
            element.line
        );
        Ok(())
    }

    fn skip(&mut self, bytes: u128, element: &Element) -> Result<()> {
        self.require(bytes, element)?;
        self.offset += bytes as u64;
        Ok(self.file.seek_relative(bytes as i64)?)
    }

    fn skip_element(&mut self, element: &Element) -> Result<()> {
        let least = u128::from(element.count) * element.least_bytes() as u128;
        if !element.has_lists() {
            return self.skip(least, element);
        }
        self.require(least, element)?;
        let mut scalars = Vec::new();
        (0..element.count).try_for_each(|_| {
            scalars.clear();
            self.record(element, &mut scalars)
        })
    }

    /// Adds the next record to `scalars`, without its lists.
    fn record(&mut self, element: &Element, scalars: &mut Vec<u8>) -> Result<()> {
        for property in &element.properties {
            let bytes = &mut [0; 8][..property.length.unwrap_or(property.scalar).bytes()];
            self.require(bytes.len() as u128, element)?;
            self.file.read_exact(bytes)?;
            self.offset += bytes.len() as u64;
            match property.length.map(|length| length.value(self.big_endian, bytes)) {
                Some(length) => {
                    ensure!(
                        length >= 0.0,
                        "the list at byte {} has a length of {length}",
                        self.offset
                    );
                    self.skip(
                        u128::from(length as u64) * property.scalar.bytes() as u128,
                        element,
                    )?;
                }
                None => scalars.extend_from_slice(bytes),
            }
        }
        Ok(())
    }
}
