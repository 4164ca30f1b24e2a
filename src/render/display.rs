//! The last finished frame, and its way to a screen: trails, bloom and tone mapping.
//!
//! It needs nothing else of the engine, so the window can show it while the next frame is made.

use super::bloom::Bloom;
use super::pass::{self, LazyProgram, Pass, glsl, smooth};
use super::{Canvas, GlTimer, LazyTexture};
use crate::scene::SceneLook;
use anyhow::{Context, Result};
use glam::DVec2;
use glium::texture::{RawImage2d, Texture2d, UncompressedFloatFormat};
use glium::{Blend, Program, Surface, uniform};
use image::{Rgba32FImage, RgbaImage};
use ocl_share::Gl;
use std::rc::Rc;

/// What `shaders/render/matte.frag` makes of a frame.
#[derive(Clone, Copy)]
enum Form {
    Opaque,
    Transparent,
    LinearOpaque,
    LinearTransparent,
}

pub struct Display {
    gl: Gl,
    /// In linear light.
    scene: Rc<Texture2d>,
    /// The scene with its trails, while it has them.
    trails: LazyTexture,
    bloom: Bloom,
    halo_share: f32,
    background: Option<[u8; 3]>,
    /// What a filter has made of the picture, already encoded for the display.
    filtered: Option<Texture2d>,
    tone_map: Program,
    matte: LazyProgram,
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
            background: None,
            matte: LazyProgram::default(),
            filtered: None,
            tone_map: pass::screen_program(
                gl,
                glsl!("render/tone_curve.glsl", "render/tone_map.frag"),
            )?,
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
        (self.halo_share, self.background) = (look.bloom, look.background);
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
    pub fn tone_map(&mut self, pass: Pass, surface: &mut impl Surface) -> Result<()> {
        self.finish(pass, surface, Form::Opaque)
    }

    fn finish(&mut self, pass: Pass, surface: &mut impl Surface, form: Form) -> Result<()> {
        let scene = self.trails.get().unwrap_or(&self.scene);
        let uniforms = uniform! {
            scene: pass::fitted(scene, surface),
            halo: smooth(self.bloom.halo().sampled()),
            weights: [1.0 - 0.5 * self.halo_share, self.halo_share],
        };
        if let (Form::Opaque, None) = (form, self.background) {
            return pass.cover(surface, &self.tone_map, &uniforms, Blend::default());
        }
        let filtered = self.filtered.as_ref().filter(|_| matches!(form, Form::Transparent));
        let uniforms = uniforms
            .add("filtered", smooth(filtered.unwrap_or(scene).sampled()))
            .add("is_filtered", filtered.is_some())
            .add("background", self.background.unwrap_or_default().map(|it| f32::from(it) / 255.0))
            .add("has_gradient", self.background.is_none())
            .add("form", form as i32);
        let source = glsl!("render/tone_curve.glsl", "render/matte.frag");
        pass.cover(surface, self.matte.screen(pass.gl, source, &[])?, &uniforms, Blend::default())
    }

    /// Draws the finished picture onto a surface of any size, encoded for an sRGB display.
    pub fn present(&mut self, surface: &mut impl Surface) -> Result<()> {
        let (mut timer, gl) = (std::mem::take(&mut self.timer), self.gl.clone());
        let result = timer.time(&gl, |query| {
            let pass = Pass { gl: &gl, query };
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

    /// The finished picture with alpha, of a frame whose background is black.
    pub fn transparent_picture(&mut self) -> Result<RgbaImage> {
        let (gl, canvas) = (&self.gl.clone(), Canvas::new(&self.gl, self.size())?);
        self.finish(Pass { gl, query: None }, &mut canvas.surface()?, Form::Transparent)?;
        canvas.read()
    }

    /// The last frame's light with its bloom, before the tone curve and any filter.
    pub fn linear_picture(&mut self, is_transparent: bool) -> Result<Rgba32FImage> {
        let (pass, (width, height)) = (Pass { gl: &self.gl.clone(), query: None }, self.size());
        let texture = pass::hdr_texture(pass.gl, (width, height))?;
        let form = if is_transparent { Form::LinearTransparent } else { Form::LinearOpaque };
        self.finish(pass, &mut pass.onto(&texture)?, form)?;
        let image = Rgba32FImage::from_raw(width, height, read_floats(&texture));
        let mut image = image.context("OpenGL returned a picture of the wrong size")?;
        image::imageops::flip_vertical_in_place(&mut image);
        Ok(image)
    }

    /// The last frame's mean light before bloom, and its centre as fractions from the lower left.
    pub fn light(&self) -> (f64, DVec2) {
        let (width, height) = self.size();
        let (mut total, mut moment) = (0.0, DVec2::ZERO);
        for (texel, index) in read_floats(&self.scene).chunks_exact(4).zip(0..) {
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

/// Red, green, blue and alpha for each texel, from the lower left.
fn read_floats(texture: &Texture2d) -> Vec<f32> {
    // SAFETY: desktop OpenGL can read any float texture as RGBA floats.
    let raw: RawImage2d<f32> = unsafe { texture.unchecked_read::<_, (f32, f32, f32, f32)>() };
    raw.data.into_owned()
}
