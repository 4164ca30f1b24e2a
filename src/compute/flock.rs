//! The host's side of `kernels/models/flock/flock.cl`.

use super::grid::{Grid, Host};
use crate::gpu::{Source, sources};
use crate::plan::flock::Flock;
use crate::step::Step;
use ocl_share::Arg;

impl Host for Flock {
    const SOURCE: [Source; 1] = sources!("models/flock/flock");
    const PASSES: &[&str] = &["flock_move"];

    fn arguments<'a>(&'a self, _pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { layout, starts, sorted, state, .. } = grid;
        let mut arguments = vec![Arg::value(layout), Arg::value(self)];
        arguments.extend([starts, &sorted.positions, &sorted.velocities].map(Arg::buffer));
        arguments.extend([&state.positions, &state.velocities].map(Arg::buffer));
        arguments.extend([Arg::value(&step.pointer), Arg::value(&step.dt)]);
        arguments
    }

    fn during(&self, step: &Step) -> Self {
        self.at(step.time)
    }
}
