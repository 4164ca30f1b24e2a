//! The states that water, grains and flocks start from.

use crate::particles::Particles;
use crate::plan::flock::SHAPE;
use crate::random::{Random, mix_bits, on_sphere};
use crate::scene::Scene;
use crate::scene::{flock::Flock, fluid::Fluid, grains::Grains};
use glam::Vec3;

/// How far water starts out of line, in spacings, so that the lattice's planes break up.
const JITTER: f32 = 0.01;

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

/// The places of a lattice, a layer at a time from the bottom, in units of its pitch. The
/// particles of a top layer that is not full are scattered over all of it.
fn lattice_place([columns, rows, layers]: [usize; 3], count: usize, id: usize) -> Vec3 {
    let area = columns * rows;
    let (layer, mut spot) = (id / area, id % area);
    if layer + 1 == layers {
        let [first, end] = [spot, spot + 1].map(|spot| spot * area / (count - layer * area));
        spot = first + mix_bits(id as u32) as usize % (end - first);
    }
    Vec3::new((spot % columns) as f32, (spot / columns) as f32, layer as f32) + 0.5
}

/// The block, at rest. One that stands on the floor is already compressed by its own weight.
pub fn water(scene: &Scene, fluid: &Fluid) -> Particles {
    let (tank, count) = (&fluid.tank, scene.count());
    let (lattice, block) = (tank.lattice(count), tank.block().as_vec3());
    let [columns, rows, _] = lattice.map(|along| along as f32);
    let pitch = block / glam::vec3(columns, rows, count as f32 / (columns * rows));
    let weight = if tank.block_low.z == tank.low.z { -tank.gravity.z.min(0.0) } else { 0.0 };
    let strain = (weight * block.z / fluid.sound_speed.powi(2)).min(0.2);
    let position = (0..count).map(|id| {
        let jitter = Random::new(scene.seed as u32, id as u32, 0).in_cube() * JITTER;
        let mut offset = (lattice_place(lattice, count, id) + jitter) * pitch;
        offset.z *= 1.0 - strain * (1.0 - 0.5 * offset.z / block.z);
        (tank.block_low + offset).clamp(tank.low, tank.high).into()
    });
    Particles {
        position: position.collect(),
        velocity: vec![[0.0; 3]; count],
        ..Default::default()
    }
}

/// The block, at rest, with no grain touching another.
pub fn grains(scene: &Scene, grains: &Grains) -> Particles {
    let (tank, count) = (&grains.tank, scene.count());
    let (lattice, pitch) = (tank.lattice(count), grains.pitch(count).as_vec3());
    let slack = pitch - grains.diameter(count);
    let mut particles = Particles { velocity: vec![[0.0; 3]; count], ..Default::default() };
    for id in 0..count {
        let mut random = Random::new(scene.seed as u32, id as u32, 0);
        let place = lattice_place(lattice, count, id);
        // Each layer has its own shift along y, and each of its rows along x.
        let stagger = |row| Random::new(scene.seed as u32, place.z as u32, row).unit();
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

/// Birds spread evenly through a flattened ball, at their cruising speed.
pub fn birds(scene: &Scene, flock: &Flock) -> Particles {
    let mut particles = Particles::default();
    for id in 0..scene.count() {
        let mut random = Random::new(scene.seed as u32, id as u32, 0);
        let position = random.in_ball() * SHAPE * (flock.spread * flock.range);
        let circling = Vec3::Z.cross(position).normalize_or_zero();
        let heading = circling.lerp(on_sphere(random.unit(), random.unit()), flock.disorder);
        particles.position.push(position.into());
        particles.velocity.push((heading.normalize_or(Vec3::X) * flock.cruise).into());
    }
    particles
}
