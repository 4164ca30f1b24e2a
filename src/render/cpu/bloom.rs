//! The bloom of `render::bloom` and `shaders/render/bloom.glsl`, on the CPU.

use super::image::{HalfImage, Image};
use super::resample::{Resampler, Scale, Scratch};
use super::workers::{BAND, Workers};
use crate::render::bloom::{KEPT, UPWARD_REACH, halvings};
use glam::{Vec2, vec2};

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

/// What makes a level's image, and the share of that image that it keeps.
fn resampler(level: usize, scale: Scale) -> (Resampler, f32) {
    let (reach, kept) = if scale == Scale::Half { (1.0, 0.0) } else { (UPWARD_REACH, KEPT) };
    let scaled = |(offset, weight)| (offset * reach, weight * (1.0 - kept));
    (Resampler { scale, samples: samples(level).into_iter().map(scaled).collect() }, kept)
}

/// Blurs `from` into the image of a level.
fn resample(workers: &Workers, from: &Image, (level, to): (usize, &mut Image), scale: Scale) {
    let (resampler, kept) = resampler(level, scale);
    workers.for_each_row((&mut to.values, 3 * to.width), |y, row, scratch| {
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
    /// Fills `texels` with a scene, and halves each band while the next is read. `read` is given the
    /// number of a band's first row.
    pub fn take_in(
        &mut self,
        workers: &Workers,
        (texels, width): (&mut [[u32; 2]], usize),
        read: impl Fn(usize, &mut [[u32; 2]]),
    ) {
        let height = texels.len() / width;
        if std::mem::replace(&mut self.scene_size, (width, height)) != (width, height) {
            // Each level is at exactly half the scale, so it must be rounded up to cover the scene.
            let level = |it: u32| Image::new(width.div_ceil(1 << it), height.div_ceil(1 << it));
            self.levels = halvings(height as u32).map(level).collect();
        }
        let bands = texels.chunks_mut(2 * BAND * width).enumerate().map(|(band, texels)| {
            read(2 * BAND * band, texels);
            HalfImage { width, texels }
        });
        // The first level averages blocks of four texels, so no band needs another's rows.
        let ((resampler, kept), half) = (resampler(0, Scale::Half), &mut self.levels[0]);
        let row_len = 3 * half.width;
        let halve = |(band, rows): &mut (HalfImage, &mut [f32]), scratch: &mut Scratch| {
            for (y, row) in rows.chunks_mut(row_len).enumerate() {
                resampler.blend_row(band, y, (row, kept), scratch);
            }
        };
        workers.run(bands.zip(half.values.chunks_mut(BAND * row_len)), halve, drop);
    }

    /// Returns the halo of the scene that was taken in.
    pub fn spread(&mut self, workers: &Workers) -> &Image {
        for level in 1..self.levels.len() {
            let (larger, smaller) = self.levels.split_at_mut(level);
            resample(workers, &larger[level - 1], (level, &mut smaller[0]), Scale::Half);
        }
        for level in (1..self.levels.len()).rev() {
            let (larger, smaller) = self.levels.split_at_mut(level);
            resample(workers, &smaller[0], (level - 1, &mut larger[level - 1]), Scale::Double);
        }
        &self.levels[0]
    }
}
