//! Bilinear resizing of a finished picture, for a render scale other than 100%.

use super::workers::Workers;
use multiversion::multiversion;

/// For each of `to` pixels, the two of `from` that it lies between, and the second's share in 256ths.
fn neighbours(from: usize, to: usize) -> Vec<(u32, u32, u32)> {
    let (scale, last) = (from as f32 / to as f32, from as u32 - 1);
    let of_pixel = |pixel: usize| {
        let place = ((pixel as f32 + 0.5) * scale - 0.5).clamp(0.0, last as f32);
        (place as u32, last.min(place as u32 + 1), (place.fract() * 256.0).round() as u32)
    };
    (0..to).map(of_pixel).collect()
}

/// Mixes two pixels of four bytes, two bytes at a time.
#[inline(always)]
fn mix(first: u32, second: u32, share: u32) -> u32 {
    const EVEN: u32 = 0x00FF_00FF;
    let even = |a: u32, b: u32| (a & EVEN) * (256 - share) + (b & EVEN) * share + 0x0080_0080;
    even(first, second) >> 8 & EVEN | even(first >> 8, second >> 8) & !EVEN
}

#[multiversion(targets("x86_64+avx2"))]
fn mix_rows([first, second]: [&[u32]; 2], share: u32, row: &mut [u32]) {
    for ((pixel, &first), &second) in row.iter_mut().zip(first).zip(second) {
        *pixel = mix(first, second, share);
    }
}

#[derive(Default)]
pub struct Resizer {
    /// The picture with its new width and its old height.
    widened: Vec<u32>,
    resized: Vec<u32>,
}

impl Resizer {
    pub fn resize(
        &mut self,
        workers: &Workers,
        pixels: &[u32],
        from_width: usize,
        (width, height): (usize, usize),
    ) -> &[u32] {
        let from_height = pixels.len() / from_width;
        let (columns, rows) = (neighbours(from_width, width), neighbours(from_height, height));
        self.widened.resize(width * from_height, 0);
        workers.for_each_row((&mut self.widened, width), |y, row, (): &mut ()| {
            let from = &pixels[y * from_width..][..from_width];
            for (pixel, &(first, second, share)) in row.iter_mut().zip(&columns) {
                *pixel = mix(from[first as usize], from[second as usize], share);
            }
        });
        self.resized.resize(width * height, 0);
        workers.for_each_row((&mut self.resized, width), |y, row, (): &mut ()| {
            let (first, second, share) = rows[y];
            mix_rows([first, second].map(|y| &self.widened[y as usize * width..]), share, row);
        });
        &self.resized
    }
}

#[cfg(test)]
mod tests {
    use super::{Resizer, Workers};

    #[test]
    fn each_byte_is_interpolated_by_itself_in_both_directions() {
        let pixel = |across: u8, down: u8| u32::from_le_bytes([across, down, 255 - across, 255]);
        let corners = [pixel(0, 0), pixel(200, 0), pixel(0, 100), pixel(200, 100)];
        let expected = [0, 25, 75, 100].map(|down| [0, 50, 150, 200].map(|it| pixel(it, down)));
        let (mut resizer, workers) = (Resizer::default(), Workers::new().unwrap());
        assert_eq!(resizer.resize(&workers, &corners, 2, (4, 4)), expected.as_flattened());
        assert_eq!(resizer.resize(&workers, &corners, 2, (1, 1)), [pixel(100, 50)]);
    }
}
