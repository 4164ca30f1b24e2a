//! The CPU reference for `kernels/models/flock/flock.cl`.

use super::params::Flock;
use super::settings::FLATNESS;
use crate::physics::Step;
use crate::physics::grid::cpu::{Bodies, Cells, Grid, Reference, confine};
use crate::physics::pointer;
use crate::physics::surroundings::forces::Forces;
use glam::{Vec3, Vec3A, Vec3Swizzles, Vec4};
use std::ops::Range;

const PACING: f32 = 1.5;
const SLOWEST: f32 = 0.5;
const FASTEST: f32 = 1.6;

impl Flock {
    fn surroundings(&self, position: Vec3) -> Vec3 {
        let away = position * Vec3::new(1.0, 1.0, FLATNESS) / self.range;
        let home = -away * (self.homing * away.length_squared());

        let eddies = |angle: Vec3| angle.zxy().map(f32::sin) + angle.yzx().map(f32::cos);
        let (angle, phases) = (position * self.phases.w, self.phases.truncate());
        let (broad, fine) = (eddies(angle + phases), eddies(2.7 * angle + 2.0 * phases.yzx()));
        let gust = (broad + 0.7 * fine) * self.gusts;

        let from_hawk = (position - self.hawk.truncate()) / self.hawk.w;
        let alarm = (1.0 - from_hawk.length_squared()).max(0.0);
        home + gust + from_hawk * (3.5 * self.fear * alarm * alarm)
    }

    fn moved(
        &self,
        cells: &Cells,
        sorted: &Bodies,
        forces: &Forces,
        index: usize,
        step: &Step,
    ) -> (Vec4, Vec4) {
        let (me, mut velocity) = (sorted.positions[index], sorted.velocities[index].truncate());
        let (position, per_sight) = (me.truncate(), 1.0 / cells.layout.reach);

        let (mut seen, [mut apart, mut centre, mut heading]) = (0.0, [Vec3A::ZERO; 3]);
        cells.search(position, |run| {
            for (&other, &other_motion) in
                sorted.positions[run.clone()].iter().zip(&sorted.velocities[run])
            {
                let offset = Vec3A::from_vec4(other - me) * per_sight;
                let distance_squared = offset.length_squared();
                let weight = (1.0 - distance_squared).max(0.0);
                seen += weight;
                centre += offset * weight;
                heading += Vec3A::from_vec4(other_motion) * weight;
                apart -= offset * (weight * weight * weight / (distance_squared + 1e-4).sqrt());
            }
        });
        let [apart, centre, heading] = [apart, centre, heading].map(Vec3::from);
        let per_seen = 1.0 / seen.max(1.0);

        let acceleration = apart * (self.separation / self.company)
            + centre * (self.cohesion * per_seen)
            + self.surroundings(position)
            + pointer::force(&step.pointer, position)
            + forces.acceleration(position, velocity, step.time as f32, step.dt);
        velocity += (heading * per_seen - velocity) * (self.alignment * step.dt).min(1.0)
            + acceleration * step.dt;

        let speed = velocity.length();
        let paced = speed + (self.speed - speed) * (PACING * step.dt).min(1.0);
        velocity *=
            paced.clamp(SLOWEST * self.speed, FASTEST * self.speed) / speed.max(1e-6 * self.speed);

        let (low, high) = (cells.layout.low.truncate(), cells.layout.high.truncate());
        let (position, velocity) = confine(low, high, position + velocity * step.dt, velocity);
        let others = (seen - 1.0).max(0.0);
        (position.extend(me.w), velocity.extend(others / (others + 2.0 * self.company)))
    }
}

impl Reference for Flock {
    const PASSES: usize = 1;

    fn pass(&self, _pass: usize, slice: Range<usize>, grid: &mut Grid, step: &Step) {
        let (Grid { cells, sorted, state, surroundings, .. }, flock) = (grid, self.at(step.time));
        state.renew(slice, |index| flock.moved(cells, sorted, &surroundings.forces, index, step));
    }
}
