//! The pools to and from [`Particles`], for exports, checkpoints and a change of device.

use super::params::{AGE_ZERO, IS_ALIVE};
use super::{StatefulEmitters, Words};
use crate::particles::{Particles, Vertex, WAITING};
use crate::ranges::overlap;
use anyhow::Result;
use std::ops::Range;

/// The `extra` values of a particle. Each holds 24 bits exactly, so together they hold three words:
/// its status, its tint, and the next brood of its pool's ring.
const EXTRA: usize = 4;

fn to_extra(words: [u32; 3]) -> [f32; EXTRA] {
    let bits = words.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word));
    std::array::from_fn(|part| (bits >> (24 * part) & 0xff_ffff) as f32)
}

fn from_extra(extra: &[f32]) -> [u32; 3] {
    let bits = extra.iter().rfold(0, |bits, &part| bits << 24 | part as u128 & 0xff_ffff);
    std::array::from_fn(|word| (bits >> (32 * word)) as u32)
}

fn words([x, y, z]: [f32; 3], last: u32) -> Words {
    [x.to_bits(), y.to_bits(), z.to_bits(), last]
}

impl StatefulEmitters {
    pub(super) fn save(&self, wanted: Range<usize>) -> Result<Particles> {
        let (gpu, mut particles) = (&self.gpu, Particles::default());
        let vertices = gpu.buffer::<Vertex>(wanted.len())?;
        self.publish_part(&vertices, wanted.start, &wanted)?;
        let vertices = gpu.read::<Vertex>(&vertices, 0..wanted.len())?;
        particles.life = vertices.iter().map(|vertex| vertex.level.max(0.0)).collect();
        for (rules, memory) in self.rules.iter().zip(&self.memory) {
            let (range, part) = (&rules.pool.range, overlap(&rules.pool.range, &wanted));
            if part.is_empty() {
                continue;
            }
            let plane = |plane: usize| {
                let first = plane * range.len() + part.start - range.start;
                gpu.read::<Words>(&memory.planes, first..first + part.len())
            };
            let ring = memory.events.as_ref().map(|it| it.ring.read(gpu, 0..1)).transpose()?;
            let next_brood = ring.map_or(0, |ring| ring[0]);
            for ([position @ .., status], [velocity @ .., tint]) in
                plane(0)?.into_iter().zip(plane(1)?)
            {
                let (is_alive, [red, green, blue, _]) = (status != 0, tint.to_ne_bytes());
                particles.position.push(if is_alive {
                    position.map(f32::from_bits)
                } else {
                    WAITING
                });
                particles.velocity.push(if is_alive {
                    velocity.map(f32::from_bits)
                } else {
                    [0.0; 3]
                });
                particles.color.push([red, green, blue]);
                particles.extra.extend(to_extra([status, tint, next_brood]));
            }
        }
        Ok(particles)
    }

    /// Particles that come from a file or from the classic path have no status. Each of those starts
    /// with the share of its life that it has left, and its emitter's colour.
    pub(super) fn restore(&self, first: usize, particles: &Particles) -> Result<()> {
        for (rules, memory) in self.rules.iter().zip(&self.memory) {
            let range = &rules.pool.range;
            let used = range.start..range.start + rules.pool.slots;
            let part = overlap(&used, &(first..first + particles.len()));
            if part.is_empty() {
                continue;
            }
            let tint =
                rules.emitter.color.extend(0.0).to_array().map(|it| (255.0 * it).round() as u8);
            let stored = |index: usize| {
                if particles.extra_width() == EXTRA {
                    return from_extra(&particles.extra[EXTRA * index..][..EXTRA]);
                }
                let life = particles.life.get(index).map_or(1.0, |life| life.clamp(0.0, 1.0));
                let age = ((1.0 - life) * rules.params.life_steps as f32) as u32;
                let status = if life > 0.0 { IS_ALIVE | (AGE_ZERO + age.max(1)) } else { 0 };
                [status, u32::from_ne_bytes(tint), 0]
            };
            let mut planes = [Vec::new(), Vec::new()];
            for index in part.start - first..part.end - first {
                let [status, tint, _] = stored(index);
                let position = if status == 0 { [0.0; 3] } else { particles.position[index] };
                planes[0].push(words(position, status));
                planes[1]
                    .push(words(particles.velocity.get(index).copied().unwrap_or_default(), tint));
            }
            for (plane, words) in planes.iter().enumerate() {
                self.gpu.write(
                    &memory.planes,
                    plane * range.len() + part.start - range.start,
                    words,
                )?;
            }
            if let Some(events) = &memory.events {
                self.gpu.write(events.ring.bytes(), 0, &stored(part.start - first)[2..])?;
            }
        }
        Ok(())
    }
}
