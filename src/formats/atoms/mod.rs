//! XYZ files and LAMMPS dumps: frames of text, each a header that counts the rows below it.

pub mod lammps;
mod lines;
#[cfg(test)]
pub(super) mod tests;
pub mod xyz;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::field::{self, Column};
use super::scaling::{self, Extent, MAX_PARTICLES, Rows};
use super::table::{self, RowFormat, Spelling};
use super::text::quote;
use super::{Loaded, ReadOptions};
use crate::particles::{Attribute, Values};
use lines::Lines;
pub use lines::Place;

/// What sets one of these formats apart.
pub struct Dialect {
    /// Whether a line is the first of a frame.
    starts_frame: fn(&[u8]) -> bool,
    /// Reads from there up to the frame's first row.
    header: fn(&mut Lines) -> Result<Header>,
    /// The last step of reading a frame.
    finish: fn(&mut Loaded),
}

#[derive(Default)]
struct Header {
    count: usize,
    /// Where the count stands.
    count_line: u64,
    time: Option<f64>,
    step: Option<u64>,
    /// Each column's field, or else `Ignored`; its name; and its type, with text for "any".
    columns: Vec<(Column, String, Values)>,
    from_fractions: Option<glam::DAffine3>,
    /// Whether the columns have the names that the format defines, and were not guessed.
    is_declared: bool,
    /// On the meaning of the columns.
    notes: Vec<String>,
}

impl Header {
    fn row_format(&self, first_row: &[u8], options: &ReadOptions) -> Result<RowFormat> {
        let spelling = Spelling::between_spaces(first_row);
        let any_type = |name| Attribute { name, values: Values::Text(Vec::new()) };
        if let Some(list) = &options.columns {
            let (columns, names) = table::listed(list, self.columns.len())?;
            let attributes = names.into_iter().map(any_type).collect();
            return Ok(RowFormat { spelling, columns, attributes, ..RowFormat::default() });
        }
        let (mut columns, names): (Vec<_>, Vec<_>) =
            self.columns.iter().map(|(column, name, _)| (*column, name.clone())).unzip();
        let names = field::name_attributes(&names, &mut columns);
        let kept =
            columns.iter().zip(&self.columns).filter(|it| matches!(it.0, Column::Attribute(_)));
        let attributes = (names.into_iter().zip(kept))
            .map(|(name, (_, (.., values)))| Attribute { name, values: values.clone() })
            .collect();
        let from_fractions = self.from_fractions;
        Ok(RowFormat { spelling, columns, attributes, from_fractions, ..RowFormat::default() })
    }

    /// Passes the frame's rows to `take` in runs, each with its first line, while that says so.
    fn rows(
        &self,
        lines: &mut Lines,
        mut take: impl FnMut(&[u8], u64) -> Result<bool>,
    ) -> Result<()> {
        let (Self { count, count_line, .. }, mut found) = (self, 0);
        while found < *count {
            let line = lines.place.line;
            let (run, rows) = lines.take_rows(count - found)?;
            ensure!(
                !run.is_empty(),
                "it ends after {found} of the {count} particles that line {count_line} announces; \
                 it is cut short, or that count is wrong"
            );
            found += rows;
            if !take(run, line)? {
                break;
            }
        }
        Ok(())
    }
}

/// A frame that has particles.
#[derive(Clone, Copy)]
pub struct Listed {
    pub place: Place,
    pub time: Option<f64>,
    pub step: Option<u64>,
}

impl Dialect {
    /// Whether another frame follows. Fails if anything else does.
    fn has_next(&self, lines: &mut Lines) -> Result<bool> {
        let Some(line) = lines.peek()? else { return Ok(false) };
        if !(self.starts_frame)(line) {
            let line = quote(line);
            bail!(
                "line {}: {line} follows the last row of a frame, and starts no other; correct the \
                 frame's count, or remove the line",
                lines.place.line
            );
        }
        Ok(true)
    }

    /// The next frame that has particles, and where it starts. Runs that pour grains start empty.
    fn next(&self, lines: &mut Lines) -> Result<Option<(Listed, Header)>> {
        while self.has_next(lines)? {
            let place = lines.place;
            let header = (self.header)(lines)?;
            let Header { count, count_line, time, step, .. } = header;
            ensure!(
                count <= MAX_PARTICLES,
                "line {count_line} announces {count} particles; the limit is {MAX_PARTICLES}"
            );
            if count > 0 {
                return Ok(Some((Listed { place, time, step }, header)));
            }
        }
        Ok(None)
    }

    /// Of the first frame.
    pub fn time(&self, path: &Path) -> Option<f64> {
        self.next(&mut Lines::open(path, Place::START).ok()?).ok()??.0.time
    }

    /// Finds the frames by counting lines. The note is for a file that ends within a later frame,
    /// as one does while it is still being written.
    pub fn list(&self, path: &Path) -> Result<(Vec<Listed>, Option<String>)> {
        let (mut lines, mut frames) = (Lines::open(path, Place::START)?, Vec::new());
        loop {
            let mut is_whole = true;
            let frame = self.next(&mut lines).and_then(|frame| {
                let Some((listed, header)) = frame else { return Ok(None) };
                header.rows(&mut lines, |run, _| {
                    is_whole = run.ends_with(b"\n")
                        || super::text::lines(run).last().is_some_and(|row| {
                            super::text::words(row).count() >= header.columns.len()
                        });
                    Ok(true)
                })?;
                ensure!(is_whole, "its last row is cut short");
                Ok(Some(listed))
            });
            match frame {
                Ok(Some(frame)) => frames.push(frame),
                Ok(None) => return Ok((frames, None)),
                Err(error) if frames.is_empty() || !lines.ahead()?.is_empty() => return Err(error),
                Err(error) => {
                    return Ok((frames, Some(format!("its last frame is left out: {error}"))));
                }
            }
        }
    }

    /// Reads the first frame with particles from `place` on.
    pub fn read(&self, path: &Path, place: Place, options: &ReadOptions) -> Result<Loaded> {
        let mut lines = Lines::open(path, place)?;
        let Some((_, header)) = self.next(&mut lines)? else { bail!("it has no particles") };
        let format = header.row_format(lines.peek()?.unwrap_or_default(), options)?;
        let (first_row, has_more_frames) = (lines.place, std::cell::Cell::new(false));
        let mut loaded = scaling::load(options, false, |scaling, extent| {
            let (mut lines, mut rows) = (Lines::open(path, first_row)?, Rows::default());
            header.rows(&mut lines, |run, line| {
                format.parse(run, line, scaling, &mut rows)?;
                Ok(extent == Extent::Whole)
            })?;
            if extent == Extent::Start {
                return Ok(rows);
            }
            has_more_frames.set(self.has_next(&mut lines)?);
            Ok(format.finish(rows))
        })?;
        if options.columns.is_none() {
            loaded.notes.extend(header.notes);
            (self.finish)(&mut loaded);
        }
        let (time, has_more_frames) = (header.time.unwrap_or(0.0), has_more_frames.get());
        // Bodies and their masses are sometimes saved as plain XYZ too.
        let holds_atoms = header.is_declared || loaded.particles.mass.is_empty();
        Ok(Loaded { time, has_more_frames, holds_atoms, ..loaded })
    }
}

fn parse<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.trim().parse().ok()
}

fn finite(word: &[u8]) -> Option<f64> {
    table::any_number(word.trim_ascii()).filter(|value| value.is_finite())
}
