//! The Python literals that a `.npy` header is written in.

use std::fmt::Write;

/// The deepest that brackets may nest.
const DEEPEST: usize = 16;

#[derive(Debug, PartialEq)]
pub enum Literal {
    Text(String),
    /// A number, `True` or `False`.
    Word(String),
    /// A list, a tuple, or a dictionary's keys and values in turn.
    List(Vec<Literal>),
}

impl Literal {
    /// `None` if the text does not start with one.
    pub fn parse(mut text: &str) -> Option<Self> {
        Self::take(&mut text, DEEPEST)
    }

    /// A dictionary's value.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::List(items) = self else { return None };
        let is_key = |[name, _]: &&[Self; 2]| matches!(name, Self::Text(name) if name == key);
        items.as_chunks().0.iter().find(is_key).map(|[_, value]| value)
    }

    /// The numbers of a tuple. Python 2 wrote an `L` after each.
    pub fn sizes(&self) -> Option<Vec<u64>> {
        match self {
            Self::Word(word) => Some(vec![word.trim_end_matches('L').parse().ok()?]),
            Self::List(items) => {
                Some(items.iter().map(Self::sizes).collect::<Option<Vec<_>>>()?.concat())
            }
            Self::Text(_) => None,
        }
    }

    fn take(rest: &mut &str, depth: usize) -> Option<Self> {
        let mut chars = rest.chars();
        match chars.next()? {
            '(' | '[' | '{' => {
                *rest = chars.as_str();
                let mut items = Vec::new();
                loop {
                    *rest = rest.trim_start_matches([' ', ',', ':', '\n']);
                    if let Some(after) = rest.strip_prefix([')', ']', '}']) {
                        *rest = after;
                        return Some(Self::List(items));
                    }
                    items.push(Self::take(rest, depth.checked_sub(1)?)?);
                }
            }
            quote @ ('\'' | '"') => {
                let mut text = String::new();
                while let Some(c) = Some(chars.next()?).filter(|&c| c != quote) {
                    text.push(if c == '\\' { escaped(&mut chars)? } else { c });
                }
                *rest = chars.as_str();
                Some(Self::Text(text))
            }
            _ => {
                let word;
                (word, *rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric())?);
                (!word.is_empty()).then(|| Self::Word(word.into()))
            }
        }
    }
}

/// The character that the text after a backslash stands for.
fn escaped(chars: &mut std::str::Chars) -> Option<char> {
    let digits = match chars.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&String::from_iter(chars.take(digits)), 16).ok()?)
}

/// Text as a literal in plain ASCII.
pub fn quoted(text: &str) -> String {
    let mut literal = String::from("'");
    for c in text.chars() {
        match c {
            ' '..='~' if c != '\'' && c != '\\' => literal.push(c),
            _ => _ = write!(literal, "\\U{:08x}", u32::from(c)),
        }
    }
    literal + "'"
}
