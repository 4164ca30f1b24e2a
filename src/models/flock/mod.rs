//! Birds that steer by their neighbours.

mod bench;
mod checks;
mod cpu;
mod device;
pub mod params;
pub mod settings;
mod start;

use crate::bench::Case;
use crate::physics::grid;
use crate::physics::{Model, Motion, Setup, SolverKind};
use crate::verify::Suite;

pub const MODEL: Model = Model {
    name: "flock",
    settings: || Box::new(settings::Flock::default()),
    motion: Motion::Solver(SolverKind {
        start: |Setup { layer, .. }| Ok(start::birds(layer, layer.model.require()?)),
        on_device: |gpu, setup, start| {
            Ok(Box::new(grid::solver::OnGrid::<params::Flock>::new(gpu, setup, start)?))
        },
        on_cpu: Some(|setup, start| {
            Ok(Box::new(grid::cpu::OnGrid::<params::Flock>::new(setup, start)?))
        }),
    }),
};

pub const CHECKS: &[Suite] = &[("flock", checks::checks)];

pub const BENCHMARKS: &[Case] = &[Case::quick("flock", bench::flock)];
