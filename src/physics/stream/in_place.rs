//! The host's side of `kernels/physics/stream/in_place.cl`: a stream that lives in vertex buffers.

use super::Stream;
use super::dispatch::{COMMON, Model, append_state, bare_vertices};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources};
use crate::particles::{Particles, Vertex};
use crate::physics::Step;
use crate::physics::scene_code::{self, SceneFunction};
use crate::scene::schema::Code;
use anyhow::Result;
use ocl_share::Kernel;
use std::ops::Range;
use std::sync::Arc;

pub struct InPlace {
    model: Model,
    start: Kernel,
    step: Kernel,
    write_attributes: Kernel,
}

impl InPlace {
    pub fn new(gpu: &Gpu, stream: Arc<dyn Stream>) -> Result<Self> {
        let model = Model::new(gpu, stream, &sources!("physics/stream/in_place"), &[])?;
        let kernel = |name| model.program.kernel(name);
        let (start, step, write_attributes) =
            (kernel("points_start")?, kernel("points_step")?, kernel("points_write_attributes")?);
        Ok(Self { model, start, step, write_attributes })
    }

    /// Takes its steps with another `points_step`, whose whole source this is.
    pub fn with_step(mut self, source: &str) -> Result<Self> {
        let code = Code { text: source.into(), line: 1 };
        let function = SceneFunction { key: "points_step".into(), code };
        let program = self.model.stream.program(&|files, defines, ending| {
            let ending = format!("{ending}\n#line 1 \"{}\"\n{source}\n", function.file_name());
            self.model.gpu.program_with(&[&COMMON, files].concat(), defines, &ending)
        });
        let program = program.map_err(|error| scene_code::explain(&[function], error))?;
        self.step = program.kernel("points_step")?;
        Ok(self)
    }

    pub fn start(&self, vertices: Vertices) -> Result<()> {
        self.run(&self.start, vertices, 0..vertices.count, &Step::default(), false)
    }

    pub fn step(&self, vertices: Vertices, step: &Step) -> Result<()> {
        self.run(&self.step, vertices, 0..vertices.count, step, true)
    }

    /// Renews the appearance of the particles as they are before the step `next`.
    pub fn write_attributes(&self, vertices: Vertices, next: &Step) -> Result<()> {
        self.run(&self.write_attributes, vertices, 0..vertices.count, next, false)
    }

    pub fn take_restarts(&self) -> Result<u64> {
        self.model.take_restarts()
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
        self.run(&self.write_attributes, vertices, range, next, false)
    }

    fn run(
        &self,
        kernel: &Kernel,
        vertices: Vertices,
        range: Range<usize>,
        step: &Step,
        moves: bool,
    ) -> Result<()> {
        if moves {
            self.model.place_solids(step)?;
        }
        for launch in self.model.launches(&range, vertices.chunk_len, step, moves) {
            let arguments = launch.arguments(vertices.buffers[launch.chunk]);
            self.model.gpu.run(kernel, launch.range.len(), &arguments)?;
        }
        Ok(())
    }
}
