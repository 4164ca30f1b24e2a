//! Showing a picture that a filter has made.

use super::GlTimer;
use super::pass::{self, Pass, glsl, smooth};
use anyhow::Result;
use glium::texture::Texture2d;
use glium::{Blend, Program, Surface, uniform};
use ocl_share::Gl;

pub struct Display {
    copy: Program,
    timer: GlTimer,
}

impl Display {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            copy: pass::screen_program(gl, glsl!("render/copy.frag"))?,
            timer: GlTimer::default(),
        })
    }

    /// The picture is already encoded for the display, and is stretched to the surface's size.
    pub fn show(&mut self, gl: &Gl, picture: &Texture2d, surface: &mut impl Surface) -> Result<()> {
        let uniforms = uniform! { source: smooth(picture.sampled()) };
        self.timer.time(gl, |query| {
            Pass { gl, query }.cover(surface, &self.copy, &uniforms, Blend::default())
        })
    }

    pub fn milliseconds(&self) -> f32 {
        self.timer.milliseconds()
    }
}
