//! The halo around bright things.

use super::pass::{self, Pass, glsl, smooth};
use anyhow::Result;
use glium::texture::{Texture2d, UncompressedFloatFormat};
use glium::{Blend, Program, uniform};
use ocl_share::Gl;

/// The pyramid ends at about this height, so that the halo is as wide at any resolution.
const TOP_HEIGHT: u32 = 12;

pub struct Bloom {
    /// For the half-size level, the quarter-size one, and all that are smaller.
    programs: [Program; 3],
    /// From half size down.
    levels: Vec<Texture2d>,
}

impl Bloom {
    pub fn new(gl: &Gl) -> Result<Self> {
        let with = |macros| {
            pass::screen_program(gl, &pass::with_macros(glsl!("render/bloom.frag"), macros))
        };
        Ok(Self {
            programs: [with(&[])?, with(&[("SQUARE", true)])?, with(&[("DISC", true)])?],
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
        let resample = |from: &Texture2d, level: usize, texels: f32, blend: Blend| {
            let reach = [texels / from.width() as f32, texels / from.height() as f32];
            let uniforms = uniform! { source: smooth(from.sampled()), reach: reach };
            let program = &self.programs[level.min(2)];
            pass.cover(&mut pass.onto(&self.levels[level])?, program, &uniforms, blend)
        };
        for (level, from) in (0..self.levels.len()).zip([scene].into_iter().chain(&self.levels)) {
            resample(from, level, 1.0, Blend::default())?;
        }
        // Each level keeps a share of its own, so the halo holds as much light as the scene.
        for level in (1..self.levels.len()).rev() {
            resample(&self.levels[level], level - 1, 0.7, pass::keep(0.22))?;
        }
        Ok(())
    }

    pub fn halo(&self) -> &Texture2d {
        &self.levels[0]
    }
}
