//! Tests that cover several models.

mod grid;
mod streams;
mod tanks;

use crate::catalog;
use crate::gpu::Gpu;
use crate::particles::Particles;
use crate::physics::stream::Stream;
use crate::physics::{CpuSolver, DeviceSolver, Motion, SolverKind};
use crate::scene::Layer;
use anyhow::Result;
use std::sync::Arc;

fn kind(layer: &Layer) -> &'static SolverKind {
    let Motion::Solver(kind) = &catalog::model(layer).motion else { panic!("it is a stream") };
    kind
}

pub fn start(layer: &Layer) -> Result<Particles> {
    (kind(layer).start)(&layer.into())
}

pub fn on_cpu(layer: &Layer, start: &Particles) -> Result<Box<dyn CpuSolver>> {
    kind(layer).on_cpu.unwrap()(&layer.into(), start)
}

pub fn on_device(gpu: &Gpu, layer: &Layer, start: &Particles) -> Result<Box<dyn DeviceSolver>> {
    (kind(layer).on_device)(gpu, &layer.into(), start)
}

pub fn stream(layer: &Layer) -> Arc<dyn Stream> {
    let Motion::Stream(new) = catalog::model(layer).motion else { panic!("it is a solver") };
    new(&layer.into()).unwrap()
}
