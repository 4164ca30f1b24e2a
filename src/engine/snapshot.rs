//! A copy of a solver's state from before a slow step, so that saving need not wait for its end.

use crate::particles::Particles;
use crate::physics::Solver;
use crate::scene::Layer;
use anyhow::Result;
use std::time::Duration;

/// A step that is shorter than this is simply waited for.
const SLOW_STEP: Duration = Duration::from_millis(500);
/// What the first step is taken to cost, from this many particles up.
const FIRST_STEP: (usize, Duration) = (1 << 14, Duration::from_millis(1500));
/// The most bytes to copy for each second of a step. Copying then adds a few percent.
const BYTES_PER_SECOND: f64 = 200e6;

#[derive(Default)]
pub struct Snapshot {
    /// The state before the step that is under way.
    pub particles: Option<Particles>,
    /// The work on the step that is under way, and on the one before.
    spent: Duration,
    last_step: Option<Duration>,
}

impl Snapshot {
    /// Copies the state, if the step that is about to begin is likely to be slow.
    pub fn begin_step(&mut self, solver: &mut dyn Solver, layer: &Layer) -> Result<()> {
        let first_step = (layer.count() >= FIRST_STEP.0).then_some(FIRST_STEP.1);
        let expected = self.last_step.or(first_step).unwrap_or_default();
        let bytes = layer.particles * layer.model.settings().state_bytes();
        if expected >= SLOW_STEP && bytes as f64 <= BYTES_PER_SECOND * expected.as_secs_f64() {
            self.particles = Some(solver.read(0..layer.count())?);
        }
        Ok(())
    }

    pub fn add_work(&mut self, time: Duration) {
        self.spent += time;
    }

    pub fn end_step(&mut self) {
        *self = Self { last_step: Some(self.spent), ..Self::default() };
    }
}
