//! Where a layer's particles were in earlier frames, kept in a texture. It holds places in the world,
//! so what is drawn from it stays put when the camera moves.

use super::points::{self, ParticleUniforms, Primitive};
use super::{GlVertices, LayerFrame};
use crate::render::pass::{self, LazyProgram, Pass, glsl};
use anyhow::{Context, Result};
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{MipmapsOption, Texture2d, UncompressedUintFormat, UnsignedTexture2d};
use glium::uniforms::{AsUniformValue, Sampler, UniformValue, Uniforms};
use glium::{Blend, uniform};

/// The texture's width, and the most that its height can be.
const SIDE: usize = 4096;
/// The most samples of all the particles together.
pub const MOST_SAMPLES: usize = SIDE * SIDE;

/// A ring of samples, each of which has every particle. `shaders/styles/history` has its layout.
pub struct History {
    texture: UnsignedTexture2d,
    program: LazyProgram,
    particles: usize,
    slots: usize,
    newest: usize,
    /// The simulated time of each sample, from the newest back.
    pub times: Vec<f64>,
}

impl History {
    /// The one that is `kept`, if the frame follows on from it, or else an empty one.
    pub fn renewed<'a>(
        kept: &'a mut Option<Self>,
        frame: &LayerFrame,
        slots: usize,
    ) -> Result<&'a mut Self> {
        let particles = frame.layer.count();
        let history = match kept.take().filter(|it| (it.particles, it.slots) == (particles, slots))
        {
            Some(history) => history,
            None => {
                let (gl, rows) = (frame.backend.gl()?, (particles * slots).div_ceil(SIDE) as u32);
                let (format, mipmaps) =
                    (UncompressedUintFormat::U32U32U32U32, MipmapsOption::NoMipmap);
                let texture =
                    UnsignedTexture2d::empty_with_format(gl, format, mipmaps, SIDE as u32, rows)
                        .context(
                            "OpenGL has no memory for the particles' earlier positions; lower -n",
                        )?;
                Self {
                    texture,
                    program: LazyProgram::default(),
                    particles,
                    slots,
                    newest: 0,
                    times: Vec::new(),
                }
            }
        };
        let history = kept.insert(history);
        if history.times.first().is_some_and(|&latest| frame.time < latest) {
            history.times.clear();
        }
        Ok(history)
    }

    /// Takes a sample of this frame. It replaces the newest one, unless that is to be kept.
    pub fn record(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        (buffers, palette): (&[GlVertices], &Texture2d),
        keeps_newest: bool,
    ) -> Result<()> {
        if keeps_newest || self.times.is_empty() {
            self.newest = (self.newest + 1) % self.slots;
            self.times.insert(0, frame.time);
            self.times.truncate(self.slots);
        }
        self.times[0] = frame.time;
        let uniforms = ParticleUniforms::new(frame.view, palette, self.layout());
        let shaders = (
            glsl!(
                "render/camera.glsl",
                "styles/particle.glsl",
                "styles/history/history.glsl",
                "styles/history/record.vert"
            ),
            None,
            glsl!("styles/history/record.frag"),
        );
        let program = self.program.get(pass.gl, shaders, &[])?;
        let (mut target, parameters) =
            (SimpleFrameBuffer::new(pass.gl, &self.texture)?, pass.parameters(Blend::default()));
        points::draw(
            &mut target,
            (buffers.to_vec(), Primitive::Point),
            program,
            &uniforms,
            &parameters,
        )
    }

    /// The uniforms of `history.glsl`.
    fn layout(&self) -> impl Uniforms + use<> {
        uniform! {
            particles: self.particles as i32,
            slots: self.slots as i32,
            newest: self.newest as i32,
            history_size: [self.texture.width() as i32, self.texture.height() as i32],
        }
    }

    /// Adds the uniforms of `history.glsl` and `recall.glsl` to a style's own.
    pub fn uniforms<'a, U: Uniforms>(
        &'a self,
        frame: &LayerFrame,
        own: U,
    ) -> impl Uniforms + use<'a, U> {
        let model = frame.layer.model.settings();
        Recalling {
            texture: pass::exact(self.texture.sampled()),
            samples: self.times.len() as i32,
            is_aging: !model.measures_density() && !model.makes_foam(),
            others: (self.layout(), own),
        }
    }
}

struct Recalling<'a, L, U> {
    texture: Sampler<'a, UnsignedTexture2d>,
    samples: i32,
    is_aging: bool,
    others: (L, U),
}

impl<L: Uniforms, U: Uniforms> Uniforms for Recalling<'_, L, U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        visit("history", self.texture.as_uniform_value());
        visit("samples", UniformValue::SignedInt(self.samples));
        visit("is_aging", UniformValue::Bool(self.is_aging));
        self.others.0.visit_values(&mut visit);
        self.others.1.visit_values(visit);
    }
}
