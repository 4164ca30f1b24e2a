//! The CPU reference for `kernels/styles/smoke/smoke.cl` and `kernels/styles/smoke/shade.cl`.

use super::params::Grid;
use crate::jobs::Control;
use crate::particles::Vertex;
use crate::random::{mix_bits, unit_interval};
use crate::view;
use anyhow::Result;
use glam::{IVec3, UVec4, Vec3, Vec4};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const MARGIN: f32 = 0.1;
const THICKEST: f32 = 0.6;
const SUN: Vec3 = Vec3::new(1.0, 0.90, 0.76);
const SKY: Vec3 = Vec3::new(0.085, 0.11, 0.165);

/// The lit volume, and the box that holds all the smoke if there is any.
pub fn volume(
    vertices: &[Vertex],
    grid: &Grid,
    palette: Option<usize>,
    control: &Control,
) -> Result<(Vec<Vec4>, Option<[IVec3; 2]>)> {
    let mut counts = deposit(vertices, grid, &view::colors(palette));
    for axis in 0..3 {
        control.progress(1 + axis, 6)?;
        counts = filter(&counts, grid, axis);
    }
    control.progress(4, 6)?;
    Ok(shade(&counts, grid))
}

/// From 0 to 1, with no kink at either end.
fn smoothstep(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn index_of(voxel: IVec3, grid: &Grid) -> usize {
    ((voxel.z * grid.size.y + voxel.y) * grid.size.x + voxel.x) as usize
}

fn deposit(vertices: &[Vertex], grid: &Grid, palette: &[Vec4]) -> Vec<UVec4> {
    let counts: Vec<[AtomicU32; 4]> = (0..grid.voxels).map(|_| Default::default()).collect();
    let size = grid.size.as_vec3();
    vertices.par_iter().enumerate().with_min_len(1 << 12).for_each(|(place, vertex)| {
        let (level, velocity) = (vertex.level, Vec3::from(vertex.velocity));
        let tint = Vec4::from(vertex.tint.map(f32::from)) / 255.0;
        let position = Vec3::from(vertex.position) + velocity * (grid.lead - tint.w * grid.dt);
        let point = (position - grid.corner) * grid.scale;
        if !(level >= 0.0 && point.cmpge(Vec3::ZERO).all() && point.cmple(size).all()) {
            return;
        }
        let room = (point + Vec3::Z * grid.floor_depth).min(size - point) / (MARGIN * size);
        let thinning = room.map(smoothstep).element_product();
        let mass = grid.counts * thinning * (1.0 + (level.min(1.0) - 1.0) * grid.fade);
        let tone = grid.tone_terms.dot(Vec3::new(1.0, level, velocity.length()));
        let color = palette[usize::from((tone * 255.0 + 0.5) as u8)] * tint * tint;
        let load = color.with_w(1.0) * mass;
        let chance = unit_interval(mix_bits(place as u32));

        let lowest = (point - 0.5).floor();
        let within = point - 0.5 - lowest;
        for i in 0..8 {
            let corner = IVec3::new(i & 1, i >> 1 & 1, i >> 2);
            let voxel = lowest.as_ivec3() + corner;
            if voxel.min_element() < 0 || voxel.cmpge(grid.size).any() {
                continue;
            }
            let weight = 1.0 - within + (2.0 * within - 1.0) * corner.as_vec3();
            let share = (load * weight.element_product() + chance).as_uvec4();
            for (sum, share) in counts[index_of(voxel, grid)].iter().zip(share.to_array()) {
                sum.fetch_add(share, Relaxed);
            }
        }
    });
    counts.into_iter().map(|sums| sums.map(AtomicU32::into_inner).into()).collect()
}

fn filter(source: &[UVec4], grid: &Grid, axis: usize) -> Vec<UVec4> {
    let (stride, side) = ([1, grid.size.x, grid.size.x * grid.size.y][axis], grid.size[axis]);
    let radius = grid.reach.ceil() as i32 - 1;
    let weight = |offset: i32| grid.reach - offset.abs() as f32;
    let total: f32 = (-radius..=radius).map(weight).sum();
    let each = |index: i32| {
        let (along, mut sum) = (index / stride % side, Vec4::ZERO);
        for offset in -radius.min(along)..(radius + 1).min(side - along) {
            let counts = source[(index + offset * stride) as usize];
            if counts.w > 0 {
                sum += weight(offset) * counts.as_vec4();
            }
        }
        if sum.w > 0.0 { (sum / total + 0.5).as_uvec4() } else { UVec4::ZERO }
    };
    (0..grid.voxels).into_par_iter().with_min_len(1 << 12).map(each).collect()
}

/// Casts the shadows and lights the smoke in one sweep, a slice at a time from the top.
fn shade(counts: &[UVec4], grid: &Grid) -> (Vec<Vec4>, Option<[IVec3; 2]>) {
    let IVec3 { x: width, y: depth, z: height } = grid.size;
    let mut texels = vec![Vec4::ZERO; counts.len()];
    let mut bounds: Option<[IVec3; 2]> = None;
    let mut plumb = vec![0.0; (width * depth) as usize];
    let mut slant = vec![0.0; ((width + height) * (depth + height)) as usize];
    for z in (0..height).rev() {
        for (x, y) in (0..depth).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let voxel = IVec3::new(x, y, z);
            let sums = counts[index_of(voxel, grid)];
            if sums.w == 0 {
                continue;
            }
            let (amount, stray) = (sums.w as f32, grid.counts / grid.reach.powi(3));
            let thickness = grid.thickness * amount * amount / (amount + stray);
            let extinction = thickness / (1.0 + thickness / THICKEST);
            let cross = |so_far: &mut f32, crossing: f32| {
                *so_far += crossing;
                *so_far - 0.5 * crossing
            };
            let sun_ray = (y + z) * (width + height) + x + z;
            let to_sun = cross(&mut slant[sun_ray as usize], extinction * 3f32.sqrt());
            let to_zenith = cross(&mut plumb[(y * width + x) as usize], extinction);
            let sun = 0.88 * (-1.5 * to_sun).exp() + 0.12 / (1.0 + to_sun);
            let sky = 0.25 + 0.75 / (1.0 + 0.7 * to_zenith);
            let albedo = sums.truncate().as_vec3() / sums.w as f32;
            texels[index_of(voxel, grid)] =
                (albedo * (SUN * sun + SKY * sky)).extend(1.0) * extinction;
            let [low, high] = bounds.unwrap_or([voxel; 2]);
            bounds = Some([low.min(voxel), high.max(voxel + 1)]);
        }
    }
    (texels, bounds)
}
