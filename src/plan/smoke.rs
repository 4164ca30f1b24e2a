//! The grid in which smoke gathers; `kernels/styles/smoke/smoke.cl` says how it is used.

use super::view::View;
use crate::scene::Scene;
use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

/// Voxels along a side, unless the scene says.
const SIDE_ON_GPU: i32 = 128;
const SIDE_ON_CPU: i32 = 64;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Grid {
    pub corner: Vec3,
    /// Voxels for each metre.
    pub scale: f32,
    pub size: IVec3,
    pub voxels: i32,
    pub tone_terms: Vec3,
    pub fade: f32,
    pub lead: f32,
    pub dt: f32,
    pub counts: f32,
    pub thickness: f32,
    pub reach: f32,
    pub floor_depth: f32,
    pub padding: [u32; 2],
}

/// What a scene asks of the grid, whatever the device.
#[derive(Clone, Copy, Debug)]
pub struct Smoke {
    corner: Vec3,
    extent: f32,
    is_on_ground: bool,
    /// 0 leaves it to the device.
    side: i32,
    particles: f32,
    thickness: f32,
    softness: f32,
}

impl Smoke {
    /// A cube that stands on the ground or, with none, surrounds the camera's target.
    pub fn new(scene: &Scene) -> Self {
        let look = &scene.look;
        let is_on_ground = look.ground > 0.0;
        let standing = Vec3::Z * (look.ground_level + 0.5 * look.extent);
        Self {
            corner: if is_on_ground { standing } else { scene.camera.target } - 0.5 * look.extent,
            extent: look.extent,
            is_on_ground,
            side: look.smoke_grid as i32,
            particles: scene.count() as f32,
            thickness: look.smoke_thickness,
            softness: look.size,
        }
    }
}

impl Grid {
    pub fn new(view: &View, is_gpu: bool) -> Self {
        let usual = if is_gpu { SIDE_ON_GPU } else { SIDE_ON_CPU };
        Self::sized(view, IVec3::splat(if view.smoke.side > 0 { view.smoke.side } else { usual }))
    }

    /// A grid of cubic voxels, as wide along x as the scene.
    pub fn sized(view: &View, size: IVec3) -> Self {
        let (smoke, lens, side) = (&view.smoke, &view.lens, size.x as f32);
        // A voxel's sum cannot overflow, even with every particle in it.
        let counts = (2f32.powi(31) / smoke.particles).min(16384.0);
        let spacing = side / smoke.particles.cbrt();
        Self {
            corner: smoke.corner,
            scale: side / smoke.extent,
            size,
            voxels: size.element_product(),
            tone_terms: Vec3::new(lens.tone_base, lens.tone_per_level, lens.tone_per_speed),
            fade: lens.fade,
            lead: lens.lead,
            dt: lens.dt,
            counts,
            thickness: smoke.thickness * side * side / (counts * smoke.particles),
            reach: (1.5 * smoke.softness * spacing).clamp(1.0, 8.0),
            floor_depth: if smoke.is_on_ground { size.z as f32 } else { 0.0 },
            padding: [0; 2],
        }
    }

    /// The lowest and highest corner of the smoke, from the maxima that `smoke_shadow` finds.
    pub fn bounds(&self, maxima: &[i32]) -> Option<[IVec3; 2]> {
        let high = IVec3::from_slice(&maxima[3..]);
        (high.x > 0).then(|| [self.size - IVec3::from_slice(maxima), high])
    }
}
