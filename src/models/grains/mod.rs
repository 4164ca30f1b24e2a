//! Spheres that collide, rub and pile up in a tank.

mod bench;
mod checks;
mod cpu;
mod device;
mod energy;
pub mod params;
pub mod settings;
mod start;

use crate::bench::Case;
use crate::physics::grid;
use crate::physics::{Model, Motion, SolverKind};
use crate::verify::Suite;
use params::Grains;

pub const MODEL: Model = Model {
    name: "grains",
    settings: || Box::new(settings::Grains::default()),
    motion: Motion::Solver(SolverKind {
        start: |setup| start::grains(setup, setup.layer.model.require()?),
        on_device: |gpu, setup, start| {
            Ok(match setup.layer.model.require::<settings::Grains>()?.spins() {
                true => Box::new(grid::solver::OnGrid::<Grains<true>>::new(gpu, setup, start)?),
                false => Box::new(grid::solver::OnGrid::<Grains<false>>::new(gpu, setup, start)?),
            })
        },
        on_cpu: Some(|setup, start| {
            Ok(match setup.layer.model.require::<settings::Grains>()?.spins() {
                true => Box::new(grid::cpu::OnGrid::<Grains<true>>::new(setup, start)?),
                false => Box::new(grid::cpu::OnGrid::<Grains<false>>::new(setup, start)?),
            })
        }),
    }),
};

pub const CHECKS: &[Suite] = &[
    ("collision", checks::collision),
    ("friction", checks::friction),
    ("rolling", checks::rolling),
    ("pile", checks::pile),
    ("beverloo", checks::beverloo),
];

pub const BENCHMARKS: &[Case] = &[Case::quick("grains", bench::grains)];
