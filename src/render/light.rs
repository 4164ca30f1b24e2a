//! Adding an image of the particles' light to the scene.

use super::pass::{self, Pass, glsl, smooth};
use super::targets::Spare;
use anyhow::Result;
use glium::texture::Texture2d;
use glium::{Blend, Program, Surface, uniform};
use ocl_share::Gl;

pub struct Light {
    soften: Program,
    copy: Program,
    pile_up: Program,
    halfway: Spare,
    softened: Spare,
}

impl Light {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            soften: pass::screen_program(gl, glsl!("styles/glow/soften.frag"))?,
            copy: pass::screen_program(gl, glsl!("render/copy.frag"))?,
            pile_up: pass::screen_program(gl, glsl!("styles/glow/pile_up.frag"))?,
            halfway: Spare::default(),
            softened: Spare::default(),
        })
    }

    /// Draws `image`, first blurred to sprites of this deviation and coloured by this palette.
    pub fn draw(
        &mut self,
        pass: Pass,
        target: &mut impl Surface,
        image: &Texture2d,
        sprite: Option<f32>,
        palette: Option<&Texture2d>,
        blend: Blend,
    ) -> Result<()> {
        let mut image = image;
        if let Some(sprite) = sprite {
            let (width, height) = image.dimensions();
            let directions = [[1.0 / width as f32, 0.0], [0.0, 1.0 / height as f32]];
            for (pixel, spare) in
                directions.into_iter().zip([&mut self.halfway, &mut self.softened])
            {
                let next = spare.sized(pass.gl, (width, height))?;
                // Landing on a whole pixel has already spread the light by a variance of 1/12.
                let deviation = (sprite * sprite - 1.0 / 12.0).sqrt();
                let uniforms = uniform! { source: smooth(image.sampled()), pixel: pixel, deviation: deviation };
                pass.cover(&mut pass.onto(next)?, &self.soften, &uniforms, Blend::default())?;
                image = next;
            }
        }
        let uniforms = uniform! { source: smooth(image.sampled()) };
        match palette {
            Some(palette) => pass.cover(
                target,
                &self.pile_up,
                &uniforms.add("palette", smooth(palette.sampled())),
                blend,
            ),
            None => pass.cover(target, &self.copy, &uniforms, blend),
        }
    }
}
