//! A dataset with a row of numbers for each particle of one type.

use anyhow::{Result, bail, ensure};
use bytemuck::cast_slice;
use hdf5_pure::{DType, Group, Layout as Storage};

use super::damaged;
use crate::formats::Columns;
use crate::formats::columns::Slots;
use crate::formats::field::{Column, MAX_COLUMNS};
use crate::formats::records::{Layout, Scalar};
use crate::formats::scaling::{Scaling, Tally};
use crate::formats::text::quote;
use crate::particles::Values;

/// About how many values are read at a time.
const WINDOW: usize = 1 << 19;
/// The most that the filters can shrink a chunk: deflate's 1032 times, after 64 bits to one.
const MOST_COMPRESSION: u64 = 1032 * 64;

pub struct Dataset {
    pub name: String,
    /// How many numbers each particle has.
    pub width: usize,
    /// Its type as an attribute.
    pub no_values: Values,
    pub has_long_integers: bool,
    /// What each of a row's numbers goes to.
    pub columns: Vec<Column>,
    stored: hdf5_pure::Dataset,
    /// Rows to read at a time: whole chunks, so that none is decompressed twice.
    window: usize,
}

impl Dataset {
    pub fn rows(group: &Group, name: &str) -> Result<u64> {
        let shape = group.dataset(name).and_then(|it| it.shape()).map_err(damaged)?;
        Ok(shape.first().copied().unwrap_or(0))
    }

    /// Fails unless a file of `size` bytes really stores `count` rows of it.
    pub fn open(group: &Group, name: &str, count: u64, size: u64) -> Result<Self> {
        let stored = group.dataset(name).map_err(damaged)?;
        let shape = stored.shape().map_err(damaged)?;
        ensure!(
            shape.first() == Some(&count),
            "its shape is {shape:?}, but there are {count} particles"
        );
        let product = |sizes: &[u64]| sizes.iter().copied().fold(1, u64::saturating_mul);
        let width = product(&shape[1..]);
        ensure!((1..=MAX_COLUMNS as u64).contains(&width), "it has {width} columns");
        let scalar = match stored.dtype().map_err(damaged)? {
            DType::I8 => Scalar::I8,
            DType::U8 => Scalar::U8,
            DType::I16 => Scalar::I16,
            DType::U16 => Scalar::U16,
            DType::I32 => Scalar::I32,
            DType::U32 => Scalar::U32,
            DType::I64 => Scalar::I64,
            DType::U64 => Scalar::U64,
            DType::F32 => Scalar::F32,
            DType::F64 => Scalar::F64,
            DType::Enum(_) => Scalar::I32,
            DType::Other(_) => Scalar::F64,
            _ => bail!("it does not hold numbers"),
        };
        let is_within = |address: u64, bytes: u64| address.saturating_add(bytes) <= size;
        let (is_stored, chunk_rows) = match stored.layout().map_err(damaged)? {
            Storage::Compact { size } => (product(&shape) <= size, 1),
            Storage::Contiguous { address, size } => {
                (product(&shape) <= size && address.is_some_and(|it| is_within(it, size)), 1)
            }
            Storage::Chunked { chunk_shape, .. } => {
                let along =
                    shape.iter().zip(&chunk_shape).map(|(all, &one)| all.div_ceil(one.max(1)));
                let (chunks, needed) =
                    (stored.chunks().map_err(damaged)?, product(&Vec::from_iter(along)));
                let least =
                    product(&chunk_shape).saturating_mul(scalar.bytes() as u64) / MOST_COMPRESSION;
                let is_whole = |it: &hdf5_pure::Chunk| {
                    it.storage_size >= least && is_within(it.address, it.storage_size)
                };
                let rows = chunk_shape.first().map_or(1, |&rows| rows.max(1));
                (chunks.len() as u64 >= needed && chunks.iter().all(is_whole), rows)
            }
            _ => bail!("its values are in other files; copy them into this one with h5py"),
        };
        ensure!(
            is_stored,
            "some of its values are missing; the file is cut short or was not finished"
        );
        // This shows up a filter or a type of float that the library lacks.
        stored.read_f64_rows(0, 1).map_err(damaged)?;
        Ok(Self {
            name: name.into(),
            width: width as usize,
            no_values: scalar.no_values(),
            has_long_integers: matches!(scalar, Scalar::I64 | Scalar::U64),
            columns: Vec::new(),
            window: (WINDOW / width as usize).next_multiple_of(chunk_rows as usize),
            stored,
        })
    }

    /// Fills its columns of `slots` from its first rows. `held` gives the attributes' types.
    pub fn fill(&self, mut slots: Slots, held: &Columns, scaling: &Scaling) -> Result<Tally> {
        let (mut tally, mut first) = (Tally::default(), 0);
        while slots.len() > 0 {
            let mut window = slots.take(self.window);
            let (stored, start, rows) = (&self.stored, first as u64, window.len() as u64);
            // The columns of one dataset may go to attributes of different types.
            let scalar_of = |column: &Column| match column {
                Column::Attribute(at) => Scalar::of(&held.attributes[*at].values),
                _ => Scalar::F64,
            };
            let mut scalars = Vec::from_iter(self.columns.iter().map(scalar_of));
            scalars.dedup();
            for scalar in scalars {
                let own = |column: &Column| {
                    if scalar_of(column) == scalar { *column } else { Column::Ignored }
                };
                let layout = Layout::packed(self.columns.iter().map(|it| (own(it), scalar)), false);
                let mut decode = |bytes: &[u8]| {
                    ensure!(
                        bytes.len() == window.len() * layout.record_bytes,
                        "a dataset is damaged"
                    );
                    let place =
                        |row| format!("row {} of {}", first + row, quote(self.name.as_bytes()));
                    layout.decode(bytes, window.lend(), scaling, place)
                };
                let seen = match scalar {
                    Scalar::U8 => decode(&stored.read_u8_rows(start, rows).map_err(damaged)?),
                    Scalar::U16 => {
                        decode(cast_slice(&stored.read_u16_rows(start, rows).map_err(damaged)?))
                    }
                    Scalar::U64 => {
                        decode(cast_slice(&stored.read_u64_rows(start, rows).map_err(damaged)?))
                    }
                    Scalar::I64 => {
                        decode(cast_slice(&stored.read_i64_rows(start, rows).map_err(damaged)?))
                    }
                    Scalar::F32 => {
                        decode(cast_slice(&stored.read_f32_rows(start, rows).map_err(damaged)?))
                    }
                    _ => decode(cast_slice(&stored.read_f64_rows(start, rows).map_err(damaged)?)),
                };
                tally.add(seen?, first);
            }
            first += window.len();
        }
        Ok(tally)
    }
}
