//! OpenCL: the host's side of each kernel. Nothing here knows of OpenGL.

mod cloud;
pub mod filter;
mod flock;
mod fluid;
mod grains;
mod gravity;
pub mod grid;
pub mod sky;
pub mod smoke;
pub mod splat;
#[cfg(test)]
mod splat_tests;
mod stream;
pub mod stream_points;
pub mod stream_splat;
#[cfg(test)]
mod stream_tests;

pub use crate::gpu::Gpu;

use crate::particles::Particles;
use crate::plan::{flock::Flock, fluid::Fluid, grains::Grains};
use crate::scene::{Model, Scene};
use crate::step::Solver;
use anyhow::{Result, bail};
use ocl::Buffer;

/// A [`Solver`] on an OpenCL device.
pub trait DeviceSolver: Solver {
    /// Enqueues the writing of a vertex for every particle, in any order.
    fn publish(&mut self, vertices: &Buffer<u8>) -> Result<()>;
}

/// The solver for a scene, starting from `particles`.
pub fn solver(gpu: &Gpu, scene: &Scene, particles: &Particles) -> Result<Box<dyn DeviceSolver>> {
    match &scene.model {
        Model::Gravity(_) => Ok(Box::new(gravity::Gravity::new(gpu, scene, particles)?)),
        Model::Fluid(_) => Ok(Box::new(grid::OnGrid::<Fluid>::new(gpu, scene, particles)?)),
        Model::Grains(_) => Ok(Box::new(grid::OnGrid::<Grains>::new(gpu, scene, particles)?)),
        Model::Flock(_) => Ok(Box::new(grid::OnGrid::<Flock>::new(gpu, scene, particles)?)),
        Model::Cloud(_) => Ok(Box::new(cloud::Cloud::new(gpu, scene, particles)?)),
        Model::Emitter(_) | Model::Flow(_) => bail!("this model is a stream, and has no solver"),
    }
}
