//! Adding an image of a layer's light to the scene.

use super::settings::Glow;
use crate::render::pass::{self, LazyProgram, Pass, glsl, smooth};
use crate::render::{LazyTexture, Palette};
use crate::styles::LayerFrame;
use anyhow::Result;
use glium::texture::Texture2d;
use glium::{Blend, uniform};

/// The widest blur of faint light, as a share of the picture's height.
const WIDEST_SMOOTHING: f32 = 0.01;

#[derive(Default)]
struct Blur {
    program: LazyProgram,
    /// After the first direction, and after both.
    images: [LazyTexture; 2],
}

impl Blur {
    fn apply<'a>(
        &'a mut self,
        pass: Pass,
        mut image: &'a Texture2d,
        deviation: f32,
    ) -> Result<&'a Texture2d> {
        let program = self.program.screen(pass.gl, glsl!("styles/glow/soften.frag"), &[])?;
        let (width, height) = image.dimensions();
        let directions = [[1.0 / width as f32, 0.0], [0.0, 1.0 / height as f32]];
        for (pixel, blurred) in directions.into_iter().zip(&mut self.images) {
            let next = blurred.sized(pass.gl, (width, height))?;
            let uniforms =
                uniform! { source: smooth(image.sampled()), pixel: pixel, deviation: deviation };
            pass.cover(&mut pass.onto(next)?, program, &uniforms, Blend::default())?;
            image = next;
        }
        Ok(image)
    }
}

#[derive(Default)]
pub struct LightImage {
    to_sprites: Blur,
    smoothing: Blur,
    copy: LazyProgram,
    grade: LazyProgram,
    palette: Palette,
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
        let (gl, view, look) = (pass.gl, frame.view, &frame.layer.look);
        let image = match sprite {
            // Landing on a whole pixel has already spread the light by a variance of 1/12.
            Some(sprite) => {
                self.to_sprites.apply(pass, image, (sprite * sprite - 1.0 / 12.0).sqrt())?
            }
            None => image,
        };
        let mut target = pass.onto(frame.targets.color)?;
        let uniforms = uniform! { source: pass::fitted(image, &target) };
        if !Self::is_graded(frame) {
            let program = self.copy.screen(gl, glsl!("render/copy.frag"), &[])?;
            return pass.cover(&mut target, program, &uniforms, pass::add());
        }
        let Glow { stretch, smoothing, .. } = look.settings();
        let deviation = (smoothing * view.spacing).min(WIDEST_SMOOTHING * view.size().1 as f32);
        let is_smoothed = deviation > 0.0 && look.brightness > 0.0;
        let blurred =
            if is_smoothed { self.smoothing.apply(pass, image, deviation)? } else { image };
        let palette = self.palette.get(gl, Some(look.palette))?;
        let uniforms = uniforms
            .add("blurred", smooth(blurred.sampled()))
            // Particles that tiled the scene would give this light, if they were white.
            .add("grainy", 0.5 * look.brightness)
            .add("palette", smooth(palette.sampled()))
            .add("stretch", stretch);
        let macros = [("SMOOTHING", is_smoothed), ("PILE_UP", view.colors_by_pile_up)];
        let program = self.grade.screen(gl, glsl!("styles/glow/grade.frag"), &macros)?;
        pass.cover(&mut target, program, &uniforms, pass::add())
    }

    /// Whether the layer's light has to be added up by itself before it joins the scene.
    pub fn is_graded(frame: &LayerFrame) -> bool {
        let Glow { stretch, smoothing, .. } = frame.layer.look.settings();
        frame.view.colors_by_pile_up || stretch > 0.0 || smoothing > 0.0
    }
}
