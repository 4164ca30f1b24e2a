//! Adding an image of a layer's light to the scene.

use super::settings::Glow;
use crate::render::full_screen::{Blending, FullScreenPass};
use crate::render::pass::{self, Pass, glsl, smooth};
use crate::render::{LazyTexture, Palette};
use crate::styles::LayerFrame;
use anyhow::Result;
use glium::texture::Texture2d;
use glium::uniform;

/// The widest blur of faint light, as a share of the picture's height.
const WIDEST_SMOOTHING: f32 = 0.01;

struct Blur {
    soften: FullScreenPass,
    /// After the first direction, and after both.
    images: [LazyTexture; 2],
}

impl Blur {
    fn new() -> Self {
        Self {
            soften: FullScreenPass::new(glsl!("styles/glow/soften.glsl")),
            images: Default::default(),
        }
    }

    fn apply<'a>(
        &'a mut self,
        pass: Pass,
        mut image: &'a Texture2d,
        deviation: f32,
    ) -> Result<&'a Texture2d> {
        let (width, height) = image.dimensions();
        let directions = [[1.0 / width as f32, 0.0], [0.0, 1.0 / height as f32]];
        for (pixel, blurred) in directions.into_iter().zip(&mut self.images) {
            let next = blurred.sized(pass.gl, (width, height))?;
            let uniforms =
                uniform! { source: smooth(image.sampled()), pixel: pixel, deviation: deviation };
            self.soften.run(pass, next, &uniforms, Blending::Replace)?;
            image = next;
        }
        Ok(image)
    }
}

pub struct LightImage {
    to_sprites: Blur,
    smoothing: Blur,
    copy: FullScreenPass,
    grade: FullScreenPass,
    palette: Palette,
}

impl Default for LightImage {
    fn default() -> Self {
        Self {
            to_sprites: Blur::new(),
            smoothing: Blur::new(),
            copy: FullScreenPass::copy(),
            grade: FullScreenPass::new(glsl!("styles/glow/grade.glsl")),
            palette: Palette::default(),
        }
    }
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
        let target = frame.targets.color;
        let uniforms = uniform! { source: pass::fitted(image, target.dimensions()) };
        if !Self::is_graded(frame) {
            return self.copy.run(pass, target, &uniforms, Blending::Add);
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
        self.grade.with_macros(&macros).run(pass, target, &uniforms, Blending::Add)
    }

    /// Whether the layer's light has to be added up by itself before it joins the scene.
    pub fn is_graded(frame: &LayerFrame) -> bool {
        let Glow { stretch, smoothing, .. } = frame.layer.look.settings();
        frame.view.colors_by_pile_up || stretch > 0.0 || smoothing > 0.0
    }
}
