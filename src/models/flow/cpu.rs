//! The CPU reference for `kernels/models/flow/flow.cl`, except for the `code` field.

use super::params::Params;
use super::settings::Field;
use crate::physics::pointer;
use crate::physics::stream::block::{Block, Body, Reference};
use crate::random::{Random, mix_bits};
use crate::splat::Appearance;
use glam::{Vec3, Vec3Swizzles};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A particle that gets this far along any axis has escaped.
const FARTHEST: f32 = 1e18;

/// The flow at one step.
pub struct Flow<'a> {
    pub params: Params,
    pub field: Field,
    pub restarts: &'a AtomicU64,
}

impl Flow<'_> {
    #[inline]
    fn velocity(&self, p: Vec3) -> Vec3 {
        let [a, b, c] = self.params.parameters.to_array();
        match self.field {
            Field::Lorenz => Vec3::new(a * (p.y - p.x), p.x * (b - p.z) - p.y, p.x * p.y - c * p.z),
            Field::Rossler => Vec3::new(-p.y - p.z, p.x + a * p.y, b + p.z * (p.x - c)),
            Field::Thomas => p.yzx().map(f32::sin) - a * p,
            Field::Halvorsen => -a * p - 4.0 * (p.yzx() + p.zxy()) - p.yzx() * p.yzx(),
            // Refused when the stream is made.
            Field::Code => Vec3::NAN,
        }
    }

    /// A new place in the starting ball for a particle that has escaped from `last`.
    #[cold]
    fn restart(&self, last: Vec3) -> Vec3 {
        self.restarts.fetch_add(1, Relaxed);
        let [x, y, z] = last.to_array().map(f32::to_bits);
        let mut random = Random::new(self.params.seed ^ x, y, z ^ self.params.time.to_bits());
        self.params.start + random.in_ball() * self.params.spread
    }
}

impl Reference for Flow<'_> {
    fn start(&self, index: u32) -> Body {
        let offset = Random::new(self.params.seed, index, 0).in_ball() * self.params.spread;
        Body { position: self.params.start + offset, velocity: Vec3::ZERO }
    }

    fn step(&self, block: &mut Block, places: Range<usize>, _: u32) {
        let (dt, before) = (self.params.dt, block.position);
        let [x, y, z] = block.position.each_mut().map(|column| &mut column[places.clone()]);
        for ((x, y), z) in x.iter_mut().zip(y).zip(z) {
            let p = Vec3::new(*x, *y, *z);
            let k1 = self.velocity(p);
            let k2 = self.velocity(p + k1 * (0.5 * dt));
            let k3 = self.velocity(p + k2 * (0.5 * dt));
            let k4 = self.velocity(p + k3 * dt);
            let push = pointer::force(&self.params.pointer, p) * (self.params.response * dt);
            [*x, *y, *z] = (p + (k1 + 2.0 * (k2 + k3) + k4) * (dt / 6.0) + push).to_array();
        }
        // Without a branch, so that this too is vector code. NaN is not within reach either.
        let are_near =
            |column: &[f32]| column.iter().fold(true, |all, x| all & (x.abs() < FARTHEST));
        if block.position.iter().all(|column| are_near(&column[places.clone()])) {
            return;
        }
        for place in places {
            if !are_near(&block.get(place).position.to_array()) {
                let position = self.restart(Vec3::from(before.each_ref().map(|axis| axis[place])));
                block.set(place, Body { position, velocity: Vec3::ZERO });
            }
        }
    }

    #[inline]
    fn appearance(&self, body: &mut Body, index: u32) -> Appearance {
        let velocity = self.velocity(body.position);
        body.velocity = if velocity.is_finite() { velocity } else { Vec3::ZERO };
        let level = Random::new(self.params.seed, index, 0).in_cube().y + 0.5;
        Appearance { tint: Vec3::ONE, level, lag: 0.0, noise: mix_bits(index) }
    }
}
