//! The CPU reference for `kernels/engine/sky.cl`.

use crate::random::{Random, mix_bits};
use glam::{UVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

const POLE: Vec3 = Vec3::new(0.88, 0.10, -0.464);

pub fn on_cube(face: u32, texel: Vec2, side: u32) -> Vec3 {
    let at = texel * (2.0 / side as f32) - 1.0;
    match face {
        0 => Vec3::new(1.0, -at.y, -at.x),
        1 => Vec3::new(-1.0, -at.y, at.x),
        2 => Vec3::new(at.x, 1.0, at.y),
        3 => Vec3::new(at.x, -1.0, -at.y),
        4 => Vec3::new(at.x, -at.y, 1.0),
        _ => Vec3::new(-at.x, -at.y, -1.0),
    }
}

/// OpenCL's function of the same name.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn gradient_noise(point: Vec3, seed: u32) -> f32 {
    const SPREAD: UVec3 = UVec3::new(0x8da6_b343, 0xd816_3841, 0xcb1a_b31f);
    let cell = point.floor();
    let (within, lowest) = (point - cell, cell.as_ivec3().as_uvec3());
    let fade = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let mut sum = 0.0;
    for i in 0..8 {
        let corner = UVec3::new(i & 1, i >> 1 & 1, i >> 2);
        let at = lowest.wrapping_add(corner).wrapping_mul(SPREAD);
        let bits = mix_bits(seed.wrapping_add(at.x).wrapping_add(at.y).wrapping_add(at.z));
        let slope = (UVec3::new(bits, bits >> 10, bits >> 20) & 1023).as_vec3() / 511.5 - 1.0;
        let offset = corner.as_vec3();
        let weight = 1.0 - fade + (2.0 * fade - 1.0) * offset;
        sum += weight.element_product() * slope.dot(within - offset);
    }
    sum
}

fn clouds(mut point: Vec3, octaves: u32, seed: u32) -> f32 {
    let (mut sum, mut amplitude) = (0.0, 1.0);
    for octave in 0..octaves {
        sum += amplitude * gradient_noise(point, mix_bits(seed.wrapping_add(octave)));
        let Vec3 { x, y, z } = point;
        point = 2.03 * Vec3::new(0.8 * y + 0.6 * z, 0.8 * z - 0.6 * y, x);
        amplitude *= 0.68;
    }
    sum
}

fn band(direction: Vec3) -> f32 {
    0.06 + 0.94 * (-(direction.dot(POLE) / 0.36).powi(2)).exp()
}

fn nebula_light(direction: Vec3, octaves: u32, seed: u32) -> Vec3 {
    let clouds = |point, octaves, layer| clouds(point, octaves, seed.wrapping_add(layer));
    let swirl = Vec3::from([16, 32, 48].map(|layer| clouds(direction * 2.5, 2, layer)));
    let gas = clouds(direction * 4.0 + swirl * 0.35, octaves, 64);
    let dust = clouds(direction * 6.0 + swirl * 0.5, octaves, 80);
    let glow = band(direction + swirl * 0.25) * (1.8 * gas).exp();

    let (teal, violet) = (Vec3::new(0.10, 0.42, 0.80), Vec3::new(0.62, 0.17, 0.72));
    let (amber, reddening) = (Vec3::new(1.0, 0.55, 0.36), Vec3::new(2.0, 2.3, 2.5));
    let hue = teal.lerp(violet, smoothstep(-0.3, 0.3, swirl.x + 0.4 * gas));
    let light = 0.06 * glow * hue + 0.016 * glow * glow * amber;
    light * (-reddening * smoothstep(0.0, 0.7, dust)).exp()
}

/// Six faces in OpenGL's order, from each texel's face, index within it, and centre.
fn cube(side: u32, texel: impl Fn(u32, u32, Vec2) -> Vec4 + Sync) -> Vec<Vec4> {
    let each = |index: u32| {
        let (face, index) = (index / (side * side), index % (side * side));
        texel(face, index, Vec2::new((index % side) as f32, (index / side) as f32) + 0.5)
    };
    (0..6 * side * side).into_par_iter().map(each).collect()
}

pub fn nebula(side: u32, seed: u32) -> Vec<Vec4> {
    let octaves = side.ilog2().saturating_sub(2).max(1);
    cube(side, |face, _, centre| {
        nebula_light(on_cube(face, centre, side).normalize(), octaves, mix_bits(seed)).extend(1.0)
    })
}

pub fn stars(side: u32, seed: u32) -> Vec<Vec4> {
    cube(side, |face, index, centre| {
        let mut random = Random::new(seed, face, index);
        let chance = random.in_cube();
        let point = on_cube(face, centre + 0.7 * chance.truncate(), side);
        let closeness = point.length_recip();
        let direction = point * closeness;
        let crowding = (0.3 + 0.7 * band(direction)) * closeness.powi(3);
        let brightness = 0.06 / (random.unit() + 0.003);
        let star = (direction * brightness).extend(random.unit());
        if chance.z + 0.5 < crowding { star } else { Vec4::ZERO }
    })
}
