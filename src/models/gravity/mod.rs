//! Bodies that all attract each other.

mod bench;
mod checks;
mod cpu;
mod device;
mod forces;
pub mod params;
pub mod settings;
mod solar_system;
mod start;
mod tree;

use crate::bench::{Case, score};
use crate::physics::{Model, Motion, Setup, SolverKind};
use crate::verify::Suite;

pub const MODEL: Model = Model {
    name: "gravity",
    settings: || Box::new(settings::Gravity::default()),
    motion: Motion::Solver(SolverKind {
        start: |Setup { layer, .. }| {
            let gravity: &settings::Gravity = layer.model.require()?;
            Ok(match gravity.start {
                settings::Start::Bodies => start::start(layer, gravity),
                settings::Start::SolarSystem => solar_system::start(layer, gravity.g),
            })
        },
        on_device: |gpu, setup, start| {
            Ok(Box::new(
                device::Gravity::new(gpu, &setup.layer, start)?.among(&setup.surroundings)?,
            ))
        },
        on_cpu: Some(|setup, start| {
            Ok(Box::new(cpu::Gravity::new(&setup.layer, start)?.among(&setup.surroundings)?))
        }),
    }),
};

pub const CHECKS: &[Suite] = &[
    ("forces", checks::forces),
    ("figure-eight", checks::figure_eight),
    ("kepler", checks::kepler),
    ("plummer", checks::plummer),
    ("tree", checks::tree),
    ("solar-system", checks::solar_system),
];

pub const BENCHMARKS: &[Case] = &[
    Case::quick("gravity", bench::all_pairs),
    Case::full("gravity-tree", bench::tree),
    Case::full(score::GRAVITY.name, bench::score),
];
