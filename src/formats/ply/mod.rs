//! PLY, the polygon file format. Only its vertices matter here.

mod ascii;
mod binary;
mod header;
#[cfg(test)]
pub(super) mod tests;
mod write;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::field::{self, COLOR, Column, Field};
use super::records::Scalar;
use super::units::Units;
use super::{Loaded, ReadOptions, text};
use crate::particles::Attribute;
use header::{Element, Header};
pub(super) use write::{scalar_for, write};

/// What starts a comment that carries a name and a value: the time, or one of gravity's.
const OWN_COMMENT: &str = "comment Sparkfield";
/// What ends the names of the two properties that hold a 64-bit integer.
pub(super) const LOW_HALF: &str = "_low32";
pub(super) const HIGH_HALF: &str = "_high32";

/// What the vertex element's properties hold.
struct Vertices<'a> {
    element: &'a Element,
    columns: Vec<Column>,
    attributes: Vec<Attribute>,
    byte_colors: bool,
    /// Colour channels that are declared as signed bytes. They still run from 0 to 255.
    signed: Vec<Field>,
}

pub(super) fn is_ply(start: &[u8]) -> bool {
    let start = start.trim_ascii_start();
    start.get(..3).is_some_and(|word| word.eq_ignore_ascii_case(b"ply"))
        && text::lines(start).next().is_some_and(|line| line.trim_ascii().len() == 3)
}

/// The header, and the bytes that it was found in.
fn open(path: &Path) -> Result<(Header, Vec<u8>)> {
    // A binary body must not pass through the decoding of text, which would move its bytes.
    let (mut start, _) = text::first_bytes(path, text::BLOCK)?;
    let header = match Header::parse(&start) {
        Ok(header) if header.big_endian.is_some() => header,
        Err(error) if is_ply(&start) && start.contains(&0) => return Err(error),
        _ => {
            start = text::start(path)?;
            let header = Header::parse(&start)?;
            let is_text = header.big_endian.is_none();
            ensure!(is_text, "it is binary, but was saved as text; export it again");
            header
        }
    };
    Ok((header, start))
}

pub(super) fn time(path: &Path) -> Option<f64> {
    open(path).ok()?.0.time
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let (header, start) = open(path)?;
    let vertices = vertices(&header)?;
    let names = Vec::from_iter(vertices.element.properties.iter().map(|it| it.name.clone()));
    let units = Units::new(&vertices.columns, &names, &[]);
    let guesses = field::guesses(&names, &vertices.columns);
    let loaded = match header.big_endian {
        None => ascii::read(path, &start, &header, vertices, options)?,
        Some(big_endian) => binary::read(path, &header, vertices, big_endian, options)?,
    };
    let mut loaded = Loaded { time: header.time.unwrap_or(0.0), gravity: header.gravity, ..loaded };
    loaded.notes.extend(guesses);
    units.apply(&mut loaded);
    Ok(loaded)
}

fn vertices(header: &Header) -> Result<Vertices<'_>> {
    let element = header.elements.iter().find(|element| element.is_vertex());
    let element = element.context("it has no vertex element, so there are no points in it")?;
    let Element { count, line, properties, .. } = element;
    ensure!(*count > 0, "line {line}: its vertex count is 0, so there are no points in it");
    let name = |it: &header::Property| it.length.map_or(it.name.clone(), |_| field::IGNORED.into());
    let names: Vec<_> = properties.iter().map(name).collect();
    ensure!(
        !names.iter().any(|name| name == "packed_position"),
        "it holds compressed Gaussian splats; convert it to plain PLY, as with \
         `splat-transform in.compressed.ply out.ply`"
    );
    // In PLY, u, v and w are texture coordinates.
    let (mut columns, names) =
        field::resolve(&names, &["u", "v", "w"]).context("among its vertex properties")?;
    ensure!(field::has_x_and_y(&columns), "line {line}: its vertices have no x and y properties");
    let (mut attributes, mut byte_colors, mut signed) = (Vec::new(), false, Vec::new());
    for (column, property) in columns.iter_mut().zip(properties) {
        match *column {
            _ if property.length.is_some() => *column = Column::List,
            Column::Attribute(index) => attributes.push(Attribute {
                name: names[index].clone(),
                values: property.scalar.no_values(),
            }),
            Column::Field(field) if COLOR.contains(&field) => {
                byte_colors |= property.scalar.bytes() == 1;
                signed.extend((property.scalar == Scalar::I8).then_some(field));
            }
            _ => {}
        }
    }
    Ok(Vertices { element, columns, attributes, byte_colors, signed })
}
