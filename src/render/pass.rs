//! What every drawing pass needs: programs, targets and parameters.

use anyhow::{Context, Result, anyhow};
use glium::draw_parameters::TimeElapsedQuery;
use glium::framebuffer::SimpleFrameBuffer;
use glium::index::{NoIndices, PrimitiveType};
use glium::program::{ProgramCreationError, ProgramCreationInput};
use glium::texture::{DepthTexture2d, MipmapsOption, Texture2d, UncompressedFloatFormat};
use glium::uniforms::{
    AsUniformValue, MagnifySamplerFilter, MinifySamplerFilter, Sampler, SamplerWrapFunction,
    UniformValue, Uniforms,
};
use glium::vertex::EmptyVertexAttributes;
use glium::{Blend, BlendingFunction, DrawParameters, LinearBlendingFactor, Program, Surface};
use ocl_share::Gl;

/// Embeds a file of `shaders/`.
macro_rules! glsl_part {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name))
    };
}
pub(crate) use glsl_part;

/// Embeds files of `shaders/`, one after another, as GLSL 3.30.
macro_rules! glsl {
    ($($name:literal),+) => {
        concat!("#version 330 core\n", $($crate::render::pass::glsl_part!($name)),+)
    };
}
pub(crate) use glsl;

pub fn program(gl: &Gl, vertex: &str, geometry: Option<&str>, fragment: &str) -> Result<Program> {
    let input = ProgramCreationInput::SourceCode {
        vertex_shader: vertex,
        tessellation_control_shader: None,
        tessellation_evaluation_shader: None,
        geometry_shader: geometry,
        fragment_shader: fragment,
        transform_feedback_varyings: None,
        // The tone mapper encodes for the display itself, so OpenGL must not do it again.
        outputs_srgb: true,
        uses_point_size: vertex.contains("gl_PointSize"),
    };
    Program::new(gl, input).map_err(|error| refusal(gl, &error))
}

pub fn refusal(gl: &Gl, error: &ProgramCreationError) -> anyhow::Error {
    let log = error.to_string().replace('\n', " ");
    anyhow!("{} cannot build a shader ({log}); update its driver", gl.info().renderer)
}

/// Defines each macro that is `true`, after the line with the version.
pub fn with_macros(source: &str, macros: &[(&str, bool)]) -> String {
    let defined = macros.iter().filter(|(_, is_defined)| *is_defined);
    let defines: String = defined.map(|(name, _)| format!("\n#define {name}")).collect();
    source.replacen('\n', &format!("{defines}\n"), 1)
}

/// A program that is built when it is first needed, and again when its source or macros change.
#[derive(Default)]
pub struct LazyProgram(Option<(String, &'static str, Program)>);

impl LazyProgram {
    /// Each macro that is `true` is defined.
    pub fn get(
        &mut self,
        gl: &Gl,
        (vertex, geometry, fragment): (&'static str, Option<&str>, &str),
        macros: &[(&str, bool)],
    ) -> Result<&Program> {
        let defines = with_macros("\n", macros);
        let built = match self.0.take() {
            Some((known, source, built)) if known == defines && source == vertex => built,
            _ => {
                let with = |source: &str| with_macros(source, macros);
                program(gl, &with(vertex), geometry.map(with).as_deref(), &with(fragment))?
            }
        };
        Ok(&self.0.insert((defines, vertex, built)).2)
    }

    /// For a fragment shader that runs over its whole target.
    pub fn screen(&mut self, gl: &Gl, fragment: &str, macros: &[(&str, bool)]) -> Result<&Program> {
        self.get(gl, (glsl!("render/screen.vert"), None, fragment), macros)
    }
}

/// A program that runs a fragment shader over its whole target.
pub fn screen_program(gl: &Gl, fragment: &str) -> Result<Program> {
    program(gl, glsl!("render/screen.vert"), None, fragment)
}

pub fn texture(
    gl: &Gl,
    format: UncompressedFloatFormat,
    (width, height): (u32, u32),
) -> Result<Texture2d> {
    Texture2d::empty_with_format(gl, format, MipmapsOption::NoMipmap, width, height).with_context(
        || format!("OpenGL cannot make a {width}x{height} picture; try a smaller --size"),
    )
}

/// A texture for linear light.
pub fn hdr_texture(gl: &Gl, size: (u32, u32)) -> Result<Texture2d> {
    texture(gl, UncompressedFloatFormat::F16F16F16F16, size)
}

pub fn smooth<T>(sampler: Sampler<'_, T>) -> Sampler<'_, T> {
    sampler
        .minify_filter(MinifySamplerFilter::Linear)
        .magnify_filter(MagnifySamplerFilter::Linear)
        .wrap_function(SamplerWrapFunction::Clamp)
}

/// Like [`smooth`], but where the target has the texture's own size it takes single texels. That is
/// the same picture, and several times quicker in software.
pub fn fitted<'a>(texture: &'a Texture2d, target: (u32, u32)) -> Sampler<'a, Texture2d> {
    let sampler = smooth(texture.sampled());
    if texture.dimensions() == target { exact(sampler) } else { sampler }
}

/// For a texture that is only read with `texelFetch`.
pub fn exact<T>(sampler: Sampler<'_, T>) -> Sampler<'_, T> {
    sampler
        .minify_filter(MinifySamplerFilter::Nearest)
        .magnify_filter(MagnifySamplerFilter::Nearest)
}

/// Adds the uniform `opaque_depths`, if anything opaque is drawn.
pub struct WithOpaque<'a, U>(Option<Sampler<'a, DepthTexture2d>>, U);

impl<'a, U> WithOpaque<'a, U> {
    pub fn new(depths: Option<&'a DepthTexture2d>, uniforms: U) -> Self {
        Self(depths.map(|depths| exact(depths.sampled())), uniforms)
    }
}

impl<U: Uniforms> Uniforms for WithOpaque<'_, U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        if let Some(depths) = &self.0 {
            visit("opaque_depths", depths.as_uniform_value());
        }
        self.1.visit_values(visit);
    }
}

/// Adds to what is there.
pub fn add() -> Blend {
    blend(LinearBlendingFactor::One, LinearBlendingFactor::One, 0.0)
}

/// Keeps this share of what is there, and gives the rest to what is drawn.
pub fn keep(share: f32) -> Blend {
    blend(LinearBlendingFactor::OneMinusConstantAlpha, LinearBlendingFactor::ConstantAlpha, share)
}

/// Covers what is there, for colours that are already multiplied by their alpha.
pub fn over() -> Blend {
    let (source, destination) =
        (LinearBlendingFactor::One, LinearBlendingFactor::OneMinusSourceAlpha);
    let over = BlendingFunction::Addition { source, destination };
    Blend { color: over, alpha: over, ..Blend::default() }
}

/// Joins the occlusion of several volumes: the least of each depth, and the product of the
/// transmittances.
pub fn nearest_and_product() -> Blend {
    let (source, destination) = (LinearBlendingFactor::Zero, LinearBlendingFactor::SourceAlpha);
    Blend {
        color: BlendingFunction::Min,
        alpha: BlendingFunction::Addition { source, destination },
        ..Blend::default()
    }
}

fn blend(source: LinearBlendingFactor, destination: LinearBlendingFactor, constant: f32) -> Blend {
    let function = BlendingFunction::Addition { source, destination };
    Blend { color: function, alpha: function, constant_value: (0.0, 0.0, 0.0, constant) }
}

/// A run of draws that one timer query covers.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub gl: &'a Gl,
    pub query: Option<&'a TimeElapsedQuery>,
}

impl<'a> Pass<'a> {
    pub fn parameters(self, blend: Blend) -> DrawParameters<'a> {
        DrawParameters {
            blend,
            time_elapsed_query: self.query,
            dithering: false,
            ..Default::default()
        }
    }

    pub fn onto(self, texture: &Texture2d) -> Result<SimpleFrameBuffer<'_>> {
        Ok(SimpleFrameBuffer::new(self.gl, texture)?)
    }

    /// Runs a [`screen_program`].
    pub fn cover(
        self,
        target: &mut impl Surface,
        program: &Program,
        uniforms: &impl Uniforms,
        blend: Blend,
    ) -> Result<()> {
        let (corners, triangle) =
            (EmptyVertexAttributes { len: 3 }, NoIndices(PrimitiveType::TrianglesList));
        Ok(target.draw(corners, triangle, program, uniforms, &self.parameters(blend))?)
    }
}
