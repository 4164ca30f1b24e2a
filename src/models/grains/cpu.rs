//! The CPU reference for `kernels/models/grains/grains.cl`.

use super::params::{Grains, MAX_CONTACTS, ROLL_SHARE, SHEAR_SHARE, SPIN_GAIN};
use crate::physics::Step;
use crate::physics::grid::cpu::{BATCH, Bodies, Cells, Grid, Reference, at_most, confine, fly};
use crate::physics::grid::params::GridModel;
use crate::physics::pointer;
use crate::physics::surroundings::Surroundings;
use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;
use std::ops::Range;

const MANY_CONTACTS: f32 = 8.0;
const HARD_CORE: f32 = 0.1;

struct Contact {
    partner: f32,
    normal: Vec3A,
    overlap: f32,
    velocity: Vec3A,
    other_spin: Vec3A,
    friction: f32,
    is_grain: bool,
}

/// One grain, and what its contacts have added up to so far.
struct Grain<'a, const SPINS: bool> {
    grains: &'a Grains<SPINS>,
    dt: f32,
    spin: Vec3A,
    acceleration: Vec3A,
    spin_acceleration: Vec3A,
    load: f32,
    contacts: usize,
    memory: &'a [Vec4],
    next_memory: &'a mut [Vec4],
}

impl<const SPINS: bool> Grain<'_, SPINS> {
    #[inline]
    fn touch(&mut self, it: Contact) {
        let (Grains { stiffness, damping, rolling_friction, .. }, dt) = (*self.grains, self.dt);
        let is_remembered = self.contacts < MAX_CONTACTS;
        let mut known = Grains::<SPINS>::contacts(self.memory);
        let known = known.find(|(shear, _)| shear.w == it.partner && is_remembered);
        let (shear, roll) = known.unwrap_or_default();
        let (shear, mut roll) = (Vec3A::from_vec4(shear), Vec3A::from_vec4(roll));
        let share = if it.is_grain { 0.5 } else { 1.0 };

        let closing = -it.velocity.dot(it.normal);
        let push = (stiffness * it.overlap + damping * closing.min(it.overlap / dt)).max(0.0);

        let mut slip = it.velocity + it.normal * closing;
        if SPINS {
            slip += it
                .normal
                .cross(self.spin + if it.is_grain { it.other_spin } else { -it.other_spin });
        }
        let (spring, limit) = (SHEAR_SHARE * stiffness, it.friction * push);
        let shear = at_most(shear - it.normal * shear.dot(it.normal) + slip * dt, limit / spring);
        let rubbing = at_most(shear * spring + slip * (SHEAR_SHARE * damping), limit);
        self.acceleration += share * (it.normal * push - rubbing);
        self.load += share * push;

        if SPINS {
            let (rolling, most) = (self.spin - it.other_spin, rolling_friction * push);
            roll = at_most(roll + rolling * dt, most / (ROLL_SHARE * stiffness));
            let resistance = at_most(ROLL_SHARE * (roll * stiffness + rolling * damping), most);
            self.spin_acceleration += (share * SPIN_GAIN) * (it.normal.cross(rubbing) - resistance);
        }
        if is_remembered {
            let slot = Grains::<SPINS>::slot_of(self.contacts);
            self.next_memory[slot] = shear.extend(it.partner);
            if SPINS {
                self.next_memory[slot + 1] = roll.extend(1.0);
            }
            self.contacts += 1;
        }
    }

    #[inline]
    fn touch_walls(&mut self, cells: &Cells, position: Vec3, velocity: Vec3A) {
        let (low, high, friction) = (cells.layout.low, cells.layout.high, self.grains.friction);
        for (axis, inward) in Vec3A::AXES.into_iter().enumerate() {
            let (to_low, to_high) = (position[axis] - low[axis], high[axis] - position[axis]);
            let overlap = 0.5 * cells.layout.reach - to_low.min(to_high);
            if overlap > 0.0 {
                let (wall, normal) =
                    if to_low < to_high { (-1.0, inward) } else { (-4.0, -inward) };
                let (partner, other_spin) = (wall - axis as f32, Vec3A::ZERO);
                self.touch(Contact {
                    partner,
                    normal,
                    overlap,
                    velocity,
                    other_spin,
                    friction,
                    is_grain: false,
                });
            }
        }
    }

    /// Returns the grain's leeway among the solids.
    #[inline]
    fn touch_solids(
        &mut self,
        around: &Surroundings,
        radius: f32,
        position: Vec3,
        velocity: Vec3A,
    ) -> f32 {
        let mut least_leeway = f32::MAX;
        for (index, solid) in around.solids.iter().enumerate() {
            let (mut probe, mut first_normal) = (position, Vec3::ZERO);
            for face in 0..if solid.is_convex() { 1 } else { 2 } {
                let surface = solid.surface(probe);
                if face == 0 {
                    least_leeway =
                        least_leeway.min(solid.leeway(position, surface.distance, self.dt));
                }
                let overlap = radius - surface.distance;
                if overlap.is_nan() || overlap <= 0.0 || surface.normal.dot(first_normal) > 0.95 {
                    break;
                }
                self.touch(Contact {
                    partner: -((7 + 2 * index + face) as f32),
                    normal: surface.normal.into(),
                    overlap: overlap.min(radius),
                    velocity: velocity - Vec3A::from(solid.velocity(position)),
                    other_spin: (solid.spin() * radius).into(),
                    friction: solid.friction(),
                    is_grain: false,
                });
                (probe, first_normal) = (probe + surface.normal * overlap, surface.normal);
            }
        }
        least_leeway
    }

    /// `spin_of` gives the spin of the grain at a place in the sorted ones.
    fn moved(
        mut self,
        (cells, sorted, around): (&Cells, &Bodies, &Surroundings),
        spin_of: impl Fn(usize) -> Vec3A,
        index: usize,
        step: &Step,
    ) -> (Vec4, Vec4) {
        let (me, motion) = (sorted.positions[index], sorted.velocities[index]);
        let (position, diameter, grains) = (me.truncate(), cells.layout.reach, self.grains);
        let mut outer = grains.gravity + pointer::force(&step.pointer, position);
        if around.has_forces() {
            outer +=
                around.forces.acceleration(position, motion.truncate(), step.time as f32, step.dt);
        }
        self.acceleration = outer.into();

        self.touch_walls(cells, position, Vec3A::from_vec4(motion));
        let leeway = self.touch_solids(around, 0.5 * diameter, position, Vec3A::from_vec4(motion));
        cells.search(position, |run| {
            for j in run {
                let other = sorted.positions[j];
                let offset = Vec3A::from_vec4(me - other);
                if offset.length_squared() < diameter * diameter && j != index {
                    let distance = offset.length();
                    let upright = if me.w > other.w { Vec3A::Z } else { Vec3A::NEG_Z };
                    self.touch(Contact {
                        partner: other.w,
                        normal: if distance > 1e-6 * diameter {
                            offset / distance
                        } else {
                            upright
                        },
                        overlap: diameter - distance,
                        velocity: Vec3A::from_vec4(motion - sorted.velocities[j]),
                        other_spin: spin_of(j),
                        friction: grains.friction,
                        is_grain: true,
                    });
                }
            }
        });
        let rest = &mut self.next_memory[Grains::<SPINS>::slot_of(self.contacts)..];
        rest.fill(Vec4::ZERO);
        rest[0].x = self.load;
        if SPINS {
            let spin = self.spin + self.spin_acceleration * step.dt;
            self.next_memory[0] = at_most(spin, grains.speed_limit).extend(1.0);
        }

        let velocity = motion.truncate() + Vec3::from(self.acceleration) * step.dt;
        let limits = (leeway, HARD_CORE * diameter, grains.speed_limit);
        let (position, velocity) = fly(&around.solids, limits, step.dt, position, velocity);
        let (low, high) = (cells.layout.low.truncate(), cells.layout.high.truncate());
        let (position, velocity) = confine(low, high, position, velocity);
        (position.extend(me.w), velocity.extend(self.contacts as f32 / MANY_CONTACTS))
    }
}

impl<const SPINS: bool> Reference for Grains<SPINS> {
    const PASSES: usize = 1;

    fn pass(&self, _pass: usize, slice: Range<usize>, grid: &mut Grid, step: &Step) {
        let Grid {
            cells, sorted, state, origins, memory: [memory, next_memory], surroundings, ..
        } = grid;
        let memory_of =
            |index: usize| &memory[origins[index] as usize * Self::SLOTS..][..Self::SLOTS];
        let spin_of =
            |index| if SPINS { Vec3A::from_vec4(memory_of(index)[0]) } else { Vec3A::ZERO };
        let next_memory = next_memory[slice.start * Self::SLOTS..].par_chunks_mut(Self::SLOTS);
        let next = (&mut state.positions[slice.clone()], &mut state.velocities[slice.clone()]);
        let grains = (next, next_memory, slice).into_par_iter().with_min_len(BATCH);
        grains.for_each(|((position, velocity), next_memory, index)| {
            let grain = Grain {
                grains: self,
                dt: step.dt,
                spin: spin_of(index),
                acceleration: Vec3A::ZERO,
                spin_acceleration: Vec3A::ZERO,
                load: 0.0,
                contacts: 0,
                memory: memory_of(index),
                next_memory,
            };
            (*position, *velocity) =
                grain.moved((cells, sorted, surroundings), spin_of, index, step);
        });
    }
}
