//! The grid in which smoke gathers; `kernels/styles/smoke/smoke.cl` says how it is used.

use super::settings::Smoke;
use crate::scene::{Layer, Scene};
use crate::view::View;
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

impl Grid {
    pub fn new(scene: &Scene, layer: &Layer, view: &View, is_gpu: bool) -> Self {
        let side = match layer.look.settings::<Smoke>().grid {
            0 if is_gpu => SIDE_ON_GPU,
            0 => SIDE_ON_CPU,
            chosen => chosen as i32,
        };
        Self::sized(scene, layer, view, IVec3::splat(side))
    }

    /// A grid of cubic voxels, as wide along x as the layer. It stands on the ground or, with none,
    /// surrounds the camera's target.
    pub fn sized(scene: &Scene, layer: &Layer, view: &View, size: IVec3) -> Self {
        let (look, projection, side) = (&layer.look, &view.projection, size.x as f32);
        let (particles, is_on_ground) = (layer.count() as f32, scene.look.ground > 0.0);
        let standing = Vec3::Z * (scene.look.ground_level + 0.5 * look.extent);
        // A voxel's sum cannot overflow, even with every particle in it.
        let counts = (2f32.powi(31) / particles).min(16384.0);
        let spacing = side / particles.cbrt();
        Self {
            corner: if is_on_ground { standing } else { scene.camera.target } - 0.5 * look.extent,
            scale: side / look.extent,
            size,
            voxels: size.element_product(),
            tone_terms: Vec3::new(
                projection.tone_base,
                projection.tone_per_level,
                projection.tone_per_speed,
            ),
            fade: projection.fade,
            lead: projection.lead,
            dt: projection.dt,
            counts,
            thickness: look.settings::<Smoke>().thickness * side * side / (counts * particles),
            reach: (1.5 * look.size * spacing).clamp(1.0, 8.0),
            floor_depth: if is_on_ground { size.z as f32 } else { 0.0 },
            padding: [0; 2],
        }
    }

    /// The lowest and highest corner of the smoke, from the maxima that `smoke_shadow` finds.
    pub fn bounds(&self, maxima: &[i32]) -> Option<[IVec3; 2]> {
        let high = IVec3::from_slice(&maxima[3..]);
        (high.x > 0).then(|| [self.size - IVec3::from_slice(maxima), high])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_grid_has_the_kernels_layout() {
        let layouts = [layout!(Grid = "Grid" {
            corner + scale, size + voxels: "size", tone_terms + fade: "tone_fade", lead, dt,
            counts, thickness, reach, floor_depth, padding,
        })];
        let files = sources!("styles/smoke/grid");
        check(&files, &[], &layouts).unwrap();
    }
}
