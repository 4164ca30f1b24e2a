//! Textures that are only made when a scene needs them.

use super::pass;
use crate::plan::view;
use anyhow::Result;
use glium::texture::{ClientFormat, MipmapsOption, RawImage2d, Texture2d, UncompressedFloatFormat};
use ocl_share::Gl;
use std::borrow::Cow;

/// A texture for linear light that follows the picture's size.
#[derive(Default)]
pub struct Spare(Option<Texture2d>);

impl Spare {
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
