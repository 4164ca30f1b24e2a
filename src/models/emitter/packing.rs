//! Whether an emitter's particles fit in 16 bits an axis, and at what scale.

use super::settings::{Emitter, Emitters, Shape};
use crate::physics::stream::packing::{Packing, Scale, TOLERANCE};
use crate::scene::Layer;
use glam::Vec3;

/// For particles that only gravity acts on. `None` unless they would stay within [`TOLERANCE`].
pub fn packing(layer: &Layer, model: &Emitters) -> Option<Packing> {
    if !layer.file.is_empty() || model.stateful_key().is_some() {
        return None;
    }
    let dt = layer.step();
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
    let is_near = position.zero().abs().max(velocity.zero().abs()).max_element() < 131_072.0;
    (drift <= TOLERANCE && is_near).then_some(Packing { position, velocity })
}

/// How far from an emitter's centre a particle can be born, along each axis.
fn reach(emitter: &Emitter) -> Vec3 {
    let shape = match emitter.shape {
        Shape::Point => Vec3::ZERO,
        Shape::Ring => Vec3::new(emitter.radius, emitter.radius, 0.0),
        Shape::Sphere => Vec3::splat(emitter.radius),
        Shape::Box => 0.5 * emitter.size,
        // The other shapes are never packed.
        _ => Vec3::INFINITY,
    };
    shape + 0.5 * emitter.scatter
}
