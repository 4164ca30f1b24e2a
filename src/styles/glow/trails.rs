//! `look.trails` while the camera moves.
//!
//! Trails are a running average of the frames, which is only right for a camera that stands still.
//! When it moves that average starts afresh, and the earlier frames' sprites are drawn again instead.

use crate::render::pass::{self, LazyProgram, Pass, glsl};
use crate::scene::Camera;
use crate::styles::history::History;
use crate::styles::points::{self, ParticleUniforms, Primitive};
use crate::styles::{GlVertices, LayerFrame};
use anyhow::Result;
use glium::texture::Texture2d;
use glium::{Surface, uniform};

/// The most sprites that are drawn again in a frame, without a GPU and with one. A trail that would
/// take more is shorter while the camera moves.
const MOST_REDRAWN: [usize; 2] = [100_000, 2_000_000];

/// How a particle at the camera's target looks.
#[derive(Clone, Copy)]
pub struct Spot {
    /// Its light, added up over the pixels.
    pub exposure: f32,
    /// Its standard deviation in pixels.
    pub deviation: f32,
}

#[derive(Default)]
pub struct Trails {
    history: Option<History>,
    camera: Option<Camera>,
    program: LazyProgram,
}

impl Trails {
    /// Notes where the particles are. If the camera has moved, it draws them with their trails and
    /// returns `true`.
    pub fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        target: &mut impl Surface,
        (buffers, palette): (&[GlVertices], &Texture2d),
        spot: Spot,
    ) -> Result<bool> {
        let (LayerFrame { scene, view, layer, .. }, kept) = (frame, frame.scene.look.trails);
        let has_moved = self.camera.replace(scene.camera).is_some_and(|last| last != scene.camera);
        let most = MOST_REDRAWN[usize::from(frame.backend.is_gpu())] / layer.count();
        let slots = (scene.look.trail_frames() as usize).min(most);
        if slots < 2 || buffers.len() != 1 {
            self.history = None;
            return Ok(false);
        }
        let history = History::renewed(&mut self.history, frame, slots)?;
        history.record(pass, frame, (buffers, palette), true)?;
        if !has_moved {
            return Ok(false);
        }
        let samples = history.times.len();
        let own = uniform! {
            // The samples' shares add up to 1, so that trails leave the exposure as it is.
            exposure: spot.exposure * (1.0 - kept) / (1.0 - kept.powi(samples as i32)),
            kept: kept,
            final_size: layer.look.final_size,
            target_depth: scene.camera.distance,
            deviation: spot.deviation,
            occlusion: pass::exact(frame.targets.occlusion.unwrap_or(palette).sampled()),
        };
        let uniforms = ParticleUniforms::new(view, palette, history.uniforms(frame, own));
        let shaders = (
            glsl!(
                "render/camera.glsl",
                "styles/particle.glsl",
                "styles/glow/stretch.glsl",
                "styles/history/history.glsl",
                "styles/history/recall.glsl",
                "styles/glow/trail.vert"
            ),
            None,
            glsl!("render/camera.glsl", "styles/glow/occlusion.glsl", "styles/glow/sprite.frag"),
        );
        let macros = [("SIZED", layer.look.binds_size()), ("OCCLUDED", view.is_occluded)];
        let (program, parameters) =
            (self.program.get(pass.gl, shaders, &macros)?, pass.parameters(pass::add()));
        points::draw(
            target,
            (buffers.to_vec(), Primitive::Quads(samples)),
            program,
            &uniforms,
            &parameters,
        )?;
        Ok(true)
    }
}
