//! Judging a gravitational constant by whether it would hold some bodies in equilibrium.

use glam::{DVec3, Vec3};

use crate::particles::Particles;

const SAMPLE: usize = 500;
/// How far from equilibrium the bodies may be. Colliding galaxies are within a few times of it.
const TOLERANCE: f64 = 30.0;

/// Whether twice the kinetic energy is near the potential energy, as the virial theorem has it.
pub fn suits(particles: &Particles, g: f64) -> bool {
    let Particles { position, velocity, mass, .. } = particles;
    let wide = |vector: &[f32; 3]| Vec3::from(*vector).as_dvec3();
    let bodies =
        position.iter().zip(velocity).zip(mass).step_by(mass.len().div_ceil(SAMPLE).max(1));
    let bodies = Vec::from_iter(bodies.map(|((p, v), &m)| (wide(p), wide(v), f64::from(m))));
    let sampled: f64 = bodies.iter().map(|body| body.2).sum();
    let drift = bodies.iter().map(|&(_, v, m)| m * v).sum::<DVec3>() / sampled;
    let twice_kinetic: f64 = bodies.iter().map(|&(_, v, m)| m * v.distance_squared(drift)).sum();
    let pairs =
        bodies.iter().enumerate().flat_map(|(at, a)| bodies[..at].iter().map(move |b| (a, b)));
    let binding: f64 =
        pairs.map(|(a, b)| a.2 * b.2 / a.0.distance(b.0)).filter(|it| it.is_finite()).sum();
    // The sample stands for all of the mass, which counts once in one energy and twice in the other.
    let whole = mass.iter().map(|&it| f64::from(it)).sum::<f64>() / sampled;
    (1.0 / TOLERANCE..TOLERANCE).contains(&(twice_kinetic / (g * binding * whole)))
}
