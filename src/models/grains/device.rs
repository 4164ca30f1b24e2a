//! The host's side of `kernels/models/grains/grains.cl`.

use super::params::Grains;
use crate::gpu::{Source, sources};
use crate::physics::Step;
use crate::physics::grid::device::Grid;
use crate::physics::grid::solver::Kernels;
use ocl_share::Arg;

impl Kernels for Grains {
    const SOURCE: [Source; 1] = sources!("models/grains/grains");
    const PASSES: &[&str] = &["grains_move"];

    fn arguments<'a>(&'a self, _pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { count, layout, starts, sorted, state, origins, memory, .. } = grid;
        let mut arguments = vec![Arg::value(count), Arg::value(layout), Arg::value(self)];
        arguments.extend(
            [starts, &sorted.positions, &sorted.velocities, origins, &memory[0]].map(Arg::buffer),
        );
        arguments.extend([&state.positions, &state.velocities, &memory[1]].map(Arg::buffer));
        arguments.extend([Arg::value(&step.pointer), Arg::value(&step.dt)]);
        arguments
    }
}
