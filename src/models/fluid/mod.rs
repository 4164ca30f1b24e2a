//! Water in a tank, by smoothed particle hydrodynamics.

mod bench;
mod checks;
mod cpu;
mod device;
pub mod params;
pub mod settings;
mod start;

use crate::bench::Case;
use crate::physics::grid;
use crate::physics::{Model, Motion, SolverKind};
use crate::verify::Suite;

pub const MODEL: Model = Model {
    name: "fluid",
    settings: || Box::new(settings::Fluid::default()),
    motion: Motion::Solver(SolverKind {
        start: |setup| start::water(setup, setup.layer.model.require()?),
        on_device: |gpu, setup, start| {
            Ok(Box::new(grid::solver::OnGrid::<params::Fluid>::new(gpu, setup, start)?))
        },
        on_cpu: Some(|setup, start| {
            Ok(Box::new(grid::cpu::OnGrid::<params::Fluid>::new(setup, start)?))
        }),
    }),
};

pub const CHECKS: &[Suite] = &[("dam-break", checks::dam_break), ("tank", checks::tank)];

pub const BENCHMARKS: &[Case] = &[Case::quick("fluid", bench::fluid)];
