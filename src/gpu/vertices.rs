//! A layer's vertices on a device, which may take several buffers.

use crate::ranges::overlap;
use ocl::Buffer;
use std::ops::Range;

/// Vertex buffers that are at hand. Each but the last holds `chunk_len` vertices.
#[derive(Clone, Copy)]
pub struct Vertices<'a> {
    pub buffers: &'a [&'a Buffer<u8>],
    pub chunk_len: usize,
    pub count: usize,
    /// A factor on each vertex's size, where a kernel draws those: a buffer for each of `buffers`.
    pub sizes: &'a [Buffer<u8>],
    /// It differs whenever the vertices may have been written.
    pub revision: u64,
}

impl<'a> Vertices<'a> {
    pub fn new(buffers: &'a [&'a Buffer<u8>], chunk_len: usize, count: usize) -> Self {
        Self { buffers, chunk_len, count, sizes: &[], revision: 0 }
    }

    /// For each buffer: the buffer, the place of its first vertex, and its part of `wanted`.
    pub fn parts(
        &self,
        wanted: Range<usize>,
    ) -> impl Iterator<Item = (&Buffer<u8>, usize, Range<usize>)> {
        let bases = (0..).step_by(self.chunk_len);
        let parts = self.buffers.iter().zip(bases).map(move |(&buffer, base)| {
            (buffer, base, overlap(&wanted, &(base..base + self.chunk_len)))
        });
        parts.filter(|(_, _, part)| !part.is_empty())
    }
}
