//! The nebula and stars behind everything.

use super::full_screen::{Blending, FullScreenPass};
use super::pass::{Pass, glsl, smooth};
use crate::scene::{Camera, Scene};
use anyhow::Result;
use glam::{Mat3, Vec4};
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{
    ClientFormat, CubeLayer, Cubemap, MipmapsOption, RawImage2d, Texture2d, UncompressedFloatFormat,
};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter};
use glium::{Surface, uniform};
use ocl_share::Gl;
use std::borrow::Cow;

/// The two cube maps of `kernels/engine/sky.cl`.
#[derive(Clone, Copy)]
pub struct SkyMaps<'a> {
    pub nebula: &'a Cubemap,
    pub stars: &'a Cubemap,
}

pub struct Sky(FullScreenPass);

impl Sky {
    pub fn new() -> Self {
        Self(FullScreenPass::new(glsl!("render/sky.glsl")))
    }

    pub fn draw(
        &mut self,
        pass: Pass,
        target: &Texture2d,
        maps: SkyMaps,
        scene: &Scene,
    ) -> Result<()> {
        // Stars are as sharp as 1080 lines allow. With fewer they stay a pixel wide, and dim.
        let size = target.dimensions();
        let fineness = size.1 as f32 / 1080.0;
        let focal_pixels = 0.5 * size.1 as f32 * scene.camera.focal_length();
        let stars = maps.stars.sampled().minify_filter(MinifySamplerFilter::Nearest);
        let uniforms = uniform! {
            nebula: smooth(maps.nebula.sampled()),
            stars: stars.magnify_filter(MagnifySamplerFilter::Nearest),
            ray_from_screen: ray_from_screen(&scene.camera, size),
            brightness: scene.look.sky,
            star_sharpness: focal_pixels / (0.55 * fineness.max(1.0)),
            star_peak: fineness.min(1.0).powf(1.5),
            has_ground: scene.look.ground > 0.0,
        };
        self.0.run(pass, target, &uniforms, Blending::Replace)
    }
}

/// Takes (x, y, 1), with x and y from -1 to 1 across the picture, to a direction in the world. It is
/// always in perspective, since parallel rays would all meet one point of the sky.
pub fn ray_from_screen(camera: &Camera, (width, height): (u32, u32)) -> [[f32; 3]; 3] {
    let [right, up, forward] = camera.axes();
    let aspect = width as f32 / height as f32;
    Mat3::from_cols(right * aspect, up, forward * camera.focal_length()).to_cols_array_2d()
}

/// A cube map of six faces that the host has made, in OpenGL's order.
pub fn cubemap(gl: &Gl, texels: &[Vec4], side: u32) -> Result<Cubemap> {
    use CubeLayer::*;
    let (format, flat) = (UncompressedFloatFormat::F32F32F32F32, MipmapsOption::NoMipmap);
    let cube = Cubemap::empty_with_format(gl, format, flat, side)?;
    let layers = [PositiveX, NegativeX, PositiveY, NegativeY, PositiveZ, NegativeZ];
    // glium cannot write a face, but can copy a texture to one.
    for (layer, texels) in layers.into_iter().zip(texels.chunks((side * side) as usize)) {
        let data = Cow::Borrowed(bytemuck::cast_slice::<_, f32>(texels));
        let raw =
            RawImage2d { data, width: side, height: side, format: ClientFormat::F32F32F32F32 };
        let texture = Texture2d::with_format(gl, raw, format, flat)?;
        let face = SimpleFrameBuffer::new(gl, cube.main_level().image(layer))?;
        SimpleFrameBuffer::new(gl, &texture)?.fill(&face, MagnifySamplerFilter::Nearest);
    }
    Ok(cube)
}
