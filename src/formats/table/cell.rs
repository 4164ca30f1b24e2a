//! Splitting a line into cells, and reading a cell as a number.

use crate::scene::reading::{Decimal, Separator};

/// A line's text without its comment mark, if it is a comment.
pub fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    // A spreadsheet's #N/A or #DIV/0! is a missing value, and its row must not vanish.
    let errors = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];
    if !matches!(line, [b'#' | b'%' | b'!' | b'`', ..] | [b'/', b'/', ..] | [b'"', b'#', b' ', ..])
        || errors.iter().any(|error| line.starts_with(error.as_bytes()))
    {
        return None;
    }
    let marks = line.iter().take_while(|byte| b"\"#%!/".contains(byte)).count();
    Some(&line[marks..])
}

/// Whether a line has only white space, empty cells or the old end-of-file mark.
pub fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| b" \t\r\n,;|\"\x0C\x1A".contains(byte))
}

/// Whether a cell marks a missing number, as programs and people do.
pub fn is_missing(cell: &[u8]) -> bool {
    let marks = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "--"];
    marks.iter().any(|mark| mark.as_bytes() == cell)
}

/// Whether a line holds more than white space or a comment.
pub fn is_filled(line: &[u8]) -> bool {
    !is_blank(line) && comment(line).is_none()
}

/// The value of a line that holds one whole number.
pub fn count(line: &[u8]) -> Option<usize> {
    str::from_utf8(line).ok()?.trim().trim_end_matches([',', ';']).parse().ok()
}

/// Whether a cell labels the row of sums that a spreadsheet has below its data.
pub fn is_summary(cell: &[u8]) -> bool {
    let label = cell.strip_suffix(b":").unwrap_or(cell);
    let labels = ["total", "totals", "subtotal", "grand total", "sum", "mean", "average"];
    labels.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(label))
}

/// The cells of a line, trimmed and unquoted.
pub fn split(line: &[u8], separator: Separator) -> impl Iterator<Item = &[u8]> {
    let spaced = separator == Separator::Space;
    let divides = move |byte: &u8| *byte == separator as u8 || (spaced && *byte == b'\t');
    let mut rest = Some(if spaced { line.trim_ascii() } else { line });
    std::iter::from_fn(move || {
        let text = rest?;
        let mut quoted = false;
        let opens = text.iter().find(|byte| **byte != b' ') == Some(&b'"');
        let end = text.iter().position(|byte| {
            quoted ^= opens && *byte == b'"';
            !quoted && divides(byte)
        });
        rest = end.map(|at| if spaced { text[at..].trim_ascii_start() } else { &text[at + 1..] });
        Some(match trim(&text[..end.unwrap_or(text.len())]) {
            [b'"', inner @ .., b'"'] => trim(inner),
            cell => cell,
        })
    })
}

/// Trims no-break spaces too.
fn trim(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [0xC2, 0xA0, rest @ ..] | [rest @ .., 0xC2, 0xA0] => rest.trim_ascii(),
        cell => cell,
    }
}

/// The number that starts `text`, and its length, in the spelling that programs use.
#[inline]
pub fn plain_number(text: &[u8]) -> Option<(f64, usize)> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
    // An `f64` exactly halfway between two `f32` would be rounded a second time, perhaps the
    // wrong way, so it is moved by its last bit towards the right one.
    if value.to_bits() << 35 == 1 << 63 && value.fract() != 0.0 {
        let single = f64::from(fast_float2::parse_partial::<f32, _>(text).ok()?.0);
        return Some((if single > value { value.next_up() } else { value.next_down() }, length));
    }
    Some((value, length))
}

/// How a file spells its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spelling {
    pub decimal: Decimal,
    /// Whether the other mark may group thousands.
    pub grouped: bool,
}

impl Spelling {
    /// For values between spaces. Programs that print through the user's locale write commas.
    pub fn between_spaces(text: &[u8]) -> Self {
        let commas = text.contains(&b',') && !text.contains(&b'.');
        Self { decimal: if commas { Decimal::Comma } else { Decimal::Point }, grouped: false }
    }

    pub fn number(self, cell: &[u8]) -> Option<f64> {
        self.parse(cell, |plain| {
            plain_number(plain).filter(|it| it.1 == plain.len()).map(|it| it.0)
        })
    }

    /// What `parse` makes of the cell, once it is in the spelling that programs use.
    pub fn parse<T>(self, cell: &[u8], parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        if self.decimal == Decimal::Point
            && let Some(value) = parse(cell)
        {
            return Some(value);
        }
        let (mark, other) = match self.decimal {
            Decimal::Point => ('.', ','),
            Decimal::Comma => (',', '.'),
        };
        let mut plain = [0; 400];
        let mut length = 0;
        // Digits since the number's start or the last group mark, until the whole part ends.
        let (mut digits, mut in_groups, mut whole) = (0, false, true);
        for c in str::from_utf8(cell).ok()?.chars() {
            if (c == other && self.grouped) || [' ', '\u{a0}', '\u{202f}', '\'', '’'].contains(&c)
            {
                let leading_zero = !in_groups && plain[length - digits] == b'0';
                let fits = if in_groups { digits == 3 } else { (1..=3).contains(&digits) };
                (whole && fits && !leading_zero).then_some(())?;
                (digits, in_groups) = (0, true);
                continue;
            }
            *plain[..399].get_mut(length)? = match c {
                _ if c == other => return None,
                _ if c == mark => b'.',
                // Fortran's exponent, and the typographer's minus.
                'D' | 'd' => b'e',
                '−' => b'-',
                _ => u8::try_from(c).ok()?,
            };
            whole &= c.is_ascii_digit() || length == 0 && matches!(c, '+' | '-' | '−');
            digits += usize::from(whole && c.is_ascii_digit());
            length += 1;
        }
        parse(&plain[..length]).filter(|_| !in_groups || digits == 3)
    }
}

/// A cell's value in some spelling.
pub fn any_number(cell: &[u8]) -> Option<f64> {
    let read = |decimal| Spelling { decimal, grouped: true }.number(cell);
    read(Decimal::Point).or_else(|| read(Decimal::Comma))
}

pub fn is_number(cell: &[u8]) -> bool {
    any_number(cell).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_every_spelling() {
        let point = Spelling { decimal: Decimal::Point, grouped: true };
        let comma = Spelling { decimal: Decimal::Comma, grouped: true };
        for (spelling, cell, expected) in [
            (point, "1.5D+02", Some(150.0)),
            (point, "−1,234,567.5", Some(-1_234_567.5)),
            (point, "+.5", Some(0.5)),
            (point, "1'234", Some(1234.0)),
            (comma, "1.234,5", Some(1234.5)),
            (comma, "1\u{a0}234,5e1", Some(12345.0)),
            (Spelling { grouped: false, ..point }, "1,234", None),
            (point, "0,234", None),
            (point, "12,34", None),
            (point, "1.234,567", None),
            (comma, "1.5", None),
            (point, "1 2", None),
            (point, "5 m", None),
            (point, "", None),
        ] {
            assert_eq!(spelling.number(cell.as_bytes()), expected, "{cell}");
        }
    }

    #[test]
    fn no_float_is_rounded_twice() {
        let (value, _) = plain_number(b"7.038531e-26").unwrap();
        assert_eq!(value as f32, 7.038531e-26_f32);
    }
}
