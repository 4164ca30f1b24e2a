//! Finds the size of a part that suits the device, and the rate there.
//!
//! No one size can compare two cores with a large GPU: it would take hours on one, or be lost in
//! the other's fixed costs. So the time is fixed instead. The sizes are powers of two, which keeps
//! the work the same from run to run. The rate is interpolated between the sizes on either side of
//! the target time, so it does not jump where a device only just reaches the next size.

use super::Part;
use crate::bench::record::Measurement;
use crate::bench::sampling::Sampling;
use crate::machine::is_out_of_memory;
use anyhow::{Result, ensure};
use std::time::Duration;

/// How long each of the two sizes is timed for. The largest size of all is timed for twice that.
const DURATION: Duration = Duration::from_secs(3);
const QUICK_DURATION: Duration = Duration::from_millis(100);
/// The most doublings from one rough trial to the next.
const LONGEST_JUMP: f64 = 4.0;

/// What a part is asked to time.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The units of work in each sample.
    pub size: u64,
    pub sampling: Sampling,
}

impl Trial {
    fn new(power: u32, duration: Duration) -> Self {
        Self { size: 1 << power, sampling: Sampling::throughout(duration) }
    }

    /// It only guides the choice of size, so it may be short, and its output goes unchecked.
    pub fn is_rough(&self) -> bool {
        self.sampling.duration.is_zero()
    }

    /// The result of these timings, with the outcome of `check` unless the trial is rough.
    pub fn result(&self, samples_ms: Vec<f64>, check: impl FnOnce() -> Result<()>) -> Measurement {
        let timed = Measurement::timed("", self.size, samples_ms);
        if self.is_rough() { timed } else { timed.checked(check()) }
    }
}

/// The part's rate at its target time, or at the nearest size that there is.
pub fn rate(
    part: &Part,
    most: u64,
    is_quick: bool,
    time: impl Fn(Trial) -> Result<Measurement>,
) -> Result<Measurement> {
    let (first, mut last) = (*part.sizes.start(), most.max(1).ilog2().min(*part.sizes.end()));
    ensure!(first <= last, "the device has too little memory");
    if is_quick {
        let only = time(Trial::new(first, QUICK_DURATION))?;
        return Ok(between(part, &only, &only));
    }
    // Another program may hold some of the memory, which lowers the largest size.
    let unless_full = |trial: Trial| match time(trial) {
        Err(error) if is_out_of_memory(&error) && trial.size > 1 << first => Ok(None),
        outcome => outcome.map(Some),
    };

    let (mut power, mut next) = (first, first);
    loop {
        let Some(rough) = unless_full(Trial::new(next, Duration::ZERO))? else {
            (last, next) = (next - 1, next - 1);
            continue;
        };
        let jump = (part.target_ms / rough.value).log2().clamp(0.0, LONGEST_JUMP) as u32;
        (power, next) = (next.max(power), (next + jump).min(last));
        if next <= power {
            break;
        }
    }

    let duration = if power == last { 2 * DURATION } else { DURATION };
    let mut latest = time(Trial::new(power, duration))?;
    let goes_up = latest.value < part.target_ms;
    while latest.valid && power != if goes_up { last } else { first } {
        power = if goes_up { power + 1 } else { power - 1 };
        let Some(other) = unless_full(Trial::new(power, DURATION))? else { break };
        if other.valid && (other.value < part.target_ms) != goes_up {
            return Ok(between(part, &latest, &other));
        }
        latest = other;
    }
    Ok(between(part, &latest, &latest))
}

/// Interpolates the rate, on logarithmic scales. The samples are those of the nearer size.
fn between(part: &Part, a: &Measurement, b: &Measurement) -> Measurement {
    let rate = |it: &Measurement| it.particles as f64 / it.value.max(1e-9) / 1e6;
    let span = (b.value / a.value).ln();
    let weight = if span.is_normal() { (part.target_ms / a.value).ln() / span } else { 0.0 };
    let nearer = if weight < 0.5 { a } else { b };
    let result = Measurement {
        name: part.name.into(),
        particles: 0,
        value: rate(a) * (rate(b) / rate(a)).powf(weight),
        unit: part.unit.into(),
        ..nearer.clone()
    };
    result.detail("size", nearer.particles as f64).detail("sample ms", nearer.value)
}
