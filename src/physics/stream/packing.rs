//! Position and velocity in 16 bits an axis, for scenes whose reach is known beforehand.
//!
//! The step is bound by memory, so half the bytes is twice the particles.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The most by which a packed position may drift from an `f32` one over a life.
pub const TOLERANCE: f32 = 1e-3;

/// The largest stored number.
const TOP: f32 = 65535.0;
/// 2²³, which the kernel adds to a stored number to make a float of it.
const WHOLE: f32 = 8_388_608.0;

/// A stored number `q` stands for `(q + WHOLE) * quantum + bias`, which is `(q - zero) * quantum`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Scale {
    bias: Vec3,
    pub quantum: f32,
    /// A value is stored as `(value * inverse + offset) * TOP`, rounded.
    offset: Vec3,
    inverse: f32,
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
        let least = (high - low).max_element().max(1e-3) * 1.02 / TOP;
        // A quantum of 8 significant bits and a zero of 16 make the bias exact, and so 0 too.
        let quantum = f32::from_bits(least.to_bits().next_multiple_of(1 << 16));
        let zero = (128.0 - (low + high) / (512.0 * quantum)).round() * 256.0;
        Self {
            bias: -(zero + WHOLE) * quantum,
            quantum,
            offset: zero / TOP,
            inverse: 1.0 / (quantum * TOP),
        }
    }

    /// The stored number that stands for 0.
    pub fn zero(&self) -> Vec3 {
        -self.bias / self.quantum - WHOLE
    }
}

impl Packing {
    /// Rounding to the nearest would make the same error at every step of a steady motion.
    /// Offsets that follow the golden ratio spread evenly instead, so the errors cancel.
    pub fn at_step(mut self, number: u64) -> Self {
        let golden = (number as u32).wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
        // Short of a half, so that a value that did not change is stored as it was.
        let offset = (golden - 0.5).clamp(-0.45, 0.45);
        for scale in [&mut self.position, &mut self.velocity] {
            scale.offset = (scale.zero() + offset) / TOP;
        }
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
                bias + quantum, offset + inverse,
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
