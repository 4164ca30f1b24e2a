//! A stream that stores more than position and velocity, in memory of its own on a device.

use crate::gpu::vertices::Vertices;
use crate::particles::Particles;
use crate::physics::{Setup, Step};
use crate::splat::device::Target;
use anyhow::Result;
use std::ops::Range;

/// Like any stream it can add its light to an image as it steps. Like a solver it publishes
/// vertices for the styles that need them.
pub trait Stateful: Send {
    /// Takes the step if `moves`, and adds the particles' light to the image if there is one.
    fn pass(&mut self, step: &Step, moves: bool, image: Option<&Target>) -> Result<()>;

    /// Enqueues the writing of a vertex for every particle.
    fn publish(&self, vertices: Vertices) -> Result<()>;

    /// Takes on changed settings. `false` asks to be built anew from the current state.
    fn update_settings(&mut self, setup: &Setup) -> Result<bool>;

    /// Some of the particles. One that is not alive has the position [`crate::particles::WAITING`].
    /// Their colours are for exports: `extra` holds all that is needed to resume.
    fn read(&self, range: Range<usize>) -> Result<Particles>;

    /// Replaces some of the particles.
    fn write(&mut self, first: usize, particles: &Particles) -> Result<()>;
}
