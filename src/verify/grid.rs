//! The grid's neighbour sets against a search of all pairs.

use super::{Check, VerifyContext};
use crate::gpu::grid;
use crate::particles::Particles;
use crate::physics::grid::cpu;
use crate::physics::grid::params::Space;
use crate::random::Random;
use anyhow::Result;
use glam::{Vec3, vec3};

const COUNT: usize = 1331;

/// A name, a space, and the place of each id.
type Case<'a> = (&'a str, Space, &'a dyn Fn(usize) -> Vec3);

pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let space = Space { low: Vec3::ZERO, high: Vec3::splat(8.0), reach: 1.0, split: 2, keys: "" };
    let tower = Space { high: vec3(24.0, 24.0, 200.0), ..space };
    let side = 1.0 / space.layout(COUNT).scale.y;
    // On a lattice of 64ths every distance is exact, so rounding cannot decide a pair.
    let scattered = |id: usize, size: Vec3| {
        ((Random::new(1, id as u32, 0).in_cube() + 0.5) * size * 64.0).round() / 64.0
    };
    let corner = |id: usize| vec3((id % 11) as f32, (id / 11 % 11) as f32, (id / 121) as f32);
    let cases: [Case; 4] = [
        ("scattered", space, &|id| scattered(id, Vec3::splat(10.0)) - 1.0),
        ("on cell borders", space, &|id| corner(id) * (0.5 * side)),
        ("all in one cell", space, &|id| scattered(id, Vec3::splat(0.25)) + 3.125),
        ("in a folded grid", tower, &|id| scattered(id, vec3(3.0, 3.0, 60.0))),
    ];
    let check = |(name, space, point): Case| {
        let wrong = wrong_pairs(context, &space, &(0..COUNT).map(point).collect::<Vec<_>>())?;
        Ok(Check::near(format!("{name}, wrong pairs"), 0.0, wrong.into(), 0.0))
    };
    cases.into_iter().map(check).collect()
}

/// How many pairs the grid misses, finds twice, or finds out of reach.
fn wrong_pairs(context: &VerifyContext, space: &Space, points: &[Vec3]) -> Result<u32> {
    let position = points.iter().map(|&point| point.into()).collect();
    let particles = Particles { position, ..Particles::default() };
    let layout = space.layout(points.len());
    let mut found = match &context.0.gpu {
        Some(gpu) => grid::neighbours(gpu, layout, points)?,
        None => cpu::neighbours(layout, &particles),
    };
    for (bits, point) in found.chunks_mut(points.len().div_ceil(32)).zip(points) {
        for (id, other) in points.iter().enumerate() {
            let is_near = point.distance_squared(*other) < space.reach * space.reach;
            bits[id / 32] ^= u32::from(is_near) << (id % 32);
        }
    }
    Ok(found.into_iter().map(u32::count_ones).sum())
}
