//! Writing particles, a chunk at a time, in the format that the file's name asks for.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::atomic::{AtomicFile, cannot_write};
use super::columns::{self, Columns, FIRST_ATTRIBUTE};
use super::ply::{HIGH_HALF, LOW_HALF};
use super::text::{quote, quote_list};
use super::{GravityValues, field, npy, ply, table, tipsy, vtk};
use crate::particles::{Attribute, Particles, Values};

/// What a writer must know before the first particle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub count: usize,
    /// Added to every position.
    pub origin: [f64; 3],
    pub time: f64,
    pub gravity: GravityValues,
    pub columns: Columns,
}

impl Header {
    /// Whether positions need 64 bits once the origin is added.
    pub fn is_shifted(&self) -> bool {
        self.origin != [0.0; 3]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// CSV, TSV or XYZ, by its separator.
    Table(u8),
    Ply,
    Tipsy,
    Vtp,
    Npy,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match super::extension(path).as_str() {
            "csv" => Self::Table(b','),
            "tsv" => Self::Table(b'\t'),
            "xyz" => Self::Table(b' '),
            "ply" => Self::Ply,
            "tipsy" | "std" => Self::Tipsy,
            "vtp" => Self::Vtp,
            "npy" => Self::Npy,
            _ => bail!(
                "{}: the extension picks the format; use .csv, .tsv, .xyz, .ply, .npy, .tipsy, \
                 .vtp, .pvd for a series, or .spark for a checkpoint",
                cannot_write(path)
            ),
        })
    }

    /// Notes on the attributes that this format renames, splits or leaves out. Show these to the
    /// user.
    pub fn notes(self, particles: &Particles) -> Vec<String> {
        let (mut notes, mut lost) = (Vec::new(), Vec::new());
        let names = self.names(&Columns::of(particles));
        for (Attribute { name, values }, written) in particles.attributes.iter().zip(names) {
            let [old, new] = [name, &written].map(|name| quote(name.as_bytes()));
            match self {
                Self::Ply | Self::Tipsy if !values.is_number() => lost.push(&**name),
                Self::Tipsy if !tipsy::ATTRIBUTES.contains(&&**name) => lost.push(name),
                Self::Ply if ply::scalar_for(values).is_none() => notes.push(format!(
                    "PLY has no 64-bit integers, so {old} is written as {written}{LOW_HALF} and \
                     {written}{HIGH_HALF}"
                )),
                _ if *name != written => notes.push(format!("{old} is written as {new}")),
                _ => {}
            }
        }
        if !lost.is_empty() {
            let lost = quote_list(&lost);
            notes.push(format!(
                "this format has no place for {lost}; use .csv, .npy or .vtp to keep them"
            ));
        }
        notes
    }

    /// A note if a file in this format would open again with another G.
    pub fn note_on_g(self, gravity: GravityValues) -> Option<String> {
        let g = gravity
            .g
            .filter(|&g| g != 1.0 && matches!(self, Self::Table(_) | Self::Tipsy | Self::Npy))?;
        Some(format!(
            "this format has no place for G; open the file with --set model.g={g:?}, or use .ply \
             or .spark to keep it"
        ))
    }

    /// The names that attributes are written under. They differ from each other, the format can
    /// hold them, and none would be read back as a position, a velocity, a mass or a colour.
    fn names(self, columns: &Columns) -> Vec<String> {
        let fits = |c: char| match self {
            Self::Ply => c.is_ascii_graphic(),
            Self::Table(b' ') => !c.is_whitespace(),
            _ => !c.is_control(),
        };
        let mut names: Vec<_> =
            columns.attributes.iter().map(|each| each.name.replace(|c| !fits(c), "_")).collect();
        let reserved: &[&str] = if self == Self::Vtp { &["", "velocity", "color"] } else { &[""] };
        let mut taken: HashSet<_> = reserved.iter().map(ToString::to_string).collect();
        for (meaning, name) in field::meanings(&names).into_iter().zip(&mut names) {
            // Our own name for a field wins over any other.
            let mut clashes = meaning.is_some_and(|(field, rank)| {
                rank == 0 || columns.written().all(|own| own != field)
            });
            while std::mem::take(&mut clashes) || !taken.insert(name.clone()) {
                name.insert_str(0, "attribute_");
            }
        }
        names
    }
}

/// Some particles on their way into a file. With the first comes the file's start.
pub(super) struct Chunk<'a> {
    pub header: &'a Header,
    pub particles: &'a Particles,
    /// The attributes' names in the file.
    pub names: &'a [String],
    /// How many particles came before.
    pub done: usize,
}

impl Chunk<'_> {
    /// As `columns::bytes`, but with the origin added, with velocities, and without `extra`.
    pub fn bytes(&self) -> Vec<Cow<'_, [u8]>> {
        let Particles { position, velocity, .. } = self.particles;
        let mut columns: Vec<_> =
            columns::bytes(self.particles).into_iter().map(Cow::from).collect();
        if self.header.is_shifted() {
            let origins = self.header.origin.iter().cycle();
            let shifted = position.as_flattened().iter().zip(origins);
            columns[0] =
                shifted.flat_map(|(&v, origin)| (origin + f64::from(v)).to_le_bytes()).collect();
        }
        if velocity.is_empty() {
            columns[1] = vec![0; size_of_val(&position[..])].into();
        }
        columns[FIRST_ATTRIBUTE - 1] = Cow::default();
        columns
    }
}

/// Nothing appears under the file's name until `finish` succeeds.
pub struct Writer {
    file: AtomicFile,
    format: Format,
    header: Header,
    names: Vec<String>,
    done: usize,
    /// All particles so far, where the file's header depends on their values.
    held: Option<Particles>,
    /// For Tipsy, the size of each family so far.
    families: [u32; 3],
}

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let format = Format::of(path)?;
        let needs_all = header.columns.attributes.iter().any(|attribute| match attribute.values {
            Values::I64(_) | Values::U64(_) => format == Format::Ply,
            Values::Text(_) => matches!(format, Format::Vtp | Format::Npy),
            _ => false,
        });
        let (file, held) = (AtomicFile::create(path)?, needs_all.then(Particles::default));
        let (header, names) = (header.clone(), format.names(&header.columns));
        Ok(Self { file, format, header, names, done: 0, held, families: [0; 3] })
    }

    pub fn write(&mut self, particles: &Particles) -> Result<()> {
        if particles.is_empty() {
            return Ok(());
        }
        self.header.columns.check(particles)?;
        if let Some(held) = &mut self.held {
            held.append(particles);
            return Ok(());
        }
        self.put(particles)
    }

    fn put(&mut self, particles: &Particles) -> Result<()> {
        let chunk = Chunk { header: &self.header, particles, names: &self.names, done: self.done };
        self.done += particles.len();
        ensure!(self.done <= self.header.count, "more particles than announced");
        self.file.write(|file| match self.format {
            Format::Table(separator) => table::write(file, &chunk, separator),
            Format::Ply => ply::write(file, &chunk),
            Format::Tipsy => tipsy::write(file, &chunk, &mut self.families),
            Format::Npy => npy::write(file, &chunk),
            Format::Vtp => vtk::write(file, &chunk),
        })
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some(all) = self.held.take() {
            self.write(&all)?;
        }
        ensure!(self.done == self.header.count, "fewer particles than announced");
        if self.done == 0 {
            // A file with no particles still has a header.
            let attributes = self.header.columns.attributes.clone();
            self.put(&Particles { attributes, ..Particles::default() })?;
        }
        self.file.commit()
    }
}
