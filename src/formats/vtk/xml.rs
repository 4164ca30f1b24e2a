//! The XML of a VTK file, as a flat list of its elements.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use quick_xml::events::{BytesStart, Event};

use crate::formats::text::{self, quote};

/// The limits on the XML before any raw data.
const MAX_BYTES: u64 = 1 << 28;
const MAX_ELEMENTS: usize = 1 << 20;

pub struct Element {
    pub name: String,
    /// The name of the element around it.
    pub parent: String,
    attributes: Vec<(String, String)>,
    /// The start of the text inside it.
    pub text: String,
}

impl Element {
    fn new(tag: &BytesStart, parent: Option<&String>) -> Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            let value =
                quick_xml::escape::unescape(&text::to_string(&attribute.value))?.into_owned();
            attributes.push((text::to_string(attribute.key.as_ref()), value));
        }
        let (name, parent) =
            (text::to_string(tag.name().as_ref()), parent.cloned().unwrap_or_default());
        Ok(Self { name, parent, attributes, text: String::new() })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == key).map(|it| &*it.1)
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.trim().parse().ok()
    }
}

/// A file's elements up to its `AppendedData`, and the offset at which that tag ends.
pub fn elements(path: &Path) -> Result<(Vec<Element>, u64)> {
    // Only a file without raw data can have been saved again in another encoding.
    let (start, _) = text::first_bytes(path, 2)?;
    let found = match start[..] {
        [b'<', 1..=255] => parse(BufReader::new(text::open(path)?.take(MAX_BYTES)), MAX_ELEMENTS)?,
        _ => parse(text::read_to_string(path, MAX_BYTES)?.as_bytes(), MAX_ELEMENTS)?,
    };
    ensure!(found.0.len() < MAX_ELEMENTS, "it is over the limit of {MAX_ELEMENTS} XML elements");
    Ok(found)
}

/// Stops after `most` elements.
pub fn parse(source: impl BufRead, most: usize) -> Result<(Vec<Element>, u64)> {
    let mut reader = quick_xml::Reader::from_reader(source);
    let (mut elements, mut open, mut buffer) = (Vec::<Element>::new(), Vec::new(), Vec::new());
    while elements.len() < most && open.last().is_none_or(|name| name != "AppendedData") {
        let at = reader.buffer_position();
        let damaged = |cause: String| {
            anyhow!("its XML is cut short or damaged at byte {at}: {}", quote(cause.as_bytes()))
        };
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(|error| damaged(error.to_string()))? {
            ref event @ (Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let element = Element::new(tag, open.last());
                let element = element.map_err(|error| damaged(error.to_string()))?;
                open.extend(matches!(event, Event::Start(_)).then(|| element.name.clone()));
                elements.push(element);
            }
            Event::Text(text) => {
                if let Some(last) = elements.last_mut().filter(|last| last.text.is_empty()) {
                    last.text =
                        text::to_string(&text.trim_ascii()[..text.trim_ascii().len().min(64)]);
                }
            }
            Event::End(_) => drop(open.pop()),
            Event::Eof if open.is_empty() => break,
            Event::Eof => return Err(damaged("an element is not closed".into())),
            _ => {}
        }
    }
    Ok((elements, reader.buffer_position()))
}

/// Text for an XML attribute.
pub fn escape(text: &str) -> String {
    let escaped = |c: char| "&<>\"\t\n\r".contains(c).then(|| format!("&#{};", u32::from(c)));
    text.chars().map(|c| escaped(c).unwrap_or_else(|| c.into())).collect()
}
