//! Position and velocity in 16 bits an axis, for scenes whose reach is known beforehand.
//!
//! The step is bound by memory, so half the bytes is twice the particles.

use crate::scene::emitter::{Emitter, Shape};
use crate::scene::{Model, Scene};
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
    fn covering([low, high]: [Vec3; 2]) -> Self {
        let quantum = (high - low).max_element().max(1e-3) * 1.03 / 65535.0;
        let zero = (32768.0 - 0.5 * (low + high) / quantum).round();
        Self { zero, quantum, offset: zero, inverse: 1.0 / quantum }
    }
}

impl Packing {
    /// `None` unless the scene's particles fly freely and would stay within [`TOLERANCE`].
    pub fn of(scene: &Scene) -> Option<Self> {
        let Model::Emitter(model) = &scene.model else { return None };
        let features = super::emitter::Plan::new(scene, model).features;
        if !features.is_ballistic() || !scene.file.is_empty() {
            return None;
        }
        let dt = scene.step();
        let steps = model.emitters.iter().map(|emitter| emitter.life_steps(dt)).max()? as f32;
        if steps > 1000.0 {
            return None;
        }
        let (mut places, mut velocities) = ([Vec3::MAX, Vec3::MIN], [Vec3::MAX, Vec3::MIN]);
        let cover = |bounds: &mut [Vec3; 2], centre: Vec3, margin: Vec3| {
            *bounds = [bounds[0].min(centre - margin), bounds[1].max(centre + margin)];
        };
        for emitter in &model.emitters {
            let scatter = Vec3::splat(emitter.blast.abs() + emitter.spread);
            let (mut position, mut velocity) = (emitter.position, emitter.velocity);
            for step in 0..=emitter.life_steps(dt) {
                cover(&mut places, position, reach(emitter) + scatter * (step as f32 * dt));
                cover(&mut velocities, velocity, scatter);
                velocity += model.gravity * dt;
                position += velocity * dt;
            }
        }
        let (position, velocity) = (Scale::covering(places), Scale::covering(velocities));
        // Roundings of the position add up like a random walk. Those of the velocity cancel to
        // within a quantum or two, which then acts for a whole life.
        let drift = 1.5 * position.quantum * steps.sqrt() + 2.0 * velocity.quantum * steps * dt;
        let is_near = position.zero.abs().max(velocity.zero.abs()).max_element() < 131_072.0;
        (drift <= TOLERANCE && is_near).then_some(Self { position, velocity })
    }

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

/// How far from an emitter's centre a particle can be born, along each axis.
fn reach(emitter: &Emitter) -> Vec3 {
    let shape = match emitter.shape {
        Shape::Point => Vec3::ZERO,
        Shape::Ring => Vec3::new(emitter.radius, emitter.radius, 0.0),
        Shape::Sphere => Vec3::splat(emitter.radius),
        Shape::Box => 0.5 * emitter.size,
    };
    shape + 0.5 * emitter.scatter
}
