//! Repeating some work to time it.

use crate::stats::quantiles;
use anyhow::Result;
use std::time::{Duration, Instant};

const FEWEST_SAMPLES: usize = 3;
/// A saved run holds no more samples than this for a result.
const MOST_KEPT: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// How long to take samples for. The warm-up takes up to a fifth as long again.
    pub duration: Duration,
    most_warm_ups: usize,
    most_samples: usize,
}

impl Sampling {
    /// Ends early where the work is quick.
    pub fn within(duration: Duration) -> Self {
        Self { duration, most_warm_ups: 10, most_samples: MOST_KEPT }
    }

    /// Keeps the device busy for the whole time, so that its clock settles.
    pub fn throughout(duration: Duration) -> Self {
        Self { duration, most_warm_ups: usize::MAX, most_samples: usize::MAX }
    }

    /// Warms up, then repeats `work`, which returns how long it took. It gives milliseconds.
    pub fn sample(&self, mut work: impl FnMut() -> Result<Duration>) -> Result<Vec<f64>> {
        let started = Instant::now();
        work()?;
        for _ in (0..self.most_warm_ups).take_while(|_| started.elapsed() < self.duration / 5) {
            work()?;
        }
        let (started, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < FEWEST_SAMPLES
            || (samples.len() < self.most_samples && started.elapsed() < self.duration)
        {
            // Rounded to nanoseconds, which keeps saved runs short.
            samples.push(work()?.as_nanos() as f64 / 1e6);
        }
        let groups = samples.chunks(samples.len().div_ceil(MOST_KEPT));
        Ok(groups.map(|group| quantiles(group, [0.5])[0]).collect())
    }

    /// Like [`Sampling::sample`], by the wall clock. `work` must wait for what it starts.
    pub fn time(&self, mut work: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
        self.sample(|| {
            let started = Instant::now();
            work().map(|()| started.elapsed())
        })
    }
}
