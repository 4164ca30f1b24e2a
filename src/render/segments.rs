//! Smooth lines in space, of one width in the picture.

use super::Targets;
use super::pass::{self, LazyProgram, Pass, glsl};
use crate::view::View;
use anyhow::{Result, anyhow};
use glium::index::{NoIndices, PrimitiveType};
use glium::vertex::EmptyVertexAttributes;
use glium::{Depth, DepthTest, DrawParameters, Surface, VertexBuffer, uniform};

/// A line's width, as a share of the picture's height.
const WIDTH: f32 = 1.0 / 500.0;

/// A straight piece of a line, with the linear light at each end.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: [f32; 3],
    pub end: [f32; 3],
    pub start_light: [f32; 3],
    pub end_light: [f32; 3],
}

glium::implement_vertex!(Segment, start, end, start_light, end_light);

#[derive(Default)]
pub struct Segments(LazyProgram);

impl Segments {
    /// Adds their light, except where something opaque is in front.
    pub fn draw(
        &mut self,
        pass: Pass,
        targets: Targets,
        view: &View,
        segments: &[Segment],
    ) -> Result<()> {
        if segments.is_empty() {
            return Ok(());
        }
        let shaders = (glsl!("render/segment.vert"), None, glsl!("render/segment.frag"));
        let program = self.0.get(pass.gl, shaders, &[])?;
        let (width, height) = (view.size().0 as f32, view.size().1 as f32);
        let uniforms = uniform! {
            clip_from_world: view.clip_from_world.to_cols_array_2d(),
            half_screen: [0.5 * width, 0.5 * height],
            half_width: 0.5 * (WIDTH * height).max(1.0),
            near: view.projection.near,
        };
        let test = if targets.depth.is_some() { DepthTest::IfLess } else { DepthTest::Overwrite };
        let depth = Depth { test, ..Depth::default() };
        let parameters = DrawParameters { depth, ..pass.parameters(pass::add()) };
        let buffer = VertexBuffer::new(pass.gl, segments)?;
        let instances = buffer.per_instance();
        let instances = instances.map_err(|_| anyhow!("this OpenGL cannot draw instances"))?;
        let sources = (EmptyVertexAttributes { len: 4 }, instances);
        let strip = NoIndices(PrimitiveType::TriangleStrip);
        Ok(targets.opaque(pass.gl)?.draw(sources, strip, program, &uniforms, &parameters)?)
    }
}
