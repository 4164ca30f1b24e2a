//! The grains' constants.

use super::settings;
use crate::physics::grid::material::Material;
use crate::physics::grid::params::{GridModel, Space};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use std::f64::consts::PI;

pub const SHEAR_SHARE: f32 = 2.0 / 7.0;
pub const ROLL_SHARE: f32 = 0.1;
pub const SPIN_GAIN: f32 = 2.5;
pub const MAX_CONTACTS: usize = 12;
/// The share of a heap that gauges and pressures take to be grains: that of poured spheres.
const PACKING: f32 = 0.6;
/// The least distance between two particles of a jet, in the jet's spacings.
const JET_GAP: f32 = 0.87;

/// `kernels/models/grains/grains.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Grains<const SPINS: bool> {
    pub gravity: Vec3,
    pub speed_limit: f32,
    pub stiffness: f32,
    pub damping: f32,
    pub friction: f32,
    pub rolling_friction: f32,
}

// SAFETY: it is `repr(C)` and holds only `f32`s, so it has no padding, and any bits are valid.
// The derive cannot tell that of a generic type.
unsafe impl<const SPINS: bool> Zeroable for Grains<SPINS> {}
// SAFETY: as above.
unsafe impl<const SPINS: bool> Pod for Grains<SPINS> {}

impl<const SPINS: bool> Grains<SPINS> {
    /// Where a contact's slots begin in a grain's memory.
    pub const fn slot_of(contact: usize) -> usize {
        SPINS as usize + contact * (1 + SPINS as usize)
    }

    /// The contacts in a grain's memory: each one's shear with its partner, and its roll.
    #[inline]
    pub fn contacts(memory: &[Vec4]) -> impl Iterator<Item = (Vec4, Vec4)> {
        let slots = (0..MAX_CONTACTS).map(Self::slot_of).take_while(|&slot| memory[slot].w != 0.0);
        slots.map(|slot| (memory[slot], if SPINS { memory[slot + 1] } else { Vec4::ZERO }))
    }
}

impl<const SPINS: bool> GridModel for Grains<SPINS> {
    const SLOTS: usize = Self::slot_of(MAX_CONTACTS) + 1;
    const FRESH: f32 = 0.0;

    fn new(layer: &Layer, count: usize) -> Option<(Self, Space)> {
        let grains = layer.model.get::<settings::Grains>().filter(|it| it.spins() == SPINS)?;
        let (tank, frequency) = (&grains.tank, grains.frequency(count));
        let ratio = damping_ratio(grains.restitution, frequency * layer.step());
        let constants = Self {
            gravity: tank.gravity,
            speed_limit: grains.speed_limit.speed(grains.sound_speed),
            stiffness: frequency * frequency,
            damping: 2.0 * ratio * frequency,
            friction: grains.friction,
            rolling_friction: grains.rolling_friction,
        };
        let (reach, keys) =
            (grains.diameter(count), "model.tank_low, model.tank_high and model.radius");
        Some((constants, Space { low: tank.low, high: tank.high, reach, split: 1, keys }))
    }

    fn material(layer: &Layer, count: usize) -> Option<Material> {
        let grains = layer.model.get::<settings::Grains>()?;
        let diameter = grains.diameter(count);
        Some(Material {
            tank: grains.tank.clone(),
            radius: 0.5 * diameter,
            volume: PI / 6.0 * f64::from(diameter).powi(3) / f64::from(PACKING),
            density: grains.density,
            speed_limit: grains.speed_limit.speed(grains.sound_speed),
            jet_spacing: diameter / JET_GAP,
            room: Vec2::new(0.5, 1.0) * diameter,
        })
    }

    /// The pressure is the virial of the grain's contacts, over its share of the heap.
    fn density_and_pressure(&self, material: &Material, extra: &[f32]) -> (f32, f32) {
        let load = extra[1..].chunks(4).find(|slot| slot[3] == 0.0).map_or(0.0, |last| last[0]);
        (material.density, PACKING * material.density * load * material.radius / 3.0)
    }
}

/// The damping ratio that gives a restitution, when the spring turns through `turn` radians in a
/// step. A bounce lasts few steps and never pulls, so the textbook formula would be well off;
/// this bisects on the bounce as the kernel takes it.
fn damping_ratio(restitution: f32, turn: f32) -> f32 {
    const PHASES: u8 = 8;
    let turn = turn.clamp(0.01, 1.0);
    let bounce = |ratio: f32, phase: u8| {
        // In these units the spring's frequency and the closing speed are 1.
        let (mut overlap, mut closing) =
            (turn * (f32::from(phase) + 0.5) / f32::from(PHASES), 1.0_f32);
        loop {
            let push = overlap + 2.0 * ratio * closing.min(overlap / turn);
            if overlap <= 0.0 || push <= 0.0 {
                return -closing;
            }
            closing -= push * turn;
            overlap += closing * turn;
        }
    };
    let (mut low, mut high) = (0.0, 2.0);
    for _ in 0..16 {
        let ratio = 0.5 * (low + high);
        let mean = (0..PHASES).map(|phase| bounce(ratio, phase)).sum::<f32>() / f32::from(PHASES);
        if mean > restitution { low = ratio } else { high = ratio }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::layout;
    use crate::physics::grid::device::check_layout;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        type Spinning = Grains<true>;
        check_layout::<Spinning>(
            layout!(Spinning = "Grains" { gravity + speed_limit, stiffness, damping, friction, rolling_friction }),
        );
    }
}
