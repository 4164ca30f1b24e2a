//! Counting steps and simulated time.

use crate::scene::schema::widen;
use crate::step::{Pointer, Progress, Solver, Step};
use anyhow::Result;

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub steps: u64,
    /// The steps and time at which `dt` was set. Time is multiplied from there, never summed.
    since: (u64, f64),
    dt: f32,
    exact_dt: f64,
    /// A step that a solver is partway through.
    pending: Option<Step>,
}

impl Clock {
    pub fn new(steps: u64, time: f64, dt: f32) -> Self {
        let exact_dt = widen(dt);
        // A resumed run then gets the very same times as an unbroken one.
        let since = if time == steps as f64 * exact_dt { (0, 0.0) } else { (steps, time) };
        Self { steps, since, dt, exact_dt, pending: None }
    }

    pub fn time(&self) -> f64 {
        self.since.1 + (self.steps - self.since.0) as f64 * self.exact_dt
    }

    pub fn next(&self, pointer: Pointer) -> Step {
        Step { number: self.steps, time: self.time(), dt: self.dt, pointer }
    }

    pub fn is_between_steps(&self) -> bool {
        self.pending.is_none()
    }
}

/// The steps that are wanted of one frame.
pub struct Stint<'a> {
    pub clock: &'a mut Clock,
    pub steps: u32,
    pub pointer: Pointer,
    /// Asked between pieces of work. On `false`, the rest is left undone.
    pub keep_going: &'a mut dyn FnMut() -> bool,
}

impl Stint<'_> {
    /// Runs a solver, and says whether it has a new state to show.
    /// `wait` waits for the work that has been handed out.
    pub fn solve(
        &mut self,
        solver: &mut dyn Solver,
        wait: &dyn Fn() -> Result<()>,
    ) -> Result<bool> {
        // A step that has outlasted one frame gets this one to itself.
        let steps = if self.clock.is_between_steps() { self.steps } else { 1 };
        for done in 0..steps {
            if done > 0 && !wait().map(|()| (self.keep_going)())? {
                break;
            }
            let step = self.clock.pending.take().unwrap_or_else(|| self.clock.next(self.pointer));
            while solver.work(&step)? == Progress::Partway {
                // Stopping inside a later step would hide the ones before it.
                if done == 0 && !wait().map(|()| (self.keep_going)())? {
                    self.clock.pending = Some(step);
                    return Ok(false);
                }
            }
            self.clock.steps += 1;
        }
        Ok(steps > 0)
    }

    /// Runs a stream: `pass(step, moves, shows)`. Only the last pass shows, and if no step is due
    /// there is one that only shows.
    pub fn stream(&mut self, mut pass: impl FnMut(&Step, bool, bool) -> Result<()>) -> Result<()> {
        if self.steps == 0 {
            return pass(&self.clock.next(Pointer::default()), false, true);
        }
        for left in (0..self.steps).rev() {
            let is_last = left == 0 || !(self.keep_going)();
            pass(&self.clock.next(self.pointer), true, is_last)?;
            self.clock.steps += 1;
            if is_last {
                break;
            }
        }
        Ok(())
    }
}
