//! A run of vertices that one launch takes.

use super::params::Slice;
use crate::gpu::vertices::Vertices;
use crate::ranges::pieces;
use ocl::Buffer;
use ocl_share::Arg;

/// It holds its buffers, so that a worker thread can use it.
#[derive(Clone)]
pub struct Part {
    pub slice: Slice,
    vertices: Buffer<u8>,
    /// Where there are no sizes, a stand-in that no kernel reads.
    sizes: Buffer<u8>,
}

impl Part {
    /// All the vertices, in parts of up to `longest`.
    pub fn split(vertices: Vertices, longest: usize) -> Vec<Self> {
        let mut parts = Vec::new();
        for (number, (buffer, base, whole)) in vertices.parts(0..vertices.count).enumerate() {
            parts.extend(pieces(0..whole.len(), longest).map(|range| Self {
                slice: Slice {
                    base: base as u32,
                    first: range.start as u32,
                    count: range.len() as u32,
                    is_second_pass: 0,
                },
                vertices: buffer.clone(),
                sizes: vertices.sizes.get(number).unwrap_or(buffer).clone(),
            }));
        }
        parts
    }

    pub fn len(&self) -> usize {
        self.slice.count as usize
    }

    /// Its vertices and their sizes.
    pub fn arguments(&self) -> [Arg<'_>; 2] {
        [&self.vertices, &self.sizes].map(Arg::buffer)
    }
}
