//! The twin of every kernel: the engine where there is no OpenCL, and the tests' oracle.

mod body;
pub mod cloud;
mod crowds;
mod emitter;
pub mod filter;
mod flock;
mod flow;
mod fluid;
mod grains;
pub mod gravity;
pub mod grid;
pub mod pointer;
pub mod sky;
pub mod smoke;
pub mod splat;
mod stars;
pub mod stream;

use crate::particles::{Particles, Vertex};
use crate::plan::{flock::Flock, fluid::Fluid, grains::Grains};
use crate::scene::{Model, Scene};
use crate::step::Solver;
use anyhow::{Result, bail};

/// A [`Solver`] on the CPU.
pub trait CpuSolver: Solver {
    /// Fills in a vertex for every particle, in any order.
    fn publish(&mut self, vertices: &mut [Vertex]);
}

/// The state that a solver's scene starts from, on every device.
pub fn start(scene: &Scene) -> Result<Particles> {
    match &scene.model {
        Model::Gravity(gravity) => Ok(stars::start(scene, gravity)),
        Model::Fluid(fluid) => Ok(crowds::water(scene, fluid)),
        Model::Grains(grains) => Ok(crowds::grains(scene, grains)),
        Model::Flock(flock) => Ok(crowds::birds(scene, flock)),
        Model::Cloud(_) => {
            bail!("a cloud starts from a file; name one with the scene's `file` key")
        }
        Model::Emitter(_) | Model::Flow(_) => bail!("this model starts on its device"),
    }
}

/// The solver for a scene, starting from `particles`.
pub fn solver(scene: &Scene, particles: &Particles) -> Result<Box<dyn CpuSolver>> {
    match &scene.model {
        Model::Gravity(_) => Ok(Box::new(gravity::Gravity::new(scene, particles)?)),
        Model::Fluid(_) => Ok(Box::new(grid::OnGrid::<Fluid>::new(scene, particles)?)),
        Model::Grains(_) => Ok(Box::new(grid::OnGrid::<Grains>::new(scene, particles)?)),
        Model::Flock(_) => Ok(Box::new(grid::OnGrid::<Flock>::new(scene, particles)?)),
        Model::Cloud(_) => Ok(Box::new(cloud::Cloud::new(scene, particles)?)),
        Model::Emitter(_) | Model::Flow(_) => bail!("this model is a stream, and has no solver"),
    }
}
