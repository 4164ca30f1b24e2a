//! The flock's constants.

use super::settings::{self, FLATNESS};
use crate::physics::grid::params::{GridModel, Space};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4};
use std::f64::consts::TAU;

/// No bird gets further than this many ranges along an axis.
const CAGE: f32 = 1.6;
/// The mean over a ball of the weight that a neighbour is given.
const MEAN_WEIGHT: f32 = 0.4;
/// The proportions of the range.
pub const SHAPE: Vec3 = Vec3::new(1.0, 1.0, 1.0 / FLATNESS);

/// `kernels/models/flock/flock.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Flock {
    pub hawk: Vec4,
    pub phases: Vec4,
    pub separation: f32,
    pub alignment: f32,
    pub cohesion: f32,
    pub company: f32,
    pub speed: f32,
    pub range: f32,
    pub homing: f32,
    pub gusts: f32,
    pub fear: f32,
    unused: [f32; 3],
}

impl Flock {
    /// With the hawk and the wind as they are at a time. Neither ever repeats its course.
    pub fn at(&self, time: f64) -> Self {
        let flown = time * f64::from(self.speed / self.range);
        let angles = |rates: DVec3, starts: DVec3| ((rates * flown + starts) % TAU).as_vec3();
        let hawk = angles(DVec3::new(1.93, 1.41, 2.37), DVec3::new(1.6, 0.5, 1.0)).map(f32::sin);
        let phases = angles(DVec3::new(0.71, -0.53, 0.97), DVec3::new(0.0, 2.0, 4.0));
        Self {
            hawk: (hawk * SHAPE * 0.7).extend(0.3) * self.range,
            phases: phases.extend(4.0 / self.range),
            ..*self
        }
    }
}

impl GridModel for Flock {
    const FRESH: f32 = 1.0 / 3.0;

    /// The three weights are per crossing of a bird's sight, so that any count flocks alike.
    fn new(layer: &Layer, count: usize) -> Option<(Self, Space)> {
        let flock = layer.model.get::<settings::Flock>()?;
        let sight = flock.sight(count);
        let rate = flock.cruise / sight;
        let constants = Self {
            separation: flock.separation * rate * flock.cruise,
            alignment: flock.alignment * rate,
            cohesion: flock.cohesion * rate * flock.cruise,
            company: MEAN_WEIGHT * flock.neighbours,
            speed: flock.cruise,
            range: flock.range,
            homing: flock.homing,
            gusts: flock.gusts,
            fear: flock.fear,
            ..Self::default()
        };
        let high = SHAPE * (CAGE * flock.range);
        Some((constants, Space { low: -high, high, reach: sight, split: 2, keys: "model.range" }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::layout;
    use crate::physics::grid::device::check_layout;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        check_layout::<Flock>(layout!(Flock = "Flock" {
            hawk, phases, separation, alignment, cohesion, company, speed, range, homing,
            gusts, fear, unused,
        }));
    }
}
