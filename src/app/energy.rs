//! Follows the drift in total energy, without letting the measuring slow the window.

use crate::engine;
use crate::ui::state::Drift;
use std::time::{Duration, Instant};

const MOST_SAMPLES: usize = 400;
const SHORTEST_GAP: Duration = Duration::from_millis(200);
/// A measurement that takes longer than both of these would be felt as a pause in the simulation,
/// so it is left to the user to ask.
const LONGEST_MS: f64 = 100.0;
const MOST_STEPS: f64 = 5.0;

#[derive(Default)]
pub struct Energy {
    pub drift: Drift,
    first: Option<engine::Energy>,
    has_warned: bool,
    next: Option<Instant>,
    cost_ms: f64,
}

impl Energy {
    /// Starts from zero, for when energy has been put in or taken out on purpose.
    pub fn restart(&mut self) {
        (self.first, self.has_warned) = (None, false);
        self.drift.samples.clear();
    }

    /// Whether an automatic measurement is due. A measurement costs about as much as a step.
    pub fn is_due(&mut self, time: f64, step_ms: f64) -> bool {
        self.drift.on_request = self.cost_ms > LONGEST_MS.max(MOST_STEPS * step_ms);
        let is_new = self.drift.samples.last().is_none_or(|[last, _]| *last != time);
        is_new && !self.drift.on_request && self.next.is_none_or(|next| Instant::now() >= next)
    }

    /// Gives a warning the first time that the drift is too large.
    pub fn add(&mut self, time: f64, energy: engine::Energy, cost: Duration) -> Option<String> {
        // The first measurement may build a kernel, which says nothing of the later ones.
        if self.next.is_some() {
            self.cost_ms = 1000.0 * cost.as_secs_f64();
        }
        let gap = Duration::from_secs_f64(0.05 * self.cost_ms).max(SHORTEST_GAP);
        self.next = Some(Instant::now() + gap);
        let first = *self.first.get_or_insert(energy);
        let samples = &mut self.drift.samples;
        if samples.len() == MOST_SAMPLES {
            *samples = samples.iter().copied().step_by(2).collect();
        }
        samples.push([time, energy.drift_since(first)]);
        let warning = energy.warning_since(first).filter(|_| !self.has_warned);
        self.has_warned |= warning.is_some();
        warning
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_is_relative_to_the_first_sample_and_the_plot_keeps_its_start() {
        let mut energy = Energy::default();
        let warnings = (0..=1000).map(f64::from).filter_map(|time| {
            let now = engine::Energy { kinetic: time / 1000.0, potential: -4.0 };
            energy.add(time, now, Duration::ZERO)
        });
        assert_eq!(warnings.count(), 1);
        let samples = &energy.drift.samples;
        assert_eq!((samples[0], samples[samples.len() - 1]), ([0.0, 0.0], [1000.0, 0.25]));
        assert!(samples.len() <= MOST_SAMPLES);
    }

    #[test]
    fn a_slow_measurement_waits_to_be_asked() {
        let mut energy = Energy::default();
        assert!(energy.is_due(0.0, 5.0) && !energy.drift.on_request);
        energy.cost_ms = 900.0;
        assert!(energy.is_due(0.0, 500.0) && !energy.drift.on_request);
        assert!(!energy.is_due(0.0, 5.0) && energy.drift.on_request);
    }
}
