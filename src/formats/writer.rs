//! Writing particles, a chunk at a time, in the format that the file's name asks for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::atomic::{AtomicFile, cannot_write};
use super::{Columns, ply, table, tipsy, vtk};
use crate::particles::Particles;

/// What a writer must know before the first particle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub count: usize,
    /// Added to every position.
    pub origin: [f64; 3],
    pub time: f64,
    pub columns: Columns,
}

impl Header {
    /// Whether positions need 64 bits once the origin is added.
    pub fn is_shifted(&self) -> bool {
        self.origin != [0.0; 3]
    }

    /// Appends a little-endian position: three `f64` if shifted, else three `f32`.
    pub(super) fn put_position(&self, position: [f32; 3], out: &mut Vec<u8>) {
        if self.is_shifted() {
            for (value, origin) in position.into_iter().zip(self.origin) {
                out.extend((origin + f64::from(value)).to_le_bytes());
            }
        } else {
            put_floats(&position, out);
        }
    }
}

pub(super) fn put_floats(values: &[f32], out: &mut Vec<u8>) {
    for value in values {
        out.extend_from_slice(&value.to_le_bytes());
    }
}

pub(super) fn velocity(particles: &Particles, index: usize) -> [f32; 3] {
    particles.velocity.get(index).copied().unwrap_or_default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Xyz,
    Ply,
    Tipsy,
    Vtp,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match super::extension(path).as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "xyz" => Self::Xyz,
            "ply" => Self::Ply,
            "tipsy" | "std" => Self::Tipsy,
            "vtp" => Self::Vtp,
            _ => bail!(
                "{}: the extension picks the format; use .csv, .tsv, .xyz, .ply, .tipsy, .vtp, \
                 .pvd for a series, or .spark for a checkpoint",
                cannot_write(path)
            ),
        })
    }
}

/// One format's part in writing a file. Its constructor writes the start.
pub(super) trait Encoder: Send {
    /// Writes the particles that follow the `done` already written.
    fn write(&mut self, file: &mut AtomicFile, chunk: &Particles, done: usize) -> Result<()>;

    fn finish(&mut self, _file: &mut AtomicFile) -> Result<()> {
        Ok(())
    }
}

/// Nothing appears under the file's name until `finish` succeeds.
pub struct Writer {
    file: AtomicFile,
    header: Header,
    encoder: Box<dyn Encoder>,
    done: usize,
}

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let format = Format::of(path)?;
        let mut file = AtomicFile::create(path)?;
        let encoder = match format {
            Format::Csv => table::encoder(&mut file, header, "", b','),
            Format::Tsv => table::encoder(&mut file, header, "", b'\t'),
            Format::Xyz => table::encoder(&mut file, header, "# ", b' '),
            Format::Ply => ply::encoder(&mut file, header),
            Format::Tipsy => tipsy::encoder(&mut file, header),
            Format::Vtp => vtk::encoder(&mut file, header),
        };
        let encoder = encoder.with_context(|| cannot_write(path))?;
        Ok(Self { file, header: header.clone(), encoder, done: 0 })
    }

    pub fn write(&mut self, chunk: &Particles) -> Result<()> {
        ensure!(
            chunk.is_empty() || Columns::of(chunk) == self.header.columns,
            "the particles' columns differ from the header's"
        );
        ensure!(self.done + chunk.len() <= self.header.count, "more particles than announced");
        let written = self.encoder.write(&mut self.file, chunk, self.done);
        self.done += chunk.len();
        written.with_context(|| cannot_write(self.file.path()))
    }

    pub fn finish(mut self) -> Result<()> {
        ensure!(self.done == self.header.count, "fewer particles than announced");
        self.encoder.finish(&mut self.file).with_context(|| cannot_write(self.file.path()))?;
        self.file.commit()
    }
}
