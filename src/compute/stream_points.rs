//! The host's side of `kernels/physics/stream/in_place.cl`: a stream that lives in vertex buffers.

use super::stream::{Model, append_state, bare_vertices};
use crate::gpu::{Gpu, sources};
use crate::particles::{Particles, Vertex};
use crate::plan::{self, overlap};
use crate::step::Step;
use anyhow::Result;
use ocl::Buffer;
use ocl_share::Kernel;
use std::ops::Range;

/// Vertex buffers that are at hand. Each but the last holds `chunk_len` vertices.
#[derive(Clone, Copy)]
pub struct Vertices<'a> {
    pub buffers: &'a [&'a Buffer<u8>],
    pub chunk_len: usize,
    pub count: usize,
}

impl Vertices<'_> {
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

pub struct StreamPoints {
    model: Model,
    start: Kernel,
    step: Kernel,
    dress: Kernel,
}

impl StreamPoints {
    pub fn new(gpu: &Gpu, plan: plan::Stream) -> Result<Self> {
        let model = Model::new(gpu, plan, &sources!("physics/stream/in_place"), &[])?;
        let kernel = |name| model.program.kernel(name);
        let (start, step, dress) =
            (kernel("points_start")?, kernel("points_step")?, kernel("points_dress")?);
        Ok(Self { model, start, step, dress })
    }

    pub fn start(&self, vertices: Vertices) -> Result<()> {
        self.run(&self.start, vertices, 0..vertices.count, &Step::default(), false)
    }

    pub fn step(&self, vertices: Vertices, step: &Step) -> Result<()> {
        self.run(&self.step, vertices, 0..vertices.count, step, true)
    }

    /// Renews the looks of the particles as they are before the step `next`.
    pub fn dress(&self, vertices: Vertices, next: &Step) -> Result<()> {
        self.run(&self.dress, vertices, 0..vertices.count, next, false)
    }

    pub fn read(&self, vertices: Vertices, range: Range<usize>) -> Result<Particles> {
        let mut particles = Particles::default();
        for (buffer, base, part) in vertices.parts(range) {
            let found =
                self.model.gpu.read::<Vertex>(buffer, part.start - base..part.end - base)?;
            append_state(&mut particles, &found);
        }
        Ok(particles)
    }

    pub fn write(
        &self,
        vertices: Vertices,
        first: usize,
        particles: &Particles,
        next: &Step,
    ) -> Result<()> {
        let range = first..first + particles.len();
        for (buffer, base, part) in vertices.parts(range.clone()) {
            let bare = bare_vertices(particles, part.start - first..part.end - first);
            self.model.gpu.write(buffer, part.start - base, &bare)?;
        }
        self.run(&self.dress, vertices, range, next, false)
    }

    fn run(
        &self,
        kernel: &Kernel,
        vertices: Vertices,
        range: Range<usize>,
        step: &Step,
        moves: bool,
    ) -> Result<()> {
        for launch in self.model.launches(&range, vertices.chunk_len, step, moves) {
            let arguments = launch.arguments(vertices.buffers[launch.chunk]);
            self.model.gpu.run(kernel, launch.range.len(), &arguments)?;
        }
        Ok(())
    }
}
