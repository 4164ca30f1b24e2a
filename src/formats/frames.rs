//! A series of frames to read: numbered files, the files of a `.pvd`, or the frames of one file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use super::pattern::Pattern;
use super::sniff::{self, Content};
use super::{Loaded, ReadOptions, atoms, npy, text, vtk};

/// Where each frame is. It holds no particles, and is cheap to clone.
#[derive(Clone)]
pub struct Frames {
    /// At least one.
    frames: Arc<[Frame]>,
    options: ReadOptions,
    /// What was left out. Show these to the user.
    pub notes: Vec<String>,
}

struct Frame {
    path: Arc<Path>,
    part: Part,
    /// Unset until the file's header has been read.
    time: OnceLock<Option<f64>>,
    step: Option<u64>,
}

/// Which frame of a file.
#[derive(Clone, Copy)]
pub(super) enum Part {
    First,
    Text(atoms::Place),
    /// Along the first axis of an array.
    Index(usize),
}

impl Frame {
    fn file(path: &Path, time: Option<f64>, step: Option<u64>) -> Self {
        let time = if time.is_some() { time.into() } else { OnceLock::new() };
        Self { path: path.into(), part: Part::First, time, step }
    }
}

impl Frames {
    /// Lists the frames of a name such as `s%04d.csv` or `s*.csv`, of a `.pvd`, or of any particle
    /// file. It reads no particles, but has to count the lines of an XYZ file or a LAMMPS dump.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut notes = Vec::new();
        let frames = list(path, options, &mut notes).with_context(|| text::cannot_read(path))?;
        Ok(Self { frames: frames.into(), options: options.clone(), notes })
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The file that holds a frame.
    pub fn path(&self, index: usize) -> &Path {
        &self.frames[index].path
    }

    /// A frame's simulated time, where one is recorded. The first call for a numbered file reads
    /// its header.
    pub fn time(&self, index: usize) -> Option<f64> {
        let Frame { path, time, .. } = &self.frames[index];
        *time.get_or_init(|| sniff::content(path, &self.options).ok()?.time(path))
    }

    /// The number in a file's name, or the step that a frame records.
    pub fn step(&self, index: usize) -> Option<u64> {
        self.frames[index].step
    }

    /// Reads one frame, and nothing of the others. Each has an origin of its own; see
    /// [`Loaded::move_origin`].
    pub fn read(&self, index: usize) -> Result<Loaded> {
        let Frame { path, part, time, .. } = &self.frames[index];
        let loaded = super::read_part(path, *part, &self.options)?;
        let time = time.get().copied().flatten().unwrap_or(loaded.time);
        Ok(Loaded { time, has_more_frames: index + 1 < self.len(), ..loaded })
    }
}

/// The pattern in a name, unless a file has that very name.
pub(super) fn pattern(path: &Path) -> Option<Pattern> {
    Pattern::parse_input(path).filter(|_| !path.exists())
}

/// The files that a pattern or a `.pvd` stands for. There are none for any other name.
pub fn members(path: &Path) -> Vec<PathBuf> {
    let is_list = matches!(
        sniff::content(path, &ReadOptions::default()),
        Ok(Content::Pvd | Content::Numbered)
    );
    let frames = is_list.then(|| Frames::open(path, &ReadOptions::default()).ok()).flatten();
    let paths = |frames: Frames| (0..frames.len()).map(|at| frames.path(at).to_owned()).collect();
    frames.map_or_else(Vec::new, paths)
}

fn list(path: &Path, options: &ReadOptions, notes: &mut Vec<String>) -> Result<Vec<Frame>> {
    let shared = Arc::<Path>::from(path);
    let frames: Vec<_> = match sniff::content(path, options)? {
        Content::Numbered => {
            let files = pattern(path).map_or_else(Vec::new, |pattern| pattern.existing());
            ensure!(
                !files.is_empty(),
                "no file has such a name, with a frame number in place of the pattern"
            );
            files.iter().map(|(number, path)| Frame::file(path, None, Some(*number))).collect()
        }
        Content::Pvd => {
            let (found, missing): (Vec<_>, Vec<_>) =
                vtk::members(path)?.into_iter().partition(|(_, path)| path.exists());
            if let Some((_, first)) = missing.first() {
                let (count, first) = (missing.len(), first.display());
                let note =
                    format!("{count} of the files that it lists are missing, such as {first}");
                ensure!(!found.is_empty(), note);
                notes.push(note);
            }
            found.iter().map(|(time, path)| Frame::file(path, *time, None)).collect()
        }
        Content::Atoms(dialect) => {
            let (listed, note) = dialect.list(path)?;
            notes.extend(note);
            let frame = |atoms::Listed { place, time, step }| Frame {
                path: shared.clone(),
                part: Part::Text(place),
                time: time.into(),
                step,
            };
            listed.into_iter().map(frame).collect()
        }
        Content::Npy => {
            let frame = |index| Frame {
                path: shared.clone(),
                part: Part::Index(index),
                time: None.into(),
                step: None,
            };
            (0..npy::frames(path)?).map(frame).collect()
        }
        _ => vec![Frame::file(path, None, None)],
    };
    ensure!(!frames.is_empty(), "it has no frames with particles");
    Ok(frames)
}
