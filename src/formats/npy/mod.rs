//! NumPy's `.npy`: one array of numbers or of records.

mod header;
mod literal;
#[cfg(test)]
pub(super) mod tests;
mod write;

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::columns::Slots;
use super::field::{self, Column, MAX_COLUMNS};
use super::named::NamedColumns;
use super::records::{Layout, Value};
use super::scaling::{self, Extent, Rows, Tally};
use super::{Loaded, ReadOptions, table, text};
use crate::particles::{Attribute, Particles, Values};
use header::{Header, Item, ItemType};
pub use write::preamble;
pub(super) use write::write;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// An array with at most this many rows, and more columns, has a particle in each column.
const FEW_ROWS: u64 = 16;

/// An array, seen as frames of particles.
struct Array {
    frames: usize,
    count: usize,
    /// The bytes from one particle's value to the next one's.
    stride: usize,
    /// Records that hold some of the columns: the offset of the first in the file, and their items.
    runs: Vec<(u64, Vec<Item>)>,
    /// Whether the file names the columns.
    is_named: bool,
    notes: Vec<String>,
}

impl Array {
    fn open(path: &Path, frame: usize) -> Result<Self> {
        let Header { items, item_bytes, is_named, shape, mut is_fortran, start } =
            Header::read(path)?;
        let mut notes = Vec::new();
        let (frames, count, width) = match (is_named, &shape[..]) {
            (true, &[count]) => (1, count, 1),
            (true, &[frames, count]) => (frames, count, 1),
            (false, &[width, count]) if width <= FEW_ROWS && count > FEW_ROWS => {
                notes.push(format!("its shape ({width}, {count}) was read as {count} particles"));
                is_fortran = !is_fortran;
                (1, count, width)
            }
            (false, &[count, width] | &[count, 1, width]) => (1, count, width),
            (false, &[frames, count, width]) => (frames, count, width),
            _ => bail!(
                "its shape is {shape:?}; save an array with a row for each particle, such as (N, 3)"
            ),
        };
        // The file is known to hold their product, so none of these overflows.
        let [frames, count, width] = [frames, count, width].map(|size| size as usize);
        ensure!(width <= MAX_COLUMNS, "it has more than the limit of {MAX_COLUMNS} columns");
        ensure!(frame < frames, "it has changed, and has too few frames");
        if frames > 1 {
            notes.push(format!(
                "its shape {shape:?} was read as {frames} frames of {count} particles"
            ));
        }
        let moved =
            |by: usize| items.iter().map(move |it| Item { offset: it.offset + by, ..it.clone() });
        let (stride, runs) = if is_fortran {
            let stride = frames * item_bytes;
            let run = |column| {
                (start + (column * count * stride) as u64, moved(frame * item_bytes).collect())
            };
            (stride, (0..width).map(run).collect())
        } else {
            let stride = width * item_bytes;
            let items = (0..width).flat_map(|column| moved(column * item_bytes)).collect();
            (stride, vec![(start + (frame * count * stride) as u64, items)])
        };
        Ok(Self { frames, count, stride, runs, is_named, notes })
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.runs.iter().flat_map(|run| &run.1)
    }

    /// Fills `particles` with the first rows. `columns` says what each item holds.
    fn fill(
        &self,
        path: &Path,
        columns: &[Column],
        particles: &mut Particles,
        scaling: &scaling::Scaling,
    ) -> Result<Tally> {
        let (mut columns, mut tally) = (columns.iter(), Tally::default());
        for (start, items) in &self.runs {
            let (mut values, mut texts) = (Vec::new(), Vec::new());
            for (item, &column) in items.iter().zip(&mut columns) {
                match (item.kind, column) {
                    (ItemType::Number(scalar), _) => {
                        values.push(Value {
                            big_endian: item.big_endian,
                            ..Value::new(column, scalar, item.offset)
                        });
                    }
                    (_, Column::Attribute(index)) => texts.push((index, item)),
                    _ => {}
                }
            }
            let layout = Layout { values, record_bytes: self.stride };
            tally.add(layout.read(path, *start, Slots::new(particles), scaling)?, 0);
            if !texts.is_empty() {
                self.fill_texts(path, *start, &texts, particles)?;
            }
        }
        Ok(tally)
    }

    /// Each of `texts` is an attribute's index, and the item that holds it.
    fn fill_texts(
        &self,
        path: &Path,
        start: u64,
        texts: &[(usize, &Item)],
        particles: &mut Particles,
    ) -> Result<()> {
        let (mut file, mut record) = (BufReader::new(text::open(path)?), vec![0; self.stride]);
        file.seek(SeekFrom::Start(start))?;
        for _ in 0..particles.len() {
            file.read_exact(&mut record)?;
            for &(index, item) in texts {
                if let Values::Text(values) = &mut particles.attributes[index].values {
                    values.push(item.text(&record));
                }
            }
        }
        Ok(())
    }

    /// Names for columns that have none, from their first values.
    fn guess(&self, path: &Path, typed: &[Attribute]) -> Result<Vec<String>> {
        let held = super::Columns { attributes: typed.to_vec(), ..Default::default() };
        let mut sample = held.allocate(self.count.min(400))?;
        let columns = Vec::from_iter((0..typed.len()).map(Column::Attribute));
        self.fill(path, &columns, &mut sample, &scaling::Scaling::none(&ReadOptions::default()))?;
        let numbers = |it: &Attribute| {
            (0..sample.len())
                .filter_map(|at| it.values.number(at))
                .filter(|it| it.is_finite())
                .collect()
        };
        let guess = table::guess(&Vec::from_iter(sample.attributes.iter().map(numbers))).with_context(|| {
            format!(
                "its last axis gives {} columns, which have no names and could mean several things; \
                 name them in order, as in --columns x,y,z,mass, or transpose the array if that axis \
                 counts the particles",
                typed.len()
            )
        })?;
        let name = |(name, number): (&str, usize)| match name {
            "" => format!("{}{number}", field::UNNAMED),
            _ => name.into(),
        };
        Ok(guess.split(',').chain([""]).zip(1..=typed.len()).map(name).collect())
    }
}

pub(super) fn frames(path: &Path) -> Result<usize> {
    Ok(Array::open(path, 0)?.frames)
}

pub(super) fn read(path: &Path, frame: usize, options: &ReadOptions) -> Result<Loaded> {
    let mut array = Array::open(path, frame)?;
    let typed = array.items().map(|it| Attribute { name: it.name.clone(), values: it.no_values() });
    let mut typed = Vec::from_iter(typed);
    if !array.is_named && options.columns.is_none() {
        let names = array.guess(path, &typed)?;
        let (count, list) = (array.count, names.join(","));
        array.notes.push(format!(
            "its columns have no names, so read as {count} rows of --columns {list}"
        ));
        typed.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    }
    let named = NamedColumns::new(&typed, options)?;
    let mut loaded = scaling::load(options, named.byte_colors, |scaling, extent: Extent| {
        let mut particles = named.held.allocate(extent.of(array.count))?;
        let tally = array.fill(path, &named.columns, &mut particles, scaling)?;
        Ok(Rows::new(particles, tally))
    })?;
    loaded.notes.splice(..0, array.notes);
    named.apply(&mut loaded);
    Ok(Loaded { has_more_frames: frame + 1 < array.frames, ..loaded })
}
