//! Halving and doubling a picture, through a set of bilinear samples. Halving rounds a size up.

use super::image::Rows;
use glam::Vec2;
use multiversion::multiversion;

/// Each channel of a row repeats its end texels this often, which is past the farthest sample.
const MARGIN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Half,
    Double,
}

pub struct Resampler {
    pub scale: Scale,
    /// Each has an offset, in the source's texels, and a weight.
    pub samples: Vec<(Vec2, f32)>,
}

/// Rows that one thread reuses.
#[derive(Default)]
pub struct Scratch {
    source: [Vec<f32>; 2],
    /// One channel, interpolated between two rows, with margins.
    between: Vec<f32>,
    /// The sums for the target's even and odd columns, at the source's width. Halving uses one.
    sums: [Vec<f32>; 2],
}

impl Resampler {
    /// Sets row `y` of the target to the samples, plus this share of what it held.
    pub fn blend_row(
        &self,
        source: &dyn Rows,
        y: usize,
        (row, kept): (&mut [f32], f32),
        scratch: &mut Scratch,
    ) {
        let (Scratch { source: [below, above], between, sums }, (width, height)) =
            (scratch, source.size());
        // Where the pixels' centres lie among the texels.
        let (centre, columns) = match self.scale {
            Scale::Half => (2.0 * y as f32 + 0.5, &[0.5][..]),
            Scale::Double => (0.5 * y as f32 - 0.25, &[-0.25, 0.25][..]),
        };
        between.resize(width + 2 * MARGIN, 0.0);
        sums.iter_mut().for_each(|sums| sums.resize(3 * width, 0.0));
        for (index, &(offset, weight)) in self.samples.iter().enumerate() {
            let y = (centre + offset.y).clamp(0.0, (height - 1) as f32);
            let rows = [source.row(y as usize, below), source.row(y.ceil() as usize, above)];
            for start in [0, width, 2 * width] {
                let channel = rows.map(|row| &row[start..]);
                interpolate(channel, y.fract(), weight, &mut between[MARGIN..][..width], false);
                let (first, last) = (between[MARGIN], between[MARGIN + width - 1]);
                between[..MARGIN].fill(first);
                between[MARGIN + width..].fill(last);
                for (column, sums) in columns.iter().zip(&mut *sums) {
                    let x = MARGIN as f32 + column + offset.x;
                    let pair = [&between[x as usize..], &between[x as usize + 1..]];
                    interpolate(pair, x.fract(), 1.0, &mut sums[start..][..width], index > 0);
                }
            }
        }
        for (channel, row) in row.chunks_mut(row.len() / 3).enumerate() {
            let [even, odd] = sums.each_ref().map(|sums| &sums[channel * width..][..width]);
            match self.scale {
                Scale::Half => blend_even(even, row, kept),
                Scale::Double => blend_interleaved([even, odd], row, kept),
            }
        }
    }
}

/// Mixes two rows, with this share of the second, and either adds that to `out` or replaces it.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn interpolate([first, second]: [&[f32]; 2], share: f32, weight: f32, out: &mut [f32], adds: bool) {
    let weights = [weight * (1.0 - share), weight * share];
    for ((out, first), second) in out.iter_mut().zip(first).zip(second) {
        let mixed = weights[0] * first + weights[1] * second;
        *out = if adds { *out + mixed } else { mixed };
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn blend_even(filtered: &[f32], row: &mut [f32], kept: f32) {
    let (pairs, rest) = filtered.as_chunks();
    for (pixel, [even, _]) in row.iter_mut().zip(pairs) {
        *pixel = kept * *pixel + even;
    }
    if let ([even], Some(last)) = (rest, row.last_mut()) {
        *last = kept * *last + even;
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn blend_interleaved([even, odd]: [&[f32]; 2], row: &mut [f32], kept: f32) {
    let (pairs, rest) = row.as_chunks_mut();
    for (([left, right], even), odd) in pairs.iter_mut().zip(even).zip(odd) {
        (*left, *right) = (kept * *left + even, kept * *right + odd);
    }
    if let [last] = rest {
        *last = kept * *last + even[even.len() - 1];
    }
}
