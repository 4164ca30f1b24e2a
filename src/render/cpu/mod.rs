//! Bloom and tone mapping on the CPU. It is several times as fast as a software renderer's shaders.

mod bloom;
mod image;
mod resample;
mod resize;
mod tone_map;

use self::bloom::Bloom;
use self::image::HalfImage;
use self::resize::Resizer;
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
        let threads = ThreadPoolBuilder::new().thread_name(|_| "post-processing".into()).build();
        Ok(Self {
            threads: threads.context("cannot start threads to draw with; close other programs")?,
            scene: HalfImage::default(),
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
        let picture = self.picture.insert(kept.map_or_else(|| BgraTexture::new(gl, size), Ok)?);
        if std::mem::take(&mut self.is_stale) {
            let (light, bloom) = (&mut self.scene, &mut self.bloom);
            let (pixels, resizer) = (&mut self.pixels, &mut self.resizer);
            raw::read_halves(gl, scene, &mut light.texels)?;
            light.width = scene.width() as usize;
            pixels.resize(light.texels.len(), 0);
            let (started, is_resized) = (Instant::now(), scene.dimensions() != size);
            let finished = self.threads.install(|| {
                tone_map::tone_map(light, bloom.spread(light), weights, pixels);
                let size = (width as usize, height as usize);
                if is_resized { resizer.resize(pixels, light.width, size) } else { pixels }
            });
            picture.write(gl, finished)?;
            self.time = started.elapsed();
        }
        let whole = Rect { left: 0, bottom: 0, width, height };
        let flipped =
            BlitTarget { left: 0, bottom: height, width: width as i32, height: -(height as i32) };
        let picture = SimpleFrameBuffer::new(gl, &picture.0)?;
        picture.blit_color(&whole, surface, &flipped, MagnifySamplerFilter::Nearest);
        Ok(())
    }
}
