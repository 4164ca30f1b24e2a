//! Checkpoints (`.spark`): a scene and its whole state. `docs/formats.md` gives the layout.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::atomic::AtomicFile;
use super::columns::{self, Columns, Slots};
use super::text::{self, cannot_read};
use crate::particles::Particles;

/// The high byte and the line ending show up a transfer that treated the file as text.
pub(super) const MAGIC: &[u8; 8] = b"\x89SPARK\r\n";
const VERSION: u32 = 2;
/// The magic number and the version.
const START_BYTES: u64 = 12;
const MAX_EXTRA: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The scene, as TOML.
    pub scene: String,
    /// Of the clock that the layers share.
    pub step: u64,
    pub time: f64,
    pub layers: Vec<LayerHeader>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LayerHeader {
    pub count: usize,
    /// The layer's own, since its steps may have another length than the scene's.
    pub step: u64,
    pub time: f64,
    /// Added to every position.
    pub origin: [f64; 3],
    /// The volume that a tank's particles filled at the start, if it had to be measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_volume: Option<f32>,
}

/// The JSON that follows the records.
#[derive(Serialize, Deserialize)]
struct Footer {
    header: Header,
    /// For each layer. Text has no fixed size, so a text attribute has its values here.
    columns: Vec<Columns>,
}

/// Takes all of the first layer's particles, then all of the next one's. The file is the same
/// however they are divided into chunks.
pub struct Writer {
    file: AtomicFile,
    footer: Footer,
    checksum: crc32fast::Hasher,
    /// How many particles each layer still lacks.
    lacking: Vec<usize>,
    /// Those of the layer being written, without any text.
    columns: Columns,
}

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let columns = vec![Columns::default(); header.layers.len()];
        let mut writer = Self {
            file: AtomicFile::create(path)?,
            footer: Footer { header: header.clone(), columns },
            checksum: Default::default(),
            lacking: header.layers.iter().map(|layer| layer.count).collect(),
            columns: Columns::default(),
        };
        writer.put(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    /// A chunk belongs to one layer.
    pub fn write(&mut self, chunk: &Particles) -> Result<()> {
        if chunk.is_empty() {
            return Ok(());
        }
        let layer = self.lacking.iter().position(|&count| count > 0).unwrap_or(0);
        ensure!(self.lacking.get(layer) >= Some(&chunk.len()), "more particles than announced");
        let stored = &mut self.footer.columns[layer];
        if self.lacking[layer] == self.footer.header.layers[layer].count {
            self.columns = Columns::of(chunk);
            *stored = self.columns.clone();
        }
        ensure!(stored.extra <= MAX_EXTRA, "a particle has more than {MAX_EXTRA} extra values");
        self.columns.check(chunk)?;
        for (stored, attribute) in stored.attributes.iter_mut().zip(&chunk.attributes) {
            if !attribute.values.is_number() {
                stored.values.append(&attribute.values);
            }
        }
        self.lacking[layer] -= chunk.len();
        let mut records = Vec::new();
        columns::write_records(&columns::bytes(chunk), chunk.len(), &mut records)?;
        self.put(&records)
    }

    pub fn finish(mut self) -> Result<()> {
        ensure!(self.lacking.iter().all(|&count| count == 0), "fewer particles than announced");
        let footer = serde_json::to_vec(&self.footer)?;
        self.put(&footer)?;
        self.put(&(footer.len() as u64).to_le_bytes())?;
        self.put(&self.checksum.clone().finalize().to_le_bytes())?;
        self.file.commit()
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.file.write(|file| Ok(file.write_all(bytes)?))
    }
}

/// A checkpoint whose checksum has been verified. It has at least one layer.
pub struct Reader {
    pub header: Header,
    file: BufReader<File>,
    path: PathBuf,
    /// Each layer's columns, the offset of its first record, and a record's size.
    layers: Vec<(Columns, u64, u64)>,
}

impl Reader {
    /// Reads the whole file once, so that damage is found before any of it is used.
    pub fn open(path: &Path) -> Result<Self> {
        Self::verify(path).with_context(|| cannot_read(path))
    }

    pub fn read(&mut self, layer: usize, range: Range<usize>) -> Result<Particles> {
        let count =
            self.header.layers.get(layer).context("the checkpoint has too few layers")?.count;
        ensure!(range.end <= count, "the checkpoint has too few particles");
        self.decode(layer, range).with_context(|| cannot_read(&self.path))
    }

    fn decode(&mut self, layer: usize, range: Range<usize>) -> Result<Particles> {
        let (stored, start, record_bytes) = &self.layers[layer];
        self.file.seek(SeekFrom::Start(start + range.start as u64 * record_bytes))?;
        let mut chunk = stored.allocate(range.len())?;
        let mut columns: Vec<_> = (Slots::new(&mut chunk).0.into_iter())
            .filter(|column| !column.is_empty())
            .map(|column| column.chunks_mut(column.len() / range.len()))
            .collect();
        for _ in range.clone() {
            let mut record = columns.iter_mut().filter_map(Iterator::next);
            record.try_for_each(|value| self.file.read_exact(value))?;
        }
        for (attribute, stored) in chunk.attributes.iter_mut().zip(&stored.attributes) {
            if !stored.values.is_number() {
                *attribute = stored.slice(range.clone());
            }
        }
        Ok(chunk)
    }

    fn verify(path: &Path) -> Result<Self> {
        const WAY_OUT: &str = "use another copy or an earlier checkpoint";
        let mut file = BufReader::with_capacity(1 << 18, text::open(path)?);
        let size = file.get_ref().metadata()?.len();
        ensure!(size >= 2 * START_BYTES, "it is cut short at byte {size}; {WAY_OUT}");
        ensure!(&take(&mut file)? == MAGIC, "it does not start as a checkpoint does; {WAY_OUT}");
        let version = u32::from_le_bytes(take(&mut file)?);
        ensure!(
            (1..=VERSION).contains(&version),
            "it is a version {version} checkpoint, and this Sparkfield reads up to version \
             {VERSION}; install a newer one"
        );

        file.rewind()?;
        let (mut checksum, mut content) = (crc32fast::Hasher::new(), file.by_ref().take(size - 4));
        while let block @ [_, ..] = content.fill_buf()? {
            checksum.update(block);
            let length = block.len();
            content.consume(length);
        }
        ensure!(
            checksum.finalize().to_le_bytes() == take(&mut file)?,
            "it is cut short or damaged: its checksum does not match, and it ends at byte {size}; \
             {WAY_OUT}"
        );

        let damaged = || format!("its header is damaged; {WAY_OUT}");
        let read = if version == 1 { read_version_1 } else { read_footer };
        let (Footer { header, columns }, mut records) =
            read(&mut file, size).with_context(damaged)?;
        let mut layers = Vec::new();
        for (layer, columns) in header.layers.iter().zip(columns) {
            let mut texts = columns.attributes.iter().filter(|each| !each.values.is_number());
            let whole = texts.all(|text| text.values.len() == layer.count);
            ensure!(whole && columns.extra <= MAX_EXTRA, damaged());
            let record_bytes = columns::bytes(&columns.allocate(1)?).concat().len() as u64;
            layers.push((columns, records.start, record_bytes));
            records.start =
                records.start.saturating_add(record_bytes.saturating_mul(layer.count as u64));
        }
        ensure!(
            records.start == records.end && layers.len() == header.layers.len().max(1),
            damaged()
        );
        Ok(Self { header, file, path: path.to_owned(), layers })
    }
}

/// The footer, and the bytes of the file that the records fill.
fn read_footer(file: &mut BufReader<File>, size: u64) -> Result<(Footer, Range<u64>)> {
    file.seek(SeekFrom::Start(size - 12))?;
    let length = u64::from_le_bytes(take(file)?);
    let start = file.seek(SeekFrom::Start((size - 12).saturating_sub(length)))?;
    Ok((serde_json::from_reader(file.take(length))?, START_BYTES..start))
}

/// Version 1 has one layer, no attributes, and a binary header before the records.
fn read_version_1(file: &mut BufReader<File>, size: u64) -> Result<(Footer, Range<u64>)> {
    file.seek(SeekFrom::Start(START_BYTES))?;
    let [velocity, mass, life, color] = take(file)?.map(|flag| flag != 0);
    let [extra, scene_bytes]: [u32; 2] = bytemuck::cast(take::<8>(file)?);
    let [count, step]: [u64; 2] = bytemuck::cast(take::<16>(file)?);
    let [time, origin @ ..]: [f64; 4] = bytemuck::cast(take::<32>(file)?);
    let scene = std::io::read_to_string(file.by_ref().take(scene_bytes.into()))?;
    let layers =
        vec![LayerHeader { count: count.try_into()?, step, time, origin, filled_volume: None }];
    let columns =
        Columns { velocity, mass, life, color, extra: extra as usize, attributes: vec![] };
    let footer = Footer { header: Header { scene, step, time, layers }, columns: vec![columns] };
    Ok((footer, file.stream_position()?..size - 4))
}

fn take<const N: usize>(file: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
