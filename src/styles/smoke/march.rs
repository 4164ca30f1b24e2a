//! Marching rays through a volume of smoke.

use super::params::Grid;
use super::settings::Smoke;
use crate::render::LazyTexture;
use crate::render::camera::{CameraUniforms, rays_from_screen};
use crate::render::pass::{self, LazyProgram, Pass, WithOpaque, exact, glsl, smooth};
use crate::styles::LayerFrame;
use anyhow::Result;
use glam::{IVec3, Mat3, Vec4};
use glium::framebuffer::MultiOutputFrameBuffer;
use glium::texture::Texture2d;
use glium::texture::{ClientFormat, MipmapsOption, RawImage3d, Texture3d, UncompressedFloatFormat};
use glium::{Blend, uniform};
use ocl_share::Gl;
use std::borrow::Cow;

/// The filtered volume is smooth, so this many rays across a voxel show all that it holds.
const RAYS_PER_VOXEL: f32 = 3.0;
/// The most pixels along a side that share a ray, unless the scene says.
const WIDEST_RAY: u32 = 4;

#[derive(Default)]
pub struct March {
    march: LazyProgram,
    enlarge: LazyProgram,
    occlude: LazyProgram,
    /// Each ray's light and opacity.
    marched: LazyTexture,
    /// Each ray's depths, where other layers are in the picture.
    depths: Option<Texture2d>,
}

impl March {
    /// `low` and `high` are the corners of the box that holds all the smoke.
    pub fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        volume: &Texture3d,
        grid: &Grid,
        [low, high]: [IVec3; 2],
    ) -> Result<()> {
        let LayerFrame { layer, view, targets, .. } = frame;
        let (gl, camera) = (pass.gl, &frame.scene.camera);
        let (origins, directions) = rays_from_screen(camera, view.size());
        let origins = Mat3 { z_axis: origins.z_axis - grid.corner, ..origins } * grid.scale;
        let to_middle = origins.z_axis.distance(0.5 * grid.size.as_vec3()) / grid.scale;
        let voxel_pixels =
            view.focal_pixels / (view.projection.apparent_depth(to_middle) * grid.scale);
        let ray_pixels = match layer.look.settings::<Smoke>().ray {
            0 => ((voxel_pixels / RAYS_PER_VOXEL) as u32).clamp(1, WIDEST_RAY),
            chosen => chosen as u32,
        };
        let (width, height) = view.size();
        let size = (width.div_ceil(ray_pixels), height.div_ceil(ray_pixels));
        let marched = self.marched.sized(gl, size)?;
        let uniforms = uniform! {
        volume: smooth(volume.sampled()),
        ray_from_screen: directions.to_cols_array_2d(),
        origin_from_screen: origins.to_cols_array_2d(),
        nearest: camera.near().min(0.0) * grid.scale,
        // Interpolation carries a voxel half its width past its sides.
        low: (low - 1).max(IVec3::ZERO).as_vec3().to_array(),
        high: (high + 1).min(grid.size).as_vec3().to_array(),
        brightness: layer.look.brightness,
        forward: (camera.axes()[2] / grid.scale).to_array(),
        };
        let uniforms = CameraUniforms::new(camera, view.size(), uniforms);
        let macros = [
            ("HAS_OPAQUE", targets.depth.is_some()),
            ("LAYERED", targets.depth.is_some() || targets.occlusion.is_some()),
        ];
        let march = self.march.screen(
            gl,
            glsl!("render/camera.glsl", "styles/smoke/opaque.glsl", "styles/smoke/smoke.frag"),
            &macros,
        )?;
        let mut color = pass.onto(targets.color)?;
        if targets.depth.is_none() && targets.occlusion.is_none() {
            pass.cover(&mut pass.onto(marched)?, march, &uniforms, Blend::default())?;
            let copy = self.enlarge.screen(
                gl,
                glsl!("render/copy.glsl", "render/screen.frag"),
                &macros,
            )?;
            return pass.cover(
                &mut color,
                copy,
                &uniform! { source: smooth(marched.sampled()) },
                pass::over(),
            );
        }

        let depths = match self.depths.take().filter(|depths| depths.dimensions() == size) {
            Some(depths) => depths,
            None => pass::texture(gl, UncompressedFloatFormat::F32F32F32F32, size)?,
        };
        let depths = &*self.depths.insert(depths);
        let mut rays = MultiOutputFrameBuffer::new(gl, [("color", marched), ("depths", depths)])?;
        pass.cover(&mut rays, march, &WithOpaque::new(targets.depth, uniforms), Blend::default())?;

        let marched =
            uniform! { marched: exact(marched.sampled()), depths: exact(depths.sampled()) };
        let marched = CameraUniforms::new(camera, view.size(), marched);
        let (uniforms, shader) = (
            WithOpaque::new(targets.depth, marched),
            glsl!("render/camera.glsl", "styles/smoke/opaque.glsl", "styles/smoke/enlarge.frag"),
        );
        pass.cover(&mut color, self.enlarge.screen(gl, shader, &macros)?, &uniforms, pass::over())?;
        let Some(occlusion) = targets.occlusion else { return Ok(()) };
        let occlude = self.occlude.screen(gl, shader, &[macros[0], ("OCCLUSION", true)])?;
        pass.cover(&mut pass.onto(occlusion)?, occlude, &uniforms, pass::nearest_and_product())
    }
}

/// A 3D texture of a volume that the host has made.
pub fn texture(gl: &Gl, texels: &[Vec4], grid: &Grid) -> Result<Texture3d> {
    let [width, height, depth] = grid.size.as_uvec3().to_array();
    let data = Cow::Borrowed(bytemuck::cast_slice::<_, f32>(texels));
    let raw = RawImage3d { data, width, height, depth, format: ClientFormat::F32F32F32F32 };
    let format = UncompressedFloatFormat::F32F32F32F32;
    Ok(Texture3d::with_format(gl, raw, format, MipmapsOption::NoMipmap)?)
}
