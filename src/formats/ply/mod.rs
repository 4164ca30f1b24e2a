//! PLY, the polygon file format. Only its vertices matter here.

mod ascii;
mod binary;
mod header;
#[cfg(test)]
pub(super) mod tests;
mod write;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::field::{self, COLOR, Field};
use super::scaling::{self, Rows};
use super::{Loaded, text};
use header::{Encoding, Header};
pub(super) use write::encoder;

/// The comment that carries the simulated time.
const TIME_COMMENT: &str = "comment Sparkfield time";

pub(super) fn is_ply(start: &[u8]) -> bool {
    let start = start.trim_ascii_start();
    start.get(..3).is_some_and(|word| word.eq_ignore_ascii_case(b"ply"))
        && text::lines(start).next().is_some_and(|line| line.trim_ascii().len() == 3)
}

pub(super) fn read(path: &Path) -> Result<Loaded> {
    // A binary body must not pass through the decoding of text, which would move its bytes.
    let mut start = Vec::new();
    text::open(path)?.take(text::BLOCK as u64).read_to_end(&mut start)?;
    let header = match Header::parse(&start) {
        Ok(header) if header.encoding != Encoding::Text => header,
        Err(error) if is_ply(&start) && start.contains(&0) => return Err(error),
        _ => {
            start = text::start(path)?;
            let header = Header::parse(&start)?;
            ensure!(
                header.encoding == Encoding::Text,
                "it is binary, but was saved as text; export it again"
            );
            header
        }
    };

    let vertex = header.elements.iter().find(|element| element.is_vertex());
    let vertex = vertex.context("it has no vertex element, so there are no points in it")?;
    ensure!(
        vertex.count > 0,
        "line {}: its vertex count is 0, so there are no points in it",
        vertex.line
    );
    let name = |property: &header::Property| {
        property.length.map_or(property.name.clone(), |_| String::new())
    };
    let names: Vec<_> = vertex.properties.iter().map(name).collect();
    let mut fields = field::resolve(&names).context("among its vertex properties")?;
    // In PLY these are texture coordinates.
    for (field, _) in
        fields.iter_mut().zip(&names).filter(|(_, name)| ["u", "v", "w"].contains(&name.as_str()))
    {
        *field = None;
    }
    ensure!(
        fields.contains(&Some(Field::X)) && fields.contains(&Some(Field::Y)),
        "line {}: its vertices have no x and y properties",
        vertex.line
    );

    // Bytes run to 255, however dark the file is.
    let byte_colors = (vertex.properties.iter().zip(&fields)).any(|(property, field)| {
        field.is_some_and(|f| COLOR.contains(&f)) && property.scalar.bytes() == 1
    });
    let typed = |rows: Rows| Rows {
        brightest: if byte_colors { rows.brightest.max(255.0) } else { rows.brightest },
        ..rows
    };
    let loaded = match header.encoding {
        Encoding::Text => {
            let body = ascii::Body::new(path, &start, &header, vertex, &fields)?;
            scaling::load(|scaling, extent| body.read(scaling, extent).map(typed))?
        }
        Encoding::Binary { big_endian } => {
            let body = binary::Body::locate(path, &header, vertex, &fields, big_endian)?;
            scaling::load(|scaling, extent| body.read(scaling, extent).map(typed))?
        }
    };
    Ok(Loaded {
        time: header.time,
        notes: Vec::from_iter(field::ignored(&names, &fields)),
        ..loaded
    })
}
