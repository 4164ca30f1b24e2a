//! The targets of a frame, and textures that are only made when a scene needs them.

use super::pass;
use crate::view;
use anyhow::Result;
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{
    ClientFormat, DepthTexture2d, MipmapsOption, RawImage2d, Texture2d, UncompressedFloatFormat,
};
use ocl_share::Gl;
use std::borrow::Cow;

/// What all the layers of a frame draw into.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// Linear light.
    pub color: &'a Texture2d,
    /// There is one if anything opaque is drawn. `shaders/render/camera.glsl` decodes it.
    pub depth: Option<&'a DepthTexture2d>,
    /// There is one if anything may hide light that is added later. `visibility` in
    /// `kernels/splat/splat.cl` says what it holds.
    pub occlusion: Option<&'a Texture2d>,
}

impl<'a> Targets<'a> {
    /// The colour, with the depth if there is one.
    pub fn opaque(self, gl: &Gl) -> Result<SimpleFrameBuffer<'a>> {
        Ok(match self.depth {
            Some(depth) => SimpleFrameBuffer::with_depth_buffer(gl, self.color, depth)?,
            None => SimpleFrameBuffer::new(gl, self.color)?,
        })
    }
}

/// A texture for linear light that follows the picture's size.
#[derive(Default)]
pub struct LazyTexture(Option<Texture2d>);

impl LazyTexture {
    pub fn sized(&mut self, gl: &Gl, size: (u32, u32)) -> Result<&Texture2d> {
        let kept = self.0.take().filter(|texture| texture.dimensions() == size);
        Ok(self.0.insert(kept.map_or_else(|| pass::hdr_texture(gl, size), Ok)?))
    }

    pub fn get(&self) -> Option<&Texture2d> {
        self.0.as_ref()
    }
}

/// The palette in use, as a row of texels.
#[derive(Default)]
pub struct Palette(Option<(Option<usize>, Texture2d)>);

impl Palette {
    /// `None` is white.
    pub fn get(&mut self, gl: &Gl, palette: Option<usize>) -> Result<&Texture2d> {
        let texture = match self.0.take() {
            Some((kept, texture)) if kept == palette => texture,
            _ => {
                let colors = view::colors(palette);
                let row = RawImage2d::<f32> {
                    data: Cow::Borrowed(bytemuck::cast_slice(&colors)),
                    width: colors.len() as u32,
                    height: 1,
                    format: ClientFormat::F32F32F32F32,
                };
                let format = UncompressedFloatFormat::F16F16F16F16;
                Texture2d::with_format(gl, row, format, MipmapsOption::NoMipmap)?
            }
        };
        Ok(&self.0.insert((palette, texture)).1)
    }
}
