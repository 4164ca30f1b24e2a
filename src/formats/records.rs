//! Binary records of a fixed size, as PLY and Tipsy have, decoded in parallel.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::field::{COLOR, Field, VELOCITY};
use super::scaling::{MAX_PARTICLES, Scaling, fault};
use crate::particles::Particles;

/// What a thread reads at a time: small enough to stay in its cache while it is decoded.
const PIECE_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Passes the value at the start of each record to `store`, with that record's slot.
    /// The type is matched outside the loop, so that each loop is a simple one.
    #[inline]
    fn each<'a, S>(
        self,
        big_endian: bool,
        records: impl Iterator<Item = (&'a [u8], S)>,
        mut store: impl FnMut(S, f64),
    ) {
        macro_rules! decode {
            ($type:ty) => {
                for (record, slot) in records {
                    let bytes = *record.first_chunk().expect("a field lies within its record");
                    let value = match big_endian {
                        true => <$type>::from_be_bytes(bytes),
                        false => <$type>::from_le_bytes(bytes),
                    };
                    store(slot, value as f64);
                }
            };
        }
        match self {
            Self::I8 => decode!(i8),
            Self::U8 => decode!(u8),
            Self::I16 => decode!(i16),
            Self::U16 => decode!(u16),
            Self::I32 => decode!(i32),
            Self::U32 => decode!(u32),
            Self::I64 => decode!(i64),
            Self::U64 => decode!(u64),
            Self::F32 => decode!(f32),
            Self::F64 => decode!(f64),
        }
    }

    pub fn value(self, big_endian: bool, bytes: &[u8]) -> f64 {
        let mut value = 0.0;
        self.each(big_endian, [(bytes, ())].into_iter(), |(), decoded| value = decoded);
        value
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub record_bytes: usize,
    pub big_endian: bool,
    /// Each field's type and offset in the record.
    pub fields: Vec<(Field, Scalar, usize)>,
}

impl Layout {
    /// Zeroed columns for `count` records. Call this only once the file is known to hold them.
    pub fn allocate(&self, count: usize) -> Result<Particles> {
        fn column<T: bytemuck::Zeroable>(present: bool, count: usize) -> Result<Vec<T>> {
            bytemuck::try_zeroed_vec(if present { count } else { 0 })
                .map_err(|()| anyhow!("its {count} particles do not fit in memory"))
        }
        ensure!(count <= MAX_PARTICLES, "it has {count} particles; the limit is {MAX_PARTICLES}");
        let has = |wanted: &[Field]| self.fields.iter().any(|(field, ..)| wanted.contains(field));
        Ok(Particles {
            position: column(true, count)?,
            velocity: column(has(&VELOCITY), count)?,
            mass: column(has(&[Field::Mass]), count)?,
            life: column(has(&[Field::Life]), count)?,
            color: column(has(&COLOR), count)?,
            ..Particles::default()
        })
    }

    /// Fills `slots` from the records that start at byte `start`. Returns the brightest channel.
    pub fn read(
        &self,
        path: &Path,
        start: u64,
        mut slots: Slots,
        scaling: &Scaling,
    ) -> Result<f64> {
        let rows = (PIECE_BYTES / self.record_bytes).max(1);
        let pieces: Vec<_> = (0..slots.len().div_ceil(rows)).map(|_| slots.take(rows)).collect();
        let results: Vec<Result<f64>> = (pieces.into_par_iter().enumerate())
            .map_init(
                || (File::open(path), Vec::new()),
                |(file, bytes), (index, piece)| {
                    let file = file.as_mut().map_err(|error| anyhow!("{error}"))?;
                    let offset = start + index as u64 * (rows * self.record_bytes) as u64;
                    bytes.resize(piece.len() * self.record_bytes, 0);
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(bytes)?;
                    self.decode(bytes, piece, scaling, |row| {
                        offset + (row * self.record_bytes) as u64
                    })
                },
            )
            .collect();
        results.into_iter().try_fold(0.0, |most: f64, brightest| Ok(most.max(brightest?)))
    }

    /// Decodes whole records. `offset_of` gives a row's place in the file, for messages.
    pub fn decode(
        &self,
        bytes: &[u8],
        slots: Slots,
        scaling: &Scaling,
        offset_of: impl Fn(usize) -> u64,
    ) -> Result<f64> {
        let mut brightest = 0.0;
        for &(field, scalar, offset) in &self.fields {
            let records = bytes[offset..].chunks(self.record_bytes);
            let (mut sound, axis) = (true, field as usize % 3);
            let lowest = if field == Field::Mass { 0.0 } else { f32::MIN };
            let mut narrow = |slot: &mut f32, value: f64| {
                *slot = value as f32;
                sound &= (lowest..=f32::MAX).contains(slot);
            };
            match field {
                Field::X | Field::Y | Field::Z => {
                    let (rows, origin) =
                        (records.clone().zip(&mut *slots.position), scaling.origin[axis]);
                    scalar.each(self.big_endian, rows, |at, v| narrow(&mut at[axis], v - origin));
                }
                Field::Vx | Field::Vy | Field::Vz => {
                    let rows = records.clone().zip(&mut *slots.velocity);
                    scalar.each(self.big_endian, rows, |at, v| narrow(&mut at[axis], v));
                }
                Field::Mass => {
                    scalar.each(self.big_endian, records.clone().zip(&mut *slots.mass), narrow)
                }
                Field::Life => {
                    scalar.each(self.big_endian, records.clone().zip(&mut *slots.life), narrow)
                }
                Field::Red | Field::Green | Field::Blue => {
                    let rows = records.clone().zip(&mut *slots.color);
                    let channel = field as usize - Field::Red as usize;
                    scalar.each(self.big_endian, rows, |color, value| {
                        color[channel] = scaling.channel(value);
                        sound &= (0.0..=65535.0).contains(&value);
                        brightest = if value > brightest { value } else { brightest };
                    });
                }
            }
            // Only a column known to be bad is searched for its first bad value.
            for (row, record) in records.enumerate().take(if sound { 0 } else { usize::MAX }) {
                let value = scalar.value(self.big_endian, record);
                if let Some(fault) = fault(field, value) {
                    bail!(
                        "the record at byte {}: {} ({value:?}) {fault}",
                        offset_of(row),
                        field.name()
                    );
                }
            }
        }
        Ok(brightest)
    }
}

/// The part of each column that some records fill.
pub struct Slots<'a> {
    position: &'a mut [[f32; 3]],
    velocity: &'a mut [[f32; 3]],
    mass: &'a mut [f32],
    life: &'a mut [f32],
    color: &'a mut [[u8; 3]],
}

impl<'a> Slots<'a> {
    pub fn new(particles: &'a mut Particles) -> Self {
        let Particles { position, velocity, mass, life, color, .. } = particles;
        Self { position, velocity, mass, life, color }
    }

    pub fn len(&self) -> usize {
        self.position.len()
    }

    /// Splits off the first `count`, or all that are left.
    pub fn take(&mut self, count: usize) -> Self {
        fn front<'a, T>(column: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            column.split_off_mut(..count.min(column.len())).unwrap_or_default()
        }
        Self {
            position: front(&mut self.position, count),
            velocity: front(&mut self.velocity, count),
            mass: front(&mut self.mass, count),
            life: front(&mut self.life, count),
            color: front(&mut self.color, count),
        }
    }
}
