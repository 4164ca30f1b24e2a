//! The halo around bright things.

use super::pass::{self, Pass, glsl, smooth};
use anyhow::Result;
use glium::texture::{Texture2d, UncompressedFloatFormat};
use glium::{Blend, Program, uniform};
use ocl_share::Gl;

/// The pyramid ends at about this height, so that the halo is as wide at any resolution.
const TOP_HEIGHT: u32 = 12;

pub struct Bloom {
    program: Program,
    /// From half size down.
    levels: Vec<Texture2d>,
}

impl Bloom {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            program: pass::screen_program(gl, glsl!("render/bloom.frag"))?,
            levels: Vec::new(),
        })
    }

    pub fn resize(&mut self, gl: &Gl, (width, height): (u32, u32)) -> Result<()> {
        let level = |halvings: u32| {
            let size = ((width >> halvings).max(1), (height >> halvings).max(1));
            pass::texture(gl, UncompressedFloatFormat::F11F11F10, size)
        };
        self.levels =
            (1..=(height / TOP_HEIGHT).max(2).ilog2()).map(level).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn spread(&self, pass: Pass, scene: &Texture2d) -> Result<()> {
        let resample = |from: &Texture2d, to: &Texture2d, texels: f32, blend: Blend| {
            let reach = [texels / from.width() as f32, texels / from.height() as f32];
            let uniforms = uniform! { source: smooth(from.sampled()), reach: reach };
            pass.cover(&mut pass.onto(to)?, &self.program, &uniforms, blend)
        };
        for (from, to) in [scene].into_iter().chain(&self.levels).zip(&self.levels) {
            resample(from, to, 1.0, Blend::default())?;
        }
        // Each level keeps a share of its own, so the halo holds as much light as the scene.
        for pair in self.levels.windows(2).rev() {
            resample(&pair[1], &pair[0], 0.7, pass::keep(0.22))?;
        }
        Ok(())
    }

    pub fn halo(&self) -> &Texture2d {
        &self.levels[0]
    }
}
