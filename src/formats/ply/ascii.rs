//! The body of a text PLY file: one record a line.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::header::{Element, Header, Property};
use crate::formats::field::{COLOR, Field};
use crate::formats::options::{Decimal, Separator};
use crate::formats::records::Scalar;
use crate::formats::scaling::{Extent, Rows, Scaling};
use crate::formats::table::{Column, RowFormat, Spelling, comment, is_blank};
use crate::formats::text::{self, Blocks, quote};

pub struct Body<'a> {
    path: &'a Path,
    header: &'a Header,
    format: RowFormat,
}

impl<'a> Body<'a> {
    /// `start` is the file's first block.
    pub fn new(
        path: &'a Path,
        start: &[u8],
        header: &'a Header,
        vertex: &Element,
        fields: &[Option<Field>],
    ) -> Result<Self> {
        // A value takes a digit and a space at least.
        let size = std::fs::metadata(path)?.len();
        ensure!(
            2 * u128::from(vertex.count) * fields.len() as u128 <= u128::from(size),
            "line {} announces {} vertices, more than its {size} bytes can hold; it is cut short \
             or its header is wrong",
            vertex.line,
            vertex.count
        );
        let column = |(property, &field): (&Property, &Option<Field>)| match field {
            _ if property.length.is_some() => Column::List,
            Some(field) if COLOR.contains(&field) && property.scalar == Scalar::I8 => {
                Column::SignedChannel(field)
            }
            field => field.into(),
        };
        // Programs that print through the user's locale write decimal commas.
        let body = &start[header.bytes..];
        let commas = body.contains(&b',') && !body.contains(&b'.');
        let format = RowFormat {
            separator: Separator::Space,
            spelling: if commas {
                Spelling { decimal: Decimal::Comma, grouped: false }
            } else {
                Spelling::PLAIN
            },
            columns: vertex.properties.iter().zip(fields).map(column).collect(),
            header: Vec::new(),
            has_flags: false,
        };
        Ok(Self { path, header, format })
    }

    /// Checks that a skipped element's last record is whole, as it is unless the file was cut.
    fn check_skipped(&self, element: &Element, text: &[u8], mut line: u64) -> Result<()> {
        let column =
            |property: &Property| property.length.map_or(Column::Ignored, |_| Column::List);
        let columns = element.properties.iter().map(column).collect();
        let format = RowFormat { columns, ..self.format.clone() };
        format.parse(text, &mut line, &Scaling::NONE, &mut Rows::default())
    }

    pub fn read(&self, scaling: &Scaling, extent: Extent) -> Result<Rows> {
        let is_record = |line: &[u8]| !is_blank(line) && comment(line).is_none();
        let mut elements = (self.header.elements.iter())
            .filter(|element| element.count > 0 && !element.properties.is_empty())
            .map(|element| (element, element.count))
            .peekable();
        let mut blocks = Blocks::new(text::open(self.path)?)?;
        let (mut rows, mut line, mut skipped) =
            (Rows::default(), self.header.lines + 1, self.header.bytes);
        while let Some(block) = blocks.next()? {
            let mut block = block.get(std::mem::take(&mut skipped)..).unwrap_or_default();
            while let Some((element, left)) = elements.peek_mut().filter(|_| !block.is_empty()) {
                let (mut bytes, mut lines) = (0, 0);
                for text in text::lines(block) {
                    (bytes, lines) = (bytes + text.len(), lines + 1);
                    *left -= u64::from(is_record(text));
                    if *left == 0 {
                        if !element.is_vertex() {
                            self.check_skipped(element, text, line + lines - 1)?;
                        }
                        break;
                    }
                }
                if element.is_vertex() {
                    self.format.parse(&block[..bytes], &mut line, scaling, &mut rows)?;
                } else {
                    line += lines;
                }
                block = &block[bytes..];
                elements.next_if(|(_, left)| *left == 0);
            }
            for text in text::lines(block) {
                ensure!(
                    !is_record(text),
                    "line {line}: there are more records than the header announces; correct its counts"
                );
                line += 1;
            }
            if extent == Extent::Start && !rows.particles.is_empty() {
                return Ok(rows);
            }
        }
        if let Some((element, left)) = elements.next() {
            bail!(
                "it ends at line {}, after {} of the {} {} records that line {} announces; it is \
                 cut short or its header is wrong",
                line - 1,
                element.count - left,
                element.count,
                quote(element.name.as_bytes()),
                element.line
            );
        }
        Ok(rows)
    }
}
