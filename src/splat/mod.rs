//! The integer splat: adding up the light of particles in an image, in a kernel or on the CPU.
//!
//! The glow style draws with it, and a stream can add to it in the same pass as its step.

pub mod cpu;
pub mod device;
pub mod dust;
#[cfg(test)]
mod tests;

use crate::jobs::Worker;
use glam::Vec3;

/// An image that is ready to take a frame's light.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each layer in a frame")]
pub enum Target {
    Device(device::Target),
    Cpu(Worker<cpu::Splat>),
}

/// How a particle looks.
#[derive(Clone, Copy, Debug)]
pub struct Appearance {
    pub tint: Vec3,
    pub level: f32,
    pub lag: f32,
    pub noise: u32,
}
