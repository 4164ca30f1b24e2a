//! Particles that are born, pushed about by forces, and born again.

pub mod bench;
pub mod checks;
mod cpu;
mod keys;
mod packing;
pub mod params;
pub mod settings;
mod stateful;
mod stream;

use crate::bench::Case;
use crate::physics::{Model, Motion};
use crate::verify::Suite;
use std::sync::Arc;

pub const MODEL: Model = Model {
    name: "emitter",
    settings: || Box::new(settings::Emitters::default()),
    motion: Motion::Stream(|setup| {
        Ok(Arc::new(params::Inputs::new(setup, setup.layer.model.require()?)))
    }),
};

pub const CHECKS: &[Suite] = &[("fountain", checks::checks), ("curl", checks::curl)];

pub const BENCHMARKS: &[Case] = &[
    Case::quick("step", bench::step),
    Case::quick("handover", bench::handover),
    Case::quick("frame-points", bench::frame_points),
    Case::quick("frame-splat", bench::frame_splat),
    Case::quick("capacity-points", bench::capacity_points),
    Case::quick("capacity-splat", bench::capacity_splat),
    Case::full("capacity-realtime", bench::capacity_realtime),
    Case::full("zoomed-out", bench::zoomed_out),
    Case::full("curl", bench::curl),
    Case::full("frame-title", stateful::bench::title),
    Case::full("frame-rockets", stateful::bench::rockets),
    Case::full("cpu", bench::cpu_engine),
];
