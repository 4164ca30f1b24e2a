//! A cold, even sphere with faint ripples in its density, which grow into filaments and clumps.

use super::{Star, direction, stratum};
use crate::models::gravity::settings::Body;
use crate::random::{Random, mix_bits, unit_interval};
use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;
use std::f32::consts::{SQRT_2, TAU};

/// The sizes of ripple, each half that of the last.
const OCTAVES: usize = 6;
/// The largest ripples that fit in a radius.
const FIRST_FREQUENCY: f32 = 2.0;
/// The RMS of the Laplacian of [`noise_gradient`]'s noise.
const NOISE_CURVATURE: f32 = 2.9;

/// One size of ripple. Each is turned its own way, which hides the noise's lattice.
struct Octave {
    attitude: Mat3,
    frequency: f32,
    seed: u32,
}

/// The gradient of value noise: random heights on a lattice, joined with no jump in curvature.
fn noise_gradient(place: Vec3, seed: u32) -> Vec3 {
    let (cell, t) = (place.floor().as_ivec3(), place.fract_gl());
    let ease = t * t * t * (t * (6.0 * t - 15.0) + 10.0);
    let slope = 30.0 * (t * (1.0 - t)) * (t * (1.0 - t));
    let corner = |corner: i32| {
        let side = glam::ivec3(corner & 1, corner >> 1 & 1, corner >> 2);
        let hash = |hash: u32, axis: i32| mix_bits(hash.wrapping_add_signed(axis));
        let height = unit_interval((cell + side).to_array().into_iter().fold(seed, hash));
        let sign = 2.0 * side.as_vec3() - 1.0;
        let weight = 0.5 + sign * (ease - 0.5);
        height
            * sign
            * slope
            * Vec3::new(weight.y * weight.z, weight.z * weight.x, weight.x * weight.y)
    };
    (0..8).map(corner).sum()
}

/// Zel'dovich's approximation (1970): each particle is moved along the gradient of a random
/// potential, and keeps moving that way.
pub fn stars(body: &Body, count: usize, random: impl Fn(usize) -> Random + Sync) -> Vec<Star> {
    let octave = |index: usize| {
        let random = &mut random(u32::MAX as usize - index);
        let attitude = Quat::from_axis_angle(direction(random), TAU * random.unit());
        let frequency = FIRST_FREQUENCY * (1 << index) as f32;
        Octave { attitude: Mat3::from_quat(attitude), frequency, seed: random.bits() }
    };
    let octaves: [_; OCTAVES] = std::array::from_fn(octave);
    let star = |index| {
        let random = &mut random(index);
        let place = direction(random) * stratum(index, count, random).cbrt();
        // Every octave adds the same variance to the density.
        let shift = |Octave { attitude, frequency, seed }: &Octave| {
            attitude.transpose() * noise_gradient(*attitude * place * *frequency, *seed)
                / *frequency
        };
        let scale = body.ripples / (NOISE_CURVATURE * (OCTAVES as f32).sqrt());
        let shift = octaves.iter().map(shift).sum::<Vec3>() * scale;
        // The escape speed at the edge is √2, and that is also the rate at which ripples grow.
        let velocity = SQRT_2 * (body.expansion * (place + shift) + shift);
        Star { position: place + shift, velocity, mass: 1.0, color: body.color }
    };
    (0..count).into_par_iter().map(star).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_noise_has_the_curvature_that_scales_the_ripples() {
        let (mut random, step) = (Random::new(1, 2, 3), 0.01);
        let squared_laplacian = |_| {
            let place = 40.0 * random.in_cube();
            let change = |axis: Vec3| {
                let [ahead, behind] = [step, -step].map(|by| noise_gradient(place + axis * by, 7));
                (ahead - behind).dot(axis) / (2.0 * step)
            };
            Vec3::AXES.map(change).iter().sum::<f32>().powi(2)
        };
        let rms = ((0..20_000).map(squared_laplacian).sum::<f32>() / 20_000.0).sqrt();
        assert!((rms / NOISE_CURVATURE - 1.0).abs() < 0.03, "{rms}");
    }
}
