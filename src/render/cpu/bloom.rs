//! The bloom of `render::bloom` and `shaders/render/bloom.glsl`, on the CPU.

use super::ROWS_PER_TASK;
use super::image::{HalfImage, Image, Rows};
use super::resample::{Resampler, Scale, Scratch};
use crate::render::bloom::{KEPT, UPWARD_REACH, halvings};
use glam::{Vec2, vec2};
use rayon::prelude::*;

/// The offset and weight of each sample that is taken for a level.
fn samples(level: usize) -> Vec<(Vec2, f32)> {
    let pairs = |offsets: &[Vec2], weight: f32| -> Vec<_> {
        offsets.iter().flat_map(|&offset| [(offset, weight), (-offset, weight)]).collect()
    };
    match level {
        0 => vec![(Vec2::ZERO, 1.0)],
        1 => pairs(&[vec2(1.0, 1.0), vec2(1.0, -1.0)], 0.25),
        _ => [
            vec![(Vec2::ZERO, 0.3)],
            pairs(&[vec2(1.3, 0.0), vec2(0.65, 1.126), vec2(-0.65, 1.126)], 0.55 / 6.0),
            pairs(&[vec2(0.0, 2.47), vec2(2.139, 1.235), vec2(2.139, -1.235)], 0.15 / 6.0),
        ]
        .concat(),
    }
}

/// Blurs `from` into the image of a level.
fn resample(from: &dyn Rows, (level, to): (usize, &mut Image), scale: Scale) {
    let (reach, kept) = if scale == Scale::Half { (1.0, 0.0) } else { (UPWARD_REACH, KEPT) };
    let scaled = |(offset, weight)| (offset * reach, weight * (1.0 - kept));
    let resampler = Resampler { scale, samples: samples(level).into_iter().map(scaled).collect() };
    let rows = to.values.par_chunks_mut(3 * to.width).enumerate().with_min_len(ROWS_PER_TASK);
    rows.for_each_init(Scratch::default, |scratch, (y, row)| {
        resampler.blend_row(from, y, (row, kept), scratch);
    });
}

#[derive(Default)]
pub struct Bloom {
    scene_size: (usize, usize),
    /// From half size down.
    levels: Vec<Image>,
}

impl Bloom {
    /// Returns the halo.
    pub fn spread(&mut self, scene: &HalfImage) -> &Image {
        let (width, height) = scene.size();
        if std::mem::replace(&mut self.scene_size, (width, height)) != (width, height) {
            // Each level is at exactly half the scale, so it must be rounded up to cover the scene.
            let level = |it: u32| Image::new(width.div_ceil(1 << it), height.div_ceil(1 << it));
            self.levels = halvings(height as u32).map(level).collect();
        }
        let mut from: &dyn Rows = scene;
        for (level, image) in self.levels.iter_mut().enumerate() {
            resample(from, (level, image), Scale::Half);
            from = image;
        }
        for level in (1..self.levels.len()).rev() {
            let (larger, smaller) = self.levels.split_at_mut(level);
            resample(&smaller[0], (level - 1, &mut larger[level - 1]), Scale::Double);
        }
        &self.levels[0]
    }
}
