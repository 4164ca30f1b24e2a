//! glium: from particles, or an image of their light, to a finished picture. It knows no OpenCL.

mod bloom;
pub mod filter;
mod ground;
mod light;
pub mod overlay;
pub mod pass;
mod points;
pub mod sky;
pub mod smoke;
mod targets;
mod timer;

pub use targets::Spare;
pub use timer::GlTimer;

use crate::plan::view::View;
use crate::scene::Scene;
use anyhow::{Context, Result, ensure};
use glam::DVec2;
use glium::framebuffer::{DepthRenderBuffer, SimpleFrameBuffer};
use glium::texture::{DepthFormat, RawImage2d, Texture2d, UncompressedFloatFormat};
use glium::vertex::VerticesSource;
use glium::{Blend, CapabilitiesSource, Program, Surface, uniform};
use image::RgbaImage;
use ocl_share::Gl;
use pass::{Pass, glsl, smooth};

/// What there is to draw.
pub enum Subject<'a> {
    Points(Vec<VerticesSource<'a>>),
    /// Linear light, already exposed.
    Light(&'a Texture2d),
    Smoke(smoke::Volume<'a>),
}

pub struct Painter {
    gl: Gl,
    points: points::Points,
    light: light::Light,
    ground: ground::Ground,
    sky: sky::Sky,
    march: Option<smoke::March>,
    bloom: bloom::Bloom,
    tone_map: Program,
    palette: targets::Palette,
    pile_up_palette: targets::Palette,
    /// The scene in linear light.
    scene: Texture2d,
    depth: Option<DepthRenderBuffer>,
    /// White particles that wait to be coloured.
    white: Spare,
    /// The scene with its trails, while it has them.
    trails: Spare,
    halo_share: f32,
    draw_timer: GlTimer,
    present_timer: GlTimer,
}

impl Painter {
    pub fn new(gl: &Gl, size: (u32, u32)) -> Result<Self> {
        let mut painter = Self {
            gl: gl.clone(),
            points: points::Points::new(gl)?,
            light: light::Light::new(gl)?,
            ground: ground::Ground::new(gl)?,
            sky: sky::Sky::default(),
            march: None,
            bloom: bloom::Bloom::new(gl)?,
            tone_map: pass::screen_program(gl, glsl!("render/tone_map.frag"))?,
            palette: Default::default(),
            pile_up_palette: Default::default(),
            scene: pass::hdr_texture(gl, (1, 1))?,
            depth: None,
            white: Spare::default(),
            trails: Spare::default(),
            halo_share: 0.0,
            draw_timer: GlTimer::default(),
            present_timer: GlTimer::default(),
        };
        painter.resize(size)?;
        Ok(painter)
    }

    pub fn size(&self) -> (u32, u32) {
        self.scene.dimensions()
    }

    pub fn resize(&mut self, (width, height): (u32, u32)) -> Result<()> {
        let most = glium::backend::Facade::get_context(&self.gl).get_capabilities().max_texture_size
            as u32;
        ensure!(
            width.max(height) <= most,
            "{width}x{height} is past this OpenGL's limit of {most} a side; try a smaller --size"
        );
        let size = (width.max(1), height.max(1));
        let scene = pass::hdr_texture(&self.gl, size)?;
        self.bloom.resize(&self.gl, size)?;
        (self.scene, self.depth) = (scene, None);
        self.forget_trails();
        Ok(())
    }

    pub fn forget_trails(&mut self) {
        self.trails = Spare::default();
    }

    /// Draws a frame in linear light, with its bloom.
    pub fn draw(
        &mut self,
        scene: &Scene,
        view: &View,
        subject: Subject,
        sky: Option<sky::SkyMaps>,
    ) -> Result<()> {
        let (gl, mut timer) = (self.gl.clone(), std::mem::take(&mut self.draw_timer));
        let result = timer.time(&gl, |query| {
            let pass = Pass { gl: &gl, query };
            self.draw_scene(pass, scene, view, subject, sky)?;
            self.leave_trails(pass, scene.look.trails)?;
            self.halo_share = scene.look.bloom;
            self.bloom.spread(pass, self.trails.get().unwrap_or(&self.scene))
        });
        self.draw_timer = timer;
        result
    }

    fn draw_scene(
        &mut self,
        pass: Pass,
        scene: &Scene,
        view: &View,
        subject: Subject,
        sky: Option<sky::SkyMaps>,
    ) -> Result<()> {
        let (gl, size) = (pass.gl, self.size());
        let has_spheres =
            matches!(subject, Subject::Points(_)) && points::sphere_radius(scene).is_some();
        if has_spheres && self.depth.is_none() {
            self.depth = Some(DepthRenderBuffer::new(gl, DepthFormat::I24, size.0, size.1)?);
        }
        let mut target = match self.depth.as_ref().filter(|_| has_spheres) {
            Some(depth) => SimpleFrameBuffer::with_depth_buffer(gl, &self.scene, depth)?,
            None => pass.onto(&self.scene)?,
        };
        target.clear(None, Some((0.0, 0.0, 0.0, 0.0)), false, has_spheres.then_some(1.0), None);
        if let Some(maps) = sky {
            self.sky.draw(pass, &mut target, maps, (scene, view))?;
        }
        self.ground.draw(pass, &mut target, scene, view)?;

        let palette = self.palette.get(gl, view.palette)?;
        let pile_up = self.pile_up_palette.get(gl, Some(scene.look.palette))?;
        let pile_up = view.colors_by_pile_up.then_some(pile_up);
        match subject {
            Subject::Smoke(volume) => {
                let march = self.march.take().map_or_else(|| smoke::March::new(gl), Ok)?;
                self.march.insert(march).draw(pass, &mut target, volume, (scene, view))
            }
            Subject::Light(image) => {
                self.light.draw(pass, &mut target, image, view.sprite, pile_up, pass::add())
            }
            Subject::Points(buffers) if pile_up.is_some() && !has_spheres => {
                let white = self.white.sized(gl, size)?;
                let mut canvas = pass.onto(white)?;
                canvas.clear_color(0.0, 0.0, 0.0, 0.0);
                self.points.draw(pass, &mut canvas, buffers, (scene, view), palette)?;
                self.light.draw(pass, &mut target, white, None, pile_up, pass::add())
            }
            Subject::Points(buffers) => self.points.draw(
                pass,
                &mut target,
                buffers,
                (scene, view),
                pile_up.unwrap_or(palette),
            ),
        }
    }

    /// A running average of frames, so that trails leave the exposure as it is.
    fn leave_trails(&mut self, pass: Pass, share: f32) -> Result<()> {
        if share == 0.0 {
            self.forget_trails();
            return Ok(());
        }
        let blend = if self.trails.get().is_some() { pass::keep(share) } else { Blend::default() };
        let mut target = pass.onto(self.trails.sized(pass.gl, self.scene.dimensions())?)?;
        self.light.draw(pass, &mut target, &self.scene, None, None, blend)
    }

    /// Tone-maps the last frame onto a surface of any size.
    pub fn present(&mut self, surface: &mut impl Surface) -> Result<()> {
        let uniforms = uniform! {
            scene: smooth(self.trails.get().unwrap_or(&self.scene).sampled()),
            halo: smooth(self.bloom.halo().sampled()),
            weights: [1.0 - 0.5 * self.halo_share, self.halo_share],
        };
        self.present_timer.time(&self.gl, |query| {
            Pass { gl: &self.gl, query }.cover(surface, &self.tone_map, &uniforms, Blend::default())
        })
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

    /// OpenGL's time for a recent frame.
    pub fn milliseconds(&self) -> f32 {
        self.draw_timer.milliseconds() + self.present_timer.milliseconds()
    }
}

/// Somewhere to present frames when there is no window.
pub struct Canvas {
    gl: Gl,
    texture: Texture2d,
}

impl Canvas {
    pub fn new(gl: &Gl, size: (u32, u32)) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            texture: pass::texture(gl, UncompressedFloatFormat::U8U8U8U8, size)?,
        })
    }

    pub fn surface(&self) -> Result<SimpleFrameBuffer<'_>> {
        Ok(SimpleFrameBuffer::new(&self.gl, &self.texture)?)
    }

    pub fn read(&self) -> Result<RgbaImage> {
        let raw: RawImage2d<u8> = self.texture.read();
        let image = RgbaImage::from_raw(raw.width, raw.height, raw.data.into_owned());
        let mut image = image.context("OpenGL returned a picture of the wrong size")?;
        image::imageops::flip_vertical_in_place(&mut image);
        Ok(image)
    }
}
