//! Follows the scene's gauges for their plots, without letting the reading slow the window.

use crate::engine::Simulation;
use crate::scene::gauge::Gauge;
use crate::ui::state::GaugePlot;
use anyhow::Result;
use std::time::{Duration, Instant};

const MOST_SAMPLES: usize = 600;
/// The wait after a reading, as a multiple of the time that it took.
const WAIT: u32 = 20;
/// The first reading may build a kernel, which must not hold up the second.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// What all of the gauges read at one time.
pub struct Reading {
    time: f64,
    values: Vec<f64>,
    cost: Duration,
}

impl Reading {
    /// `None` while a step is under way.
    pub async fn of(simulation: &Simulation) -> Result<Option<Self>> {
        if simulation.is_mid_step() {
            return Ok(None);
        }
        let started = Instant::now();
        let values = simulation.read_gauges().await?.into_iter().map(|(_, value)| value).collect();
        Ok(Some(Self { time: simulation.time(), values, cost: started.elapsed() }))
    }
}

#[derive(Default)]
pub struct Gauges {
    /// One for each gauge.
    pub plots: Vec<GaugePlot>,
    /// The gauges that the plots are of.
    plotted: Vec<Gauge>,
    next: Option<Instant>,
}

impl Gauges {
    /// Starts the plots again if the gauges have changed, or the time has gone back.
    pub fn follow(&mut self, gauges: &[Gauge], time: f64) {
        if gauges != self.plotted || self.last_time().is_some_and(|last| time < last) {
            let plot = |(index, gauge): (usize, &Gauge)| GaugePlot {
                name: gauge.label(index),
                unit: gauge.unit(),
                samples: Vec::new(),
            };
            let plots = gauges.iter().enumerate().map(plot).collect();
            *self = Self { plots, plotted: gauges.to_vec(), next: None };
        }
    }

    fn last_time(&self) -> Option<f64> {
        self.plots.first()?.samples.last().map(|&[time, _]| time)
    }

    pub fn is_due(&self) -> bool {
        !self.plots.is_empty() && self.next.is_none_or(|next| Instant::now() >= next)
    }

    pub fn add(&mut self, Reading { time, values, cost }: Reading) {
        self.next = Some(Instant::now() + (WAIT * cost).min(LONGEST_WAIT));
        if self.last_time() == Some(time) {
            return;
        }
        for (plot, value) in self.plots.iter_mut().zip(values) {
            if plot.samples.len() == MOST_SAMPLES {
                plot.samples.remove(0);
            }
            plot.samples.push([time, value]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plots_keep_the_latest_readings_until_the_scene_or_its_gauges_start_again() {
        let (mut gauges, mut scene) = (Gauges::default(), vec![Gauge::default()]);
        assert!(!gauges.is_due());
        let read = |gauges: &mut Gauges, scene: &[Gauge], time: f64| {
            gauges.follow(scene, time);
            assert!(gauges.is_due());
            gauges.add(Reading { time, values: vec![2.0 * time], cost: Duration::ZERO });
            gauges.plots[0].samples.clone()
        };
        (0..1000).for_each(|time| drop(read(&mut gauges, &scene, time.into())));
        let samples = read(&mut gauges, &scene, 999.0);
        assert_eq!((samples[0], samples[MOST_SAMPLES - 1]), ([400.0, 800.0], [999.0, 1998.0]));
        assert_eq!(read(&mut gauges, &scene, 1.0), [[1.0, 2.0]]);
        scene[0].position.x = 1.0;
        assert_eq!(read(&mut gauges, &scene, 2.0), [[2.0, 4.0]]);
    }
}
