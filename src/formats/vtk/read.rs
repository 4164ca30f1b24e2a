//! Reading the points of a `.vtp` whose arrays follow its XML as raw bytes, as ours do.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::xml::{self, Element};
use super::{OWN_VALUE, TIME};
use crate::formats::columns::Slots;
use crate::formats::field::{self, Column, MAX_COLUMNS};
use crate::formats::named::NamedColumns;
use crate::formats::records::{Layout, Scalar};
use crate::formats::scaling::{self, Extent, Rows, Tally};
use crate::formats::text::{self, quote};
use crate::formats::{Loaded, ReadOptions};
use crate::particles::{Attribute, Values};

const NOT_RAW: &str = "its arrays are not raw and uncompressed; in ParaView, save it as CSV, or as \
                       .vtp with Data Mode: Appended, no encoding and no compressor";

/// The values of the points, or of one of their properties.
struct Array {
    /// One for each component.
    names: Vec<String>,
    /// `None` for text.
    scalar: Option<Scalar>,
    bytes: Range<u64>,
}

/// The bytes after the XML.
struct Appended {
    file: File,
    bytes: Range<u64>,
    /// The type of the length before each array.
    length: Scalar,
    big_endian: bool,
}

impl Appended {
    fn open(path: &Path, elements: &[Element], xml_end: u64) -> Result<Self> {
        let (Some(root), Some(last)) = (elements.first(), elements.last()) else { bail!(NOT_RAW) };
        let is_packed = root.get("compressor").is_some_and(|name| !name.is_empty());
        ensure!(last.get("encoding") == Some("raw") && !is_packed, NOT_RAW);
        let file = text::open(path)?;
        let size = file.metadata()?.len();
        let length =
            if root.get("header_type") == Some("UInt64") { Scalar::U64 } else { Scalar::U32 };
        let big_endian = root.get("byte_order") == Some("BigEndian");
        let mut data = Self { file, bytes: 0..size, length, big_endian };
        let mark = memchr::memchr(b'_', &data.read(xml_end..xml_end + 256)?);
        let is_whole =
            data.read(size.saturating_sub(64)..size)?.trim_ascii().ends_with(b"</VTKFile>");
        let mark =
            mark.filter(|_| is_whole).with_context(|| format!("it is cut short at byte {size}"))?;
        data.bytes.start = xml_end + mark as u64 + 1;
        Ok(data)
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(range.start))?;
        self.file.by_ref().take(range.end - range.start).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn array(&mut self, element: &Element, count: usize) -> Result<Array> {
        let name = element.get("Name").unwrap_or_default();
        let damaged = || format!("its array {} is cut short or damaged", quote(name.as_bytes()));
        ensure!(element.get("format") == Some("appended"), NOT_RAW);
        let components = element.number("NumberOfComponents").unwrap_or(1);
        let scalar = scalar(element.get("type").unwrap_or_default()).with_context(damaged)?;
        let most = if scalar.is_some() { MAX_COLUMNS } else { 1 };
        let (Range { start, end }, prefix) = (self.bytes.clone(), self.length.bytes() as u64);
        let offset = element.number("offset").and_then(|it| (start + prefix).checked_add(it));
        let first = offset.filter(|&it| it <= end && (1..=most).contains(&components));
        let first = first.with_context(damaged)?;
        let length = self.length.value(self.big_endian, &self.read(first - prefix..first)?) as u64;
        let values = count as u128 * components as u128;
        let fits = match scalar {
            Some(scalar) => u128::from(length) == values * scalar.bytes() as u128,
            None => u128::from(length) >= values,
        };
        ensure!(fits && length <= end - first, damaged());
        let names = match (&*element.parent, name) {
            ("Points", _) => ["x", "y", "z"].map(String::from).into(),
            (_, "x" | "y" | "z" | "X" | "Y" | "Z") => {
                field::components(&format!("attribute_{name}"), components)
            }
            _ => field::components(name, components),
        };
        ensure!(names.len() == components, damaged());
        Ok(Array { names, scalar, bytes: first..first + length })
    }
}

fn scalar(name: &str) -> Option<Option<Scalar>> {
    use Scalar::*;
    let names = "Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64 Float32 Float64 String";
    let at = names.split(' ').position(|known| known == name)?;
    Some([I8, U8, I16, U16, I32, U32, I64, U64, F32, F64].get(at).copied())
}

/// The name and text of each value that belongs to the whole file.
fn field_data(elements: &[Element]) -> impl Iterator<Item = (&str, &str)> {
    let own = elements.iter().filter(|element| element.parent == "FieldData");
    own.filter_map(|element| Some((element.get("Name")?, &*element.text)))
}

fn time_in(elements: &[Element]) -> Option<f64> {
    let (_, text) = field_data(elements).find(|it| it.0 == TIME)?;
    text.parse().ok().filter(|time: &f64| time.is_finite())
}

pub fn time(path: &Path) -> Option<f64> {
    time_in(&xml::elements(path).ok()?.0)
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let (elements, xml_end) = xml::elements(path)?;
    let [piece] = Vec::from_iter(elements.iter().filter(|it| it.name == "Piece"))[..] else {
        bail!("it does not have exactly one Piece; save it again from ParaView")
    };
    let count =
        piece.number("NumberOfPoints").filter(|&count| count > 0).context("it has no points")?;
    let mut data = Appended::open(path, &elements, xml_end)?;
    let (mut arrays, mut typed) = (Vec::new(), Vec::new());
    for element in ["Points", "PointData"]
        .iter()
        .flat_map(|&parent| elements.iter().filter(move |it| it.parent == parent))
    {
        let array = data.array(element, count)?;
        let values = array.scalar.map_or(Values::Text(Vec::new()), Scalar::no_values);
        typed.extend(
            array.names.iter().map(|name| Attribute { name: name.clone(), values: values.clone() }),
        );
        ensure!(typed.len() <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");
        arrays.push(array);
    }
    let stored = arrays.iter().map(|array| u128::from(array.bytes.end - array.bytes.start));
    ensure!(stored.sum::<u128>() <= data.bytes.end.into(), "its arrays overlap, so it is damaged");
    let named = NamedColumns::new(&typed, options)?;
    let (big_endian, data) = (data.big_endian, std::cell::RefCell::new(data));
    let mut loaded = scaling::load(options, named.byte_colors, |scaling, extent| {
        let (mut particles, mut tally) = (named.held.allocate(extent.of(count))?, Tally::default());
        let mut columns = named.columns.iter().copied();
        for Array { names, scalar, bytes } in &arrays {
            let columns = Vec::from_iter(columns.by_ref().take(names.len()));
            if let Some(scalar) = *scalar {
                let layout = Layout::packed(columns.into_iter().map(|it| (it, scalar)), big_endian);
                tally.add(layout.read(path, bytes.start, Slots::new(&mut particles), scaling)?, 0);
            } else if let ([Column::Attribute(at)], Extent::Whole) = (&columns[..], extent) {
                let bytes = data.borrow_mut().read(bytes.clone())?;
                let ends = memchr::memchr_iter(0, &bytes).count();
                ensure!(ends == count, "its array {} is damaged", quote(names[0].as_bytes()));
                let texts = bytes.split(|&byte| byte == 0).take(count).map(text::to_string);
                particles.attributes[*at].values = Values::Text(texts.collect());
            }
        }
        Ok(Rows::new(particles, tally))
    })?;
    loaded.time = time_in(&elements).unwrap_or(0.0);
    for (name, value) in field_data(&elements) {
        loaded.gravity.record(name.strip_prefix(OWN_VALUE).unwrap_or_default(), value);
    }
    named.apply(&mut loaded);
    Ok(loaded)
}
