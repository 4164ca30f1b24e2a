//! Binary records of a fixed size, as PLY and Tipsy have, decoded in parallel.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::columns::{FIRST_ATTRIBUTE, Slots};
use super::field::{COLOR, Column, Field};
use super::scaling::{Scaling, fault};
use crate::particles::Values;

/// What a thread reads at a time: small enough to stay in its cache while it is decoded.
const PIECE_BYTES: usize = 1 << 18;

/// The value that starts `$bytes`.
macro_rules! first {
    ($type:ty, $bytes:ident, $big_endian:ident) => {{
        let bytes = *$bytes.first_chunk().expect("a field lies within its record");
        if $big_endian { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }
    }};
}

/// Declares `Scalar` from each variant's name, its Rust type, and its type as an attribute.
/// Types are matched outside the loops, so that each loop is a simple one.
macro_rules! scalars {
    ($($name:ident: $type:ty => $kept:ty),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar { $($name),* }

        impl Scalar {
            pub fn bytes(self) -> usize {
                match self { $(Self::$name => size_of::<$type>()),* }
            }

            /// Passes the value at the start of each record to `store`, with that record's slot.
            #[inline(always)]
            fn each<'a, S>(
                self,
                big_endian: bool,
                records: impl Iterator<Item = (&'a [u8], S)>,
                mut store: impl FnMut(S, f64),
            ) {
                match self {$(
                    Self::$name => for (record, slot) in records {
                        store(slot, first!($type, record, big_endian) as f64);
                    }
                ),*}
            }

            /// Fills the bytes of an attribute whose type is that of `no_values`.
            fn copy<'a>(self, big_endian: bool, from: impl Iterator<Item = &'a [u8]>, to: &mut [u8]) {
                match self {$(
                    Self::$name => for (record, to) in from.zip(cast_slice_mut::<_, $kept>(to)) {
                        *to = first!($type, record, big_endian).into();
                    }
                ),*}
            }
        }
    };
}
scalars!(
    I8: i8 => i64, U8: u8 => i64, I16: i16 => i64, U16: u16 => i64, I32: i32 => i64,
    U32: u32 => i64, I64: i64 => i64, U64: u64 => u64, F32: f32 => f32, F64: f64 => f64
);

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
        let (mut brightest, mut end, size) = (0.0, 0, self.record_bytes());
        for &(column, scalar) in &self.values {
            let start = end;
            end += scalar.bytes();
            // Records of one exact size need no bounds check inside the loops.
            let records = bytes.chunks_exact(size).map(|record| &record[start..]);
            if let Column::Attribute(index) = column {
                scalar.copy(self.big_endian, records.clone(), slots.0[FIRST_ATTRIBUTE + index]);
            }
            let Column::Field(field) = column else { continue };
            let ((group, axis), mut sound) = (field.place(), true);
            if COLOR.contains(&field) {
                let rows = records.clone().zip(slots.0[group].chunks_exact_mut(3));
                let mut most = 0.0;
                scalar.each(self.big_endian, rows, |color, value| {
                    color[axis] = scaling.channel(value);
                    sound &= (0.0..=65535.0).contains(&value);
                    most = if value > most { value } else { most };
                });
                brightest = f64::max(brightest, most);
            } else {
                let width = if matches!(field, Field::Mass | Field::Life) { 1 } else { 3 };
                let origin = if group == 0 { scaling.origin[axis] } else { 0.0 };
                let lowest = if field == Field::Mass { 0.0 } else { f32::MIN };
                let rows = cast_slice_mut::<_, f32>(slots.0[group]).chunks_exact_mut(width);
                scalar.each(self.big_endian, records.clone().zip(rows), |row, value| {
                    row[axis] = (value - origin) as f32;
                    sound &= (lowest..=f32::MAX).contains(&row[axis]);
                });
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
}
