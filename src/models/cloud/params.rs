//! A point cloud's arrays, to and from the neutral form.
//!
//! The velocity column is the file's own data, which is drawn and handed back but moves nothing.
//! The motion that the pointer causes is in `extra`, which a cloud at rest does not have.

use super::settings;
use crate::particles::{Particles, without_strays};
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use std::borrow::Cow;

/// A point's `extra` values: its home, then its [`Swing`].
const EXTRA: usize = 9;
/// The pointer leaves a larger cloud alone, since its swings would take gigabytes.
pub const MOST_SWINGING: usize = 1 << 26;
/// About how many points the range of heights is judged by.
const HEIGHT_SAMPLES: usize = 4096;

/// `kernels/models/cloud/cloud.cl` has the same layout, and explains the fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Spring {
    pub frequency: f32,
    pub damping: f32,
    pub scatter: f32,
    pub rest: f32,
    pub seed: u32,
}

impl Spring {
    /// `None` if the scene has another model.
    pub fn new(layer: &Layer) -> Option<Self> {
        let cloud = layer.model.get::<settings::Cloud>()?;
        Some(Self {
            frequency: cloud.frequency,
            damping: cloud.damping,
            scatter: cloud.scatter,
            rest: 1e-6 * layer.look.extent,
            seed: layer.seed as u32,
        })
    }
}

/// How far a point is from home, and how quickly that changes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Swing {
    pub offset: Vec3,
    pub motion: Vec3,
}

/// Whether the points have been in a cloud before, which was swinging.
fn has_swings(particles: &Particles) -> bool {
    !particles.is_empty() && particles.extra.len() == EXTRA * particles.len()
}

/// The points' places at rest.
pub fn homes(particles: &Particles) -> Cow<'_, [[f32; 3]]> {
    match has_swings(particles) {
        true => particles.extra.chunks(EXTRA).map(|it| [it[0], it[1], it[2]]).collect(),
        false => Cow::Borrowed(&particles.position),
    }
}

/// One for each point, or none for a cloud at rest.
pub fn swings(particles: &Particles) -> Vec<Swing> {
    let saved = if has_swings(particles) { &particles.extra[..] } else { &[] };
    let swing = |it: &[f32]| Swing {
        offset: Vec3::from_slice(&it[3..]),
        motion: Vec3::from_slice(&it[6..]),
    };
    saved.chunks(EXTRA).map(swing).collect()
}

/// The points' velocities, or none if all their bits are zero.
pub fn velocities(particles: &Particles) -> &[[f32; 3]] {
    let bytes: &[u8] = bytemuck::cast_slice(&particles.velocity);
    let is_zero = bytes.chunks(4096).all(|run| *run == [0; 4096][..run.len()]);
    if is_zero { &[] } else { &particles.velocity }
}

/// What gives a point its level: its height, or its y in a flat cloud. The kernels' file has the
/// same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Heights {
    axis: u32,
    low: f32,
    /// 0 if all the points are level.
    span: f32,
}

impl Heights {
    pub fn new(homes: &[[f32; 3]]) -> Self {
        // Strays and the outer hundredths are left out, so that they do not wash out the colours.
        let sample = homes.iter().step_by(homes.len() / HEIGHT_SAMPLES + 1);
        let sample = without_strays(sample.map(|&home| home.into()).collect());
        let along = |axis: u32| {
            let mut heights: Vec<f32> = sample.iter().map(|home| home[axis as usize]).collect();
            heights.sort_by(f32::total_cmp);
            let strays = heights.len() / 100;
            let (low, high) = (*heights.get(strays)?, heights[heights.len() - 1 - strays]);
            (high > low).then_some(Self { axis, low, span: high - low })
        };
        along(2).or_else(|| along(1)).unwrap_or_else(Self::zeroed)
    }

    pub fn level(&self, home: [f32; 3]) -> f32 {
        let height = home[self.axis as usize] - self.low;
        if self.span > 0.0 { (height / self.span).clamp(0.0, 1.0) } else { 1.0 }
    }
}

/// The state of some points. `velocity` and `swings` may be empty.
pub fn particles(homes: Vec<[f32; 3]>, velocity: Vec<[f32; 3]>, swings: &[Swing]) -> Particles {
    let velocity = if velocity.is_empty() { vec![[0.0; 3]; homes.len()] } else { velocity };
    let mut points = Particles { position: homes, velocity, ..Particles::default() };
    for (position, swing) in points.position.iter_mut().zip(swings) {
        points.extra.extend(*position);
        points.extra.extend(bytemuck::cast::<Swing, [f32; 6]>(*swing));
        // Adding a zero would turn -0 into 0.
        if swing.offset != Vec3::ZERO {
            *position = (Vec3::from(*position) + swing.offset).into();
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layouts() {
        let layouts = [
            layout!(Spring = "Spring" {
                frequency, damping, scatter, rest, seed,
            }),
            layout!(Heights = "Heights" { axis, low, span }),
        ];
        let files = sources!("gpu/vertex", "gpu/random", "physics/pointer", "models/cloud/cloud");
        check(&files, &[], &layouts).unwrap();
    }
}
