//! The CPU reference for `kernels/engine/filter.cl`.

use crate::scene::Filter;
use glam::{IVec2, IVec4};
use rayon::prelude::*;

const DITHER: i32 = 8;
const BINOMIAL: [i32; 5] = [1, 4, 6, 4, 1];

struct Frame<'a> {
    pixels: &'a [[u8; 4]],
    size: IVec2,
}

impl Frame<'_> {
    #[inline]
    fn pixel(&self, x: i32, y: i32) -> IVec4 {
        let (x, y) = (x.clamp(0, self.size.x - 1), y.clamp(0, self.size.y - 1));
        let [red, green, blue, _] = self.pixels[(y * self.size.x + x) as usize];
        IVec4::new(red.into(), green.into(), blue.into(), 0)
    }

    /// The sum over a square about a pixel, with these weights both ways.
    #[inline]
    fn around<const N: usize>(&self, x: i32, y: i32, weights: [i32; N]) -> IVec4 {
        let (mut sum, radius) = (IVec4::ZERO, N as i32 / 2);
        for row in 0..N {
            for column in 0..N {
                let pixel = self.pixel(x + column as i32 - radius, y + row as i32 - radius);
                sum += pixel * (weights[row] * weights[column]);
            }
        }
        sum
    }

    fn relief(&self, x: i32, y: i32) -> IVec4 {
        9 * self.pixel(x, y) - self.around(x, y, [1; 3])
    }
}

pub fn filter(filter: Filter, pixels: &[[u8; 4]], (width, height): (u32, u32)) -> Vec<[u8; 4]> {
    let frame = Frame { pixels, size: IVec2::new(width as i32, height as i32) };
    let mut filtered = vec![[0; 4]; pixels.len()];
    filtered.par_chunks_mut(width as usize).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let (x, y) = (x as i32, y as i32);
            let color = match filter {
                Filter::None => frame.pixel(x, y),
                Filter::Edges => 3 * (frame.relief(x, y).abs() - DITHER),
                Filter::Blur => (frame.around(x, y, BINOMIAL) + 128) / 256,
                Filter::Sharpen => frame.pixel(x, y) + frame.relief(x, y) / 4,
            };
            let color = color.clamp(IVec4::ZERO, IVec4::splat(255));
            *pixel = [color.x as u8, color.y as u8, color.z as u8, 255];
        }
    });
    filtered
}
