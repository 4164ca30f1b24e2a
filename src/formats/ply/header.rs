//! The text that starts every PLY file.

use anyhow::{Context, Result, bail, ensure};

use super::{HIGH_HALF, LOW_HALF, OWN_COMMENT};
use crate::formats::GravityValues;
use crate::formats::field::MAX_COLUMNS;
use crate::formats::records::Scalar;
use crate::formats::text::{self, quote};

#[derive(PartialEq)]
pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of its length.
    pub length: Option<Scalar>,
}

pub struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
    /// Where it is declared.
    pub line: u64,
}

impl Element {
    pub fn is_vertex(&self) -> bool {
        self.name == "vertex"
    }
}

#[derive(Default)]
pub struct Header {
    /// `None` for text.
    pub big_endian: Option<bool>,
    pub elements: Vec<Element>,
    pub time: Option<f64>,
    pub gravity: GravityValues,
    pub lines: u64,
    pub bytes: usize,
}

impl Header {
    pub fn parse(start: &[u8]) -> Result<Self> {
        let (mut header, mut has_format) = (Self::default(), false);
        for line in text::lines(start) {
            header.lines += 1;
            header.bytes += line.len();
            let text = text::to_string(line);
            let own = text.strip_prefix(OWN_COMMENT).and_then(|it| it.trim().split_once(' '));
            if let Some((name, value)) = own {
                header.record(name, value.trim());
            }
            let lower = text.to_lowercase();
            let words: Vec<_> = lower.split_whitespace().collect();
            if words == ["end_header"] {
                ensure!(has_format, "its PLY header has no format line");
                return Ok(header);
            }
            has_format |= words.first() == Some(&"format");
            let declared = header.declare(&words, &text);
            declared.with_context(|| format!("line {}: {}", header.lines, quote(line)))?;
        }
        bail!(
            "its PLY header stops at line {} with no end_header; it is cut short, or over the limit of 1 MiB",
            header.lines
        )
    }

    /// A value that makes no sense is ignored, as any other comment is.
    fn record(&mut self, name: &str, value: &str) {
        if name == "time" {
            self.time = value.parse().ok().filter(|time: &f64| time.is_finite());
        }
        self.gravity.record(name, value);
    }

    /// `words` are those of `line`, in lower case.
    fn declare(&mut self, words: &[&str], line: &str) -> Result<()> {
        let (length, scalar_name, name) = match *words {
            [] | ["ply"] | ["comment" | "obj_info", ..] => return Ok(()),
            ["format", encoding, version] => {
                ensure!(version.parse() == Ok(1.0), "only version 1.0 of PLY is known");
                self.big_endian = match encoding {
                    "ascii" => None,
                    "binary_little_endian" => Some(false),
                    "binary_big_endian" => Some(true),
                    _ => {
                        bail!("the format must be ascii, binary_little_endian or binary_big_endian")
                    }
                };
                return Ok(());
            }
            ["element", name, count] => {
                let count =
                    count.parse().ok().context("the count is not a whole number below 2^64")?;
                let is_repeat = name == "vertex" && self.elements.iter().any(Element::is_vertex);
                ensure!(!is_repeat, "vertices are declared twice");
                let (name, line) = (name.into(), self.lines);
                self.elements.push(Element { name, count, properties: Vec::new(), line });
                return Ok(());
            }
            ["property", "list", length, scalar_name, ref name @ ..] => {
                (Some(scalar(length)?), scalar_name, name)
            }
            ["property", scalar_name, ref name @ ..] => (None, scalar_name, name),
            _ => bail!("this is not a line of a PLY header"),
        };
        ensure!(!name.is_empty(), "the property has no name");
        let name: Vec<_> = line.split_whitespace().skip(words.len() - name.len()).collect();
        let mut property = Property { name: name.join(" "), scalar: scalar(scalar_name)?, length };
        let element = self.elements.last_mut().context("a property comes before any element")?;
        // The halves of a 64-bit integer, as the writer stores them, are joined again.
        if self.big_endian == Some(false)
            && let (Some(stem), None) = (property.name.strip_suffix(HIGH_HALF), length)
            && let Scalar::I32 | Scalar::U32 = property.scalar
            && let low =
                (Property { name: format!("{stem}{LOW_HALF}"), scalar: Scalar::U32, length })
            && element.properties.pop_if(|last| *last == low).is_some()
        {
            let scalar = if property.scalar == Scalar::I32 { Scalar::I64 } else { Scalar::U64 };
            property = Property { name: stem.into(), scalar, length };
        }
        ensure!(element.properties.len() < MAX_COLUMNS, "the limit is {MAX_COLUMNS} properties");
        element.properties.push(property);
        Ok(())
    }
}

fn scalar(name: &str) -> Result<Scalar> {
    Ok(match name {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => bail!("PLY has no such type"),
    })
}
