//! The state that a flock starts from.

use super::params::SHAPE;
use super::settings::Flock;
use crate::particles::Particles;
use crate::random::{Random, on_sphere};
use crate::scene::Layer;
use glam::Vec3;

/// Birds spread evenly through a flattened ball, at their cruising speed.
pub fn birds(layer: &Layer, flock: &Flock) -> Particles {
    let mut particles = Particles::default();
    for id in 0..layer.count() {
        let mut random = Random::new(layer.seed as u32, id as u32, 0);
        let position = random.in_ball() * SHAPE * (flock.spread * flock.range);
        let circling = Vec3::Z.cross(position).normalize_or_zero();
        let heading = circling.lerp(on_sphere(random.unit(), random.unit()), flock.disorder);
        particles.position.push(position.into());
        particles.velocity.push((heading.normalize_or(Vec3::X) * flock.cruise).into());
    }
    particles
}
