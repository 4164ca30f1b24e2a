//! `shaders/render/tone_map.frag` on the CPU.

use super::image::{HalfImage, Image, Rows};
use super::resample::{Resampler, Scale, Scratch};
use super::workers::{BAND, Workers};
use glam::{Vec2, Vec3};
use multiversion::multiversion;

/// The default background, at the bottom of the picture and at the top.
const GRADIENT: [Vec3; 2] = [Vec3::new(0.0016, 0.0019, 0.0042), Vec3::new(0.0003, 0.0004, 0.0012)];
/// Roberts's R2 sequence, as fractions of 2^32.
const DITHER_STEPS: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA6];
/// Adding this to a small float rounds it, and leaves the whole number in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Fills BGRA8 pixels, from the top row down, with the weighted sum of a scene and its halo.
/// Each finished band goes to `write`, with the number of its first row.
pub fn tone_map(
    workers: &Workers,
    (scene, halo): (HalfImage, &Image),
    weights: [f32; 2],
    pixels: &mut [u32],
    write: impl Fn(usize, &[u32]),
) {
    let (width, height) = scene.size();
    let enlarge = Resampler { scale: Scale::Double, samples: vec![(Vec2::ZERO, weights[1])] };
    let fill = |(band, pixels): &mut (usize, &mut [u32]), (light, scratch): &mut (_, Scratch)| {
        for (y, row) in (0..height - *band * BAND).rev().zip(pixels.chunks_mut(width)) {
            scene.decode_row(y, light);
            enlarge.blend_row(halo, y, (light, weights[0]), scratch);
            let background = GRADIENT[0].lerp(GRADIENT[1], (y as f32 + 0.5) / height as f32);
            encode_row(light, background, y as u32, row);
        }
    };
    let bands = pixels.chunks_mut(BAND * width).enumerate();
    workers.run(bands, fill, |(band, pixels)| write(band * BAND, pixels));
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn encode_row(light: &[f32], background: Vec3, y: u32, pixels: &mut [u32]) {
    let (reds, rest) = light.split_at(pixels.len());
    let (greens, blues) = rest.split_at(pixels.len());
    let [across, up] = DITHER_STEPS;
    let mut noise = (across / 2).wrapping_add(up / 2).wrapping_add(up.wrapping_mul(y));
    for (((pixel, red), green), blue) in pixels.iter_mut().zip(reds).zip(greens).zip(blues) {
        let [red, green, blue] = [red + background.x, green + background.y, blue + background.z];
        let (bleed, dither) = (0.006 * (red + green + blue), fraction(noise >> 9) - 0.5);
        let (red, green, blue) =
            (level(red + bleed, dither), level(green + bleed, dither), level(blue + bleed, dither));
        *pixel = (blue | green << 8 | red << 16 | 0xFF << 24).to_le();
        noise = noise.wrapping_add(across);
    }
}

/// The tone curve, from 0 to 255. Polynomials stand in for its logarithm and its exponential, since
/// they vectorise, and are right to a twentieth of a level.
#[inline(always)]
fn level(light: f32, dither: f32) -> u32 {
    let squared = (light * light / (1.0 + light * light)).to_bits();
    let (exponent, x) = ((squared >> 23) as i32 - 127, fraction(squared & 0x7F_FFFF));
    let logarithm = exponent as f32
        + 1.1458e-4
        + x * (1.43687 + x * (-0.670883 + x * (0.312269 - x * 0.0784407)));
    let power = logarithm * (0.5 / 2.2);
    let whole = power + ROUNDER;
    let x = power - (whole - ROUNDER);
    let scaled = 0.999925 + x * (0.693137 + x * (0.242639 + x * 0.0558383));
    let shown = f32::from_bits(scaled.to_bits().wrapping_add(whole.to_bits() << 23));
    ((255.0 * shown + dither + ROUNDER).to_bits() & 0x1FF).min(255)
}

/// From 23 bits to a number from 0 up to 1.
#[inline(always)]
fn fraction(bits: u32) -> f32 {
    f32::from_bits(bits | 1_f32.to_bits()) - 1.0
}

#[cfg(test)]
mod tests {
    use super::level;

    #[test]
    fn the_curve_is_right_to_a_twentieth_of_a_level() {
        for step in 0..20_000 {
            let light = 2e-4 * 1.001_f32.powi(step);
            let exact = 255.0 * (light / light.hypot(1.0)).powf(1.0 / 2.2);
            for dither in [-0.5, 0.0, 0.49] {
                let error = level(light, dither) as f32 - (exact + dither);
                assert!(error.abs() < 0.55, "{light} is off by {error}");
            }
        }
    }
}
