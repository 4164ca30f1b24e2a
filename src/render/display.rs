//! The last finished frame, and its way to a screen: trails, bloom and tone mapping.
//!
//! It needs nothing else of the engine, so the window can show it while the next frame is made.

use super::bloom::Bloom;
use super::pass::{self, Pass, glsl, smooth};
use super::{Canvas, GlTimer, LazyTexture};
use crate::scene::SceneLook;
use anyhow::Result;
use glam::DVec2;
use glium::texture::{RawImage2d, Texture2d, UncompressedFloatFormat};
use glium::{Blend, Program, Surface, uniform};
use image::RgbaImage;
use ocl_share::Gl;
use std::rc::Rc;

pub struct Display {
    gl: Gl,
    /// In linear light.
    scene: Rc<Texture2d>,
    /// The scene with its trails, while it has them.
    trails: LazyTexture,
    bloom: Bloom,
    halo_share: f32,
    /// What a filter has made of the picture, already encoded for the display.
    filtered: Option<Texture2d>,
    tone_map: Program,
    copy: Program,
    timer: GlTimer,
}

impl Display {
    /// It starts out dark.
    pub fn new(gl: &Gl) -> Result<Self> {
        let (scene, mut bloom) = (pass::hdr_texture(gl, (1, 1))?, Bloom::new(gl)?);
        let pass = Pass { gl, query: None };
        pass.onto(&scene)?.clear_color(0.0, 0.0, 0.0, 0.0);
        bloom.resize(gl, (1, 1))?;
        bloom.spread(pass, &scene)?;
        Ok(Self {
            gl: gl.clone(),
            scene: Rc::new(scene),
            trails: LazyTexture::default(),
            bloom,
            halo_share: 0.0,
            filtered: None,
            tone_map: pass::screen_program(gl, glsl!("render/tone_map.frag"))?,
            copy: pass::screen_program(gl, glsl!("render/copy.frag"))?,
            timer: GlTimer::default(),
        })
    }

    pub fn size(&self) -> (u32, u32) {
        self.scene.dimensions()
    }

    pub fn forget_trails(&mut self) {
        self.trails = LazyTexture::default();
    }

    /// Takes a new frame, and returns the one before it.
    pub fn accept(
        &mut self,
        pass: Pass,
        scene: Rc<Texture2d>,
        look: &SceneLook,
    ) -> Result<Rc<Texture2d>> {
        if scene.dimensions() != self.size() {
            self.bloom.resize(&self.gl, scene.dimensions())?;
            self.forget_trails();
        }
        let before = std::mem::replace(&mut self.scene, scene);
        self.leave_trails(pass, look.trails)?;
        self.halo_share = look.bloom;
        self.bloom.spread(pass, self.trails.get().unwrap_or(&self.scene))?;
        Ok(before)
    }

    /// A running average of frames, so that trails leave the exposure as it is.
    fn leave_trails(&mut self, pass: Pass, share: f32) -> Result<()> {
        if share == 0.0 {
            self.forget_trails();
            return Ok(());
        }
        let blend = if self.trails.get().is_some() { pass::keep(share) } else { Blend::default() };
        let mut target = pass.onto(self.trails.sized(pass.gl, self.scene.dimensions())?)?;
        pass.cover(
            &mut target,
            &self.copy,
            &uniform! { source: smooth(self.scene.sampled()) },
            blend,
        )
    }

    /// Shows a copy of this picture from now on, or with `None` the frame itself again.
    pub fn show_filtered(&mut self, picture: Option<&Texture2d>) -> Result<()> {
        let kept = self.filtered.take();
        let Some(picture) = picture else { return Ok(()) };
        let copy = match kept.filter(|kept| kept.dimensions() == picture.dimensions()) {
            Some(kept) => kept,
            None => {
                pass::texture(&self.gl, UncompressedFloatFormat::U8U8U8U8, picture.dimensions())?
            }
        };
        let (pass, uniforms) =
            (Pass { gl: &self.gl, query: None }, uniform! { source: smooth(picture.sampled()) });
        pass.cover(&mut pass.onto(&copy)?, &self.copy, &uniforms, Blend::default())?;
        self.filtered = Some(copy);
        Ok(())
    }

    /// Tone-maps the last frame onto a surface of any size, with no filter.
    pub fn tone_map(&self, pass: Pass, surface: &mut impl Surface) -> Result<()> {
        let uniforms = uniform! {
            scene: pass::fitted(self.trails.get().unwrap_or(&self.scene), surface),
            halo: smooth(self.bloom.halo().sampled()),
            weights: [1.0 - 0.5 * self.halo_share, self.halo_share],
        };
        pass.cover(surface, &self.tone_map, &uniforms, Blend::default())
    }

    /// Draws the finished picture onto a surface of any size, encoded for an sRGB display.
    pub fn present(&mut self, surface: &mut impl Surface) -> Result<()> {
        let mut timer = std::mem::take(&mut self.timer);
        let result = timer.time(&self.gl, |query| {
            let pass = Pass { gl: &self.gl, query };
            let Some(filtered) = &self.filtered else { return self.tone_map(pass, surface) };
            pass.cover(
                surface,
                &self.copy,
                &uniform! { source: smooth(filtered.sampled()) },
                Blend::default(),
            )
        });
        self.timer = timer;
        result
    }

    pub fn picture(&mut self) -> Result<RgbaImage> {
        let canvas = Canvas::new(&self.gl, self.size())?;
        self.present(&mut canvas.surface()?)?;
        canvas.read()
    }

    /// The last frame's mean light before bloom, and its centre as fractions from the lower left.
    pub fn light(&self) -> (f64, DVec2) {
        let (width, height) = self.size();
        // SAFETY: desktop OpenGL can read any float texture as RGBA floats.
        let raw: RawImage2d<f32> =
            unsafe { self.scene.unchecked_read::<_, (f32, f32, f32, f32)>() };
        let (mut total, mut moment) = (0.0, DVec2::ZERO);
        for (texel, index) in raw.data.chunks_exact(4).zip(0..) {
            let light = f64::from(texel[0] + texel[1] + texel[2]);
            total += light;
            moment += light * (DVec2::new((index % width).into(), (index / width).into()) + 0.5);
        }
        let size = DVec2::new(width.into(), height.into());
        (total / size.element_product(), moment / total / size)
    }

    /// OpenGL's time for presenting a recent frame.
    pub fn milliseconds(&self) -> f32 {
        self.timer.milliseconds()
    }
}
