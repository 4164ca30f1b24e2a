//! The star systems that gravity starts from. `docs/physics.md` has the equations.

mod cold;
mod disc;
mod plummer;

use super::settings::{Body, Gravity, Shape};
use crate::particles::Particles;
use crate::random::{Random, on_sphere};
use crate::scene::Layer;
use glam::{DVec3, Quat, Vec3};
use std::f32::consts::TAU;

/// A particle of a system whose mass and radius are 1. Its mass is a weight among the others.
struct Star {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
    color: Vec3,
}

pub fn start(layer: &Layer, gravity: &Gravity) -> Particles {
    let mut particles = Particles::default();
    let shares: Vec<f32> = gravity.bodies.iter().map(|body| body.share).collect();
    for (index, (body, count)) in
        gravity.bodies.iter().zip(split(layer.count(), &shares)).enumerate()
    {
        let random = |star: usize| Random::new(layer.seed as u32, index as u32, star as u32);
        let stars = match body.shape {
            Shape::Plummer => plummer::stars(body, count, random),
            Shape::Disc => {
                disc::Galaxy::new(body, gravity.softening / body.radius).stars(count, random)
            }
            Shape::Cold => cold::stars(body, count, random),
        };
        place(body, gravity.g, &stars, &mut particles);
    }
    particles
}

/// Whole numbers in proportion to the shares, which add up to `count`.
fn split(count: usize, shares: &[f32]) -> Vec<usize> {
    let sum = |shares: &[f32]| shares.iter().copied().map(f64::from).sum::<f64>();
    let before = |index| (count as f64 * (sum(&shares[..index]) / sum(shares))).round() as usize;
    (0..shares.len()).map(|index| before(index + 1) - before(index)).collect()
}

/// Gives a system its mass, size, attitude and motion, exactly about its centre of mass.
fn place(body: &Body, g: f32, stars: &[Star], particles: &mut Particles) {
    let weight: f64 = stars.iter().map(|star| f64::from(star.mass)).sum();
    let mean = |value: fn(&Star) -> Vec3| {
        let moments = stars.iter().map(|star| value(star).as_dvec3() * f64::from(star.mass));
        (moments.sum::<DVec3>() / weight).as_vec3()
    };
    let (centre, drift) = (mean(|star| star.position), mean(|star| star.velocity));
    let attitude = Quat::from_rotation_z(body.turn.to_radians())
        * Quat::from_rotation_x(body.tilt.to_radians());
    let speed = (body.mass / body.radius).sqrt() * g.sqrt();
    for star in stars {
        particles
            .position
            .push((body.position + attitude * (star.position - centre) * body.radius).into());
        particles
            .velocity
            .push((body.velocity + attitude * (star.velocity - drift) * speed).into());
        particles.mass.push((f64::from(star.mass) / weight * f64::from(body.mass)) as f32);
        particles.color.push(star.color.to_array().map(|value| (value * 255.0).round() as u8));
    }
}

fn direction(random: &mut Random) -> Vec3 {
    on_sphere(random.unit(), random.unit())
}

/// Three independent normal numbers (Box and Muller).
fn normal(random: &mut Random) -> Vec3 {
    Vec3::from(
        [(); 3].map(|()| (-2.0 * (1.0 - random.unit()).ln()).sqrt() * (TAU * random.unit()).cos()),
    )
}

/// A number from the `index`th of `count` equal parts of 0 to 1, which makes a smooth profile.
fn stratum(index: usize, count: usize, random: &mut Random) -> f32 {
    (index as f32 + random.unit()) / count as f32
}

#[cfg(test)]
mod tests;
