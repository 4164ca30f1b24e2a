//! The state that grains start from.

use super::settings::Grains;
use crate::particles::Particles;
use crate::physics::tank::lattice_place;
use crate::random::Random;
use crate::scene::Layer;
use glam::Vec3;

/// The colours of the block's strata from the bottom, in sRGB. Neighbours are alike, so that
/// they stay clear where they mix.
const STRATA: [[u8; 3]; 8] = [
    [30, 74, 110],
    [44, 128, 140],
    [120, 190, 168],
    [244, 232, 200],
    [244, 196, 100],
    [230, 134, 62],
    [198, 72, 56],
    [140, 40, 66],
];

/// The block, at rest, with no grain touching another.
pub fn grains(layer: &Layer, grains: &Grains) -> Particles {
    let (tank, count) = (&grains.tank, layer.count());
    let (lattice, pitch) = (tank.lattice(count), grains.pitch(count).as_vec3());
    let slack = pitch - grains.diameter(count);
    let mut particles = Particles { velocity: vec![[0.0; 3]; count], ..Default::default() };
    for id in 0..count {
        let mut random = Random::new(layer.seed as u32, id as u32, 0);
        let place = lattice_place(lattice, count, id);
        // Each layer has its own shift along y, and each of its rows along x.
        let stagger = |row| Random::new(layer.seed as u32, place.z as u32, row).unit();
        let shift = Vec3::new(stagger(2 + place.y as u32), stagger(1), 0.0);
        let position = tank.block_low + (place + shift) * pitch + random.in_cube() * slack;
        particles.position.push(position.clamp(tank.low, tank.high).into());
        // Strata thin out towards the top, since that is what covers the heap.
        let height = place.z / lattice[2] as f32;
        let stratum = STRATA[(0.5 * (height + height.powi(4)) * STRATA.len() as f32) as usize];
        let color = Vec3::from(stratum.map(f32::from)) * (0.82 + 0.18 * random.unit());
        particles.color.push(color.to_array().map(|channel| channel as u8));
    }
    particles
}
