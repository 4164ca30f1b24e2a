//! Pictures of linear light in the host's memory.

use multiversion::multiversion;

/// 4,000 as a half float. The shaders also stop there, since an infinite light would never fade.
const MOST_LIGHT: i32 = 0x6BD0;

/// A picture that is read a row at a time. A row has all its reds, then its greens and its blues.
pub trait Rows: Sync {
    fn size(&self) -> (usize, usize);
    /// `scratch` is for a row that has to be converted.
    fn row<'a>(&'a self, y: usize, scratch: &'a mut Vec<f32>) -> &'a [f32];
}

pub struct Image {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Image {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, values: vec![0.0; 3 * width * height] }
    }
}

impl Rows for Image {
    fn size(&self) -> (usize, usize) {
        (self.width, self.values.len() / (3 * self.width))
    }

    fn row<'a>(&'a self, y: usize, _: &'a mut Vec<f32>) -> &'a [f32] {
        &self.values[3 * self.width * y..][..3 * self.width]
    }
}

/// Rows of an RGBA16F texture.
#[derive(Clone, Copy)]
pub struct HalfImage<'a> {
    pub width: usize,
    /// Each has red and green, then blue and alpha.
    pub texels: &'a [[u32; 2]],
}

impl HalfImage<'_> {
    pub fn decode_row(&self, y: usize, row: &mut Vec<f32>) {
        row.resize(3 * self.width, 0.0);
        decode(&self.texels[y * self.width..][..self.width], row);
    }
}

impl Rows for HalfImage<'_> {
    fn size(&self) -> (usize, usize) {
        (self.width, self.texels.len() / self.width)
    }

    fn row<'a>(&'a self, y: usize, scratch: &'a mut Vec<f32>) -> &'a [f32] {
        self.decode_row(y, scratch);
        scratch
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn decode(texels: &[[u32; 2]], row: &mut [f32]) {
    let (reds, rest) = row.split_at_mut(texels.len());
    let (greens, blues) = rest.split_at_mut(texels.len());
    for ((([first, second], red), green), blue) in texels.iter().zip(reds).zip(greens).zip(blues) {
        [*red, *green, *blue] =
            [light(*first as i16), light((first >> 16) as i16), light(*second as i16)];
    }
}

/// A half float's value, from 0 to the most light. Unlike a library's conversion, it vectorises.
#[inline(always)]
fn light(half: i16) -> f32 {
    const EXPONENT_BIAS: i32 = (127 - 15) << 23;
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    let normal =
        f32::from_bits(((i32::from(half).clamp(0, MOST_LIGHT) << 13) + EXPONENT_BIAS) as u32);
    let subnormal = 2.0 * normal - LEAST_NORMAL;
    if subnormal < normal { subnormal } else { normal }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_half_float_is_decoded_exactly_and_then_limited() {
        for bits in 0..=u16::MAX {
            let exact = exr::prelude::f16::from_bits(bits).to_f32();
            let light = super::light(bits as i16);
            assert!((0.0..=4000.0).contains(&light));
            assert!(exact.is_nan() || light == exact.clamp(0.0, 4000.0), "{bits:#x}");
        }
    }
}
