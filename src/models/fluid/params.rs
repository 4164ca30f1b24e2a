//! The fluid's constants.

use super::settings;
use crate::physics::grid::material::Material;
use crate::physics::grid::params::{GridModel, Space};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

const MOST_COMPRESSION: f32 = 0.25;
/// The least distances of a newborn particle from a surface and from another, in spacings.
const ROOM: Vec2 = Vec2::new(0.3, 0.7);

#[inline]
pub fn compression(density: f32) -> f32 {
    (density - 1.0).clamp(0.0, MOST_COMPRESSION)
}

/// `kernels/models/fluid/fluid.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Fluid {
    pub gravity: Vec3,
    pub speed_limit: f32,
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
            gravity: tank.gravity,
            speed_limit: fluid.speed_limit.speed(fluid.sound_speed),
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

    fn material(layer: &Layer, count: usize) -> Option<Material> {
        let fluid = layer.model.get::<settings::Fluid>()?;
        let spacing = fluid.spacing(count);
        Some(Material {
            tank: fluid.tank.clone(),
            radius: 0.5 * spacing,
            volume: f64::from(spacing).powi(3),
            density: fluid.density,
            speed_limit: fluid.speed_limit.speed(fluid.sound_speed),
            jet_spacing: spacing,
            room: ROOM * spacing,
        })
    }

    fn density_and_pressure(&self, material: &Material, extra: &[f32]) -> (f32, f32) {
        (material.density * extra[0], material.density * self.stiffness * compression(extra[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::layout;
    use crate::physics::grid::device::check_layout;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        check_layout::<Fluid>(
            layout!(Fluid = "Fluid" { gravity + speed_limit, spacing, stiffness, viscosity, wall_drag }),
        );
    }
}
