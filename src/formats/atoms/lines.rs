//! Stepping through a text file a line or a run of rows at a time, from any place in it.

use std::path::Path;

use anyhow::Result;

use crate::formats::table::is_filled;
use crate::formats::text::{self, Blocks};

/// The start of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    offset: u64,
    pub line: u64,
}

impl Place {
    pub const START: Self = Self { offset: 0, line: 1 };
}

pub struct Lines {
    blocks: Blocks,
    /// How many bytes of the current block have been passed.
    passed: usize,
    /// Of the next line.
    pub place: Place,
}

impl Lines {
    pub fn open(path: &Path, place: Place) -> Result<Self> {
        let mut blocks = Blocks::open_at(path, place.offset)?;
        blocks.prepare = text::plain_spaces;
        Ok(Self { blocks, passed: 0, place })
    }

    /// Some of the lines that follow. There are none only at the end of the file.
    pub fn ahead(&mut self) -> Result<&[u8]> {
        if self.passed == self.blocks.current().len() {
            self.passed = 0;
            self.blocks.next()?;
        }
        Ok(&self.blocks.current()[self.passed..])
    }

    fn pass(&mut self, bytes: usize, lines: u64) -> &[u8] {
        self.passed += bytes;
        self.place =
            Place { offset: self.place.offset + bytes as u64, line: self.place.line + lines };
        &self.blocks.current()[self.passed - bytes..self.passed]
    }

    /// The next line, which is empty at the end of the file.
    pub fn take(&mut self) -> Result<&[u8]> {
        let length = text::lines(self.ahead()?).next().map_or(0, <[u8]>::len);
        Ok(self.pass(length, u64::from(length > 0)))
    }

    /// Passes empty lines and comments, and shows the line after them.
    pub fn peek(&mut self) -> Result<Option<&[u8]>> {
        while text::lines(self.ahead()?).next().is_some_and(|line| !is_filled(line)) {
            self.take()?;
        }
        Ok(text::lines(self.ahead()?).next())
    }

    /// The next lines, with up to `most` rows among them, and the count of those rows.
    pub fn take_rows(&mut self, most: usize) -> Result<(&[u8], usize)> {
        let (mut bytes, mut lines, mut rows) = (0, 0, 0);
        for line in text::lines(self.ahead()?) {
            if rows == most {
                break;
            }
            (bytes, lines, rows) =
                (bytes + line.len(), lines + 1, rows + usize::from(is_filled(line)));
        }
        Ok((self.pass(bytes, lines), rows))
    }
}
