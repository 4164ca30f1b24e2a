//! Draws points in batches, for a software renderer.
//!
//! llvmpipe runs the vertex and geometry shaders on the calling thread, and its other threads start
//! to fill in the triangles only at a flush. With a flush after each batch, they work side by side.

use crate::styles::GlVertices;
use crate::styles::points::Sources;
use anyhow::Result;
use glium::backend::Facade;
use glium::index::PrimitiveType;
use glium::uniforms::Uniforms;
use glium::vertex::VerticesSource;
use glium::{DrawParameters, IndexBuffer, Program, Surface};
use ocl_share::Gl;
use std::sync::LazyLock;
use std::time::Duration;

const BATCH: usize = 2048;

/// Whether to sleep for a moment after each flush. With two cores, Linux often queues one of
/// llvmpipe's threads behind the caller, and the other waits for it on an idle core. Sleeping lets it
/// start, which saves 4% of a frame. With four cores it costs 2%, and with sixteen 6%.
static SLEEPS: LazyLock<bool> = LazyLock::new(|| {
    cfg!(target_os = "linux") && std::thread::available_parallelism().is_ok_and(|it| it.get() == 2)
});

/// The indices 0, 1, 2 and so on, since glium can draw a range only of those.
#[derive(Default)]
pub struct Batches(Option<IndexBuffer<u32>>);

impl Batches {
    pub fn draw(
        &mut self,
        (gl, target): (&Gl, &mut impl Surface),
        buffers: Vec<GlVertices>,
        program: &Program,
        uniforms: &impl Uniforms,
        parameters: &DrawParameters,
    ) -> Result<()> {
        for GlVertices { vertices, sizes } in buffers {
            let count = match &vertices {
                VerticesSource::VertexBuffer(buffer, ..) => buffer.get_elements_count(),
                VerticesSource::Marker { len, .. } => *len,
            };
            let new = || {
                IndexBuffer::immutable(gl, PrimitiveType::Points, &Vec::from_iter(0..count as u32))
            };
            let kept = self.0.take().filter(|indices| indices.len() >= count);
            let indices = self.0.insert(kept.map_or_else(new, Ok)?);
            let sources = Vec::from_iter([vertices].into_iter().chain(sizes));
            for batch in crate::ranges::pieces(0..count, BATCH).filter_map(|it| indices.slice(it)) {
                target.draw(Sources(sources.clone()), batch, program, uniforms, parameters)?;
                gl.get_context().flush();
                if *SLEEPS {
                    std::thread::sleep(Duration::from_micros(1));
                }
            }
        }
        Ok(())
    }
}
