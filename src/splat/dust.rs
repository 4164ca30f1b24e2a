//! Dust that dims the light behind it: the map's layout, and the CPU reference for
//! `kernels/splat/dust.cl`, which explains the method.

use crate::particles::Vertex;
use crate::scene::{Camera, Layer};
use crate::view::{Projection, View};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

const LAST_LEVEL: f32 = 511.0;
/// A cell's side, as a multiple of the spacing that the particles would have if spread evenly.
const CELL: f32 = 1.5;

/// The kernels have the same layout, and explain the fields. The default is no dust.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Dust {
    pub columns: u32,
    pub rows: u32,
    pub cells_per_pixel: f32,
    pub opacity: f32,
    pub nearest: f32,
    pub levels_per_depth: f32,
}

impl Dust {
    /// `thickness` is the optical depth if all the layer's particles were dust, and tiled the scene.
    pub fn new(layer: &Layer, camera: &Camera, view: &View, thickness: f32) -> Self {
        if thickness == 0.0 {
            return Self::default();
        }
        let ((width, height), extent) = (view.size(), layer.look.extent);
        let cells_per_pixel = 1.0 / (CELL * view.spacing).clamp(1.0, width.max(height) as f32);
        let [columns, rows] = [width, height].map(|it| (it as f32 * cells_per_pixel).ceil() as u32);
        Self {
            columns,
            rows,
            cells_per_pixel,
            opacity: thickness * (view.spacing * cells_per_pixel).powi(2),
            nearest: camera.distance - extent,
            levels_per_depth: LAST_LEVEL / (2.0 * extent),
        }
    }

    pub fn cells(&self) -> usize {
        self.columns as usize * self.rows as usize
    }

    /// A vertex's place on the map, and in z the level of its distance.
    fn place(&self, projection: &Projection, vertex: &Vertex) -> Option<Vec3> {
        let position = Vec3::from(vertex.position) + Vec3::from(vertex.velocity) * projection.lead;
        let (pixel, depth) = projection.pixel(position)?;
        let cell = pixel * self.cells_per_pixel;
        let size = UVec2::new(self.columns, self.rows).as_vec2();
        let is_on_map = cell.cmpge(Vec2::ZERO).all() && cell.cmplt(size).all();
        let level = ((depth - self.nearest) * self.levels_per_depth).clamp(0.0, LAST_LEVEL);
        is_on_map.then(|| cell.extend(level))
    }
}

/// One frame's dust, in the built-in engine.
#[derive(Default)]
pub struct DustMap {
    dust: Dust,
    sums: Vec<Vec3>,
}

impl DustMap {
    pub fn new(dust: Dust, vertices: &[Vertex], projection: &Projection) -> Self {
        const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
        if dust.cells() == 0 {
            return Self::default();
        }
        let (columns, rows) = (dust.columns as usize, dust.rows as usize);
        let mut sums = vec![Vec3::ZERO; dust.cells()];
        let black = vertices.iter().filter(|it| it.tint[..3] == [0; 3] && it.level >= 0.0);
        for place in black.filter_map(|vertex| dust.place(projection, vertex)) {
            let level = (place.z + 0.5).floor();
            sums[place.y as usize * columns + place.x as usize] +=
                Vec3::new(1.0, level, level * level);
        }
        for (stride, length) in [(1, columns), (columns, rows)] {
            let smooth = |cell: usize| {
                let along = cell / stride % length;
                let near = |tap: usize| (along + tap).saturating_sub(2).min(length - 1);
                let line = cell - along * stride;
                (0..5).map(|tap| WEIGHTS[tap] * sums[line + near(tap) * stride]).sum()
            };
            sums = (0..sums.len()).into_par_iter().map(smooth).collect();
        }
        Self { dust, sums }
    }

    /// A vertex's tint as it is seen through the dust. A tint is squared to give light.
    #[inline]
    pub fn dim(&self, tint: Vec3, projection: &Projection, vertex: &Vertex) -> Vec3 {
        if self.sums.is_empty() {
            return tint;
        }
        tint * self.transmittance(projection, vertex).map(f32::sqrt)
    }

    /// The share of red, green and blue that gets through the dust in front of a star.
    fn transmittance(&self, projection: &Projection, vertex: &Vertex) -> Vec3 {
        let Self { dust, sums } = self;
        let Some(place) = dust.place(projection, vertex) else { return Vec3::ONE };
        let from_centre = (place.xy() - 0.5).max(Vec2::ZERO);
        let (low, share) = (from_centre.as_uvec2(), from_centre.fract());
        let high = (low + 1).min(UVec2::new(dust.columns, dust.rows) - 1);
        let at = |x: u32, y: u32| sums[(y * dust.columns + x) as usize];
        let row = |y| at(low.x, y).lerp(at(high.x, y), share.x);
        let sum = row(low.y).lerp(row(high.y), share.y);
        if sum.x <= 0.0 {
            return Vec3::ONE;
        }
        let mean = sum.y / sum.x;
        let variance = (sum.z / sum.x - mean * mean).max(0.25);
        let in_front = (0.5 + (place.z - mean) / (12.0 * variance).sqrt()).clamp(0.0, 1.0);
        (-dust.opacity * sum.x * in_front * Vec3::new(0.75, 1.0, 1.32)).exp()
    }
}
