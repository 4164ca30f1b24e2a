//! Spheres that collide, rub and pile up in a tank.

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
    name: "grains",
    settings: || Box::new(settings::Grains::default()),
    motion: Motion::Solver(SolverKind {
        start: |Setup { layer, .. }| Ok(start::grains(layer, layer.model.require()?)),
        on_device: |gpu, setup, start| {
            Ok(Box::new(grid::solver::OnGrid::<params::Grains>::new(gpu, &setup.layer, start)?))
        },
        on_cpu: Some(|setup, start| {
            Ok(Box::new(grid::cpu::OnGrid::<params::Grains>::new(&setup.layer, start)?))
        }),
    }),
};

pub const CHECKS: &[Suite] =
    &[("collision", checks::collision), ("friction", checks::friction), ("pile", checks::pile)];

pub const BENCHMARKS: &[Case] = &[Case::quick("grains", bench::grains)];
