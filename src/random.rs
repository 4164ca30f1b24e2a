//! The CPU reference for `kernels/gpu/random.cl`.

use glam::Vec3;
use std::f32::consts::TAU;

#[inline]
pub fn mix_bits(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// The top 24 bits as a number in [0, 1).
#[inline]
pub fn unit_interval(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// Maps the unit square evenly onto the unit sphere.
pub fn on_sphere(turn: f32, height: f32) -> Vec3 {
    let z = 2.0 * height - 1.0;
    let radius = (1.0 - z * z).max(0.0).sqrt();
    let (sin, cos) = (TAU * turn).sin_cos();
    Vec3::new(radius * cos, radius * sin, z)
}

/// A sequence of numbers that depends on three others.
pub struct Random(u32);

impl Random {
    pub fn new(seed: u32, first: u32, second: u32) -> Self {
        Self(mix_bits(mix_bits(mix_bits(seed).wrapping_add(first)).wrapping_add(second)))
    }

    /// The hash of the three numbers, before any is drawn.
    pub fn bits(&self) -> u32 {
        self.0
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        unit_interval(mix_bits(self.0))
    }

    /// Uniform in a cube of side 1 about the origin.
    pub fn in_cube(&mut self) -> Vec3 {
        Vec3::new(self.unit(), self.unit(), self.unit()) - 0.5
    }

    /// Uniform in the unit ball.
    pub fn in_ball(&mut self) -> Vec3 {
        let u = self.in_cube() + 0.5;
        on_sphere(u.x, u.y) * u.z.cbrt()
    }
}
