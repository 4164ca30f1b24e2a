//! A point cloud's arrays, to and from the neutral form.
//!
//! The velocity column is the file's own data, which is drawn and handed back but moves nothing.
//! The motion that the pointer causes is in `extra`.

use super::settings;
use crate::particles::{Particles, Vertex};
use crate::physics;
use crate::scene::Layer;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// A point's `extra` values: its home, then its [`Swing`].
const EXTRA: usize = 9;
/// About how many points the range of heights is judged by.
const HEIGHT_SAMPLES: usize = 4096;

/// `kernels/models/cloud/cloud.cl` has the same layout, and the meanings.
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
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Swing {
    pub offset: Vec3,
    pub motion: Vec3,
}

/// The `extra` values of a point that has been in a cloud before.
fn saved(particles: &Particles, index: usize) -> Option<&[f32]> {
    (particles.extra.len() == EXTRA * particles.len())
        .then(|| &particles.extra[EXTRA * index..][..EXTRA])
}

/// Each point as it is drawn at rest. Its level is its height, or its y in a flat cloud.
pub fn homes(particles: &Particles) -> impl Iterator<Item = Vertex> {
    let home = move |index| {
        saved(particles, index).map_or_else(|| particles.position[index].into(), Vec3::from_slice)
    };
    // The outer hundredths are left out, so that a stray point does not wash out the colours.
    let range = |axis: usize| {
        let sample = (0..particles.len()).step_by(particles.len() / HEIGHT_SAMPLES + 1);
        let mut heights: Vec<f32> = sample.map(|index| home(index)[axis]).collect();
        heights.sort_by(f32::total_cmp);
        let strays = heights.len() / 100;
        let (low, high) = (*heights.get(strays)?, heights[heights.len() - 1 - strays]);
        (high > low).then_some((axis, low, high))
    };
    let range = range(2).or_else(|| range(1));
    (0..particles.len()).map(move |index| {
        let home = home(index);
        let level = range.map_or(1.0, |(axis, low, high)| (home[axis] - low) / (high - low));
        Vertex {
            position: home.into(),
            level: level.clamp(0.0, 1.0),
            velocity: particles.velocity.get(index).copied().unwrap_or_default(),
            tint: physics::tint(particles, index),
        }
    })
}

pub fn swings(particles: &Particles) -> impl Iterator<Item = Swing> {
    (0..particles.len()).map(|index| {
        saved(particles, index).map_or_else(Swing::default, |extra| Swing {
            offset: Vec3::from_slice(&extra[3..]),
            motion: Vec3::from_slice(&extra[6..]),
        })
    })
}

/// The state of some points.
pub fn particles(homes: &[Vertex], swings: &[Swing]) -> Particles {
    let mut points = Particles::default();
    for (home, swing) in homes.iter().zip(swings) {
        let moved = (Vec3::from(home.position) + swing.offset).into();
        // Adding a zero would turn -0 into 0.
        points.position.push(if swing.offset == Vec3::ZERO { home.position } else { moved });
        points.velocity.push(home.velocity);
        points.extra.extend(home.position);
        points.extra.extend(bytemuck::cast::<Swing, [f32; 6]>(*swing));
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_spring_has_the_kernels_layout() {
        let layouts = [layout!(Spring = "Spring" {
            frequency, damping, scatter, rest, seed,
        })];
        let files = sources!("gpu/vertex", "gpu/random", "physics/pointer", "models/cloud/cloud");
        check(&files, &[], &layouts).unwrap();
    }
}
