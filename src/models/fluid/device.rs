//! The host's side of `kernels/models/fluid/fluid.cl`.

use super::params::Fluid;
use crate::gpu::{Source, sources};
use crate::physics::Step;
use crate::physics::grid::device::Grid;
use crate::physics::grid::solver::Kernels;
use ocl_share::Arg;

impl Kernels for Fluid {
    const SOURCE: [Source; 1] = sources!("models/fluid/fluid");
    const PASSES: &[&str] = &["fluid_density", "fluid_move"];
    const TAKES_SURROUNDINGS: bool = true;

    fn arguments<'a>(&'a self, pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { cells, state, .. } = grid;
        let mut arguments =
            vec![Arg::value(&cells.layout), Arg::value(self), cells.starts.argument()];
        arguments.extend(cells.sorted.arguments());
        if pass == 1 {
            arguments.extend(state.arguments());
            arguments.push(Arg::value(&step.pointer));
        }
        arguments.push(Arg::value(&step.dt));
        arguments
    }
}
