//! What the styles that OpenGL draws from vertex buffers have in common.

use super::GlVertices;
use crate::render::pass;
use crate::view::View;
use anyhow::Result;
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::Texture2d;
use glium::uniforms::{AsUniformValue, UniformValue, Uniforms};
use glium::{DrawParameters, Program, Surface};

/// The uniforms of `shaders/styles/particle.glsl`, and a style's own.
pub struct ParticleUniforms<'a, U> {
    view: &'a View,
    palette: glium::uniforms::Sampler<'a, Texture2d>,
    own: U,
}

impl<'a, U: Uniforms> ParticleUniforms<'a, U> {
    pub fn new(view: &'a View, palette: &'a Texture2d, own: U) -> Self {
        Self { view, palette: pass::smooth(palette.sampled()), own }
    }
}

impl<U: Uniforms> Uniforms for ParticleUniforms<'_, U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        let it = &self.view.projection;
        visit("clip_from_world", UniformValue::Mat4(self.view.clip_from_world.to_cols_array_2d()));
        for (name, value) in
            [("lead", it.lead), ("dt", it.dt), ("fade", it.fade), ("near", it.near)]
        {
            visit(name, UniformValue::Float(value));
        }
        visit(
            "tone_terms",
            UniformValue::Vec3([it.tone_base, it.tone_per_level, it.tone_per_speed]),
        );
        visit("palette", self.palette.as_uniform_value());
        self.own.visit_values(visit);
    }
}

/// Draws a point for each vertex.
pub fn draw(
    target: &mut impl Surface,
    buffers: Vec<GlVertices>,
    program: &Program,
    uniforms: &impl Uniforms,
    parameters: &DrawParameters,
) -> Result<()> {
    let points = NoIndices(PrimitiveType::Points);
    for GlVertices { vertices, sizes } in buffers {
        match sizes {
            Some(sizes) => target.draw((vertices, sizes), points, program, uniforms, parameters)?,
            None => target.draw(vertices, points, program, uniforms, parameters)?,
        }
    }
    Ok(())
}
