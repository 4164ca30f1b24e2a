//! The host's side of `kernels/models/flock/flock.cl`.

use super::params::Flock;
use crate::gpu::{Source, sources};
use crate::physics::Step;
use crate::physics::grid::device::Grid;
use crate::physics::grid::solver::Kernels;
use ocl_share::Arg;

impl Kernels for Flock {
    const SOURCE: [Source; 1] = sources!("models/flock/flock");
    const PASSES: &[&str] = &["flock_move"];
    const TAKES_SURROUNDINGS: bool = true;

    fn arguments<'a>(&'a self, _pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { cells, state, .. } = grid;
        let mut arguments =
            vec![Arg::value(&cells.layout), Arg::value(self), cells.starts.argument()];
        arguments.extend(cells.sorted.arguments());
        arguments.extend(state.arguments());
        arguments.extend([Arg::value(&step.pointer), Arg::value(&step.dt)]);
        arguments
    }

    fn during(&self, step: &Step) -> Self {
        self.at(step.time)
    }
}
