//! Checkpoints (`.spark`): a scene and its whole state. `docs/formats.md` gives the layout.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::atomic::{AtomicFile, cannot_write};
use super::text::{self, cannot_read};
use super::writer::put_floats;
use crate::particles::Particles;

/// The high byte and the line ending show up a transfer that treated the file as text.
pub(super) const MAGIC: &[u8; 8] = b"\x89SPARK\r\n";
const VERSION: u32 = 1;
/// Everything before the scene's text.
const FIXED_BYTES: u64 = 72;
const MAX_SCENE_BYTES: usize = 16 << 20;
const MAX_EXTRA: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The scene, as TOML.
    pub scene: String,
    pub step: u64,
    pub time: f64,
    pub count: usize,
    pub origin: [f64; 3],
}

/// How many values each column has for a particle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Shape {
    /// Whether there is velocity, mass, life and colour.
    present: [bool; 4],
    extra: usize,
}

impl Shape {
    fn of(chunk: &Particles) -> Self {
        let lengths = [chunk.velocity.len(), chunk.mass.len(), chunk.life.len(), chunk.color.len()];
        Self { present: lengths.map(|length| length > 0), extra: chunk.extra_width() }
    }

    fn record_bytes(self) -> usize {
        let optional = [12, 4, 4, 3].into_iter().zip(self.present).filter(|(_, present)| *present);
        12 + optional.map(|(bytes, _)| bytes).sum::<usize>() + 4 * self.extra
    }
}

/// The file is the same however the particles are divided into chunks.
pub struct Writer {
    file: AtomicFile,
    header: Header,
    /// Set by the first chunk, which is when the header is written.
    shape: Option<Shape>,
    checksum: crc32fast::Hasher,
    done: usize,
}

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        ensure!(header.scene.len() <= MAX_SCENE_BYTES, "the scene is over the limit of 16 MiB");
        let file = AtomicFile::create(path)?;
        Ok(Self {
            file,
            header: header.clone(),
            shape: None,
            checksum: Default::default(),
            done: 0,
        })
    }

    pub fn write(&mut self, chunk: &Particles) -> Result<()> {
        if chunk.is_empty() {
            return Ok(());
        }
        let shape = Shape::of(chunk);
        if self.shape.is_none() {
            self.start(shape)?;
        }
        ensure!(self.shape == Some(shape), "the particles' columns differ between chunks");
        let mut out = Vec::new();
        for index in 0..chunk.len() {
            put_floats(&chunk.position[index], &mut out);
            put_floats(chunk.velocity.get(index).map_or(&[], |velocity| velocity), &mut out);
            put_floats(chunk.mass.get(index..=index).unwrap_or_default(), &mut out);
            put_floats(chunk.life.get(index..=index).unwrap_or_default(), &mut out);
            out.extend(chunk.color.get(index).into_iter().flatten());
            put_floats(&chunk.extra[index * shape.extra..][..shape.extra], &mut out);
            if out.len() >= text::BLOCK {
                self.put(&out)?;
                out.clear();
            }
        }
        self.done += chunk.len();
        self.put(&out)
    }

    pub fn finish(mut self) -> Result<()> {
        ensure!(self.done == self.header.count, "not as many particles as announced");
        if self.shape.is_none() {
            self.start(Shape::default())?;
        }
        self.put(&self.checksum.clone().finalize().to_le_bytes())?;
        self.file.commit()
    }

    fn start(&mut self, shape: Shape) -> Result<()> {
        ensure!(shape.extra <= MAX_EXTRA, "a particle has more than {MAX_EXTRA} extra values");
        self.shape = Some(shape);
        let Header { scene, step, time, count, origin } = &self.header;
        let mut out = MAGIC.to_vec();
        out.extend(VERSION.to_le_bytes());
        out.extend(shape.present.map(u8::from));
        out.extend((shape.extra as u32).to_le_bytes());
        out.extend((scene.len() as u32).to_le_bytes());
        out.extend((*count as u64).to_le_bytes());
        out.extend(step.to_le_bytes());
        out.extend(time.to_le_bytes());
        out.extend(origin.map(f64::to_le_bytes).as_flattened());
        out.extend(scene.as_bytes());
        self.put(&out)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.file.write_all(bytes).with_context(|| cannot_write(self.file.path()))
    }
}

/// A checkpoint whose checksum has been verified.
pub struct Reader {
    pub header: Header,
    file: BufReader<File>,
    path: PathBuf,
    shape: Shape,
}

impl Reader {
    /// Reads the whole file once, so that damage is found before any of it is used.
    pub fn open(path: &Path) -> Result<Self> {
        Self::verify(path).with_context(|| cannot_read(path))
    }

    pub fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        ensure!(range.end <= self.header.count, "the checkpoint has too few particles");
        self.decode(range).with_context(|| cannot_read(&self.path))
    }

    fn decode(&mut self, range: Range<usize>) -> Result<Particles> {
        let mut record = vec![0; self.shape.record_bytes()];
        let before = self.header.scene.len() as u64 + range.start as u64 * record.len() as u64;
        self.file.seek(SeekFrom::Start(FIXED_BYTES + before))?;
        let [velocity, mass, life, color] = self.shape.present;
        let mut chunk = Particles::default();
        for _ in range {
            self.file.read_exact(&mut record)?;
            let mut fields = Fields(&record);
            chunk.position.push(fields.vector());
            chunk.velocity.extend(velocity.then(|| fields.vector()));
            chunk.mass.extend(mass.then(|| fields.float()));
            chunk.life.extend(life.then(|| fields.float()));
            chunk.color.extend(color.then(|| fields.take::<3>()));
            chunk.extra.extend((0..self.shape.extra).map(|_| fields.float()));
        }
        Ok(chunk)
    }

    fn verify(path: &Path) -> Result<Self> {
        const WAY_OUT: &str = "use another copy or an earlier checkpoint";
        let file = text::open(path)?;
        let size = file.metadata()?.len();
        let mut file = BufReader::with_capacity(1 << 18, file);
        ensure!(size >= FIXED_BYTES, "it is cut short at byte {size}, in its header; {WAY_OUT}");
        let mut fixed = [0; FIXED_BYTES as usize];
        file.read_exact(&mut fixed)?;
        let mut fields = Fields(&fixed);
        ensure!(&fields.take() == MAGIC, "it does not start as a checkpoint does; {WAY_OUT}");
        let version = u32::from_le_bytes(fields.take());
        ensure!(
            version == VERSION,
            "it is a version {version} checkpoint, and this Sparkfield reads version {VERSION}; \
             install a newer one"
        );
        let present = fields.take().map(|flag: u8| flag != 0);
        let [extra, scene_bytes] = [(); 2].map(|()| u32::from_le_bytes(fields.take()) as usize);
        let [count, step] = [(); 2].map(|()| u64::from_le_bytes(fields.take()));
        let [time, origin @ ..] = [(); 4].map(|()| f64::from_le_bytes(fields.take()));
        ensure!(
            extra <= MAX_EXTRA && scene_bytes <= MAX_SCENE_BYTES,
            "its header is damaged; {WAY_OUT}"
        );
        let shape = Shape { present, extra };
        let expected = u128::from(count) * shape.record_bytes() as u128
            + u128::from(FIXED_BYTES + scene_bytes as u64 + 4);
        ensure!(
            expected == u128::from(size),
            "it is cut short or damaged: it ends at byte {size}, and its {count} particles should \
             end at {expected}; {WAY_OUT}"
        );

        let mut scene = vec![0; scene_bytes];
        file.read_exact(&mut scene)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&fixed);
        checksum.update(&scene);
        let mut records = file.by_ref().take(count * shape.record_bytes() as u64);
        while let block @ [_, ..] = records.fill_buf()? {
            checksum.update(block);
            let length = block.len();
            records.consume(length);
        }
        let mut stored = [0; 4];
        file.read_exact(&mut stored)?;
        ensure!(
            checksum.finalize().to_le_bytes() == stored,
            "it is damaged: its checksum does not match; {WAY_OUT}"
        );

        let scene = String::from_utf8(scene).context("its scene is not UTF-8")?;
        let header = Header { scene, step, time, count: count.try_into()?, origin };
        Ok(Self { header, file, path: path.to_owned(), shape })
    }
}

/// Takes values off the front of bytes whose length has been checked.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("the length was checked");
        self.0 = rest;
        *first
    }

    fn float(&mut self) -> f32 {
        f32::from_le_bytes(self.take())
    }

    fn vector(&mut self) -> [f32; 3] {
        [self.float(), self.float(), self.float()]
    }
}
