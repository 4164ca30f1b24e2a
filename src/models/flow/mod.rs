//! Particles carried by a field that gives a velocity at every point.

mod bench;
mod checks;
mod cpu;
pub mod params;
pub mod settings;
mod stream;

use crate::bench::Case;
use crate::physics::{Model, Motion};
use crate::verify::Suite;
use std::sync::Arc;

pub const MODEL: Model = Model {
    name: "flow",
    settings: || Box::new(settings::Flow::default()),
    motion: Motion::Stream(|setup| {
        Ok(Arc::new(params::Inputs::new(&setup.layer, setup.layer.model.require()?)))
    }),
};

pub const CHECKS: &[Suite] = &[("lorenz", checks::lorenz)];

pub const BENCHMARKS: &[Case] = &[Case::full("lorenz", bench::lorenz)];
