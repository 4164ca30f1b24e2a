//! Particles as columns of bytes, which binary formats weave into records.

use std::io::{self, Write};

use anyhow::{Result, anyhow, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};

use super::field::{Column, Field};
use super::scaling::MAX_PARTICLES;
use crate::particles::{Attribute, Particles, Values};

const _: () = assert!(cfg!(target_endian = "little"), "columns are stored as they lie in memory");

/// What particles have besides a position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    pub velocity: bool,
    pub mass: bool,
    pub life: bool,
    pub color: bool,
    /// How many `extra` values each particle has.
    pub extra: usize,
    /// Only their names and types count.
    pub attributes: Vec<Attribute>,
}

impl Columns {
    pub fn of(particles: &Particles) -> Self {
        Self {
            velocity: !particles.velocity.is_empty(),
            mass: !particles.mass.is_empty(),
            life: !particles.life.is_empty(),
            color: !particles.color.is_empty(),
            extra: particles.extra_width(),
            attributes: particles.attributes.iter().map(|each| each.slice(0..0)).collect(),
        }
    }

    /// Those that a file's `columns` fill.
    pub(super) fn holding(columns: &[Column], attributes: Vec<Attribute>) -> Self {
        let has =
            |group| columns.iter().any(|c| matches!(c, Column::Field(f) if f.place().0 == group));
        Self { velocity: has(1), mass: has(2), life: has(3), color: has(4), extra: 0, attributes }
    }

    /// The fields that a writer stores. Every file gets velocities, zero where there are none.
    pub(super) fn written(&self) -> impl Iterator<Item = Field> {
        let present = [true, true, self.mass, self.life, self.color];
        Field::ALL.into_iter().filter(move |field| present[field.place().0])
    }

    /// Fails unless `chunk` has these columns.
    pub(super) fn check(&self, chunk: &Particles) -> Result<()> {
        let whole = chunk.attributes.iter().all(|each| each.values.len() == chunk.len());
        ensure!(whole && Self::of(chunk) == *self, "the particles' columns differ between chunks");
        Ok(())
    }

    /// Zeroed particles, without their text. Call this only once a file is known to hold them.
    pub(super) fn allocate(&self, count: usize) -> Result<Particles> {
        fn zeros<T: bytemuck::Zeroable>(each: impl Into<usize>, count: usize) -> Result<Vec<T>> {
            bytemuck::try_zeroed_vec(each.into() * count)
                .map_err(|()| anyhow!("its {count} particles do not fit in memory"))
        }
        ensure!(count <= MAX_PARTICLES, "it has {count} particles; the limit is {MAX_PARTICLES}");
        let attribute = |Attribute { name, values }: &Attribute| {
            let values = match values {
                Values::F32(_) => Values::F32(zeros(true, count)?),
                Values::F64(_) => Values::F64(zeros(true, count)?),
                Values::I64(_) => Values::I64(zeros(true, count)?),
                Values::U64(_) => Values::U64(zeros(true, count)?),
                Values::U8(_) => Values::U8(zeros(true, count)?),
                Values::U16(_) => Values::U16(zeros(true, count)?),
                Values::Text(_) => Values::Text(Vec::new()),
            };
            Ok(Attribute { name: name.clone(), values })
        };
        Ok(Particles {
            position: zeros(true, count)?,
            velocity: zeros(self.velocity, count)?,
            mass: zeros(self.mass, count)?,
            life: zeros(self.life, count)?,
            color: zeros(self.color, count)?,
            extra: zeros(self.extra, count)?,
            attributes: self.attributes.iter().map(attribute).collect::<Result<_>>()?,
        })
    }
}

/// Where attributes start in the list that `bytes` gives.
pub(super) const FIRST_ATTRIBUTE: usize = 6;

/// The bytes of position, velocity, mass, life, colour, `extra` and each attribute. They are
/// empty for text and for a column that is absent.
macro_rules! column_bytes {
    ($particles:ident, $cast:ident) => {{
        let Particles { position, velocity, mass, life, color, extra, attributes } = $particles;
        let attributes = attributes.into_iter().map(|Attribute { values, .. }| match values {
            Values::F32(values) => $cast(values),
            Values::F64(values) => $cast(values),
            Values::I64(values) => $cast(values),
            Values::U64(values) => $cast(values),
            Values::U8(values) => $cast(values),
            Values::U16(values) => $cast(values),
            Values::Text(_) => Default::default(),
        });
        [$cast(position), $cast(velocity), $cast(mass), $cast(life), $cast(color), $cast(extra)]
            .into_iter()
            .chain(attributes)
            .collect()
    }};
}

pub(super) fn bytes(particles: &Particles) -> Vec<&[u8]> {
    column_bytes!(particles, cast_slice)
}

/// The part of each column that some records fill, in the order of `bytes`.
pub(super) struct Slots<'a>(pub Vec<&'a mut [u8]>);

impl<'a> Slots<'a> {
    pub fn new(particles: &'a mut Particles) -> Self {
        Self(column_bytes!(particles, cast_slice_mut))
    }

    pub fn len(&self) -> usize {
        self.0[0].len() / size_of::<[f32; 3]>()
    }

    /// Marks the values of an attribute of floats as missing.
    pub fn fill_with_nan(&mut self, attribute: usize) {
        // With every bit set, a float of either size is a NaN.
        self.0[FIRST_ATTRIBUTE + attribute].fill(0xFF);
    }

    /// The same slots, lent for a while.
    pub fn lend(&mut self) -> Slots<'_> {
        Slots(self.0.iter_mut().map(|column| &mut **column).collect())
    }

    /// Splits off the first `count`, or all that are left.
    pub fn take(&mut self, count: usize) -> Self {
        let left = self.len();
        let front = |column: &mut &'a mut [u8]| {
            column.split_off_mut(..column.len() / left.max(1) * count.min(left)).unwrap_or_default()
        };
        Self(self.0.iter_mut().map(front).collect())
    }
}

/// Writes `count` records, each of which has its share of every column.
pub(super) fn write_records(
    columns: &[impl AsRef<[u8]>],
    count: usize,
    to: &mut impl Write,
) -> io::Result<()> {
    let present = columns.iter().map(AsRef::as_ref).filter(|column| !column.is_empty());
    let mut columns: Vec<_> = present.map(|column| column.chunks(column.len() / count)).collect();
    (0..count).try_for_each(|_| {
        columns.iter_mut().filter_map(Iterator::next).try_for_each(|value| to.write_all(value))
    })
}
