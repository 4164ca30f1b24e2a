//! Finding how many particles a GPU can play at 60 frames a second.

use super::change::Run;
use super::clock::Frame;
use super::frame::Engine;
use super::source::{Source, Start};
use crate::jobs::{Control, block_on};
use crate::machine::{self, Backend, Options};
use crate::render::Canvas;
use crate::scene::Layer;
use anyhow::Result;
use glium::backend::Facade;
use ocl_share::Gl;
use std::time::Instant;

const FRAME_SECONDS: f64 = 1.0 / 60.0;
/// The share of a frame that the steps may take, and that they may take together with the drawing.
/// The rest is headroom for work that slows down as the particles clump.
const STEPS_SHARE: f64 = 0.55;
const FRAME_SHARE: f64 = 0.8;
const MOST_TRIALS: usize = 5;
/// The most by which one trial's count exceeds the last, which bounds the time that it takes.
const MOST_GROWTH: f64 = 8.0;

impl Engine {
    /// Like [`Engine::new`], with as many particles as the scene allows and the device can play.
    pub fn filled(gl: &Gl, source: Source, options: &Options, size: (u32, u32)) -> Result<Self> {
        machine::start(Some(gl), options, |backend| {
            let (mut source, control) = (source.clone(), Control::default());
            if can_grow(backend, &source) {
                let start = async |source| Run::start(backend, source, options, &control).await;
                source = block_on(raise_counts(source, start, size, &control));
            }
            Self::on(backend, source, options, size)
        })
    }
}

impl Run {
    /// Whether [`Run::fill`] has anything to try for this scene.
    pub fn can_fill(&self, source: &Source) -> bool {
        can_grow(&self.simulation.backend, source)
    }

    /// Gives another scene as many particles as it allows and this device can play at this size.
    /// It draws frames, so it must be run to its end, and `control` is the way to stop it early.
    pub async fn fill(&self, source: Source, size: (u32, u32), control: &Control) -> Source {
        raise_counts(source, async |source| self.opened(source, control).await, size, control).await
    }
}

/// The most particles that each layer may be given, or 0 if its count is fixed.
fn limits(source: &Source) -> Vec<u64> {
    let limit = |(layer, start): (&Layer, &Start)| match start {
        Start::Fresh => layer.most_particles,
        _ => 0,
    };
    source.scene.layers.iter().zip(&source.starts).map(limit).collect()
}

fn can_grow(backend: &Backend, source: &Source) -> bool {
    backend.is_gpu() && limits(source).iter().any(|&limit| limit > 0)
}

/// Times some frames at rising counts. A trial that fails, as when out of memory, ends the search.
async fn raise_counts(
    source: Source,
    start: impl AsyncFn(Source) -> Result<Run>,
    size: (u32, u32),
    control: &Control,
) -> Source {
    let limits = limits(&source);
    let scaled = |factor: f64| {
        let mut source = source.clone();
        for (layer, &limit) in source.scene.layers.iter_mut().zip(&limits) {
            let wanted = two_figures(layer.particles as f64 * factor);
            layer.set_count(wanted.min(limit).max(layer.particles));
        }
        source
    };
    let trial = async |factor| load(start(scaled(factor)).await?, size, control).await;
    let mut search = Search::default();
    while let Some(factor) = search.next {
        search.add(factor, trial(factor).await.ok());
        // Every layer may have reached its limit.
        let is_same =
            |next: &mut f64| scaled(*next).scene.particles() == scaled(factor).scene.particles();
        search.next.take_if(is_same);
    }
    scaled(search.best)
}

fn two_figures(count: f64) -> u64 {
    let unit = 10_u64.pow((count as u64).max(10).ilog10() - 1);
    count as u64 / unit * unit
}

/// The time that a frame takes, as a share of the time that it may.
async fn load(run: Run, size: (u32, u32), control: &Control) -> Result<f64> {
    let mut engine = Engine::running(run, size)?;
    let canvas = Canvas::new(&engine.gl, size)?;
    // The first frame builds kernels, so the quickest of a few counts.
    let (mut step_seconds, mut frame_seconds) = (f64::INFINITY, f64::INFINITY);
    for round in 0..3 {
        control.check()?;
        let started = Instant::now();
        engine.simulation().run(&Frame::of_steps(1)).await?;
        let stepped = Instant::now();
        engine.draw_frame(&Frame::of_steps(1), control).await?;
        engine.display().borrow_mut().present(&mut canvas.surface()?)?;
        engine.gl.get_context().finish();
        step_seconds = step_seconds.min((stepped - started).as_secs_f64());
        frame_seconds = frame_seconds.min(stepped.elapsed().as_secs_f64());
        // A device that is far too slow needs no third round.
        if round > 0 && frame_seconds > 4.0 * FRAME_SECONDS {
            break;
        }
    }
    let steps_per_second = f64::from(engine.scene().speed / engine.scene().step());
    let models = engine.scene().layers.iter().map(|layer| layer.model.settings());
    let growth = models.map(|it| it.growth_of_step_time()).fold(1.0, f64::max);
    let added_later = (growth - 1.0) * step_seconds;
    Ok(load_of(step_seconds + added_later, frame_seconds + added_later, steps_per_second))
}

/// `frame_seconds` is the time of a frame that takes one step.
fn load_of(step_seconds: f64, frame_seconds: f64, steps_per_second: f64) -> f64 {
    // A step that comes less often than the frames must still fit within one.
    let steps = (steps_per_second * FRAME_SECONDS).max(1.0);
    let whole = frame_seconds + (steps - 1.0) * step_seconds;
    (steps * step_seconds / STEPS_SHARE).max(whole / FRAME_SHARE) / FRAME_SECONDS
}

/// A search for the largest factor on the counts whose load is at most 1.
struct Search {
    best: f64,
    next: Option<f64>,
    trials: usize,
}

impl Default for Search {
    fn default() -> Self {
        Self { best: 1.0, next: Some(1.0), trials: 0 }
    }
}

impl Search {
    /// Takes a trial's load, or `None` if it failed.
    fn add(&mut self, factor: f64, load: Option<f64>) {
        self.trials += 1;
        if load.is_some_and(|load| load <= 1.0) {
            self.best = factor;
        }
        // The time is taken to be in proportion to the count, and the aim is a little short.
        let next = load.map(|load| factor * (0.97 / load).min(MOST_GROWTH));
        self.next = next.filter(|&next| next > 1.07 * self.best && self.trials < MOST_TRIALS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(load: impl Fn(f64) -> Option<f64>) -> f64 {
        let mut search = Search::default();
        while let Some(factor) = search.next {
            search.add(factor, load(factor));
        }
        search.best
    }

    #[test]
    fn the_search_ends_just_under_what_the_device_can_play() {
        let loads: [fn(f64) -> f64; 3] =
            [|factor| 0.1 + factor / 60.0, |factor| factor / 3.0, |factor| factor.powf(1.2) / 90.0];
        for load in loads {
            let load = load(found(|factor| Some(load(factor))));
            assert!((0.88..=1.0).contains(&load), "{load}");
        }
    }

    #[test]
    fn either_the_steps_or_the_drawing_can_be_the_limit() {
        let fits =
            |step_ms: f64, frame_ms: f64, rate| load_of(step_ms / 1e3, frame_ms / 1e3, rate) <= 1.0;
        assert!(fits(9.0, 10.0, 60.0) && fits(9.0, 10.0, 20.0) && !fits(9.5, 10.0, 20.0));
        assert!(fits(4.5, 6.0, 120.0) && !fits(5.0, 6.0, 120.0));
        assert!(fits(1.0, 13.0, 60.0) && !fits(1.0, 14.0, 60.0) && !fits(1.0, 13.0, 120.0));
    }

    #[test]
    fn a_slow_or_full_device_keeps_the_last_count_that_worked() {
        assert_eq!(found(|factor| Some(3.0 * factor)), 1.0);
        assert_eq!(found(|factor| (factor < 20.0).then_some(0.001)), MOST_GROWTH);
        assert_eq!([5.0, 99.9, 2_789_000.0].map(two_figures), [5, 99, 2_700_000]);
    }
}
