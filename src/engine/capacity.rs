//! Finding how many particles a device can play at 60 frames a second.

use super::clock::Frame;
use super::simulation::Simulation;
use super::source::{Source, Start};
use crate::jobs::Control;
use crate::machine::Backend;
use anyhow::Result;
use std::time::Instant;

/// The share of a frame that the steps may take. The rest is for drawing, and for steps that grow
/// slower as the particles clump.
const STEPS_SHARE: f64 = 0.55;
const MOST_TRIALS: usize = 5;
/// The most by which one trial's count exceeds the last, which bounds the time that it takes.
const MOST_GROWTH: f64 = 8.0;

/// Raises the counts of the layers that have `most_particles`, by timing some steps at rising
/// counts. A trial that fails, as for want of memory, ends the search.
pub async fn filled(backend: &Backend, mut source: Source, control: &Control) -> Source {
    let limit = |(layer, start): (&crate::scene::Layer, &Start)| match start {
        Start::Fresh => layer.most_particles,
        _ => 0,
    };
    let limits: Vec<_> = source.scene.layers.iter().zip(&source.starts).map(limit).collect();
    if !source.fills_device || limits.iter().all(|&limit| limit == 0) {
        return source;
    }
    source.scene.fit_count(backend.is_gpu());
    let scaled = |factor: f64| {
        let mut source = source.clone();
        for (layer, &limit) in source.scene.layers.iter_mut().zip(&limits) {
            let wanted = two_figures(layer.particles as f64 * factor);
            layer.set_count(wanted.min(limit).max(layer.particles));
        }
        source
    };
    let mut search = Search::default();
    while let Some(factor) = search.next {
        search.add(factor, load(backend, scaled(factor), control).await.ok());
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

/// The time that a frame's steps take, beside the time that they may.
async fn load(backend: &Backend, source: Source, control: &Control) -> Result<f64> {
    let steps_per_second = f64::from(source.scene.speed / source.scene.step());
    let models = source.scene.layers.iter().map(|layer| layer.model.settings());
    let growth = models.map(|it| it.growth_of_step_time()).fold(1.0, f64::max);
    let mut simulation = Simulation::start(backend, source, None, control).await?;
    // The first step builds kernels, so the quickest of a few counts.
    let mut quickest = f64::INFINITY;
    for _ in 0..3 {
        let started = Instant::now();
        simulation.run(&Frame::of_steps(1)).await?;
        quickest = quickest.min(started.elapsed().as_secs_f64());
    }
    // A step that comes less often than the frames must still fit within one.
    Ok(growth * quickest * steps_per_second.max(60.0) / STEPS_SHARE)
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
    fn a_slow_or_full_device_keeps_the_last_count_that_worked() {
        assert_eq!(found(|factor| Some(3.0 * factor)), 1.0);
        assert_eq!(found(|factor| (factor < 20.0).then_some(0.001)), MOST_GROWTH);
        assert_eq!([5.0, 99.9, 2_789_000.0].map(two_figures), [5, 99, 2_700_000]);
    }
}
