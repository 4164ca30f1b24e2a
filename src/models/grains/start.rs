//! The state that grains start from.

use super::settings::{FILL, Grains};
use crate::particles::Particles;
use crate::physics::Setup;
use crate::physics::tank::{Placement, lattice_place};
use crate::random::Random;
use crate::scene::Layer;
use anyhow::Result;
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

/// No grain touches another, or a solid.
pub fn grains(setup: &Setup, grains: &Grains) -> Result<Particles> {
    let (layer, solids) = (&setup.layer, &setup.surroundings.solids);
    let (count, diameter) = (layer.count(), grains.diameter(layer.count()));
    if grains.tank.is_plain_block() {
        let block = block(layer, grains);
        if block.position.iter().all(|&position| solids.distance(position.into()) > 0.0) {
            return Ok(block);
        }
    }
    let radius = 0.5 * diameter / grains.tank.spacing(count) as f32;
    let placement = Placement { clearance: radius, jitter: 1.0 - FILL as f32, stretches: false };
    let mut particles = grains.tank.fill(setup, placement)?;
    // The ids run from the bottom up, and on through the reserve.
    let color =
        |id| color(id as f32 / count as f32, &mut Random::new(layer.seed as u32, id as u32, 1));
    particles.color = (0..count).map(color).collect();
    Ok(particles)
}

/// A grain's colour, by its place in the strata from 0 up to 1.
fn color(place: f32, random: &mut Random) -> [u8; 3] {
    let stratum = STRATA[((place * STRATA.len() as f32) as usize).min(STRATA.len() - 1)];
    let color = Vec3::from(stratum.map(f32::from)) * (0.82 + 0.18 * random.unit());
    color.to_array().map(|channel| channel as u8)
}

/// The block, at rest, with no grain touching another.
fn block(layer: &Layer, grains: &Grains) -> Particles {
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
        particles.color.push(color(0.5 * (height + height.powi(4)), &mut random));
    }
    particles
}
