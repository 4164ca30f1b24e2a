//! The whole energy of some grains, for the checks.

use super::params::{Grains, ROLL_SHARE, SHEAR_SHARE, SPIN_GAIN};
use crate::gpu::grid::id_of;
use crate::particles::Particles;
use crate::physics::grid::params::{GridModel, memory};
use crate::scene::Layer;
use anyhow::{Context, Result};
use glam::{Vec3, Vec4};

/// Each part is in joules for grains of 1 kg.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energy {
    /// Of flight and of spin.
    pub kinetic: f64,
    pub gravitational: f64,
    /// Stored in the contacts' springs.
    pub elastic: f64,
}

impl Energy {
    /// For grains that touch only each other and their tank.
    pub fn of<const SPINS: bool>(layer: &Layer, grains: &Particles) -> Result<Self> {
        let (model, space) =
            Grains::<SPINS>::new(layer, grains.len()).context("these are other grains")?;
        let squared = |vector: Vec4| f64::from(vector.truncate().length_squared());
        let mut sum = Self::default();
        for (id, &position) in grains.position.iter().enumerate() {
            let slots =
                (0..Grains::<SPINS>::SLOTS).map(|slot| memory::<Grains<SPINS>>(grains, id, slot));
            let (slots, position) = (Vec::from_iter(slots), Vec3::from(position));
            let spin = if SPINS { squared(slots[0]) / f64::from(SPIN_GAIN) } else { 0.0 };
            sum.kinetic +=
                0.5 * (f64::from(Vec3::from(grains.velocity[id]).length_squared()) + spin);
            sum.gravitational -= f64::from(model.gravity.dot(position - space.low));
            for (shear, roll) in Grains::<SPINS>::contacts(&slots) {
                // A pair's spring acts on half of a grain's mass, and is counted from both sides.
                let (overlap, share) = if shear.w > 0.0 {
                    (space.reach - position.distance(grains.position[id_of(shear)].into()), 0.25)
                } else {
                    let to_walls =
                        [position - space.low, space.high - position].map(<[f32; 3]>::from);
                    (0.5 * space.reach - to_walls.as_flattened()[(-1.0 - shear.w) as usize], 1.0)
                };
                let stretches = f64::from(overlap.max(0.0)).powi(2)
                    + f64::from(SHEAR_SHARE) * squared(shear)
                    + f64::from(ROLL_SHARE) * squared(roll);
                sum.elastic += 0.5 * share * f64::from(model.stiffness) * stretches;
            }
        }
        Ok(sum)
    }

    pub fn total(self) -> f64 {
        self.kinetic + self.gravitational + self.elastic
    }
}
