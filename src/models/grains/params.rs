//! The grains' constants.

use super::settings;
use crate::physics::grid::params::{GridModel, Space};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// `kernels/models/grains/grains.cl` has the same layout, and the meanings.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Grains {
    pub gravity: Vec4,
    pub stiffness: f32,
    pub damping: f32,
    pub friction: f32,
    unused: f32,
}

impl GridModel for Grains {
    /// No more than twelve equal spheres can touch another.
    const SLOTS: usize = 12;
    const FRESH: f32 = 0.0;

    fn new(layer: &Layer, count: usize) -> Option<(Self, Space)> {
        let grains = layer.model.get::<settings::Grains>()?;
        let (tank, frequency) = (&grains.tank, grains.frequency(count));
        let ratio = damping_ratio(grains.restitution, frequency * layer.step());
        let constants = Self {
            gravity: tank.gravity.extend(0.0),
            stiffness: frequency * frequency,
            damping: 2.0 * ratio * frequency,
            friction: grains.friction,
            unused: 0.0,
        };
        let (reach, keys) =
            (grains.diameter(count), "model.tank_low, model.tank_high and model.radius");
        Some((constants, Space { low: tank.low, high: tank.high, reach, split: 1, keys }))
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
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [layout!(Grains = "Grains" {
            gravity, stiffness, damping, friction, unused,
        })];
        let files = sources!(
            "gpu/grid",
            "gpu/vertex",
            "physics/pointer",
            "physics/grid",
            "models/grains/grains"
        );
        check(&files, &[("FIRST_TAG", 0), ("CROWD_LIMIT", 1), ("SLOTS", 1)], &layouts).unwrap();
    }
}
