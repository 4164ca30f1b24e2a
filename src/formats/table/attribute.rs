//! Choosing an attribute's type, once all of its cells are known.

use std::str::FromStr;

use rayon::prelude::*;

use super::cell::{Spelling, is_missing};
use super::quotes;
use crate::particles::Values;

/// The values of `cells`, each of which ends in `\n`. They get the `declared` type if they fit it,
/// and otherwise the first that loses nothing of `i64`, `u64`, `f64` and text.
pub fn values(cells: &[u8], spelling: Spelling, declared: &Values) -> Values {
    let cells = cells.strip_suffix(b"\n").unwrap_or(cells);
    let inferred = || {
        let is_code = |cell: &[u8]| matches!(cell, [b'0', _, ..]) && is_digits(cell);
        if cells.par_split(|&byte| byte == b'\n').any(is_code) {
            return None;
        }
        let floats = || {
            let values = all(cells, |cell| match is_missing(cell) {
                true => Some(f64::NAN),
                // An id that a float would round stays text.
                false => {
                    spelling.parse(cell, parse).filter(|v: &f64| v.abs() < 9e15 || !is_digits(cell))
                }
            });
            values.filter(|values| values.iter().any(|value| !value.is_nan()))
        };
        (numbers(cells, spelling).map(Values::I64))
            .or_else(|| numbers(cells, spelling).map(Values::U64))
            .or_else(|| floats().map(Values::F64))
    };
    let as_declared = match declared {
        Values::F32(_) => numbers(cells, spelling).map(Values::F32),
        Values::F64(_) => numbers(cells, spelling).map(Values::F64),
        Values::I64(_) => numbers(cells, spelling).map(Values::I64),
        Values::U64(_) => numbers(cells, spelling).map(Values::U64),
        Values::U8(_) => numbers(cells, spelling).map(Values::U8),
        Values::U16(_) => numbers(cells, spelling).map(Values::U16),
        Values::Text(_) => None,
    };
    let text =
        || Values::Text(cells.par_split(|&byte| byte == b'\n').map(quotes::unquoted).collect());
    as_declared.or_else(inferred).unwrap_or_else(text)
}

fn is_digits(cell: &[u8]) -> bool {
    cell.strip_prefix(b"-").unwrap_or(cell).iter().all(u8::is_ascii_digit)
}

fn numbers<T: FromStr + Send>(cells: &[u8], spelling: Spelling) -> Option<Vec<T>> {
    all(cells, |cell| spelling.parse(cell, parse))
}

fn parse<T: FromStr>(plain: &[u8]) -> Option<T> {
    str::from_utf8(plain).ok()?.parse().ok()
}

/// `None` unless every cell can be read. A remark may follow a row's last number.
fn all<T: Send>(cells: &[u8], read: impl Fn(&[u8]) -> Option<T> + Sync) -> Option<Vec<T>> {
    let before_remark = |cell: &[u8]| read(cell[..memchr::memmem::find(cell, b" #")?].trim_ascii());
    cells
        .par_split(|&byte| byte == b'\n')
        .map(|cell| read(cell).or_else(|| before_remark(cell)))
        .collect()
}
