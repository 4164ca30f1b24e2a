//! What is drawn behind the layers: the sky and the ground.

use crate::render::full_screen::{Blending, FullScreenPass};
use crate::render::ground::Ground;
use crate::render::pass::{Pass, glsl};
use crate::render::sky::{Sky, SkyMaps};
use crate::render::{LazyTexture, is_software};
use crate::scene::Scene;
use anyhow::Result;
use glium::Surface;
use glium::texture::Texture2d;
use glium::uniforms::{EmptyUniforms, MagnifySamplerFilter};
use ocl_share::Gl;

pub struct Background {
    sky: Sky,
    ground: Ground,
    clear: FullScreenPass,
    /// A software renderer copies a picture much faster than it shades one.
    keeps_copy: bool,
    /// The scene and size of the last frame, and whether it had the ground.
    last: Option<(Scene, (u32, u32), bool)>,
    /// Made once two frames in a row have had the same background.
    copy: LazyTexture,
}

impl Background {
    pub fn new(gl: &Gl) -> Self {
        Self {
            sky: Sky::new(),
            ground: Ground::new(),
            clear: FullScreenPass::new(glsl!("render/clear.glsl")),
            keeps_copy: is_software(gl),
            last: None,
            copy: LazyTexture::default(),
        }
    }

    /// Replaces what the target holds.
    pub fn draw(
        &mut self,
        pass: Pass,
        target: &Texture2d,
        scene: &Scene,
        sky: Option<SkyMaps>,
        has_ground: bool,
    ) -> Result<()> {
        let size = target.dimensions();
        let is_same =
            self.last.as_ref().is_some_and(|it| (&it.0, it.1, it.2) == (scene, size, has_ground));
        if !is_same {
            self.last = self.keeps_copy.then(|| (scene.clone(), size, has_ground));
            self.copy = LazyTexture::default();
            return self.shade(pass, target, scene, sky, has_ground);
        }
        let mut copy = std::mem::take(&mut self.copy);
        let is_drawn = copy.get().is_some();
        let texture = copy.sized(pass.gl, size)?;
        if !is_drawn {
            self.shade(pass, texture, scene, sky, has_ground)?;
        }
        pass.onto(texture)?.fill(&pass.onto(target)?, MagnifySamplerFilter::Nearest);
        self.copy = copy;
        Ok(())
    }

    fn shade(
        &mut self,
        pass: Pass,
        target: &Texture2d,
        scene: &Scene,
        sky: Option<SkyMaps>,
        has_ground: bool,
    ) -> Result<()> {
        match (sky, has_ground) {
            (None, false) => self.clear.run(pass, target, &EmptyUniforms, Blending::Replace),
            (None, true) => self.ground.draw(pass, target, scene, Blending::Replace),
            (Some(sky), false) => self.sky.draw(pass, target, sky, scene),
            (Some(sky), true) => {
                self.sky.draw(pass, target, sky, scene)?;
                self.ground.draw(pass, target, scene, Blending::Add)
            }
        }
    }
}
