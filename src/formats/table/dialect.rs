//! Working out a table's separator and decimal mark from some of its lines.

use anyhow::{Result, bail};

use super::cell::{Spelling, is_number, split};
use crate::formats::text::quote;
use crate::scene::reading::{Decimal, Separator};

/// A line of the file and its number.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: u64,
    /// Where it starts, in bytes.
    pub offset: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    /// Without the empty cells at the end, which spreadsheets add.
    pub fn cells(&self, separator: Separator) -> Vec<&'a [u8]> {
        let mut cells: Vec<_> = split(self.text, separator).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells
    }

    pub fn numbers(&self, separator: Separator) -> usize {
        split(self.text, separator).filter(|cell| is_number(cell)).count()
    }

    /// Whether some separator makes it at least two numbers, and more numbers than words.
    pub fn is_data(&self) -> bool {
        Separator::ALL.into_iter().any(|separator| {
            let numbers = self.numbers(separator);
            numbers >= 2 && 2 * numbers > self.cells(separator).len()
        })
    }
}

/// The separator that gives the most numbers; then the most regular rows; then the fewest words.
pub fn separator(lines: &[Line]) -> Separator {
    let score = |&separator: &Separator| {
        let (mut numbers, mut regular, mut words, mut last_width) = (0, 0, 0_isize, 0);
        for line in lines {
            let (cells, found) = (line.cells(separator), line.numbers(separator));
            if found >= 2 {
                numbers += found;
                regular += usize::from(cells.len() == last_width);
                words += (cells.iter().filter(|cell| !cell.is_empty()).count() - found) as isize;
                last_width = cells.len();
            }
        }
        (numbers, regular, -words)
    };
    // Reversed, because the last of equal scores wins.
    Separator::ALL.into_iter().rev().max_by_key(score).unwrap_or(Separator::Comma)
}

/// How `cells` spell numbers. Each comes with its line's number.
pub fn spelling<'a>(
    cells: impl Iterator<Item = (u64, &'a [u8])>,
    separator: Separator,
    chosen: Option<Decimal>,
) -> Result<Spelling> {
    if let Some(decimal) = chosen {
        return Ok(Spelling { decimal, grouped: true });
    }
    // For point and for comma: the cells that read in that way only, and whether any has groups.
    let (mut votes, mut grouped) = ([0; 2], [false; 2]);
    let (mut doubtful_comma, mut doubtful_point) = (None, false);
    let marks = [Decimal::Point, Decimal::Comma];
    for (line, cell) in cells {
        let read = |decimal, grouped| Spelling { decimal, grouped }.number(cell);
        match marks.map(|decimal| read(decimal, true).is_some()) {
            [true, true] if cell.contains(&b',') => _ = doubtful_comma.get_or_insert((line, cell)),
            [true, true] => doubtful_point |= cell.contains(&b'.'),
            [false, false] => {}
            [_, comma] => {
                let mark = usize::from(comma);
                votes[mark] += 1;
                grouped[mark] |= read(marks[mark], false).is_none();
            }
        }
    }
    let comma = match (votes, doubtful_comma) {
        // Semicolons are what spreadsheets separate with where the comma is the decimal mark.
        ([0, 0], Some(_)) if separator == Separator::Semicolon && !doubtful_point => true,
        ([0, 0], Some((line, cell))) => bail!(
            "line {line}: the comma in {} could mark decimals or thousands; say which mark is \
             the decimal one with --decimal comma or --decimal point",
            quote(cell)
        ),
        ([points, commas], _) => commas > points,
    };
    Ok(Spelling { decimal: marks[usize::from(comma)], grouped: grouped[usize::from(comma)] })
}
