//! Turning lines of numbers into particles, in parallel. Text PLY is read by this too.

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::cell::{self, Spelling};
use crate::formats::field::{COLOR, Field, POSITION, VELOCITY};
use crate::formats::options::{Decimal, Separator};
use crate::formats::scaling::{MAX_PARTICLES, Rows, Scaling, fault};
use crate::formats::text::{self, quote};

/// The bytes of text that a thread takes at a time.
const PIECE: usize = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Holds(Field),
    Ignored,
    /// PLY: a colour channel stored as a signed byte.
    SignedChannel(Field),
    /// PLY: a count, then that many values to ignore.
    List,
}

impl From<Option<Field>> for Column {
    fn from(field: Option<Field>) -> Self {
        field.map_or(Self::Ignored, Self::Holds)
    }
}

/// Indexed by `Field`.
type Values = [f64; Field::ALL.len()];

#[derive(Clone, Debug)]
pub struct RowFormat {
    pub separator: Separator,
    pub spelling: Spelling,
    pub columns: Vec<Column>,
    /// The line of names, which joined files repeat.
    pub header: Vec<u8>,
    /// Whether `--decimal` and `--separator` apply, and so are worth suggesting.
    pub has_flags: bool,
}

impl RowFormat {
    /// Adds the rows of `block`. `line` is the number of its first line, and is moved past it.
    pub fn parse(
        &self,
        mut block: &[u8],
        line: &mut u64,
        scaling: &Scaling,
        all: &mut Rows,
    ) -> Result<()> {
        let mut pieces = Vec::new();
        while !block.is_empty() {
            let from = PIECE.min(block.len());
            let end = memchr::memchr(b'\n', &block[from..]).map_or(block.len(), |at| from + at + 1);
            pieces.extend(block.split_off(..end));
        }
        let parsed: Vec<_> = pieces.par_iter().map(|piece| self.piece(piece, scaling)).collect();
        for (lines, rows) in parsed {
            *line += lines;
            let rows = rows.map_err(|error| anyhow!("line {line}: {error}"))?;
            all.particles.append(&rows.particles);
            all.brightest = all.brightest.max(rows.brightest);
        }
        ensure!(
            all.particles.len() <= MAX_PARTICLES,
            "it is over the limit of {MAX_PARTICLES} rows"
        );
        Ok(())
    }

    /// The rows, and how many lines were read without a fault.
    fn piece(&self, piece: &[u8], scaling: &Scaling) -> (u64, Result<Rows>) {
        let has = |fields: &[Field]| {
            let holds = |&f| [Column::Holds(f), Column::SignedChannel(f)];
            fields.iter().flat_map(holds).any(|column| self.columns.contains(&column))
        };
        let [velocity, mass, life, color] =
            [&VELOCITY[..], &[Field::Mass], &[Field::Life], &COLOR].map(has);
        // Swapping the two marks lets decimal commas take the quick way too.
        let swap = self.spelling.decimal == Decimal::Comma && self.separator != Separator::Comma;
        let swapped: Vec<u8> = (piece.iter().take(if swap { usize::MAX } else { 0 }))
            .map(|&byte| if matches!(byte, b'.' | b',') { byte ^ (b'.' ^ b',') } else { byte })
            .collect();
        let may_hurry = swap || self.spelling.decimal == Decimal::Point;
        let plain = if swap { &swapped } else { piece };

        let (mut rows, mut lines, mut start) = (Rows::default(), 0, 0);
        let mut values: Values = Default::default();
        for line in text::lines(piece) {
            let hurried =
                may_hurry && self.plain_row(&plain[start..][..line.len()], &mut values).is_some();
            let is_row = hurried
                || match self.any_row(line, &mut values) {
                    Ok(is_row) => is_row,
                    Err(error) => return (lines, Err(error)),
                };
            start += line.len();
            lines += 1;
            if !is_row {
                continue;
            }
            let (to, value) = (&mut rows.particles, |field: Field| values[field as usize]);
            to.position.push(POSITION.map(|f| (value(f) - scaling.origin[f as usize]) as f32));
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
                rows.brightest = COLOR.map(value).into_iter().fold(rows.brightest, f64::max);
            }
        }
        (lines, Ok(rows))
    }

    /// The quick way, for a sound row of plain numbers. It leaves anything else to `any_row`.
    #[inline]
    fn plain_row(&self, line: &[u8], values: &mut Values) -> Option<()> {
        let (separator, spaced) = (self.separator.byte(), self.separator == Separator::Space);
        let mut rest = line.trim_ascii_end();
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
            let (value, length) = cell::plain_number(rest)?;
            rest = &rest[length..];
            match column {
                Column::Holds(field) if fault(field, value).is_none() => {
                    values[field as usize] = value
                }
                Column::Ignored => {}
                _ => return None,
            }
        }
        rest.is_empty().then_some(())
    }

    /// False for a line that holds no particle.
    fn any_row(&self, line: &[u8], values: &mut Values) -> Result<bool> {
        if cell::is_blank(line) || cell::comment(line).is_some() || line.trim_ascii() == self.header
        {
            return Ok(false);
        }
        let whole = self.cells(line, values);
        // A remark may follow the values.
        match memchr::memmem::find(line, b" #").filter(|_| whole.is_err()) {
            Some(at) => self.cells(&line[..at], values).or(whole),
            None => whole,
        }
        .map(|()| true)
    }

    fn cells(&self, line: &[u8], values: &mut Values) -> Result<()> {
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
                Column::Ignored => ensure!(
                    !cell::is_summary(cell),
                    "the row {} looks like a summary, not a particle; remove or rename it",
                    quote(cell)
                ),
                Column::List => {
                    let count = str::from_utf8(cell).ok().and_then(|text| text.parse().ok());
                    let whole =
                        count.is_some_and(|count| cells.by_ref().take(count).count() == count);
                    ensure!(
                        whole,
                        "a list does not have the {} values that it claims",
                        quote(cell)
                    );
                }
                Column::Holds(field) | Column::SignedChannel(field) => {
                    match self.value(cell, field, column != Column::Holds(field)) {
                        Ok(value) => values[field as usize] = value,
                        Err(error) => first_fault = first_fault.and(Err(error)),
                    }
                }
            }
        }
        // A wrong count explains a strange value better than the value does.
        if cells.all(<[u8]>::is_empty) { first_fault } else { Err(miscounted()) }
    }

    fn value(&self, cell: &[u8], field: Field, signed_byte: bool) -> Result<f64> {
        let name = field.name();
        let Some(value) = self.spelling.number(cell) else {
            ensure!(
                !cell.is_empty(),
                "{name} is empty; fill it in, or remove the row or the column"
            );
            ensure!(
                !(self.has_flags && cell::is_number(cell)),
                "{name} ({}) does not use the decimal mark of the other rows; correct it, or \
                 choose the mark with --decimal point or --decimal comma",
                quote(cell)
            );
            bail!("{name} ({}) is not a number; correct or remove the row", quote(cell));
        };
        let value = if signed_byte && value < 0.0 { value + 256.0 } else { value };
        match fault(field, value) {
            Some(fault) => bail!("{name} ({}) {fault}; correct or remove the row", quote(cell)),
            None => Ok(value),
        }
    }
}
