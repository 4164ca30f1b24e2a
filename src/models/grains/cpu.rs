//! The CPU reference for `kernels/models/grains/grains.cl`.

use super::params::Grains;
use crate::physics::Step;
use crate::physics::grid::cpu::{BATCH, Bodies, Cells, Grid, Reference, confine};
use crate::physics::grid::params::GridModel;
use crate::physics::pointer;
use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;
use std::ops::Range;

const SHEAR_SHARE: f32 = 2.0 / 7.0;
const MANY_CONTACTS: f32 = 8.0;

/// One grain's contacts, as a step finds them.
struct Contacts<'a> {
    grains: &'a Grains,
    dt: f32,
    memory: &'a [Vec4],
    next_memory: &'a mut [Vec4],
    count: usize,
}

impl Contacts<'_> {
    /// The acceleration of the grain relative to its partner.
    #[inline]
    fn touch(&mut self, partner: f32, normal: Vec3A, overlap: f32, velocity: Vec3A) -> Vec3A {
        let Grains { stiffness, damping, friction, .. } = *self.grains;
        let closing = -velocity.dot(normal);
        let push = (stiffness * overlap + damping * closing.min(overlap / self.dt)).max(0.0);

        let slot = self.next_memory.get_mut(self.count);
        let known = self.memory.iter().find(|known| known.w == partner && slot.is_some());
        let shear = known.map_or(Vec3A::ZERO, |&known| Vec3A::from_vec4(known));
        let slip = velocity + normal * closing;
        let (spring, limit) = (SHEAR_SHARE * stiffness, friction * push);
        let shear = at_most(shear - normal * shear.dot(normal) + slip * self.dt, limit / spring);
        if let Some(slot) = slot {
            *slot = shear.extend(partner);
            self.count += 1;
        }
        normal * push - at_most(shear * spring + slip * (SHEAR_SHARE * damping), limit)
    }
}

#[inline]
fn at_most(vector: Vec3A, limit: f32) -> Vec3A {
    let length_squared = vector.length_squared();
    if length_squared > limit * limit { vector * (limit / length_squared.sqrt()) } else { vector }
}

fn moved(
    mut contacts: Contacts,
    cells: &Cells,
    sorted: &Bodies,
    index: usize,
    step: &Step,
) -> (Vec4, Vec4) {
    let (me, motion) = (sorted.positions[index], sorted.velocities[index]);
    let (position, diameter) = (me.truncate(), cells.layout.reach);
    let (low, high) = (cells.layout.low.truncate(), cells.layout.high.truncate());
    let outer = contacts.grains.gravity.truncate() + pointer::force(&step.pointer, position);
    let mut acceleration = Vec3A::from(outer);

    for (axis, inward) in Vec3A::AXES.into_iter().enumerate() {
        let (to_low, to_high) = (position[axis] - low[axis], high[axis] - position[axis]);
        let overlap = 0.5 * diameter - to_low.min(to_high);
        if overlap > 0.0 {
            let (wall, normal) = if to_low < to_high { (-1.0, inward) } else { (-4.0, -inward) };
            acceleration +=
                contacts.touch(wall - axis as f32, normal, overlap, Vec3A::from_vec4(motion));
        }
    }
    cells.search(position, |run| {
        for j in run {
            let other = sorted.positions[j];
            let offset = Vec3A::from_vec4(me - other);
            if offset.length_squared() < diameter * diameter && j != index {
                let distance = offset.length();
                let upright = if me.w > other.w { Vec3A::Z } else { Vec3A::NEG_Z };
                let normal = if distance > 1e-6 * diameter { offset / distance } else { upright };
                let velocity = Vec3A::from_vec4(motion - sorted.velocities[j]);
                acceleration +=
                    0.5 * contacts.touch(other.w, normal, diameter - distance, velocity);
            }
        }
    });
    contacts.next_memory[contacts.count..].fill(Vec4::ZERO);

    let velocity = motion.truncate() + Vec3::from(acceleration) * step.dt;
    let (position, velocity) = confine(low, high, position + velocity * step.dt, velocity);
    (position.extend(me.w), velocity.extend(contacts.count as f32 / MANY_CONTACTS))
}

impl Reference for Grains {
    const PASSES: usize = 1;

    fn pass(&self, _pass: usize, slice: Range<usize>, grid: &mut Grid, step: &Step) {
        let Grid { cells, sorted, state, origins, memory: [memory, next_memory], .. } = grid;
        let next_memory = next_memory[slice.start * Self::SLOTS..].par_chunks_mut(Self::SLOTS);
        let next = (&mut state.positions[slice.clone()], &mut state.velocities[slice.clone()]);
        let grains = (next, next_memory, slice).into_par_iter().with_min_len(BATCH);
        grains.for_each(|((position, velocity), next_memory, index)| {
            let memory = &memory[origins[index] as usize * Self::SLOTS..][..Self::SLOTS];
            let contacts = Contacts { grains: self, dt: step.dt, memory, next_memory, count: 0 };
            (*position, *velocity) = moved(contacts, cells, sorted, index, step);
        });
    }
}
