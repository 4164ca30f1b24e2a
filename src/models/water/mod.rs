//! Incompressible water, by the fluid-implicit-particle method (FLIP).
//!
//! Particles carry the water and its velocity. Each substep passes that to a grid, solves there
//! for the pressure that keeps the volume, and moves the particles with the result.

mod bench;
mod checks;
mod device;
mod multigrid;
mod params;
mod particles;
mod pool;
mod projection;
mod settings;
#[cfg(test)]
mod tests;

use crate::bench::{Case, score};
use crate::physics::tank::Placement;
use crate::physics::{Model, Motion, SolverKind};
use crate::verify::Suite;

pub const MODEL: Model = Model {
    name: "water",
    settings: || Box::new(settings::Water::default()),
    motion: Motion::Solver(SolverKind {
        start: |setup| {
            let placement = Placement { clearance: 0.0, jitter: 0.4, stretches: true };
            setup.layer.model.require::<settings::Water>()?.tank.fill(setup, placement)
        },
        on_device: |gpu, setup, start| Ok(Box::new(device::OnDevice::new(gpu, setup, start)?)),
        on_cpu: None,
    }),
};

pub const CHECKS: &[Suite] = &[
    ("obstacle", checks::obstacle),
    ("sloshing", checks::sloshing),
    ("volume", checks::volume),
    ("rest", checks::rest),
];

pub const BENCHMARKS: &[Case] = &[
    Case::full("water", bench::water),
    Case::full("capacity-water", bench::capacity),
    Case::full(score::WATER.name, bench::score),
];
