//! The host's side of `kernels/models/grains/grains.cl`.

use super::params::Grains;
use crate::gpu::{Source, sources};
use crate::physics::Step;
use crate::physics::grid::device::Grid;
use crate::physics::grid::solver::Kernels;
use ocl_share::Arg;

impl<const SPINS: bool> Kernels for Grains<SPINS> {
    const SOURCE: [Source; 1] = sources!("models/grains/grains");
    const DEFINES: &[(&str, usize)] = &[("SPINS", SPINS as usize)];
    const PASSES: &[&str] = &["grains_move"];
    const TAKES_SURROUNDINGS: bool = true;

    fn arguments<'a>(&'a self, _pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { count, cells, state, memory, .. } = grid;
        let mut arguments = vec![
            Arg::value(count),
            Arg::value(&cells.layout),
            Arg::value(self),
            cells.starts.argument(),
        ];
        arguments.extend(cells.sorted.arguments());
        arguments.extend([cells.origins.argument(), Arg::buffer(&memory[0])]);
        arguments.extend(state.arguments());
        arguments.push(Arg::buffer(&memory[1]));
        arguments.extend([Arg::value(&step.pointer), Arg::value(&step.dt)]);
        arguments
    }
}
