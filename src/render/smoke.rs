//! Marching rays through a volume of smoke.

use super::pass::{self, Pass, glsl, smooth};
use super::sky::ray_from_screen;
use super::targets::Spare;
use crate::plan::{smoke::Grid, view::View};
use crate::scene::Scene;
use anyhow::Result;
use glam::{IVec3, Vec4};
use glium::texture::{ClientFormat, MipmapsOption, RawImage3d, Texture3d, UncompressedFloatFormat};
use glium::{Blend, BlendingFunction, LinearBlendingFactor, Program, Surface, uniform};
use ocl_share::Gl;
use std::borrow::Cow;

/// The filtered volume is smooth, so this many rays across a voxel show all that it holds.
const RAYS_PER_VOXEL: f32 = 3.0;
/// The most pixels along a side that share a ray, unless the scene says.
const WIDEST_RAY: u32 = 4;

pub struct Volume<'a> {
    pub texture: &'a Texture3d,
    pub grid: &'a Grid,
    /// The box that holds all the smoke, if there is any.
    pub bounds: Option<[IVec3; 2]>,
}

pub struct March {
    march: Program,
    copy: Program,
    marched: Spare,
}

impl March {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            march: pass::screen_program(gl, glsl!("styles/smoke/smoke.frag"))?,
            copy: pass::screen_program(gl, glsl!("render/copy.frag"))?,
            marched: Spare::default(),
        })
    }

    pub fn draw(
        &mut self,
        pass: Pass,
        target: &mut impl Surface,
        Volume { texture, grid, bounds }: Volume,
        (scene, view): (&Scene, &View),
    ) -> Result<()> {
        let Some([low, high]) = bounds else { return Ok(()) };
        let eye = (scene.camera.eye() - grid.corner) * grid.scale;
        let voxel_pixels = view.focal_pixels / eye.distance(0.5 * grid.size.as_vec3());
        let ray_pixels = match scene.look.smoke_ray {
            0 => ((voxel_pixels / RAYS_PER_VOXEL) as u32).clamp(1, WIDEST_RAY),
            chosen => chosen as u32,
        };
        let (width, height) = view.size();
        let size = (width.div_ceil(ray_pixels), height.div_ceil(ray_pixels));
        let marched = self.marched.sized(pass.gl, size)?;
        let uniforms = uniform! {
            volume: smooth(texture.sampled()),
            ray_from_screen: ray_from_screen(&scene.camera, view),
            eye: eye.to_array(),
            // Interpolation carries a voxel half its width past its sides.
            low: (low - 1).max(IVec3::ZERO).as_vec3().to_array(),
            high: (high + 1).min(grid.size).as_vec3().to_array(),
            brightness: scene.look.brightness,
        };
        pass.cover(&mut pass.onto(marched)?, &self.march, &uniforms, Blend::default())?;

        let over = BlendingFunction::Addition {
            source: LinearBlendingFactor::One,
            destination: LinearBlendingFactor::OneMinusSourceAlpha,
        };
        let blend = Blend { color: over, alpha: over, ..Blend::default() };
        pass.cover(target, &self.copy, &uniform! { source: smooth(marched.sampled()) }, blend)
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
