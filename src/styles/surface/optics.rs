//! What rays need to know of a frame: the camera, the liquid, the light and the floor.

use super::grid::Grid;
use super::settings::Surface;
use super::solids::DeviceSolids;
use crate::render::camera::rays_from_screen;
use crate::render::solids::to_sun;
use crate::styles::{LayerFrame, Scenery};
use crate::view::View;
use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Mat3, Vec2, Vec3, Vec3Swizzles, Vec4};

/// The eye's rays for each of the sun's.
const RAYS_PER_SUN_RAY: usize = 4;
/// The least spacing of the sun's rays, in voxels. Caustics have no finer detail.
const FINEST_SUN_RAYS: f32 = 0.3;
/// The room around the shadows in which refracted light can land, as a share of their width.
const MAP_MARGIN: f32 = 0.1;
/// The longest ripple's length as a share of the layer's extent, and its slope.
const RIPPLE_LENGTH: f32 = 0.045;
const RIPPLE_SLOPE: f32 = 0.04;
/// As in the kernels.
const RIPPLE_REPEAT: f64 = 9.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Optics {
    pub absorption: Vec3,
    pub scattering: f32,
    pub color: Vec3,
    pub index: f32,
    pub droplet_color: Vec4,
    pub tank_color: Vec4,
    pub floor_color: Vec3,
    pub tile: f32,
    pub to_sun: Vec3,
    pub daylight: f32,
    pub lamp: Vec4,
    pub lamp_position: Vec4,
    pub target: Vec3,
    pub distance: f32,
    pub origins: [Vec4; 3],
    pub directions: [Vec4; 3],
    pub map_corner: Vec2,
    pub map_size: IVec2,
    pub map_scale: f32,
    pub ceiling: f32,
    pub floor_level: f32,
    pub pane_top: f32,
    pub focal_pixels: f32,
    pub brightness: f32,
    pub solid_count: i32,
    pub sky_side: i32,
    pub has_floor: i32,
    pub has_sky: i32,
    pub has_backdrop: i32,
    pub draws_solids: i32,
    pub ripple_slope: f32,
    pub ripple_length: f32,
    pub ripple_turns: f32,
    pub padding: u32,
}

/// The most texels in the map of sunlight, for a picture of so many rays.
pub fn map_texels(rays: usize) -> usize {
    (rays / RAYS_PER_SUN_RAY).max(256)
}

impl Optics {
    /// `view` has a pixel for each ray. It has no backdrop.
    pub fn new(
        frame: &LayerFrame,
        scenery: &Scenery,
        view: &View,
        grid: &Grid,
        solids: &DeviceSolids,
        sky_side: i32,
    ) -> Self {
        let (look, camera) = (&frame.scene.look, &frame.scene.camera);
        let surface = frame.layer.look.settings::<Surface>();
        let absorption = surface.color.map(|share| -share.max(1e-6).ln()) / surface.depth;
        let (mut origins, directions) = rays_from_screen(camera, frame.view.size());
        if camera.is_orthographic() {
            // Parallel rays start far enough back to miss nothing, and no further, to stay precise.
            let reach = |[low, high]: [Vec3; 2]| camera.eye().distance(low) + low.distance(high);
            let boxes = solids.boxes().map(|it| it.0).chain([[grid.low, grid.high]]);
            origins.z_axis -=
                directions.z_axis * boxes.map(reach).fold(2.0 * camera.distance, f32::max);
        }
        let columns = |it: Mat3| [it.x_axis, it.y_axis, it.z_axis].map(|column| column.extend(0.0));
        // The period of a wave on deep water, under the Earth's gravity.
        let ripple_length = RIPPLE_LENGTH * frame.layer.look.extent;
        let period = (std::f64::consts::TAU * f64::from(ripple_length) / 9.8).sqrt();
        let mut optics = Self {
            ripple_slope: RIPPLE_SLOPE * surface.ripples,
            ripple_length,
            ripple_turns: (scenery.time / period).rem_euclid(RIPPLE_REPEAT) as f32,
            absorption,
            scattering: surface.cloudiness / surface.depth,
            color: surface.color,
            index: surface.refraction,
            droplet_color: (-absorption * 2.0 * grid.spacing).exp().extend(0.0),
            tank_color: surface.tank_color.extend(0.0),
            floor_color: surface.floor_color,
            tile: if surface.tile > 0.0 { surface.tile } else { frame.layer.look.extent / 20.0 },
            to_sun: to_sun(),
            daylight: look.lighting.sun,
            lamp: look.lighting.lamp.extend(0.0),
            lamp_position: look.lighting.lamp_position.extend(0.0),
            target: camera.target,
            distance: camera.distance,
            origins: columns(origins),
            directions: columns(directions),
            floor_level: look.ground_level,
            pane_top: grid.low.z + surface.tank_glass,
            focal_pixels: view.focal_pixels,
            brightness: frame.layer.look.brightness,
            solid_count: solids.count(),
            sky_side,
            // A floor and a sky would hide a background colour, so the sky then only lights.
            has_floor: (look.ground > 0.0 && look.background.is_none()).into(),
            has_sky: ((look.ground > 0.0 || look.background.is_some()) && look.sky == 0.0).into(),
            draws_solids: scenery.draws_solids.into(),
            ..Self::zeroed()
        };
        optics.fit_map(grid, solids, map_texels(view.pixels()));
        optics
    }

    /// Lays the map of sunlight over the shadows of the tank and the glass.
    fn fit_map(&mut self, grid: &Grid, solids: &DeviceSolids, most_texels: usize) {
        let slant = self.to_sun.xy() / self.to_sun.z;
        let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
        let mut ceiling = self.floor_level;
        for ([from, to], is_clear) in solids.boxes().chain([([grid.low, grid.high], true)]) {
            ceiling = ceiling.max(to.z + grid.voxel);
            for height in [from.z, to.z].into_iter().filter(|_| is_clear) {
                let shift = slant * (height - self.floor_level);
                (low, high) = (low.min(from.xy() - shift), high.max(to.xy() - shift));
            }
        }
        let margin = MAP_MARGIN * (high - low).min_element() + 2.0 * grid.voxel;
        let sides = high - low + 2.0 * margin;
        let even = (sides.x / most_texels as f32 * sides.y).sqrt();
        // At least two texels fit across, however long the map is.
        let texel = even
            .max(FINEST_SUN_RAYS * grid.voxel)
            .max(sides.max_element() * 2.0 / most_texels as f32);
        let width = ((sides.x / texel) as i32).clamp(2, most_texels as i32 / 2);
        let height = ((sides.y / texel) as i32).clamp(2, most_texels as i32 / width);
        (self.map_corner, self.map_scale, self.ceiling) = (low - margin, 1.0 / texel, ceiling);
        self.map_size = IVec2::new(width, height);
    }
}

#[cfg(test)]
mod tests {
    use super::super::solids::DrawnSolid;
    use super::*;
    use crate::gpu::layout::{check, layout};

    #[test]
    fn the_parameters_have_the_kernels_layouts() {
        let layouts = [
            layout!(Optics = "Optics" {
                absorption + scattering, color + index, droplet_color, tank_color, floor_color + tile,
                to_sun + daylight, lamp, lamp_position, target + distance, origins, directions,
                map_corner, map_size, map_scale, ceiling, floor_level, pane_top, focal_pixels,
                brightness, solid_count, sky_side, has_floor, has_sky, has_backdrop, draws_solids,
                ripple_slope, ripple_length, ripple_turns, padding: "",
            }),
            layout!(Grid = "Grid" {
                low + voxel, high + spacing, scale + counts, nodes + node_count: "nodes",
                bricks + brick_count: "bricks",
            }),
            layout!(DrawnSolid = "DrawnSolid" {
                position, x_axis, y_axis, z_axis, half_size, color, origin + cell, nodes + first,
                shape, material, tree, tree_end,
            }),
        ];
        check(&super::super::SOURCES, &super::super::DEFINES, &layouts).unwrap();
    }
}
