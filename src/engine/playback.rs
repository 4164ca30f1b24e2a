//! Playing series: the frame that each moment shows, and putting it in its layer's place.

use super::clock::Clock;
use super::health::Restarts;
use super::layer::{RunningLayer, StateSource};
use super::memory;
use super::series::{DataFile, Playing};
use super::simulation::{Simulation, input};
use super::source::{Source, Start};
use crate::formats::FIRST_FRAME_NOTE;
use crate::jobs::{Cancelled, Control, offload};
use crate::scene::schema::widen;
use anyhow::{Error, Result};
use std::sync::Arc;

/// Where a series stands.
#[derive(Clone, Debug, PartialEq)]
pub struct SeriesPosition {
    /// From 0, of `count`.
    pub frame: usize,
    pub count: usize,
    /// Frames for each simulated second.
    pub rate: f64,
    /// What the file records of the frame.
    pub step: Option<u64>,
    pub time: Option<f64>,
    /// Why the frame cannot be shown.
    pub problem: Option<String>,
}

impl SeriesPosition {
    /// The simulated time at which the last frame ends.
    pub fn length(&self) -> f64 {
        self.count as f64 / self.rate
    }

    /// The frame that is shown at a simulated time. Each includes the moment at which it ends, so
    /// that a video at the series' own rate, whose first picture is not at time 0, misses none.
    pub fn frame_at(&self, time: f64) -> usize {
        (((time * self.rate - 1e-4).ceil() - 1.0) as usize).min(self.count - 1)
    }
}

impl Source {
    /// Opens the series that layers play, and goes back to the first frame of any other.
    pub(super) fn open_series(&mut self) -> Result<()> {
        if !self.plays_series {
            return Ok(());
        }
        for (layer, start) in self.scene.layers.iter_mut().zip(&mut self.starts) {
            let Start::File(file) = start else { continue };
            match (layer.model.settings().frame_rate(), &file.playing) {
                (Some(_), None) if file.has_more_frames => {
                    *file = file.played(layer.file.as_ref(), &layer.read)?
                }
                (None, Some(playing)) => {
                    *file = DataFile::new(playing.series.get(0).map_err(Error::msg)?, None);
                    layer.set_count(file.particles.len() as u64);
                }
                _ => {}
            }
            if let Some(playing) = &file.playing {
                self.moment.1 = 0.0;
                layer.usual_count.0 = Some(playing.series.most_particles);
                if let Some(note) = self.file_notes.iter().position(|note| note == FIRST_FRAME_NOTE)
                {
                    self.file_notes.remove(note);
                }
                self.file_notes.extend_from_slice(&playing.series.frames.notes);
            }
        }
        Ok(())
    }

    /// The simulated seconds that it takes to play the longest series and all the tracks, if it
    /// has any.
    pub fn duration(&self) -> Option<f64> {
        let lengths =
            (0..self.starts.len()).filter_map(|layer| Some(self.playing(layer)?.2.length()));
        let of_tracks = self.scene.tracks_end().map(|end| end - self.moment.1);
        lengths.chain(of_tracks.filter(|&length| length > 0.0)).reduce(f64::max)
    }

    fn playing(&self, layer: usize) -> Option<(&Arc<DataFile>, &Playing, SeriesPosition)> {
        let Start::File(file) = self.starts.get(layer)? else { return None };
        let playing @ Playing { series, frame, problem } = file.playing.as_ref()?;
        let rate = self.scene.layers.get(layer)?.model.settings().frame_rate()?;
        let position = SeriesPosition {
            frame: *frame,
            count: series.frames.len(),
            rate: widen(rate),
            step: series.frames.step(*frame),
            time: series.frames.time(*frame),
            problem: problem.clone(),
        };
        Some((file, playing, position))
    }
}

impl Simulation {
    pub(super) fn plays(&self, layer: usize) -> bool {
        self.source.playing(layer).is_some()
    }

    /// The longest series that a layer plays, with the problem of any.
    pub fn series(&self) -> Option<SeriesPosition> {
        let all = || (0..self.layers.len()).filter_map(|layer| Some(self.source.playing(layer)?.2));
        let longest = all().max_by(|a, b| a.length().total_cmp(&b.length()))?;
        Some(SeriesPosition { problem: all().find_map(|it| it.problem), ..longest })
    }

    /// The simulated time at which it starts.
    pub fn start_time(&self) -> f64 {
        self.source.moment.1
    }

    /// Whether any moment can be shown without taking the steps that lead to it.
    pub fn can_jump(&self) -> bool {
        self.scene().layers.iter().all(|layer| layer.model.settings().is_static())
    }

    /// Sets the clocks to the step that is nearest to a time. No step may be under way.
    pub fn jump_to(&mut self, time: f64) {
        let (first, start) = self.source.moment;
        let clock = |dt: f32, time: f64, slack: f64| {
            let exact = widen(dt);
            let steps = ((time - start) / exact + slack) as u64;
            Clock::new(first.saturating_add(steps), start + steps as f64 * exact, dt)
        };
        self.clock = clock(self.scene().step(), time, 0.5);
        for (layer, restarts) in self.layers.iter_mut().zip(&mut self.restarts) {
            layer.clock = clock(layer.layer().step(), self.clock.time(), 1e-4);
            *restarts = Restarts::from_step(layer.clock.steps);
        }
    }

    /// Shows the frame of each series that belongs to a time, and says whether any has changed.
    /// One that cannot be shown is noted as a problem, and the frame before it stays.
    pub(super) async fn follow_series(&mut self, time: f64, control: &Control) -> Result<bool> {
        let mut has_changed = false;
        for layer in 0..self.layers.len() {
            let Some((file, playing, position)) = self.source.playing(layer) else { continue };
            let (file, series, frame) =
                (file.clone(), playing.series.clone(), position.frame_at(time));
            if frame == playing.frame {
                continue;
            }
            let playing = |problem| Playing { series: series.clone(), frame, problem };
            let own_series = series.clone();
            let shown = match offload(move || own_series.get(frame)).await {
                Ok(loaded) => {
                    self.replace(layer, DataFile::new(loaded, Some(playing(None))), control).await
                }
                Err(problem) => Err(Error::msg(problem)),
            };
            match shown {
                Ok(()) => has_changed = true,
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    let problem = format!("frame {} of {}: {error:#}", frame + 1, position.count);
                    let problem = self.scene().layers[layer].note(problem);
                    self.source.starts[layer] =
                        Start::File(file.standing_in(playing(Some(problem))));
                }
            }
        }
        Ok(has_changed)
    }

    /// Gives a layer other particles. If that fails, nothing has changed.
    async fn replace(
        &mut self,
        index: usize,
        file: Arc<DataFile>,
        control: &Control,
    ) -> Result<()> {
        let mut source = self.source.clone();
        source.scene.layers[index].set_count(file.particles.len() as u64);
        let has_colors = !file.particles.color.is_empty();
        source.starts[index] = Start::File(file);
        let mut setups = source.setups_at(self.time());
        let mut inputs = Vec::from_iter(self.layers.iter().map(|layer| layer.input));
        inputs[index] = input(&self.backend, &setups[index], self.renderer, has_colors);
        memory::check(&self.backend, &setups, &inputs)?;
        let old = self.layers[index].clock;
        let from = (
            StateSource::Start(&source.starts[index]),
            Clock::new(old.steps, old.time(), setups[index].layer.step()),
        );
        let layer = RunningLayer::new(
            &self.backend,
            setups.swap_remove(index),
            inputs[index],
            from,
            control,
        );
        self.layers[index] = layer.await?;
        self.source = source;
        Ok(())
    }
}
