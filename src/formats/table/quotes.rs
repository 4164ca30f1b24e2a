//! Text in cells: quotes, line breaks within them, and what a spreadsheet takes for a formula.

use csv_core::{QuoteStyle, WriterBuilder};
use memchr::{memchr, memchr_iter, memrchr};

use super::cell::comment;
use crate::formats::text;

/// A quote that stays open for longer than this is taken for a stray one.
const LONGEST_CELL: usize = 1 << 16;
/// A form feed stands for a line break within a cell, so that each row is one line.
const BREAK: u8 = 0x0C;

/// A cell that holds `text`. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn quoted(text: &str, separator: u8) -> Vec<u8> {
    let text = if is_formula(text) { format!("'{text}") } else { text.to_owned() };
    let text = if separator == b' ' { text.replace(['\r', '\n'], " ") } else { text };
    // Readers guess the separator, so quotes hide every one that they might try.
    let style = if text.contains([' ', '\t', ';', '|']) {
        QuoteStyle::Always
    } else {
        QuoteStyle::Necessary
    };
    let mut writer = WriterBuilder::new().quote_style(style).build();
    let mut cell = vec![0; 2 * text.len() + 2];
    let (_, _, length) = writer.field(text.as_bytes(), &mut cell);
    let (_, closing) = writer.finish(&mut cell[length..]);
    cell.truncate(length + closing);
    cell
}

/// The text in a cell that `cell::split` gave.
pub fn unquoted(cell: &[u8]) -> String {
    let text =
        text::to_string(cell).replace("\"\"", "\"").replace("\r\x0C", "\n").replace('\x0C', "\n");
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).map_or(text.clone(), String::from)
}

fn is_formula(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    start.starts_with(['=', '+', '-', '@']) && !start.parse().is_ok_and(f64::is_finite)
}

/// How many lines of the file a row took before `join_lines`.
pub fn height(row: &[u8]) -> u64 {
    1 + memchr(b'"', row).map_or(0, |open| memchr_iter(BREAK, &row[open..]).count() as u64)
}

/// Turns the line breaks in quoted cells into `BREAK`. Returns how much of `text` is whole rows.
pub fn join_lines(text: &mut [u8]) -> usize {
    let is_edge = |byte: &u8| b",;\t|\r\n".contains(byte);
    let line_start = |text: &[u8], at| memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
    let mut at = 0;
    while let Some(open) = memchr(b'"', &text[at..]).map(|found| at + found) {
        at = open + 1;
        if !text[..open].last().is_none_or(is_edge) {
            continue;
        }
        let Some(end) = closing(text, at) else {
            let is_stray = text.len() - open >= LONGEST_CELL;
            return if is_stray { text.len() } else { line_start(text, open) };
        };
        if end - open > LONGEST_CELL || !text.get(end).is_none_or(is_edge) {
            continue;
        }
        if text[open..end].contains(&b'\n') {
            if comment(&text[line_start(text, open)..open]).is_some() {
                continue;
            }
            text[open..end]
                .iter_mut()
                .filter(|byte| **byte == b'\n')
                .for_each(|byte| *byte = BREAK);
        }
        at = end;
    }
    text.len()
}

/// The place after the next quote that is not doubled.
fn closing(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &text[at..])? + 1;
        if text.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}
