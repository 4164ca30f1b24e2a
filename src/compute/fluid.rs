//! The host's side of `kernels/fluid.cl`.

use super::gpu::{Source, sources};
use super::grid::{Grid, Host};
use crate::plan::fluid::Fluid;
use crate::step::Step;
use ocl_share::Arg;

impl Host for Fluid {
    const SOURCE: [Source; 1] = sources!("fluid");
    const PASSES: &[&str] = &["fluid_density", "fluid_move"];

    fn arguments<'a>(&'a self, pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>> {
        let Grid { layout, starts, sorted, state, .. } = grid;
        let mut arguments = vec![Arg::value(layout), Arg::value(self)];
        arguments.extend([starts, &sorted.positions, &sorted.velocities].map(Arg::buffer));
        if pass == 1 {
            arguments.extend([&state.positions, &state.velocities].map(Arg::buffer));
            arguments.extend([Arg::value(&step.pointer), Arg::value(&step.dt)]);
        }
        arguments
    }
}
