//! A picture in memory, to present frames onto when there is no window.

use super::pass;
use anyhow::{Context, Result};
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{RawImage2d, Texture2d, UncompressedFloatFormat};
use image::RgbaImage;
use ocl_share::Gl;

pub struct Canvas {
    gl: Gl,
    texture: Texture2d,
}

impl Canvas {
    pub fn new(gl: &Gl, size: (u32, u32)) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            texture: pass::texture(gl, UncompressedFloatFormat::U8U8U8U8, size)?,
        })
    }

    pub fn surface(&self) -> Result<SimpleFrameBuffer<'_>> {
        Ok(SimpleFrameBuffer::new(&self.gl, &self.texture)?)
    }

    pub fn read(&self) -> Result<RgbaImage> {
        let raw: RawImage2d<u8> = self.texture.read();
        let image = RgbaImage::from_raw(raw.width, raw.height, raw.data.into_owned());
        let mut image = image.context("OpenGL returned a picture of the wrong size")?;
        image::imageops::flip_vertical_in_place(&mut image);
        Ok(image)
    }
}
