//! Bloom and tone mapping on the CPU. It is several times as fast as a software renderer's shaders.

mod bloom;
mod image;
mod resample;
mod resize;
mod tone_map;
mod workers;

use self::bloom::Bloom;
use self::image::HalfImage;
use self::resize::Resizer;
use self::workers::Workers;
use super::raw::{self, BgraTexture};
use anyhow::Result;
use glium::backend::Facade;
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::Texture2d;
use glium::uniforms::MagnifySamplerFilter;
use glium::{BlitTarget, Rect, Surface};
use ocl_share::Gl;
use std::time::{Duration, Instant};

pub struct CpuPostProcessor {
    workers: Workers,
    /// A copy of the scene, with the layout of a [`HalfImage`].
    texels: Vec<[u32; 2]>,
    bloom: Bloom,
    pixels: Vec<u32>,
    resizer: Resizer,
    /// Upside down, as Mesa stores a window.
    picture: Option<BgraTexture>,
    /// Whether `picture` is of an earlier frame.
    pub is_stale: bool,
    /// What the last picture took, without the wait for OpenGL's drawing.
    pub time: Duration,
}

impl CpuPostProcessor {
    pub fn new() -> Result<Self> {
        Ok(Self {
            workers: Workers::new()?,
            texels: Vec::new(),
            bloom: Bloom::default(),
            pixels: Vec::new(),
            resizer: Resizer::default(),
            picture: None,
            is_stale: true,
            time: Duration::ZERO,
        })
    }

    /// Draws a scene and its halo, with these weights, onto a surface of any size.
    pub fn present(
        &mut self,
        gl: &Gl,
        scene: &Texture2d,
        weights: [f32; 2],
        surface: &impl Surface,
    ) -> Result<()> {
        let size @ (width, height) = surface.get_dimensions();
        let kept = self.picture.take().filter(|picture| picture.0.dimensions() == size);
        self.is_stale |= kept.is_none();
        let picture = kept.map_or_else(|| BgraTexture::new(gl, size), Ok)?;
        if self.is_stale {
            // The read would wait too, but inside the time that is measured.
            gl.get_context().finish();
            let started = Instant::now();
            self.process(gl, scene, weights, &picture)?;
            (self.time, self.is_stale) = (started.elapsed(), false);
        }
        let whole = Rect { left: 0, bottom: 0, width, height };
        let flipped =
            BlitTarget { left: 0, bottom: height, width: width as i32, height: -(height as i32) };
        let picture = SimpleFrameBuffer::new(gl, &self.picture.insert(picture).0)?;
        picture.blit_color(&whole, surface, &flipped, MagnifySamplerFilter::Nearest);
        Ok(())
    }

    fn process(
        &mut self,
        gl: &Gl,
        scene: &Texture2d,
        weights: [f32; 2],
        picture: &BgraTexture,
    ) -> Result<()> {
        let Self { workers, texels, bloom, pixels, resizer, .. } = self;
        let (width, height) = (scene.width() as usize, scene.height() as usize);
        texels.resize(width * height, [0; 2]);
        pixels.resize(width * height, 0);
        bloom.take_in(workers, (texels, width), raw::row_reader(gl, scene)?);
        let images = (HalfImage { width, texels }, bloom.spread(workers));
        let write = picture.row_writer(gl)?;
        if picture.0.dimensions() == scene.dimensions() {
            tone_map::tone_map(workers, images, weights, pixels, write);
        } else {
            tone_map::tone_map(workers, images, weights, pixels, |_, _| ());
            let size = (picture.0.width() as usize, picture.0.height() as usize);
            write(0, resizer.resize(workers, pixels, width, size));
        }
        Ok(())
    }
}
