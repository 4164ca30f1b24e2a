//! Binary records of a fixed size, as PLY and Tipsy have, decoded in parallel.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::columns::Slots;
use super::field::{Column, Field};
use super::scaling::{Scaling, fault};
use crate::particles::Values;

/// What a thread reads at a time: small enough to stay in its cache while it is decoded.
const PIECE_BYTES: usize = 1 << 18;

/// Declares `Scalar` from each variant's name and Rust type.
macro_rules! scalars {
    ($($name:ident: $type:ty),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar { $($name),* }

        impl Scalar {
            pub fn bytes(self) -> usize {
                match self { $(Self::$name => size_of::<$type>()),* }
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
                match self {$(
                    Self::$name => for (record, slot) in records {
                        let bytes = *record.first_chunk().expect("a field lies within its record");
                        let value = match big_endian {
                            true => <$type>::from_be_bytes(bytes),
                            false => <$type>::from_le_bytes(bytes),
                        };
                        store(slot, value as f64);
                    }
                ),*}
            }
        }
    };
}
scalars!(I8: i8, U8: u8, I16: i16, U16: u16, I32: i32, U32: u32, I64: i64, U64: u64, F32: f32, F64: f64);

impl Scalar {
    pub fn value(self, big_endian: bool, bytes: &[u8]) -> f64 {
        let mut value = 0.0;
        self.each(big_endian, [(bytes, ())].into_iter(), |(), decoded| value = decoded);
        value
    }

    /// No values yet, of the type that an attribute stored as this scalar has.
    pub fn no_values(self) -> Values {
        match self {
            Self::F32 => Values::F32(Vec::new()),
            Self::F64 => Values::F64(Vec::new()),
            Self::U64 => Values::U64(Vec::new()),
            _ => Values::I64(Vec::new()),
        }
    }
}

/// What each value of a record holds, and its type.
pub struct Layout {
    pub values: Vec<(Column, Scalar)>,
    pub big_endian: bool,
}

impl Layout {
    pub fn record_bytes(&self) -> usize {
        self.values.iter().map(|(_, scalar)| scalar.bytes()).sum()
    }

    /// Fills `slots` from the records that start at byte `start`. Returns the brightest channel.
    pub fn read(
        &self,
        path: &Path,
        start: u64,
        mut slots: Slots,
        scaling: &Scaling,
    ) -> Result<f64> {
        let size = self.record_bytes();
        let rows = (PIECE_BYTES / size).max(1);
        let pieces: Vec<_> = (0..slots.len().div_ceil(rows)).map(|_| slots.take(rows)).collect();
        let results: Vec<Result<f64>> = (pieces.into_par_iter().enumerate())
            .map_init(
                || (File::open(path), Vec::new()),
                |(file, bytes), (index, piece)| {
                    let file = file.as_mut().map_err(|error| anyhow!("{error}"))?;
                    let offset = |row| start + (index * rows + row) as u64 * size as u64;
                    bytes.resize(piece.len() * size, 0);
                    file.seek(SeekFrom::Start(offset(0)))?;
                    file.read_exact(bytes)?;
                    self.decode(bytes, piece, scaling, offset)
                },
            )
            .collect();
        results.into_iter().try_fold(0.0, |most: f64, brightest| Ok(most.max(brightest?)))
    }

    /// Decodes a record for each slot. `offset_of` gives a row's place in the file, for messages.
    pub fn decode(
        &self,
        bytes: &[u8],
        mut slots: Slots,
        scaling: &Scaling,
        offset_of: impl Fn(usize) -> u64,
    ) -> Result<f64> {
        let (mut brightest, mut offset, size) = (0.0, 0, self.record_bytes());
        for &(column, scalar) in &self.values {
            let records = bytes[offset..].chunks(size);
            offset += scalar.bytes();
            let field = match column {
                Column::Field(field) => field,
                Column::Attribute(index) => {
                    self.copy(scalar, records, slots.attribute(index));
                    continue;
                }
                Column::Ignored | Column::List => continue,
            };
            let (group, axis) = field.place();
            let (slots, mut sound) = (&mut *slots.0[group], true);
            let lowest = if field == Field::Mass { 0.0 } else { f32::MIN };
            let mut narrow = |slot: &mut f32, value: f64| {
                *slot = value as f32;
                sound &= (lowest..=f32::MAX).contains(slot);
            };
            match field {
                Field::Mass | Field::Life => {
                    scalar.each(self.big_endian, records.clone().zip(cast_slice_mut(slots)), narrow)
                }
                Field::Red | Field::Green | Field::Blue => {
                    let rows = records.clone().zip(cast_slice_mut::<_, [u8; 3]>(slots));
                    scalar.each(self.big_endian, rows, |color, value| {
                        color[axis] = scaling.channel(value);
                        sound &= (0.0..=65535.0).contains(&value);
                        brightest = if value > brightest { value } else { brightest };
                    });
                }
                _ => {
                    let origin = if group == 0 { scaling.origin[axis] } else { 0.0 };
                    let rows = records.clone().zip(cast_slice_mut::<_, [f32; 3]>(slots));
                    scalar.each(self.big_endian, rows, |at, v| narrow(&mut at[axis], v - origin));
                }
            }
            // Only a column known to be bad is searched for its first bad value.
            for (row, record) in records.enumerate().take(if sound { 0 } else { usize::MAX }) {
                let (name, value) = (field.name(), scalar.value(self.big_endian, record));
                if let Some(fault) = fault(field, value) {
                    bail!("the record at byte {}: {name} ({value:?}) {fault}", offset_of(row));
                }
            }
        }
        Ok(brightest)
    }

    /// Fills the bytes of an attribute whose type is that of `Scalar::no_values`.
    fn copy<'a>(&self, scalar: Scalar, records: impl Iterator<Item = &'a [u8]>, to: &mut [u8]) {
        let order = self.big_endian;
        match scalar {
            Scalar::F32 => {
                scalar.each(order, records.zip(cast_slice_mut(to)), |to, v| *to = v as f32)
            }
            Scalar::F64 | Scalar::I64 | Scalar::U64 => {
                for (record, to) in records.zip(cast_slice_mut(to)) {
                    let bits: u64 = bytemuck::pod_read_unaligned(&record[..8]);
                    *to = if order { bits.swap_bytes() } else { bits };
                }
            }
            _ => scalar.each(order, records.zip(cast_slice_mut(to)), |to, v| *to = v as i64),
        }
    }
}
