//! The last finished frame, and its way to a screen: trails, bloom and tone mapping.
//!
//! It needs nothing else of the engine, so the window can show it while the next frame is made.

use super::bloom::Bloom;
use super::cpu::CpuPostProcessor;
use super::full_screen::{Blending, FullScreenPass};
use super::pass::{self, LazyProgram, Pass, glsl, smooth};
use super::{Canvas, GlTimer, LazyTexture, PostProcessing};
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
    accumulate: FullScreenPass,
    bloom: Bloom,
    /// Where there is one, it makes the usual picture, and `bloom` runs only for the other forms.
    cpu: Option<CpuPostProcessor>,
    is_bloom_stale: bool,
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
        let scene = pass::hdr_texture(gl, (1, 1))?;
        let pass = Pass { gl, query: None };
        pass.onto(&scene)?.clear_color(0.0, 0.0, 0.0, 0.0);
        let is_on_cpu = PostProcessing::of(gl)? == PostProcessing::Cpu;
        Ok(Self {
            gl: gl.clone(),
            scene: Rc::new(scene),
            trails: LazyTexture::default(),
            accumulate: FullScreenPass::copy(),
            bloom: Bloom::new(),
            cpu: is_on_cpu.then(CpuPostProcessor::new).transpose()?,
            is_bloom_stale: true,
            halo_share: 0.0,
            background: None,
            matte: LazyProgram::default(),
            filtered: None,
            tone_map: pass::screen_program(
                gl,
                glsl!("render/tone_curve.glsl", "render/tone_map.frag"),
            )?,
            copy: pass::screen_program(gl, glsl!("render/copy.glsl", "render/screen.frag"))?,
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
            self.forget_trails();
        }
        let before = std::mem::replace(&mut self.scene, scene);
        self.leave_trails(pass, look.trails)?;
        (self.halo_share, self.background) = (look.bloom, look.background);
        self.is_bloom_stale = true;
        match &mut self.cpu {
            Some(cpu) => cpu.is_stale = true,
            None => self.update_bloom(pass)?,
        }
        Ok(before)
    }

    fn update_bloom(&mut self, pass: Pass) -> Result<()> {
        if self.is_bloom_stale {
            self.bloom.spread(pass, self.trails.get().unwrap_or(&self.scene))?;
            self.is_bloom_stale = false;
        }
        Ok(())
    }

    /// A running average of frames, so that trails leave the exposure as it is.
    fn leave_trails(&mut self, pass: Pass, share: f32) -> Result<()> {
        if share == 0.0 {
            self.forget_trails();
            return Ok(());
        }
        let blending =
            if self.trails.get().is_some() { Blending::Keep(share) } else { Blending::Replace };
        let trails = self.trails.sized(pass.gl, self.scene.dimensions())?;
        self.accumulate.run(
            pass,
            trails,
            &uniform! { source: pass::exact(self.scene.sampled()) },
            blending,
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
        let weights = [1.0 - 0.5 * self.halo_share, self.halo_share];
        let is_usual = matches!((form, self.background), (Form::Opaque, None));
        if let Some(cpu) = self.cpu.as_mut().filter(|_| is_usual) {
            return cpu.present(
                pass.gl,
                self.trails.get().unwrap_or(&self.scene),
                weights,
                surface,
            );
        }
        self.update_bloom(pass)?;
        let scene = self.trails.get().unwrap_or(&self.scene);
        let uniforms = uniform! {
            scene: pass::fitted(scene, surface.get_dimensions()),
            halo: smooth(self.bloom.halo().sampled()),
            weights: weights,
        };
        if is_usual {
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

    /// The time for presenting a recent frame.
    pub fn milliseconds(&self) -> f32 {
        let on_cpu = self.cpu.as_ref().filter(|cpu| !cpu.is_stale).map(|cpu| cpu.time);
        on_cpu.map_or(self.timer.milliseconds(), |time| time.as_secs_f32() * 1e3)
    }
}

/// Red, green, blue and alpha for each texel, from the lower left.
fn read_floats(texture: &Texture2d) -> Vec<f32> {
    // SAFETY: desktop OpenGL can read any float texture as RGBA floats.
    let raw: RawImage2d<f32> = unsafe { texture.unchecked_read::<_, (f32, f32, f32, f32)>() };
    raw.data.into_owned()
}
