//! Adding an image of a layer's light to the scene.

use crate::render::pass::{self, LazyProgram, Pass, glsl, smooth};
use crate::render::{LazyTexture, Palette};
use crate::styles::LayerFrame;
use anyhow::Result;
use glium::texture::Texture2d;
use glium::{Blend, uniform};

#[derive(Default)]
pub struct LightImage {
    soften: LazyProgram,
    copy: LazyProgram,
    pile_up: LazyProgram,
    palette: Palette,
    blurred: [LazyTexture; 2],
}

impl LightImage {
    /// Draws `image`, first blurred to sprites of this deviation if there is one.
    pub fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        image: &Texture2d,
        sprite: Option<f32>,
    ) -> Result<()> {
        let (gl, mut image) = (pass.gl, image);
        if let Some(sprite) = sprite {
            let soften = self.soften.screen(gl, glsl!("styles/glow/soften.frag"), &[])?;
            let (width, height) = image.dimensions();
            let directions = [[1.0 / width as f32, 0.0], [0.0, 1.0 / height as f32]];
            for (pixel, blurred) in directions.into_iter().zip(&mut self.blurred) {
                let next = blurred.sized(gl, (width, height))?;
                // Landing on a whole pixel has already spread the light by a variance of 1/12.
                let deviation = (sprite * sprite - 1.0 / 12.0).sqrt();
                let uniforms = uniform! { source: smooth(image.sampled()), pixel: pixel, deviation: deviation };
                pass.cover(&mut pass.onto(next)?, soften, &uniforms, Blend::default())?;
                image = next;
            }
        }
        let (mut target, uniforms) =
            (pass.onto(frame.targets.color)?, uniform! { source: smooth(image.sampled()) });
        if frame.view.colors_by_pile_up {
            let palette = self.palette.get(gl, Some(frame.layer.look.palette))?;
            let program = self.pile_up.screen(gl, glsl!("styles/glow/pile_up.frag"), &[])?;
            pass.cover(
                &mut target,
                program,
                &uniforms.add("palette", smooth(palette.sampled())),
                pass::add(),
            )
        } else {
            let program = self.copy.screen(gl, glsl!("render/copy.frag"), &[])?;
            pass.cover(&mut target, program, &uniforms, pass::add())
        }
    }
}
