//! The CPU reference for `kernels/splat/splat.cl` and `kernels/splat/image.cl`.

use super::Appearance;
use super::dust::DustMap;
use crate::particles::Vertex;
use crate::random::{mix_bits, unit_interval};
use crate::scene::palette;
use crate::view::{FULL_LIGHT, View};
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SLOTS: usize = 8192;
const NO_PIXEL: u32 = u32::MAX;

/// An image of counted light. A processor has 64-bit atomics, so it needs no carries.
pub struct Splat {
    counters: Vec<[AtomicU64; 3]>,
    /// [`View::tables`].
    palette: Vec<Vec4>,
    /// As in `kernels/splat/splat.cl`, or empty if nothing hides any light.
    pub occlusion: Vec<Vec4>,
    /// It dims the vertices that are added.
    pub dust: DustMap,
    /// RGBA16F, from the bottom row up.
    texels: Vec<[u16; 4]>,
}

impl Splat {
    pub fn new(view: &View) -> Self {
        Self {
            counters: std::iter::repeat_with(Default::default).take(view.pixels()).collect(),
            palette: view.tables(),
            occlusion: Vec::new(),
            dust: DustMap::default(),
            texels: vec![[0; 4]; view.pixels()],
        }
    }

    /// Gets ready for a frame of the same size.
    pub fn prepare(&mut self, view: &View) {
        self.palette = view.tables();
    }

    pub fn add_vertices(&self, vertices: &[Vertex], view: &View) {
        const TASK: usize = 1 << 15;
        vertices.par_chunks(TASK).enumerate().for_each(|(task, vertices)| {
            let mut accumulator = Accumulator::new(self, view);
            for (vertex, place) in vertices.iter().zip((task * TASK) as u32..) {
                let tint = Vec4::from(vertex.tint.map(f32::from)) / 255.0;
                let (level, noise) = (vertex.level, mix_bits(place));
                let dimmed = self.dust.dim(tint.truncate(), &view.projection, vertex);
                let appearance = Appearance { tint: dimmed, level, lag: tint.w, noise };
                accumulator.paint(vertex.position.into(), vertex.velocity.into(), appearance);
            }
        });
    }

    /// The picture that was last resolved.
    pub fn texels(&self) -> &[[u16; 4]] {
        &self.texels
    }

    /// The picture so far. The counters are zeroed for the next.
    pub fn resolve(&mut self, view: &View) -> &[[u16; 4]] {
        let scale = view.light_per_count();
        let pixels = self.counters.par_iter_mut().zip(&mut self.texels).with_min_len(1 << 14);
        pixels.for_each(|(counter, texel)| {
            let counts = counter.each_mut().map(|count| *count.get_mut());
            *texel = [0, 0, 0, half_float(1.0)];
            if counts != [0; 3] {
                *counter = Default::default();
                let light = Vec3::from(counts.map(|count| count as f32)) * scale;
                let light = light * (60000.0 / light.max_element().max(60000.0));
                texel[..3].copy_from_slice(&light.to_array().map(half_float));
            }
        });
        &self.texels
    }

    fn deposit(&self, pixel: u32, light: [u32; 3]) {
        for (counter, light) in self.counters[pixel as usize].iter().zip(light) {
            counter.fetch_add(light.into(), Relaxed);
        }
    }
}

/// The bits of a half float, for a value from 0 to 65504. The product moves the exponent's bias
/// from 127 to 15, and the shift drops the digits that do not fit.
fn half_float(value: f32) -> u16 {
    const REBIAS: f32 = f32::from_bits(15 << 23);
    (((value * REBIAS).to_bits() + (1 << 12)) >> 13) as u16
}

/// The share of the light from this depth that reaches the eye.
fn visibility(occlusion: Vec4, depth: f32, apparent: f32) -> f32 {
    let [opaque, front, negated_back, transmittance] = occlusion.to_array();
    let in_front = ((opaque - depth) / (0.003 * apparent) + 1.0).clamp(0.0, 1.0);
    let into_smoke =
        ((depth - front) / (-negated_back - front).max(1e-6 * apparent)).clamp(0.0, 1.0);
    in_front * (1.0 - (1.0 - transmittance) * into_smoke)
}

/// One task's cache of pixels, which is emptied into the image when it is dropped.
pub struct Accumulator<'a> {
    splat: &'a Splat,
    view: &'a View,
    cache: Box<[(u32, [u32; 3]); SLOTS]>,
}

impl<'a> Accumulator<'a> {
    pub fn new(splat: &'a Splat, view: &'a View) -> Self {
        Self { splat, view, cache: Box::new([(NO_PIXEL, [0; 3]); SLOTS]) }
    }

    #[inline]
    pub fn paint(&mut self, position: Vec3, velocity: Vec3, appearance: Appearance) {
        let projection = &self.view.projection;
        if appearance.level < 0.0 || appearance.level.is_nan() {
            return;
        }
        let tone = projection.tone_base
            + projection.tone_per_level * appearance.level
            + projection.tone_per_speed * velocity.length();
        let entry = |place: f32| usize::from((place * 255.0 + 0.5) as u8);
        let mut color = self.splat.palette[entry(tone)].truncate();
        if projection.has_life_curves != 0 {
            color *= self.splat.palette[palette::LEN + entry(appearance.level)].truncate();
        }
        let strength =
            FULL_LIGHT * (1.0 - projection.fade + projection.fade * appearance.level.min(1.0));
        let chance = unit_interval(appearance.noise.wrapping_mul(0x9e37_79b9));
        let counts = color * appearance.tint * appearance.tint * strength;
        let unhidden = (counts + chance).as_uvec3().to_array();

        let spot_length = projection.streak / self.view.spots as f32;
        for spot in 0..self.view.spots {
            let behind = appearance.lag * projection.dt + (spot as f32 + chance) * spot_length;
            let position = (position + velocity * (projection.lead - behind)).extend(1.0);
            let depth = projection.to_depth.dot(position);
            let apparent = projection.apparent_depth(depth);
            let (x, y) = (
                projection.to_x.dot(position) / apparent,
                projection.to_y.dot(position) / apparent,
            );
            let is_inside =
                x >= 0.0 && y >= 0.0 && x < projection.width as f32 && y < projection.height as f32;
            if !(depth > projection.near && is_inside) {
                continue;
            }
            let (column, row) = (x as u32, y as u32);
            let pixel = row * projection.width + column;
            let light = match self.splat.occlusion.get(pixel as usize) {
                Some(&occlusion) => {
                    (counts * visibility(occlusion, depth, apparent) + chance).as_uvec3().to_array()
                }
                None => unhidden,
            };
            let (owner, sum) = &mut self.cache[(row * 91 + column) as usize % SLOTS];
            if *owner != pixel {
                if *owner != NO_PIXEL {
                    self.splat.deposit(*owner, *sum);
                }
                (*owner, *sum) = (pixel, [0; 3]);
            }
            *sum = std::array::from_fn(|channel| sum[channel] + light[channel]);
        }
    }
}

impl Drop for Accumulator<'_> {
    fn drop(&mut self) {
        for &(pixel, light) in self.cache.iter().filter(|(pixel, _)| *pixel != NO_PIXEL) {
            self.splat.deposit(pixel, light);
        }
    }
}
