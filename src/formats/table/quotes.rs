//! Quoted cells that hold line breaks, as spreadsheets write for a note of several lines.

use memchr::{memchr, memrchr};

use super::cell::comment;

/// A quote that stays open for longer than this is taken for a stray one.
const LONGEST_CELL: usize = 1 << 16;

/// Moves the line breaks in quoted cells to the end of their row, so that a row is one line and
/// later lines keep their numbers. Returns how much of `text` is whole rows.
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
            return if text.len() - open < LONGEST_CELL {
                line_start(text, open)
            } else {
                text.len()
            };
        };
        if end - open > LONGEST_CELL || !text.get(end).is_none_or(is_edge) {
            continue;
        }
        let breaks = memchr::memchr_iter(b'\n', &text[open..end]).count();
        if breaks > 0 {
            if comment(&text[line_start(text, open)..open]).is_some() {
                continue;
            }
            let line_end = memchr(b'\n', &text[end..]).map_or(text.len(), |found| end + found);
            let row = &mut text[open..line_end];
            row.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b' ');
            row.sort_by_key(|&byte| byte == b'\n');
        }
        at = end - breaks;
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
