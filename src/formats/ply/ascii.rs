//! The body of a text PLY file: one record a line.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Vertices;
use super::header::{Element, Header, Property};
use crate::formats::field::Column;
use crate::formats::scaling::{self, Extent, Rows, Scaling};
use crate::formats::table::{RowFormat, Spelling, is_filled};
use crate::formats::text::{self, Blocks, quote};
use crate::formats::{Loaded, ReadOptions};

/// `start` is the file's first block.
pub fn read(
    path: &Path,
    start: &[u8],
    header: &Header,
    vertices: Vertices,
    options: &ReadOptions,
) -> Result<Loaded> {
    let Vertices { element: Element { count, line, .. }, columns, attributes, signed, .. } =
        vertices;
    // A value takes a digit and a space at least.
    let size = std::fs::metadata(path)?.len();
    ensure!(
        2 * u128::from(*count) * columns.len() as u128 <= u128::from(size),
        "line {line} announces {count} vertices, more than its {size} bytes can hold; it is cut \
         short or its header is wrong"
    );
    let spelling = Spelling::between_spaces(&start[header.bytes..]);
    let format = RowFormat { spelling, columns, attributes, signed, ..RowFormat::default() };
    scaling::load(options, vertices.byte_colors, |scaling, extent| {
        rows(path, header, &format, scaling, extent)
    })
}

fn rows(
    path: &Path,
    header: &Header,
    format: &RowFormat,
    scaling: &Scaling,
    extent: Extent,
) -> Result<Rows> {
    let mut elements =
        header.elements.iter().filter(|it| it.count > 0 && !it.properties.is_empty());
    let (mut element, mut found) = (elements.next(), 0);
    let mut blocks = Blocks::open(path)?;
    let (mut rows, mut line, mut skipped) = (Rows::default(), header.lines + 1, header.bytes);
    while let Some(block) = blocks.next()? {
        let block = block.get(std::mem::take(&mut skipped)..).unwrap_or_default();
        // The bytes of the block that hold vertices, and the number of their first line.
        let (mut vertices, mut end) = (None, 0);
        for text in text::lines(block) {
            (line, end) = (line + 1, end + text.len());
            if !is_filled(text) {
                continue;
            }
            let Some(current) = element else {
                bail!(
                    "line {}: there are more records than the header announces; correct its counts",
                    line - 1
                );
            };
            found += 1;
            if current.is_vertex() {
                vertices.get_or_insert((end - text.len()..end, line - 1)).0.end = end;
            } else if found == current.count {
                // A skipped element's last record is whole unless the file was cut.
                let column = |it: &Property| it.length.map_or(Column::Ignored, |_| Column::List);
                let columns = current.properties.iter().map(column).collect();
                let skipped =
                    RowFormat { spelling: format.spelling, columns, ..RowFormat::default() };
                skipped.parse(text, line - 1, scaling, &mut Rows::default())?;
            }
            if found == current.count {
                (element, found) = (elements.next(), 0);
            }
        }
        if let Some((bytes, line)) = vertices {
            format.parse(&block[bytes], line, scaling, &mut rows)?;
            if extent == Extent::Start {
                return Ok(rows);
            }
        }
    }
    let Some(Element { count, name, line: declared, .. }) = element else {
        return Ok(format.finish(rows));
    };
    bail!(
        "it ends at line {}, after {found} of the {count} {} records that line {declared} \
         announces; it is cut short or its header is wrong",
        line - 1,
        quote(name.as_bytes())
    )
}
