//! The colour, depth and occlusion that all layers share, and what is drawn among the layers.

use super::background::Background;
use super::source::Source;
use crate::render::Targets;
use crate::render::camera::CameraUniforms;
use crate::render::pass::{self, LazyProgram, Pass, exact, glsl};
use crate::render::sky::SkyMaps;
use crate::render::solids::Solids;
use crate::scene::Scene;
use crate::styles::Stage;
use anyhow::{Context, Result};
use glium::texture::{
    DepthFormat, DepthTexture2d, MipmapsOption, Texture2d, UncompressedFloatFormat,
};
use glium::{Blend, Surface, uniform};
use ocl_share::Gl;
use std::rc::Rc;

/// The textures of one frame.
pub struct Textures {
    pub color: Rc<Texture2d>,
    depth: Option<DepthTexture2d>,
    occlusion: Option<Texture2d>,
}

impl Textures {
    /// Reuses what it can of the last frame's. `stages` has the stage of all that is drawn.
    pub fn new(gl: &Gl, last: Option<Self>, size: (u32, u32), stages: &[Stage]) -> Result<Self> {
        let needs_depth = stages.iter().any(|&stage| stage <= Stage::Refractive);
        let needs_occlusion =
            stages.contains(&Stage::Additive) && (needs_depth || stages.contains(&Stage::Volume));
        let (color, depth, occlusion) = match last {
            Some(last) => (Some(last.color), last.depth, last.occlusion),
            None => (None, None, None),
        };
        let color = color.filter(|it| it.dimensions() == size);
        let color = color.map_or_else(|| pass::hdr_texture(gl, size).map(Rc::new), Ok)?;
        let new_depth = || {
            DepthTexture2d::empty_with_format(
                gl,
                DepthFormat::I24,
                MipmapsOption::NoMipmap,
                size.0,
                size.1,
            )
            .context("OpenGL cannot make a depth buffer; try a smaller --size")
        };
        let depth = needs_depth
            .then(|| depth.filter(|it| it.dimensions() == size).map_or_else(new_depth, Ok));
        let new_occlusion = || pass::texture(gl, UncompressedFloatFormat::F32F32F32F32, size);
        let occlusion = occlusion.filter(|it| it.dimensions() == size);
        let occlusion = needs_occlusion.then(|| occlusion.map_or_else(new_occlusion, Ok));
        Ok(Self { color, depth: depth.transpose()?, occlusion: occlusion.transpose()? })
    }

    pub fn targets(&self) -> Targets<'_> {
        Targets {
            color: &self.color,
            depth: self.depth.as_ref(),
            occlusion: self.occlusion.as_ref(),
        }
    }
}

pub struct Compositor {
    background: Background,
    /// Made when a scene first has a visible solid.
    solids: Option<Solids>,
    occlusion: LazyProgram,
}

impl Compositor {
    pub fn new(gl: &Gl) -> Self {
        Self { background: Background::new(gl), solids: None, occlusion: LazyProgram::default() }
    }

    /// Replaces what the targets hold with the sky, and with the ground if it `draws_ground`.
    pub fn begin(
        &mut self,
        pass: Pass,
        targets: Targets,
        scene: &Scene,
        sky: Option<SkyMaps>,
        draws_ground: bool,
    ) -> Result<()> {
        if targets.depth.is_some() {
            targets.opaque(pass.gl)?.clear_depth(1.0);
        }
        self.background.draw(
            pass,
            targets.color,
            scene,
            sky,
            draws_ground && scene.look.ground != 0.0,
        )
    }

    /// Draws the scene's visible solids, straight after the ground.
    pub fn draw_solids(&mut self, pass: Pass, targets: Targets, source: &Source) -> Result<()> {
        let solids = match &mut self.solids {
            Some(solids) => solids,
            none => none.insert(Solids::new(pass.gl)?),
        };
        let (mut target, scene) = (targets.opaque(pass.gl)?, &source.scene);
        solids.draw(
            pass,
            &mut target,
            &source.visible_solids(),
            &scene.camera,
            &scene.look.lighting,
        )
    }

    /// Draws the glass among those solids, once all that is opaque has been drawn.
    pub fn draw_glass(&mut self, pass: Pass, targets: Targets, source: &Source) -> Result<()> {
        let Some(solids) = &mut self.solids else { return Ok(()) };
        solids.draw_glass(pass, targets, &source.visible_solids(), &source.scene)
    }

    /// Starts the occlusion texture, once all that is opaque has been drawn.
    pub fn end_opaque(&mut self, pass: Pass, targets: Targets, scene: &Scene) -> Result<()> {
        let Some(occlusion) = targets.occlusion else { return Ok(()) };
        let mut target = pass.onto(occlusion)?;
        let Some(depth) = targets.depth else {
            target.clear_color(1e30, 1e30, 1e30, 1.0);
            return Ok(());
        };
        let program = self.occlusion.screen(
            pass.gl,
            glsl!("render/camera.glsl", "render/occlusion.frag"),
            &[],
        )?;
        let own = uniform! { depths: exact(depth.sampled()) };
        let uniforms = CameraUniforms::new(&scene.camera, occlusion.dimensions(), own);
        pass.cover(&mut target, program, &uniforms, Blend::default())
    }
}
