//! Position and velocity in 16 bits an axis, for scenes whose reach is known beforehand.
//!
//! The step is bound by memory, so half the bytes is twice the particles.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The most by which a packed position may drift from an `f32` one over a life.
pub const TOLERANCE: f32 = 1e-3;

/// A stored number `q` stands for `(q - zero) * quantum`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Scale {
    /// Whole numbers, so that 0 is stored exactly.
    pub zero: Vec3,
    pub quantum: f32,
    /// `zero` plus this step's rounding offset.
    pub offset: Vec3,
    pub inverse: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Packing {
    pub position: Scale,
    pub velocity: Scale,
}

impl Scale {
    /// A cube around the box, with a little to spare.
    pub fn covering([low, high]: [Vec3; 2]) -> Self {
        let quantum = (high - low).max_element().max(1e-3) * 1.03 / 65535.0;
        let zero = (32768.0 - 0.5 * (low + high) / quantum).round();
        Self { zero, quantum, offset: zero, inverse: 1.0 / quantum }
    }
}

impl Packing {
    /// Rounding to the nearest would make the same error at every step of a steady motion.
    /// Offsets that follow the golden ratio spread evenly instead, so the errors cancel.
    pub fn at_step(mut self, number: u64) -> Self {
        let golden = (number as u32).wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
        // Short of a half, so that a value that did not change is stored as it was.
        let offset = (golden - 0.5).clamp(-0.48, 0.48);
        self.position.offset = self.position.zero + offset;
        self.velocity.offset = self.velocity.zero + offset;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_packing_has_the_kernels_layout() {
        let layouts = [
            layout!(Scale = "Scale" {
                zero + quantum, offset + inverse,
            }),
            layout!(Packing = "Packing" {
                position, velocity,
            }),
        ];
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "physics/pointer",
            "gpu/body",
            "physics/stream/planes"
        );
        check(&files, &[("WORDS", 3), ("PACKED", 1)], &layouts).unwrap();
    }
}
