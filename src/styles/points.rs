//! What the styles that OpenGL draws from vertex buffers have in common.

use super::{GlVertices, Input, LayerFrame};
use crate::machine::Renderer;
use crate::render::camera::CameraUniforms;
use crate::render::pass;
use crate::scene::Layer;
use crate::view::View;
use anyhow::Result;
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::Texture2d;
use glium::uniforms::{AsUniformValue, UniformValue, Uniforms};
use glium::vertex::{EmptyVertexAttributes, MultiVerticesSource, VerticesSource};
use glium::{Depth, DepthTest, DrawParameters, Program, Surface};
use ocl_share::Gl;

/// The points of each curve over life that `shaders/styles/particle.glsl` takes.
const LIFE_POINTS: usize = 61;

/// The input of an opaque style, which takes the splat only if the user asks for it.
pub fn input_unless_splat(_: &Layer, renderer: Renderer, _is_gpu: bool) -> Input {
    if renderer == Renderer::Splat { Input::Splat } else { Input::VertexBuffers }
}

/// Opaque things do not pile up, so they take the palette directly.
pub fn opaque_palette(frame: &LayerFrame) -> Option<usize> {
    if frame.view.colors_by_pile_up { Some(frame.layer.look.palette) } else { frame.view.palette }
}

/// Tests and writes depth.
pub fn with_depth(parameters: DrawParameters) -> DrawParameters {
    let depth = Depth { test: DepthTest::IfLess, write: true, ..Depth::default() };
    DrawParameters { depth, ..parameters }
}

/// The uniforms of `shaders/render/camera.glsl` and `shaders/styles/particle.glsl`, and a style's own.
pub struct ParticleUniforms<'a, U> {
    view: &'a View,
    palette: glium::uniforms::Sampler<'a, Texture2d>,
    own: CameraUniforms<U>,
}

impl<'a, U: Uniforms> ParticleUniforms<'a, U> {
    pub fn new(view: &'a View, palette: &'a Texture2d, own: U) -> Self {
        let own = CameraUniforms::new(&view.camera, view.size(), own);
        Self { view, palette: pass::smooth(palette.sampled()), own }
    }
}

impl<U: Uniforms> Uniforms for ParticleUniforms<'_, U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        let it = &self.view.projection;
        for (name, value) in [("lead", it.lead), ("dt", it.dt), ("fade", it.fade)] {
            visit(name, UniformValue::Float(value));
        }
        visit(
            "tone_terms",
            UniformValue::Vec3([it.tone_base, it.tone_per_level, it.tone_per_speed]),
        );
        visit("palette", self.palette.as_uniform_value());
        let curves = &self.view.over_life;
        visit("has_life_curves", UniformValue::Bool(!curves.is_empty()));
        for index in (0..LIFE_POINTS).filter(|_| !curves.is_empty()) {
            let age = index as f32 / (LIFE_POINTS - 1) as f32;
            visit(
                &format!("life_colors[{index}]"),
                UniformValue::Vec4(curves.color_at(age).into()),
            );
            visit(&format!("life_sizes[{index}]"), UniformValue::Float(curves.size_at(age)));
        }
        self.own.visit_values(visit);
    }
}

/// What OpenGL draws for each vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    Point,
    /// An instance of a strip with four corners. It is slower, so it is used only where needed.
    Quad,
    /// An instance of this many quads, each with six vertices of its own.
    Quads(usize),
}

impl Primitive {
    /// For a shape that a geometry shader can make from a point.
    pub fn for_geometry_shader(gl: &Gl) -> Self {
        if is_apple_gpu(gl) { Self::Quad } else { Self::Point }
    }

    /// For squares that are `pixels` wide at the camera's target.
    pub fn for_squares(gl: &Gl, pixels: f32) -> Self {
        // Those nearer to the camera are larger. At such sizes, filling them costs the most anyway.
        let is_too_large = 4.0 * pixels > gl.info().max_point_size as f32;
        if is_too_large || is_apple_gpu(gl) { Self::Quad } else { Self::Point }
    }
}

/// Apple's own GPUs emulate geometry shaders, and draw no point wider than 64 pixels.
fn is_apple_gpu(gl: &Gl) -> bool {
    gl.info().vendor.starts_with("Apple")
}

pub fn draw(
    target: &mut impl Surface,
    (buffers, primitive): (Vec<GlVertices>, Primitive),
    program: &Program,
    uniforms: &impl Uniforms,
    parameters: &DrawParameters,
) -> Result<()> {
    for GlVertices { vertices, sizes } in buffers {
        let buffers = [vertices].into_iter().chain(sizes);
        let (sources, kind) = match primitive {
            Primitive::Point => (buffers.collect(), PrimitiveType::Points),
            Primitive::Quad => {
                let corners = EmptyVertexAttributes { len: 4 }.into();
                (buffers.map(per_instance).chain([corners]).collect(), PrimitiveType::TriangleStrip)
            }
            Primitive::Quads(0) => continue,
            Primitive::Quads(quads) => {
                let corners = EmptyVertexAttributes { len: 6 * quads }.into();
                (buffers.map(per_instance).chain([corners]).collect(), PrimitiveType::TrianglesList)
            }
        };
        target.draw(Sources(sources), NoIndices(kind), program, uniforms, parameters)?;
    }
    Ok(())
}

fn per_instance(source: VerticesSource) -> VerticesSource {
    match source {
        VerticesSource::VertexBuffer(buffer, format, _) => {
            VerticesSource::VertexBuffer(buffer, format, true)
        }
        VerticesSource::Marker { len, .. } => VerticesSource::Marker { len, per_instance: true },
    }
}

/// Any number of sources. glium itself takes only tuples.
pub struct Sources<'a>(pub Vec<VerticesSource<'a>>);

impl<'a> MultiVerticesSource<'a> for Sources<'a> {
    type Iterator = std::vec::IntoIter<VerticesSource<'a>>;

    fn iter(self) -> Self::Iterator {
        self.0.into_iter()
    }
}
