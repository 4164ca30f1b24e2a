//! What a `.npy` header says of the array's type and shape.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::literal::Literal;
use crate::formats::field::{self, MAX_COLUMNS};
use crate::formats::records::Scalar;
use crate::formats::text::{self, quote};
use crate::particles::Values;

const DAMAGED: &str = "its NumPy header is cut short or damaged";

#[derive(Clone, Copy, PartialEq)]
pub enum ItemType {
    Number(Scalar),
    /// Text of up to this many bytes.
    Bytes(usize),
    /// Text of up to this many characters, of four bytes each.
    Unicode(usize),
    Padding(usize),
}

/// One value of a record.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub kind: ItemType,
    pub big_endian: bool,
    pub offset: usize,
}

impl Item {
    /// From a type such as `<f4`.
    fn new(code: &str) -> Result<Self> {
        let shown = quote(code.as_bytes());
        let plain = code.trim_start_matches(['<', '>', '|', '=']);
        let (letter, size) = plain.split_at_checked(1).context(DAMAGED)?;
        // A date has its unit in brackets.
        let size =
            size.split('[').next().and_then(|size| size.parse::<u32>().ok()).map(|it| it as usize);
        use {ItemType::*, Scalar::*};
        let kind = match (letter, size) {
            ("b" | "u", Some(1)) => Number(U8),
            ("u", Some(2)) => Number(U16),
            ("u", Some(4)) => Number(U32),
            ("u", Some(8)) => Number(U64),
            ("i", Some(1)) => Number(I8),
            ("i", Some(2)) => Number(I16),
            ("i", Some(4)) => Number(I32),
            ("i" | "M" | "m", Some(8)) => Number(I64),
            ("f", Some(4)) => Number(F32),
            ("f", Some(8)) => Number(F64),
            ("S", Some(size)) => Bytes(size),
            ("U", Some(size)) => Unicode(size),
            ("V", Some(size)) => Padding(size),
            ("O", _) => bail!(
                "it holds Python objects, which are never unpickled; convert them with \
                 .astype(float) or .astype(str)"
            ),
            _ => bail!("its type {shown} is not read; convert it with .astype(numpy.float32)"),
        };
        Ok(Self { name: String::new(), kind, big_endian: code.starts_with('>'), offset: 0 })
    }

    fn bytes(&self) -> usize {
        match self.kind {
            ItemType::Number(scalar) => scalar.bytes(),
            ItemType::Bytes(size) | ItemType::Padding(size) => size,
            ItemType::Unicode(size) => 4 * size,
        }
    }

    pub fn no_values(&self) -> Values {
        match self.kind {
            ItemType::Number(scalar) => scalar.no_values(),
            _ => Values::Text(Vec::new()),
        }
    }

    /// Its text in a record, without the zeros that fill it up.
    pub fn text(&self, record: &[u8]) -> String {
        let bytes = &record[self.offset..][..self.bytes()];
        let character = |bytes| {
            let code = Scalar::U32.value(self.big_endian, bytes) as u32;
            char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        let text = match self.kind {
            ItemType::Unicode(_) => bytes.chunks_exact(4).map(character).collect(),
            _ => text::to_string(bytes),
        };
        text.trim_end_matches('\0').into()
    }
}

/// The file is known to hold all of the array, which is not empty.
#[derive(Default)]
pub struct Header {
    pub items: Vec<Item>,
    pub item_bytes: usize,
    /// Whether the array is one of records.
    pub is_named: bool,
    pub shape: Vec<u64>,
    /// Whether the first index changes fastest.
    pub is_fortran: bool,
    /// The offset of the data.
    pub start: u64,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        let (bytes, size) = text::first_bytes(path, 12)?;
        let (prefix, length) = match bytes.get(6..).context(DAMAGED)? {
            [1, _, length @ ..] if length.len() == 4 => (10, Scalar::U16.value(false, length)),
            [2 | 3, _, length @ ..] if length.len() == 4 => (12, Scalar::U32.value(false, length)),
            _ => bail!(DAMAGED),
        };
        let start = prefix + length as usize;
        let (bytes, _) = text::first_bytes(path, start.min(text::BLOCK))?;
        let text = text::to_string(bytes.get(prefix..start).context(DAMAGED)?);
        let dictionary = Literal::parse(&text).context(DAMAGED)?;
        let get = |key| dictionary.get(key).context(DAMAGED);
        let mut header = Self {
            is_named: matches!(get("descr")?, Literal::List(_)),
            shape: get("shape")?.sizes().context(DAMAGED)?,
            is_fortran: *get("fortran_order")? == Literal::Word("True".into()),
            start: start as u64,
            ..Self::default()
        };
        header.add("", get("descr")?)?;
        header.items.retain(|item| !matches!(item.kind, ItemType::Padding(_)));

        let Self { item_bytes, shape, .. } = &header;
        let data = shape.iter().fold(*item_bytes as u64, |bytes, &size| bytes.saturating_mul(size));
        ensure!(data > 0, "its array is empty");
        let end = data.saturating_add(header.start);
        ensure!(size >= end, "it is cut short at byte {size}; its array should end at {end}");
        ensure!(
            size == end,
            "its array ends at byte {end}, but it runs to {size}; save one array to each file"
        );
        Ok(header)
    }

    /// Adds the items of a type, which is a code or a list of named fields.
    fn add(&mut self, name: &str, description: &Literal) -> Result<()> {
        let fields = match description {
            Literal::Text(code) => {
                let item = Item { name: name.into(), offset: self.item_bytes, ..Item::new(code)? };
                self.item_bytes += item.bytes();
                self.items.push(item);
                ensure!(
                    self.items.len() <= MAX_COLUMNS,
                    "it has more than the limit of {MAX_COLUMNS} columns"
                );
                return Ok(());
            }
            Literal::List(fields) if !fields.is_empty() => fields,
            _ => bail!(DAMAGED),
        };
        for field in fields {
            let Literal::List(parts) = field else { bail!(DAMAGED) };
            let [label, description, shape @ ..] = &parts[..] else { bail!(DAMAGED) };
            // A field with a title has that before its name.
            let label = if let Literal::List(both) = label { both.last() } else { Some(label) };
            let Some(Literal::Text(own)) = label else { bail!(DAMAGED) };
            let shape = shape.first().map_or(Some(Vec::new()), Literal::sizes).context(DAMAGED)?;
            let count = shape.into_iter().fold(1, u64::saturating_mul);
            ensure!(count > 0, "its field {} is empty", quote(own.as_bytes()));
            let own = match (name, &**own, count) {
                ("", "x", 2 | 3) => "position".into(),
                ("", ..) => own.clone(),
                _ => format!("{name}_{own}"),
            };
            for name in field::components(&own, count.min(MAX_COLUMNS as u64 + 1) as usize) {
                self.add(&name, description)?;
            }
        }
        Ok(())
    }
}
