//! The CPU reference for `kernels/models/fluid/fluid.cl`.

use super::params::{Fluid, compression};
use crate::gpu::grid::GridLayout;
use crate::physics::Step;
use crate::physics::grid::cpu::{BATCH, Bodies, Cells, Grid, Reference, confine, fly};
use crate::physics::pointer;
use crate::physics::surroundings::{Solids, Surroundings};
use glam::{Vec3, Vec3A, Vec3Swizzles, Vec4};
use rayon::prelude::*;
use std::ops::Range;

const LATTICE_SUM: f32 = 2.474601;
const SIDE_SHARE: f32 = 0.123637;
const WALL_GAP: f32 = 0.25;

/// What the tank and the solids together are to a particle.
struct Walls {
    density: f32,
    gradient: Vec3,
    velocity: Vec3,
    least_leeway: f32,
}

/// The density that a wall adds, and how fast that falls with the distance.
#[inline]
fn wall_density(distance: Vec3) -> (Vec3, Vec3) {
    let depth = (2.0 - 2.0 * distance).max(Vec3::ZERO);
    let curved = depth.min(Vec3::ONE);
    let cube = curved * curved * curved;
    (SIDE_SHARE * (cube * curved + 4.0 * (depth - curved)), 8.0 * SIDE_SHARE * cube)
}

impl Fluid {
    /// The density that the tank adds at a point, and its gradient.
    #[inline]
    fn tank_density(&self, layout: &GridLayout, position: Vec3) -> (f32, Vec3) {
        let (low, fall_low) = wall_density((position - layout.low.truncate()) / self.spacing);
        let (high, fall_high) = wall_density((layout.high.truncate() - position) / self.spacing);
        let open = (1.0 - low - high).max(Vec3::ZERO);
        (
            1.0 - open.element_product(),
            (fall_high - fall_low) * open.yzx() * open.zxy() / self.spacing,
        )
    }

    #[inline]
    fn walls_at(&self, layout: &GridLayout, solids: &Solids, position: Vec3, dt: f32) -> Walls {
        let (density, gradient) = self.tank_density(layout, position);
        let mut walls = Walls { density, gradient, velocity: Vec3::ZERO, least_leeway: f32::MAX };
        let mut weights = density;
        for solid in solids.iter() {
            let surface = solid.surface(position);
            walls.least_leeway =
                walls.least_leeway.min(solid.leeway(position, surface.distance, dt));
            if surface.distance < self.spacing {
                let (added, fall) =
                    wall_density(Vec3::splat(surface.distance.max(0.0) / self.spacing));
                let (added, open) = (added.x, 1.0 - walls.density);
                walls.gradient = walls.gradient * (1.0 - added)
                    - surface.normal * (open * fall.x / self.spacing);
                walls.density += open * added;
                walls.velocity += solid.velocity(position) * added;
                weights += added;
            }
        }
        if weights > 0.0 {
            walls.velocity /= weights;
        }
        walls
    }

    fn density(&self, cells: &Cells, solids: &Solids, positions: &[Vec4], me: Vec4) -> f32 {
        let (per_reach, mut sum) = (1.0 / cells.layout.reach, 0.0);
        cells.search(me.truncate(), |run| {
            for &other in &positions[run] {
                let q = (Vec3A::from_vec4(me - other).length() * per_reach).min(1.0);
                let rest = 1.0 - q;
                sum += (rest * rest) * (rest * rest) * (1.0 + 4.0 * q);
            }
        });
        sum / LATTICE_SUM + self.walls_at(&cells.layout, solids, me.truncate(), 0.0).density
    }

    fn moved(
        &self,
        cells: &Cells,
        sorted: &Bodies,
        around: &Surroundings,
        index: usize,
        step: &Step,
    ) -> (Vec4, Vec4) {
        let (me, motion, layout) =
            (sorted.positions[index], sorted.velocities[index], &cells.layout);
        let (reach_squared, per_reach) = (layout.reach * layout.reach, 1.0 / layout.reach);
        let (position, squeeze) = (me.truncate(), compression(motion.w));

        let mut push = Vec3A::ZERO;
        cells.search(position, |run| {
            // Beyond reach `rest` is 0. That is quicker here than a branch, which no CPU can predict.
            for (&other, &other_motion) in
                sorted.positions[run.clone()].iter().zip(&sorted.velocities[run])
            {
                let offset = Vec3A::from_vec4(me - other);
                let distance_squared = offset.length_squared();
                let rest = (1.0 - distance_squared.sqrt() * per_reach).max(0.0);
                let pressure = self.stiffness * (squeeze + compression(other_motion.w));
                let parting = Vec3A::from_vec4(motion - other_motion).dot(offset)
                    / (distance_squared + 0.0025 * reach_squared);
                push +=
                    offset * ((pressure - 10.0 * self.viscosity * parting) * rest * rest * rest);
            }
        });

        let walls = self.walls_at(layout, &around.solids, position, step.dt);
        let mut acceleration = Vec3::from(push) * (20.0 / (LATTICE_SUM * reach_squared))
            - walls.gradient * (self.stiffness * squeeze)
            + self.gravity
            + pointer::force(&step.pointer, position);
        if around.has_forces() {
            acceleration +=
                around.forces.acceleration(position, motion.truncate(), step.time as f32, step.dt);
        }
        let mut velocity = motion.truncate() + acceleration * step.dt - walls.velocity;
        let touch = (walls.density / SIDE_SHARE).min(1.0);
        velocity /= 1.0 + self.wall_drag * touch * velocity.length() * step.dt / self.spacing;
        let limits = (walls.least_leeway, WALL_GAP * self.spacing, self.speed_limit);
        let (position, velocity) =
            fly(&around.solids, limits, step.dt, position, velocity + walls.velocity);

        let (low, high) = (layout.low.truncate(), layout.high.truncate());
        let gap = (0.5 * (high - low)).min(Vec3::splat(WALL_GAP * self.spacing));
        let (position, velocity) = confine(low + gap, high - gap, position, velocity);
        (position.extend(me.w), velocity.extend(motion.w))
    }
}

impl Reference for Fluid {
    const PASSES: usize = 2;

    fn pass(&self, pass: usize, slice: Range<usize>, grid: &mut Grid, step: &Step) {
        let Grid { cells, sorted, state, surroundings, .. } = grid;
        if pass == 0 {
            let bodies = (&sorted.positions[slice.clone()], &mut sorted.velocities[slice]);
            bodies.into_par_iter().with_min_len(BATCH).for_each(|(&position, velocity)| {
                velocity.w = self.density(cells, &surroundings.solids, &sorted.positions, position);
            });
        } else {
            state.renew(slice, |index| self.moved(cells, sorted, surroundings, index, step));
        }
    }
}
