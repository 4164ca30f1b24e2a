//! The CPU reference for `kernels/models/flow/flow.cl`, but for fields that a scene writes in OpenCL C.

use super::params::Params;
use super::settings::Field;
use crate::physics::pointer;
use crate::physics::stream::block::{Block, Body, Reference};
use crate::random::{Random, mix_bits};
use crate::splat::Appearance;
use glam::{Vec3, Vec3Swizzles};
use std::ops::Range;

/// The flow at one step.
pub struct Flow {
    pub params: Params,
    pub field: Field,
}

impl Flow {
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
}

impl Reference for Flow {
    fn start(&self, index: u32) -> Body {
        let offset = Random::new(self.params.seed, index, 0).in_ball() * self.params.spread;
        Body { position: self.params.start + offset, velocity: Vec3::ZERO }
    }

    fn step(&self, block: &mut Block, places: Range<usize>, _: u32) {
        let dt = self.params.dt;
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
    }

    #[inline]
    fn appearance(&self, body: &mut Body, index: u32) -> Appearance {
        body.velocity = self.velocity(body.position);
        let level = Random::new(self.params.seed, index, 0).in_cube().y + 0.5;
        Appearance { tint: Vec3::ONE, level, lag: 0.0, noise: mix_bits(index) }
    }
}
