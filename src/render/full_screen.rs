//! A pass over every pixel of a texture, as a fragment shader or as a compute shader.

use super::PostProcessing;
use super::pass::{self, Pass, glsl, glsl_part};
use super::raw::ImageBarrier;
use anyhow::Result;
use glium::program::ComputeShader;
use glium::texture::Texture2d;
use glium::uniforms::{ImageUnitFormat, UniformValue, Uniforms};
use glium::{Blend, Program, uniform};
use ocl_share::Gl;

/// The side of a work group in `shaders/render/screen.comp`.
const GROUP_SIDE: u32 = 16;

/// What becomes of the colour that the target already has.
#[derive(Clone, Copy)]
pub enum Blending {
    Replace,
    Add,
    /// Keeps this share, and gives the rest to the new colour.
    Keep(f32),
}

enum Shader {
    Fragment(Program),
    Compute(ComputeShader, ImageUnitFormat, ImageBarrier),
}

/// Its shader is built when it is first needed, and again when its macros change.
pub struct FullScreenPass {
    source: &'static str,
    macros: Vec<(&'static str, bool)>,
    shader: Option<Shader>,
}

impl FullScreenPass {
    /// `source` defines `vec4 shade(vec2 uv)`, which may use nothing that only fragment shaders have.
    pub fn new(source: &'static str) -> Self {
        Self { source, macros: Vec::new(), shader: None }
    }

    /// Copies the texture `source`.
    pub fn copy() -> Self {
        Self::new(glsl!("render/copy.glsl"))
    }

    /// Each macro that is `true` is defined from now on.
    pub fn with_macros(&mut self, macros: &[(&'static str, bool)]) -> &mut Self {
        if self.macros != macros {
            (self.macros, self.shader) = (macros.into(), None);
        }
        self
    }

    /// `target` is RGBA16F or R11G11B10F, and has the same format every time.
    pub fn run(
        &mut self,
        pass: Pass,
        target: &Texture2d,
        uniforms: &impl Uniforms,
        blending: Blending,
    ) -> Result<()> {
        let shader = self.shader.take().map_or_else(|| self.build(pass.gl, target), Ok)?;
        let (blend, blend_factors) = match blending {
            Blending::Replace => (Blend::default(), [1.0, 0.0]),
            Blending::Add => (pass::add(), [1.0, 1.0]),
            Blending::Keep(share) => (pass::keep(share), [1.0 - share, share]),
        };
        match &*self.shader.insert(shader) {
            Shader::Fragment(program) => {
                pass.cover(&mut pass.onto(target)?, program, uniforms, blend)
            }
            Shader::Compute(shader, format, barrier) => {
                let own =
                    uniform! { target: target.image_unit(*format)?, blend_factors: blend_factors };
                let [x, y] = [target.width(), target.height()].map(|it| it.div_ceil(GROUP_SIDE));
                shader.execute(Both(&own, uniforms), x, y, 1);
                barrier.insert(pass.gl);
                Ok(())
            }
        }
    }

    fn build(&self, gl: &Gl, target: &Texture2d) -> Result<Shader> {
        let source = pass::with_macros(self.source, &self.macros);
        if PostProcessing::of(gl)? != PostProcessing::Compute {
            let source = source + glsl_part!("render/screen.frag");
            return pass::screen_program(gl, &source).map(Shader::Fragment);
        }
        let is_packed = target.get_internal_format()?.get_total_bits() == 32;
        let source = pass::with_macros(&source, &[("PACKED_TARGET", is_packed)]).replacen(
            "#version 330",
            "#version 430",
            1,
        ) + glsl_part!("render/screen.comp");
        let shader =
            ComputeShader::from_source(gl, &source).map_err(|error| pass::refusal(gl, &error))?;
        let format =
            if is_packed { ImageUnitFormat::R11FG11FB10F } else { ImageUnitFormat::RGBA16F };
        Ok(Shader::Compute(shader, format, ImageBarrier::new(gl)?))
    }
}

struct Both<'a, A, B>(&'a A, &'a B);

impl<A: Uniforms, B: Uniforms> Uniforms for Both<'_, A, B> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        self.0.visit_values(&mut visit);
        self.1.visit_values(visit);
    }
}
