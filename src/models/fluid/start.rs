//! The state that water starts from.

use super::settings::Fluid;
use crate::particles::Particles;
use crate::physics::Setup;
use crate::physics::tank::{Placement, lattice_place};
use crate::random::Random;
use crate::scene::Layer;
use anyhow::Result;

/// How far water starts out of line, in spacings, so that the lattice's planes break up.
const JITTER: f32 = 0.01;
/// The least distance from a surface at the start, in spacings. Water that is closer is pushed off hard.
const CLEARANCE: f32 = 0.4;

pub fn water(setup: &Setup, fluid: &Fluid) -> Result<Particles> {
    if fluid.tank.is_plain_block() {
        let block = block(&setup.layer, fluid);
        let solids = &setup.surroundings.solids;
        if block.position.iter().all(|&position| solids.distance(position.into()) > 0.0) {
            return Ok(block);
        }
    }
    fluid.tank.fill(setup, Placement { clearance: CLEARANCE, jitter: JITTER, stretches: true })
}

/// The block, at rest. One that stands on the floor is already compressed by its own weight.
fn block(layer: &Layer, fluid: &Fluid) -> Particles {
    let (tank, count) = (&fluid.tank, layer.count());
    let (lattice, block) = (tank.lattice(count), tank.block().as_vec3());
    let [columns, rows, _] = lattice.map(|along| along as f32);
    let pitch = block / glam::vec3(columns, rows, count as f32 / (columns * rows));
    let weight = if tank.block_low.z == tank.low.z { -tank.gravity.z.min(0.0) } else { 0.0 };
    let strain = (weight * block.z / fluid.sound_speed.powi(2)).min(0.2);
    let position = (0..count).map(|id| {
        let jitter = Random::new(layer.seed as u32, id as u32, 0).in_cube() * JITTER;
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
