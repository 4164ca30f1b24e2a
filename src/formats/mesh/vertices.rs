//! The vertices of an OBJ or STL file, as particles. The surface need not be closed, or be there.

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};

use super::stl::{HEADER, TRIANGLE_BYTES};
use crate::formats::columns::{Columns, Slots};
use crate::formats::field::{self, Column, POSITION};
use crate::formats::records::{Layout, Scalar};
use crate::formats::scaling::{self, Extent, Rows};
use crate::formats::table::{RowFormat, Spelling, is_filled, is_number};
use crate::formats::text::{self, Blocks};
use crate::formats::{Loaded, ReadOptions};
use crate::particles::{Attribute, Values};

#[derive(Clone, Copy, PartialEq)]
pub enum MeshFormat {
    Obj,
    TextStl,
    BinaryStl,
}

/// The format of a text, if it is a mesh.
pub fn of_text(start: &[u8]) -> Option<MeshFormat> {
    let lines = || text::lines(start).filter(|line| is_filled(line)).take(100);
    let is_one_of = |line, keywords: &str| keywords.split(' ').any(|word| has_keyword(line, word));
    let is_vertex = |line| {
        has_keyword(line, "v")
            && text::words(line).skip(1).take(3).filter(|it| is_number(it)).count() == 3
    };
    if lines().next().is_some_and(|line| is_one_of(line, "solid facet"))
        && lines().any(|it| is_one_of(it, "facet endsolid"))
    {
        return Some(MeshFormat::TextStl);
    }
    // A table's labels could be v, but hardly all of them.
    let is_obj =
        lines().take(4).all(|line| is_one_of(line, "v vn vt vp f l p o g s mtllib usemtl"))
            && lines().any(is_vertex);
    is_obj.then_some(MeshFormat::Obj)
}

/// Whether a file of `size` bytes has just the triangles that it would announce as a binary STL.
pub fn has_stl_size(start: &[u8], size: u64) -> bool {
    announced(start).is_some_and(|count| size == HEADER as u64 + count * TRIANGLE_BYTES as u64)
}

fn announced(start: &[u8]) -> Option<u64> {
    Some(Scalar::U32.value(false, start.get(HEADER - 4..HEADER)?) as u64)
}

fn has_keyword(line: &[u8], keyword: &str) -> bool {
    text::words(line).next().is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

pub fn read(path: &Path, format: MeshFormat, options: &ReadOptions) -> Result<Loaded> {
    let mut loaded = match format {
        MeshFormat::Obj => from_text(path, "v", options)?,
        MeshFormat::TextStl => from_text(path, "vertex", options)?,
        MeshFormat::BinaryStl => from_binary(path, options)?,
    };
    if format != MeshFormat::Obj {
        // STL repeats a vertex in each of its triangles. Adding zero makes -0 and 0 the same.
        let mut seen = HashSet::new();
        loaded.particles.position.retain(|point| seen.insert(point.map(|it| (it + 0.0).to_bits())));
    }
    loaded.notes.push("it is a mesh, and its vertices were read as points".into());
    Ok(loaded)
}

/// Reads the lines that start with `keyword`.
fn from_text(path: &Path, keyword: &str, options: &ReadOptions) -> Result<Loaded> {
    let start = text::start(path)?;
    let first = text::lines(&start).find(|line| has_keyword(line, keyword)).unwrap_or_default();
    let names = match text::words(first).take_while(|word| !word.starts_with(b"#")).count() {
        5 if keyword == "v" => "_ x y z weight",
        7 if keyword == "v" => "_ x y z red green blue",
        8 if keyword == "v" => "_ x y z red green blue alpha",
        _ => "_ x y z",
    };
    let (columns, names) =
        field::resolve(&Vec::from_iter(names.split(' ').map(String::from)), &[])?;
    let attributes =
        names.into_iter().map(|name| Attribute { name, values: Values::F64(Vec::new()) });
    let spelling = Spelling::between_spaces(first);
    let format =
        RowFormat { columns, attributes: attributes.collect(), spelling, ..RowFormat::default() };
    scaling::load(options, false, |scaling, extent| {
        let (mut blocks, mut rows, mut line) = (Blocks::open(path)?, Rows::default(), 1);
        blocks.prepare = text::plain_spaces;
        let mut is_closed = keyword == "v";
        while let Some(block) = blocks.next()? {
            // The other lines stay as empty ones, so that messages give the right line.
            let mut kept = Vec::with_capacity(block.len());
            for text in text::lines(block) {
                kept.extend_from_slice(if has_keyword(text, keyword) {
                    text.trim_ascii_start()
                } else {
                    b"\n"
                });
                is_closed = keyword == "v"
                    || has_keyword(text, "endsolid")
                    || is_closed && !is_filled(text);
            }
            line = format.parse(&kept, line, scaling, &mut rows)?;
            if extent == Extent::Start {
                return Ok(rows);
            }
        }
        ensure!(is_closed, "it is cut short at line {}, with no endsolid", line - 1);
        let is_whole = keyword == "v" || rows.particles.len() % 3 == 0;
        ensure!(is_whole, "a facet does not have three vertices; export it again");
        Ok(format.finish(rows))
    })
}

fn from_binary(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let (start, size) = text::first_bytes(path, HEADER)?;
    let count = announced(&start).unwrap_or(0) as usize;
    ensure!(
        has_stl_size(&start, size),
        "as a binary STL file it announces {count} triangles, which do not fit its {size} bytes; it \
         is cut short or damaged"
    );
    let layout = Layout::packed(POSITION.map(|field| (Column::Field(field), Scalar::F32)), false);
    let scaling = scaling::Scaling::none(options);
    let (mut particles, mut tally) =
        (Columns::default().allocate(3 * count)?, scaling::Tally::default());
    let (mut file, mut slots) = (BufReader::new(text::open(path)?), Slots::new(&mut particles));
    file.seek_relative(HEADER as i64)?;
    for index in 0..count {
        // A normal comes before the corners, and two spare bytes after them.
        let mut triangle = [0; TRIANGLE_BYTES];
        file.read_exact(&mut triangle)?;
        let place = |_| format!("triangle {}", index + 1);
        tally.add(layout.decode(&triangle[12..48], slots.take(3), &scaling, place)?, 3 * index);
    }
    Ok(Rows::new(particles, tally).into_loaded(&scaling))
}
