//! The water's constants.

use super::settings;
use crate::physics::grid::params::{GridModel, Space};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// `kernels/models/fluid/fluid.cl` has the same layout, and the meanings.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Fluid {
    pub gravity: Vec4,
    pub spacing: f32,
    pub stiffness: f32,
    pub viscosity: f32,
    pub wall_drag: f32,
}

impl GridModel for Fluid {
    /// The crowding is the density.
    const FRESH: f32 = 1.0;
    /// Narrow, so that the weight of the water and its impacts show.
    const LEVELS: [f32; 2] = [0.97, 1.03];

    fn new(layer: &Layer, count: usize) -> Option<(Self, Space)> {
        let fluid = layer.model.get::<settings::Fluid>()?;
        let (tank, spacing) = (&fluid.tank, fluid.spacing(count));
        let constants = Self {
            gravity: tank.gravity.extend(0.0),
            spacing,
            stiffness: fluid.sound_speed.powi(2),
            viscosity: fluid.whole_viscosity(count),
            wall_drag: fluid.wall_drag,
        };
        let keys = "model.tank_low, model.tank_high and model.radius";
        Some((
            constants,
            Space { low: tank.low, high: tank.high, reach: 2.0 * spacing, split: 4, keys },
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [layout!(Fluid = "Fluid" {
            gravity, spacing, stiffness, viscosity, wall_drag,
        })];
        let files = sources!(
            "gpu/grid",
            "gpu/vertex",
            "physics/pointer",
            "physics/grid",
            "models/fluid/fluid"
        );
        check(&files, &[("FIRST_TAG", 0), ("CROWD_LIMIT", 1), ("SLOTS", 0)], &layouts).unwrap();
    }
}
