//! A particle file that is open, and the frames of a series, which are read ahead of their turn.

use crate::catalog::framing;
use crate::formats::{Frames, Loaded, ReadOptions};
use crate::particles::Particles;
use crate::scene::Scene;
use crate::styles::channels::Overview;
use anyhow::Result;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The frames that are read ahead of the one that is shown.
const READ_AHEAD: isize = 2;
/// After a longer jump there is no telling which frame comes next.
const LONGEST_STRIDE: isize = 8;
/// About how many particles of each surveyed frame the camera is fitted to.
const SAMPLE: usize = 6000;

/// The particles that a layer starts from.
pub struct DataFile {
    loaded: Arc<Loaded>,
    overview: OnceLock<Arc<Overview>>,
    pub(super) playing: Option<Playing>,
}

/// The frame of a series that is due.
pub(super) struct Playing {
    pub series: Arc<Series>,
    pub frame: usize,
    /// Why it cannot be shown. The particles are then those of the last frame that could.
    pub problem: Option<String>,
}

impl std::ops::Deref for DataFile {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        &self.loaded
    }
}

impl DataFile {
    pub(super) fn new(loaded: Arc<Loaded>, playing: Option<Playing>) -> Arc<Self> {
        Arc::new(Self { loaded, overview: OnceLock::new(), playing })
    }

    /// The same particles, in the place of a frame that cannot be shown.
    pub(super) fn standing_in(&self, playing: Playing) -> Arc<Self> {
        Self::new(self.loaded.clone(), Some(playing))
    }

    /// The same particles as the first frame of the series at `path`.
    pub(super) fn played(&self, path: &Path, options: &ReadOptions) -> Result<Arc<Self>> {
        let series = Series::open(Frames::open(path, options)?, self.loaded.clone());
        Ok(self.standing_in(Playing { series: Arc::new(series), frame: 0, problem: None }))
    }

    /// The first call reads every particle. All the frames of a series have the same one.
    pub(super) fn overview(&self) -> Arc<Overview> {
        match &self.playing {
            Some(playing) => playing.series.overview.clone(),
            None => self.overview.get_or_init(|| Overview::of(&self.particles).into()).clone(),
        }
    }
}

/// The scene in which the bare series at `path` opens. `file`, its first frame, then holds all of it.
/// `None` if the `overrides` ask for a simulation, by naming another model or keys that only another has.
pub(super) fn scene_for(
    file: &mut Arc<DataFile>,
    path: &Path,
    options: &ReadOptions,
    overrides: &[String],
) -> Result<Option<Scene>> {
    let plays = |scene: Scene| scene.layers[0].model.settings().frame_rate().is_some();
    if !framing::blank_series()?.with(overrides).is_ok_and(plays) {
        return Ok(None);
    }
    *file = file.played(path, options)?;
    let sample = file.playing.as_ref().map(|playing| playing.series.sample.clone());
    framing::scene_for_series(sample.unwrap_or_default(), file, &file.overview()).map(Some)
}

/// A frame, once some thread has read it.
type Slot = Arc<OnceLock<Result<Arc<Loaded>, String>>>;

pub(super) struct Series {
    pub frames: Frames,
    /// The first frame's origin, to which the others are moved.
    origin: [f64; 3],
    /// These three are of the first, middle and last frames, so that they hold through the series.
    overview: Arc<Overview>,
    pub sample: Particles,
    pub most_particles: usize,
    /// The frame that was last asked for, and then those that are expected next.
    held: Mutex<Vec<(usize, Slot)>>,
    /// Frames are read one at a time, which bounds the memory that readers take.
    reading: Mutex<()>,
}

impl Series {
    fn open(frames: Frames, first: Arc<Loaded>) -> Self {
        let last = frames.len() - 1;
        let mut series = Self {
            frames,
            origin: first.origin,
            overview: Overview::of(&first.particles).into(),
            sample: Particles::default(),
            most_particles: 0,
            held: vec![(0, Slot::new(Ok(first.clone()).into()))].into(),
            reading: Mutex::default(),
        };
        series.frames.time(0);
        series.add_sample(&first.particles);
        let mut others = vec![0, last / 2, last];
        others.dedup();
        // A damaged frame is reported when its turn comes.
        for index in others.into_iter().skip(1) {
            if let Ok(frame) = series.read(index) {
                Arc::make_mut(&mut series.overview).include(&Overview::of(&frame.particles));
                series.add_sample(&frame.particles);
            }
        }
        series
    }

    fn add_sample(&mut self, particles: &Particles) {
        let every = particles.len().div_ceil(SAMPLE);
        self.sample.position.extend(particles.position.iter().step_by(every));
        self.most_particles = self.most_particles.max(particles.len());
    }

    fn read(&self, index: usize) -> Result<Arc<Loaded>, String> {
        // This may read a header, which must not be left to the window's thread.
        self.frames.time(index);
        let mut loaded = self.frames.read(index).map_err(|error| format!("{error:#}"))?;
        loaded.move_origin(self.origin);
        Ok(Arc::new(loaded))
    }

    /// Waits for a frame, lets go of the others, and starts to read those that should follow it.
    pub fn get(self: &Arc<Self>, index: usize) -> Result<Arc<Loaded>, String> {
        let (slot, ahead) = self.expect(index);
        let frame = self.fill(index, &slot);
        let series = self.clone();
        let read_ahead = blocking::unblock(move || {
            for (index, slot) in ahead {
                // The slot is gone if the user has moved on meanwhile.
                slot.upgrade().map(|slot| series.fill(index, &slot));
            }
        });
        read_ahead.detach();
        frame
    }

    fn fill(&self, index: usize, slot: &Slot) -> Result<Arc<Loaded>, String> {
        let read = || {
            let _turn = self.reading.lock();
            self.read(index)
        };
        slot.get_or_init(read).clone()
    }

    /// The slot of a frame, and those of the frames that continue the move to it.
    fn expect(&self, index: usize) -> (Slot, Vec<(usize, WeakSlot)>) {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let count = self.frames.len() as isize;
        let stride = index as isize - held[0].0 as isize;
        let stride = if stride != 0 && stride.abs() <= LONGEST_STRIDE { stride } else { 1 };
        let wanted =
            (0..=READ_AHEAD).map(|turn| (index as isize + turn * stride).rem_euclid(count));
        let slot = |index| held.iter().find(|it| it.0 == index).map(|it| it.1.clone());
        *held = wanted
            .map(|index| (index as usize, slot(index as usize).unwrap_or_default()))
            .collect();
        let ahead = held[1..].iter().map(|(index, slot)| (*index, Arc::downgrade(slot)));
        (held[0].1.clone(), ahead.collect())
    }
}

type WeakSlot = std::sync::Weak<OnceLock<Result<Arc<Loaded>, String>>>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_next_frames_are_held_and_they_are_read_unasked() {
        let folder = tempfile::tempdir().unwrap();
        let path = |frame: usize| folder.path().join(format!("f{frame}.csv"));
        (0..30).for_each(|it| std::fs::write(path(it), format!("x,y,z\n{it},0,0\n")).unwrap());
        let frames = Frames::open(&folder.path().join("f%d.csv"), &ReadOptions::default()).unwrap();
        let series = Arc::new(Series::open(frames.clone(), frames.read(0).unwrap().into()));
        for expected in [[1, 2, 3], [3, 5, 7], [2, 1, 0], [29, 0, 1]] {
            let frame = series.get(expected[0]).unwrap();
            assert_eq!(frame.particles.position, [[expected[0] as f32, 0.0, 0.0]]);
            let held = series.held.lock().unwrap().clone();
            assert_eq!(Vec::from_iter(held.iter().map(|it| it.0)), expected);
            assert!(held.iter().all(|(_, slot)| slot.wait().is_ok()));
        }
        std::fs::remove_file(path(0)).unwrap();
        assert!(series.get(0).is_ok(), "it was read before it was removed");
    }
}
