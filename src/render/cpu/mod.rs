//! Bloom and tone mapping on the CPU. It is several times as fast as a software renderer's shaders.

mod bloom;
mod image;
mod resample;
mod tone_map;

use self::bloom::Bloom;
use self::image::HalfImage;
use super::raw::{self, BgraTexture};
use anyhow::{Context, Result};
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::Texture2d;
use glium::uniforms::MagnifySamplerFilter;
use glium::{BlitTarget, Rect, Surface};
use ocl_share::Gl;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::time::{Duration, Instant};

const ROWS_PER_TASK: usize = 16;

pub struct CpuPostProcessor {
    /// Its own, since a long step or a file that is loading can fill the global pool for seconds.
    threads: ThreadPool,
    scene: HalfImage,
    bloom: Bloom,
    pixels: Vec<u32>,
    /// Upside down, as Mesa stores a window.
    picture: Option<BgraTexture>,
    /// Whether `picture` is of an earlier frame.
    pub is_stale: bool,
    /// What the last picture took, without the wait for OpenGL's drawing.
    pub time: Duration,
}

impl CpuPostProcessor {
    pub fn new() -> Result<Self> {
        let threads = ThreadPoolBuilder::new().thread_name(|_| "post-processing".into()).build();
        Ok(Self {
            threads: threads.context("cannot start threads to draw with; close other programs")?,
            scene: HalfImage::default(),
            bloom: Bloom::default(),
            pixels: Vec::new(),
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
        let size @ (width, height) = scene.dimensions();
        let whole = Rect { left: 0, bottom: 0, width, height };
        let kept = self.picture.take().filter(|picture| picture.0.dimensions() == size);
        let picture = self.picture.insert(kept.map_or_else(|| BgraTexture::new(gl, size), Ok)?);
        if std::mem::take(&mut self.is_stale) {
            raw::read_halves(gl, scene, &mut self.scene.texels)?;
            self.scene.width = width as usize;
            let (started, scene, bloom, pixels) =
                (Instant::now(), &self.scene, &mut self.bloom, &mut self.pixels);
            pixels.resize(scene.texels.len(), 0);
            self.threads
                .install(|| tone_map::tone_map(scene, bloom.spread(scene), weights, pixels));
            picture.write(gl, pixels)?;
            self.time = started.elapsed();
        }
        let (width, height) = surface.get_dimensions();
        let flipped =
            BlitTarget { left: 0, bottom: height, width: width as i32, height: -(height as i32) };
        let filter = match (width, height) == size {
            true => MagnifySamplerFilter::Nearest,
            false => MagnifySamplerFilter::Linear,
        };
        SimpleFrameBuffer::new(gl, &picture.0)?.blit_color(&whole, surface, &flipped, filter);
        Ok(())
    }
}
