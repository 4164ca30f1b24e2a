//! Turning lines of numbers into particles, in parallel. Text PLY is read by this too.

use anyhow::{Result, anyhow, bail, ensure};
use glam::DAffine3;
use rayon::prelude::*;

use super::cell::{self, Spelling};
use super::{attribute, quotes};
use crate::formats::Columns;
use crate::formats::field::{COLOR, Column, Field, POSITION, UNNAMED, VELOCITY};
use crate::formats::scaling::{MAX_PARTICLES, Rows, Scaling, TOO_WIDE, fault};
use crate::formats::text::{self, quote};
use crate::particles::Attribute;
use crate::scene::reading::{Decimal, Separator};

/// The bytes of text that a thread takes at a time.
const PIECE: usize = 1 << 15;

/// The values of one row.
struct Row<'a> {
    /// Indexed by `Field`.
    fields: [f64; Field::ALL.len()],
    attributes: Vec<&'a [u8]>,
}

impl Row<'_> {
    fn get(&self, field: Field) -> f64 {
        self.fields[field as usize]
    }
}

#[derive(Default)]
pub struct RowFormat {
    pub separator: Separator,
    pub spelling: Spelling,
    /// Where attributes show more of the spelling than fields do.
    pub attribute_spelling: Option<Spelling>,
    pub columns: Vec<Column>,
    /// Their names, and their types where the file declares any.
    pub attributes: Vec<Attribute>,
    /// PLY: the colour channels that are stored as signed bytes.
    pub signed: Vec<Field>,
    /// The line of names, which joined files repeat.
    pub header: Vec<u8>,
    /// Whether it is a table, which may have a row of sums, and to which `--decimal` applies.
    pub is_table: bool,
    /// PTS: whether a line may hold the count of the next scan.
    pub has_counts: bool,
    /// LAMMPS: what turns fractions of the box into positions.
    pub from_fractions: Option<DAffine3>,
}

impl RowFormat {
    /// Adds the rows of `block`, which starts on `line`. Returns the line after it.
    pub fn parse(
        &self,
        mut block: &[u8],
        mut line: u64,
        scaling: &Scaling,
        all: &mut Rows,
    ) -> Result<u64> {
        let mut pieces = Vec::new();
        while !block.is_empty() {
            let from = PIECE.min(block.len());
            let end = memchr::memchr(b'\n', &block[from..]).map_or(block.len(), |at| from + at + 1);
            pieces.extend(block.split_off(..end));
        }
        let parse = |piece, mut lines| (self.piece(piece, scaling, &mut lines), lines);
        let parsed: Vec<_> = pieces.into_par_iter().map(|piece| parse(piece, 0)).collect();
        all.cells.resize(self.attributes.len(), Vec::new());
        for (rows, lines) in parsed {
            line += lines;
            let rows = rows.map_err(|error| anyhow!("line {line}: {error}"))?;
            all.tally.add(rows.tally, all.particles.len());
            all.particles.append(&rows.particles);
            all.counts.extend(rows.counts);
            all.cells.iter_mut().zip(rows.cells).for_each(|(all, cells)| all.extend(cells));
        }
        let count = all.particles.len();
        ensure!(count <= MAX_PARTICLES, "it is over the limit of {MAX_PARTICLES} rows");
        Ok(line)
    }

    /// Turns the attributes' cells into values. A column with no name and no values is dropped.
    pub fn finish(&self, mut rows: Rows) -> Rows {
        let spelling = self.attribute_spelling.unwrap_or(self.spelling);
        for (Attribute { name, values }, cells) in self.attributes.iter().zip(rows.cells.drain(..))
        {
            if !(name.starts_with(UNNAMED) && cells.trim_ascii().is_empty()) {
                let values = attribute::values(&cells, spelling, values);
                rows.particles.attributes.push(Attribute { name: name.clone(), values });
            }
        }
        rows
    }

    /// Counts in `lines` those that were read without a fault.
    fn piece(&self, piece: &[u8], scaling: &Scaling, lines: &mut u64) -> Result<Rows> {
        let Columns { velocity, mass, life, color, .. } =
            Columns::holding(&self.columns, Vec::new());
        // Swapping the two marks lets decimal commas take the quick way too.
        let swap = self.spelling.decimal == Decimal::Comma && self.separator != Separator::Comma;
        let swapped: Vec<u8> = (piece.iter().take(if swap { usize::MAX } else { 0 }))
            .map(|&byte| if matches!(byte, b'.' | b',') { byte ^ (b'.' ^ b',') } else { byte })
            .collect();
        let may_hurry = swap || self.spelling.decimal == Decimal::Point;
        let plain = if swap { &swapped } else { piece };

        let mut rows = Rows { cells: vec![Vec::new(); self.attributes.len()], ..Rows::default() };
        let mut row = Row { fields: Default::default(), attributes: vec![&[]; rows.cells.len()] };
        let mut start = 0;
        for line in text::lines(piece) {
            let plain = &plain[start..][..line.len()];
            start += line.len();
            let is_plain = may_hurry && self.plain_row(plain, line, &mut row).is_some();
            let count = (!is_plain && self.has_counts).then(|| cell::count(line)).flatten();
            rows.counts.extend(count);
            let is_row = is_plain || count.is_none() && self.any_row(line, &mut row, scaling)?;
            *lines += if is_plain { 1 } else { quotes::height(line) };
            if !is_row {
                continue;
            }
            for (cells, cell) in rows.cells.iter_mut().zip(&row.attributes) {
                cells.extend_from_slice(cell);
                cells.push(b'\n');
            }
            if !is_plain && !row.fields.iter().all(|value| value.is_finite()) {
                rows.tally.invalid.push(rows.particles.len());
                row.fields = Default::default();
            }
            let (to, value) = (&mut rows.particles, |field| row.get(field));
            let mut position = POSITION.map(value);
            if let Some(transform) = &self.from_fractions {
                position = transform.transform_point3(position.into()).into();
            }
            let position = [0, 1, 2].map(|axis| (position[axis] - scaling.origin[axis]) as f32);
            ensure!(position.iter().all(|value| value.is_finite()), TOO_WIDE);
            to.position.push(position);
            if velocity {
                to.velocity.push(VELOCITY.map(|field| value(field) as f32));
            }
            if mass {
                to.mass.push(value(Field::Mass) as f32);
            }
            if life {
                to.life.push(value(Field::Life) as f32);
            }
            if color {
                to.color.push(COLOR.map(|field| scaling.channel(value(field))));
                COLOR.into_iter().for_each(|field| rows.tally.count_channel(value(field)));
            }
        }
        Ok(rows)
    }

    /// The quick way, for a sound row of plain numbers. It leaves anything else to `any_row`.
    /// `plain` is `line` with decimal points.
    #[inline]
    fn plain_row<'a>(&self, plain: &[u8], line: &'a [u8], row: &mut Row<'a>) -> Option<()> {
        let (separator, spaced) = (self.separator as u8, self.separator == Separator::Space);
        let mut rest = plain.trim_ascii_end();
        let end = rest.len();
        for (index, &column) in self.columns.iter().enumerate() {
            if index > 0 {
                let (&first, after) = rest.split_first()?;
                (first == separator || spaced && first == b'\t').then_some(())?;
                rest = after;
            }
            while let [first, after @ ..] = rest
                && (*first == b' ' || spaced && *first == b'\t')
            {
                rest = after;
            }
            let (value, length) = match (column, rest.first()?) {
                // An element's symbol, or OBJ's keyword.
                (Column::Attribute(_) | Column::Ignored, b'A'..=b'Z' | b'a'..=b'z')
                    if !self.is_table =>
                {
                    (0.0, rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count())
                }
                _ => cell::plain_number(rest)?,
            };
            match column {
                Column::Field(field) if fault(field, value).is_none() => {
                    row.fields[field as usize] = value
                }
                Column::Attribute(index) => {
                    row.attributes[index] = &line[end - rest.len()..][..length]
                }
                Column::Ignored => {}
                _ => return None,
            }
            rest = &rest[length..];
        }
        rest.is_empty().then_some(())
    }

    /// False for a line that holds no particle.
    fn any_row<'a>(&self, line: &'a [u8], row: &mut Row<'a>, scaling: &Scaling) -> Result<bool> {
        if !cell::is_filled(line) || line.trim_ascii() == self.header {
            return Ok(false);
        }
        let whole = self.cells(line, row, scaling);
        // A remark may follow the values.
        match memchr::memmem::find(line, b" #").filter(|_| whole.is_err()) {
            Some(at) => self.cells(&line[..at], row, scaling).or(whole),
            None => whole,
        }
        .map(|()| true)
    }

    fn cells<'a>(&self, line: &'a [u8], row: &mut Row<'a>, scaling: &Scaling) -> Result<()> {
        let miscounted = || {
            let found = cell::split(line, self.separator).count();
            let hint = match found > self.columns.len() && self.separator == Separator::Comma {
                true => "; decimal commas need quotes or another separator",
                false => "",
            };
            anyhow!("{} should have {} values, not {found}{hint}", quote(line), self.columns.len())
        };
        let mut cells = cell::split(line, self.separator);
        let mut first_fault = Ok(());
        for &column in &self.columns {
            let cell = cells.next().ok_or_else(miscounted)?;
            match column {
                Column::Ignored | Column::Attribute(_)
                    if self.is_table && cell::is_summary(cell) =>
                {
                    bail!(
                        "the row {} looks like a summary, not a particle; remove or rename it",
                        quote(cell)
                    )
                }
                Column::Ignored => {}
                Column::Attribute(index) => row.attributes[index] = cell,
                Column::List => {
                    let count = str::from_utf8(cell).ok().and_then(|text| text.parse().ok());
                    let whole = count.is_some_and(|n| cells.by_ref().take(n).count() == n);
                    ensure!(
                        whole,
                        "a list lacks some of the {} values that it claims",
                        quote(cell)
                    );
                }
                Column::Field(field) => match self.value(cell, field, scaling) {
                    Ok(value) => row.fields[field as usize] = value,
                    Err(error) => first_fault = first_fault.and(Err(error)),
                },
            }
        }
        // A wrong count explains a strange value better than the value does.
        if cells.all(<[u8]>::is_empty) { first_fault } else { Err(miscounted()) }
    }

    /// Not finite only if the row is to be skipped.
    fn value(&self, cell: &[u8], field: Field, scaling: &Scaling) -> Result<f64> {
        let (name, number) = (field.name(), self.spelling.number(cell));
        let is_invalid = number.map_or(cell::is_missing(cell), |value| !value.is_finite());
        if is_invalid && scaling.skips_invalid {
            return Ok(f64::NAN);
        }
        let Some(value) = number else {
            const WAY_OUT: &str = "fill it in, or drop such rows with --skip-invalid";
            ensure!(!cell.is_empty(), "{name} is empty; {WAY_OUT}");
            ensure!(!is_invalid, "{name} ({}) is not a number; {WAY_OUT}", quote(cell));
            ensure!(
                !(self.is_table && cell::is_number(cell)),
                "{name} ({}) does not use the decimal mark of the other rows; correct it, or \
                 choose the mark with --decimal point or --decimal comma",
                quote(cell)
            );
            bail!("{name} ({}) is not a number; correct or remove the row", quote(cell));
        };
        let value = if value < 0.0 && self.signed.contains(&field) { value + 256.0 } else { value };
        match fault(field, value) {
            Some(fault) => bail!("{name} ({}) {fault}; correct or remove the row", quote(cell)),
            None => Ok(value),
        }
    }
}
