//! Long runs of steps: in batches, with a progress bar, and open to Ctrl-C.

use super::interrupt::Interrupt;
use crate::engine::Simulation;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::{Duration, Instant};

/// A bar on stderr that shows only on a terminal, and clears itself when dropped.
pub fn bar(length: u64, unit: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(unit)
        .with_finish(ProgressFinish::AndClear)
}

/// Takes steps in batches long enough to keep a device busy, and short enough to stop soon.
pub struct Stepper<'a> {
    interrupt: &'a Interrupt,
    bar: ProgressBar,
    batch: u32,
}

impl<'a> Stepper<'a> {
    const BATCH_TIME: Duration = Duration::from_millis(50);
    /// A batch that takes longer than this is cut short, even inside a step.
    const LONGEST_BATCH: Duration = Duration::from_millis(200);

    /// `steps` is how many will be taken in all.
    pub fn new(interrupt: &'a Interrupt, steps: u64) -> Self {
        Self { interrupt, bar: bar(steps, "steps"), batch: 1 }
    }

    /// With no bar, for use while another one shows.
    pub fn unseen(interrupt: &'a Interrupt) -> Self {
        Self { interrupt, bar: ProgressBar::hidden(), batch: 1 }
    }

    /// Steps until `last` steps have been taken. `false` if it was interrupted before that,
    /// which may leave a step under way.
    pub fn reach(&mut self, simulation: &mut Simulation, last: u64) -> Result<bool> {
        while simulation.steps() < last {
            if self.interrupt.is_asked() {
                return Ok(false);
            }
            let steps = (last - simulation.steps()).min(self.batch.into());
            let (started, before) = (Instant::now(), simulation.steps());
            simulation.advance_until(steps as u32, started + Self::LONGEST_BATCH)?;
            self.batch = match started.elapsed() < Self::BATCH_TIME {
                true => self.batch.max((2 * steps as u32).min(1 << 16)),
                false => self.batch.div_ceil(2),
            };
            self.bar.inc(simulation.steps() - before);
        }
        Ok(true)
    }
}
