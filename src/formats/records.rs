//! Binary records of a fixed size, as PLY, Tipsy, LAS and NumPy have, decoded in parallel.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::mem::discriminant;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;

use super::columns::{FIRST_ATTRIBUTE, Slots};
use super::field::{COLOR, Column, Field, POSITION, VELOCITY};
use super::scaling::{Scaling, TOO_WIDE, Tally, fault, is_channel};
use crate::particles::Values;

/// What a thread reads at a time: small enough to stay in its cache while it is decoded.
const PIECE_BYTES: usize = 1 << 18;

/// The first `N` values of `SIZE` bytes each.
#[inline(always)]
fn run<const N: usize, const SIZE: usize>(bytes: &[u8]) -> [[u8; SIZE]; N] {
    *bytes.as_chunks().0.first_chunk().expect("a value lies within its record")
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
                self.each_run(big_endian, records, |slot, [value]| store(slot, value));
            }

            /// The same for the first `N` values of each record.
            #[inline(always)]
            fn each_run<'a, S, const N: usize>(
                self,
                big_endian: bool,
                records: impl Iterator<Item = (&'a [u8], S)>,
                mut store: impl FnMut(S, [f64; N]),
            ) {
                match (self, big_endian) {$(
                    (Self::$name, false) => for (record, slot) in records {
                        store(slot, run(record).map(|it| <$type>::from_le_bytes(it) as f64));
                    }
                    (Self::$name, true) => for (record, slot) in records {
                        store(slot, run(record).map(|it| <$type>::from_be_bytes(it) as f64));
                    }
                )*}
            }

            /// Fills the bytes of an attribute whose type is that of `no_values`.
            fn copy<'a>(self, big_endian: bool, from: impl Iterator<Item = &'a [u8]>, to: &mut [u8]) {
                match (self, big_endian) {$(
                    (Self::$name, false) => for (record, to) in from.zip(cast_slice_mut::<_, $kept>(to)) {
                        [*to] = run(record).map(|it| <$type>::from_le_bytes(it).into());
                    }
                    (Self::$name, true) => for (record, to) in from.zip(cast_slice_mut::<_, $kept>(to)) {
                        [*to] = run(record).map(|it| <$type>::from_be_bytes(it).into());
                    }
                )*}
            }
        }
    };
}
scalars!(
    I8: i8 => i64, U8: u8 => u8, I16: i16 => i64, U16: u16 => u16, I32: i32 => i64,
    U32: u32 => i64, I64: i64 => i64, U64: u64 => u64, F32: f32 => f32, F64: f64 => f64
);

impl Scalar {
    pub fn value(self, big_endian: bool, bytes: &[u8]) -> f64 {
        let mut value = 0.0;
        self.each(big_endian, [(bytes, ())].into_iter(), |(), decoded| value = decoded);
        value
    }

    /// The scalar in which an attribute holds its numbers.
    pub fn of(values: &Values) -> Self {
        let kept = [Self::U8, Self::U16, Self::I64, Self::U64, Self::F32];
        let is_same = |it: &Self| discriminant(&it.no_values()) == discriminant(values);
        kept.into_iter().find(is_same).unwrap_or(Self::F64)
    }

    /// No values yet, of the type that an attribute stored as this scalar has.
    pub fn no_values(self) -> Values {
        match self {
            Self::F32 => Values::F32(Vec::new()),
            Self::F64 => Values::F64(Vec::new()),
            Self::U64 => Values::U64(Vec::new()),
            Self::U8 => Values::U8(Vec::new()),
            Self::U16 => Values::U16(Vec::new()),
            _ => Values::I64(Vec::new()),
        }
    }
}

/// How a stored number gives the value that it stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coding {
    Plain,
    /// Times the first number, plus the second.
    Scaled(f64, f64),
    /// For an attribute: some bits of a byte, given by the lowest one and their count.
    Bits(u8, u8),
}

/// One number of a record.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub column: Column,
    pub scalar: Scalar,
    /// In bytes from the record's start.
    pub offset: usize,
    pub big_endian: bool,
    pub coding: Coding,
}

impl Value {
    /// A plain, little-endian one.
    pub fn new(column: Column, scalar: Scalar, offset: usize) -> Self {
        Self { column, scalar, offset, big_endian: false, coding: Coding::Plain }
    }

    /// No values yet, of the type that it has as an attribute.
    pub fn no_values(&self) -> Values {
        match self.coding {
            Coding::Scaled(..) if self.scalar.bytes() <= 2 => Values::F32(Vec::new()),
            Coding::Scaled(..) => Values::F64(Vec::new()),
            _ => self.scalar.no_values(),
        }
    }

    fn scale_and_shift(&self) -> (f64, f64) {
        if let Coding::Scaled(scale, shift) = self.coding { (scale, shift) } else { (1.0, 0.0) }
    }

    /// What a field's stored number is multiplied by, and what is then taken from it.
    fn scale_and_origin(&self, scaling: &Scaling) -> (f64, f64) {
        let (scale, shift) = self.scale_and_shift();
        match self.column {
            Column::Field(field) if POSITION.contains(&field) => {
                (scale, scaling.origin[field as usize] - shift)
            }
            _ => (scale, 0.0 - shift),
        }
    }

    /// Fills the bytes of an attribute whose type is that of `no_values`.
    fn fill_attribute<'a>(&self, records: impl Iterator<Item = &'a [u8]>, to: &mut [u8]) {
        let Self { scalar, big_endian, .. } = *self;
        match self.coding {
            Coding::Plain => scalar.copy(big_endian, records, to),
            Coding::Bits(lowest, count) => {
                let mask = u8::MAX >> (8 - count);
                records.zip(to).for_each(|(record, to)| *to = record[0] >> lowest & mask);
            }
            Coding::Scaled(scale, shift) if scalar.bytes() <= 2 => {
                let rows = records.zip(cast_slice_mut::<_, f32>(to));
                scalar.each(big_endian, rows, |to, value| *to = (value * scale + shift) as f32);
            }
            Coding::Scaled(scale, shift) => {
                let rows = records.zip(cast_slice_mut::<_, f64>(to));
                scalar.each(big_endian, rows, |to, value| *to = value * scale + shift);
            }
        }
    }

    /// Fills a field's component in the bytes of its column. Returns whether all values are usable.
    fn fill_field<'a>(
        &self,
        field: Field,
        records: impl Iterator<Item = &'a [u8]>,
        to: &mut [u8],
        scaling: &Scaling,
        tally: &mut Tally,
    ) -> bool {
        let (Self { scalar, big_endian, .. }, (_, axis)) = (*self, field.place());
        let (scaling, mut sound) = (*scaling, true);
        if COLOR.contains(&field) {
            let (rows, mut own) = (records.zip(to.as_chunks_mut::<3>().0), Tally::default());
            scalar.each(big_endian, rows, |color, value| {
                color[axis] = scaling.channel(value);
                sound &= is_channel(value);
                own.count_channel(value);
            });
            tally.add(own, 0);
            return sound;
        }
        let (scale, origin) = self.scale_and_origin(&scaling);
        let lowest = if field == Field::Mass { 0.0 } else { f32::MIN };
        let width = if matches!(field, Field::Mass | Field::Life) { 1 } else { 3 };
        let rows = records.zip(cast_slice_mut::<_, f32>(to).chunks_exact_mut(width));
        scalar.each(big_endian, rows, |row, value| {
            let value = (value * scale - origin) as f32;
            row[axis] = value;
            sound &= (value >= lowest) & (value <= f32::MAX);
        });
        sound
    }
}

/// The quick way to fill a whole vector's column, where its three `values` lie side by side.
/// Returns false if they do not, or if any is unusable; then they are decoded one by one.
fn fill_vector<'a>(
    values: &[Value; 3],
    records: impl Iterator<Item = &'a [u8]>,
    slots: &mut Slots,
    scaling: &Scaling,
    tally: &mut Tally,
) -> bool {
    let Value { scalar, big_endian, offset, .. } = values[0];
    let is_in_place = |(at, it): (usize, &Value)| {
        (it.scalar, it.big_endian, it.offset) == (scalar, big_endian, offset + at * scalar.bytes())
    };
    let is_held = |fields: &[Field; 3]| fields.map(Column::Field) == values.map(|it| it.column);
    let vector = [POSITION, VELOCITY, COLOR].into_iter().find(is_held);
    let Some(vector) = vector.filter(|_| values.iter().enumerate().all(is_in_place)) else {
        return false;
    };
    let to = &mut *slots.0[vector[0].place().0];
    if vector != COLOR {
        let [x, y, z] = values.map(|value| value.scale_and_origin(scaling));
        let to = cast_slice_mut::<_, f32>(to);
        scalar.each_run(big_endian, records.zip(to.as_chunks_mut().0), |to, [a, b, c]| {
            *to = [(a * x.0 - x.1) as f32, (b * y.0 - y.1) as f32, (c * z.0 - z.1) as f32];
        });
        // Not `all`, whose early exit would keep the loop from being vectorised.
        return to.iter().fold(true, |so_far, value| so_far & value.is_finite());
    }
    let rows = records.zip(to.as_chunks_mut::<3>().0);
    match (scalar, big_endian, scaling.full_color) {
        (Scalar::U8, _, 255.0) => rows.for_each(|(record, to)| [*to] = run(record)),
        (Scalar::U16, false, 255.0 | 65535.0) => {
            let words =
                Vec::from_iter(rows.map(|(record, _)| run::<3, 2>(record).map(u16::from_le_bytes)));
            let words = words.as_flattened();
            let above =
                |limit: u16| words.iter().map(|&it| u32::from(it > limit)).sum::<u32>() as usize;
            tally.channels[1] += above(1) - above(255);
            tally.channels[2] += above(255);
            let pairs = to.iter_mut().zip(words);
            if scaling.full_color == 255.0 {
                pairs.for_each(|(to, &word)| *to = word.min(255) as u8);
            } else {
                pairs.for_each(|(to, &word)| *to = (word >> 8) as u8);
            }
        }
        _ => return false,
    }
    true
}

/// What a record holds. Each value lies within it.
pub struct Layout {
    pub values: Vec<Value>,
    pub record_bytes: usize,
}

impl Layout {
    /// For records whose values follow each other with no gaps.
    pub fn packed(values: impl IntoIterator<Item = (Column, Scalar)>, big_endian: bool) -> Self {
        let mut layout = Self { values: Vec::new(), record_bytes: 0 };
        for (column, scalar) in values {
            let value = Value::new(column, scalar, layout.record_bytes);
            layout.values.push(Value { big_endian, ..value });
            layout.record_bytes += scalar.bytes();
        }
        layout
    }

    /// Fills `slots` from the records that start at byte `start`.
    pub fn read(
        &self,
        path: &Path,
        start: u64,
        mut slots: Slots,
        scaling: &Scaling,
    ) -> Result<Tally> {
        let size = self.record_bytes;
        let rows = (PIECE_BYTES / size).max(1);
        let pieces = (0..slots.len().div_ceil(rows))
            .map(|index| (start + (index * rows) as u64 * size as u64, slots.take(rows)))
            .map(|(offset, slots)| Piece { offset, bytes: slots.len() * size, slots });
        read_pieces(path, pieces.collect(), |bytes, offset, slots| {
            let place = |row| format!("the record at byte {}", offset + (row * size) as u64);
            self.decode(bytes, slots, scaling, place)
        })
    }

    /// Decodes a record for each slot. `place` says where a row is in the file, for messages.
    pub fn decode(
        &self,
        bytes: &[u8],
        mut slots: Slots,
        scaling: &Scaling,
        place: impl Fn(usize) -> String,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut rest = &self.values[..];
        while let Some(value) = rest.first() {
            // Records of one exact size need no bounds check inside the loops.
            let records =
                bytes.chunks_exact(self.record_bytes).map(|record| &record[value.offset..]);
            if let Some((three, after)) = rest.split_first_chunk()
                && fill_vector(three, records.clone(), &mut slots, scaling, &mut tally)
            {
                rest = after;
                continue;
            }
            rest = &rest[1..];
            if let Column::Attribute(index) = value.column {
                value.fill_attribute(records.clone(), slots.0[FIRST_ATTRIBUTE + index]);
            }
            let Column::Field(field) = value.column else { continue };
            let to = &mut slots.0[field.place().0];
            if value.fill_field(field, records.clone(), to, scaling, &mut tally) {
                continue;
            }
            // Only a column known to be bad is searched for its bad values.
            let (scale, shift) = value.scale_and_shift();
            for (row, record) in records.enumerate() {
                let number = value.scalar.value(value.big_endian, record) * scale + shift;
                if scaling.skips_invalid && !number.is_finite() {
                    tally.invalid.push(row);
                } else if let Some(fault) = fault(field, number) {
                    bail!("{}: {} ({number:?}) {fault}", place(row), field.name());
                } else if POSITION.contains(&field) {
                    ensure!(
                        ((number - scaling.origin[field as usize]) as f32).is_finite(),
                        TOO_WIDE
                    );
                }
            }
        }
        tally.invalid.sort_unstable();
        tally.invalid.dedup();
        Ok(tally)
    }
}

/// Some bytes of a file, and the slots that they fill.
pub struct Piece<'a> {
    pub offset: u64,
    pub bytes: usize,
    pub slots: Slots<'a>,
}

/// Gives each piece's bytes, offset and slots to `decode`, in parallel. The slots are in order.
pub fn read_pieces(
    path: &Path,
    pieces: Vec<Piece>,
    decode: impl Fn(&[u8], u64, Slots) -> Result<Tally> + Sync,
) -> Result<Tally> {
    let read = |(file, buffer): &mut (std::io::Result<File>, Vec<u8>), piece: Piece| {
        let file = file.as_mut().map_err(|error| anyhow!("{error}"))?;
        buffer.resize(piece.bytes, 0);
        file.seek(SeekFrom::Start(piece.offset))?;
        file.read_exact(buffer)?;
        anyhow::Ok((piece.slots.len(), decode(buffer, piece.offset, piece.slots)?))
    };
    let results: Vec<_> =
        pieces.into_par_iter().map_init(|| (File::open(path), Vec::new()), read).collect();
    let (mut all, mut first_row) = (Tally::default(), 0);
    for result in results {
        let (rows, tally) = result?;
        all.add(tally, first_row);
        first_row += rows;
    }
    Ok(all)
}
