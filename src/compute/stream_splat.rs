//! The host's side of `kernels/physics/stream/fused.cl`: a stream that lives in compact planes.

use super::splat::{self, Shares, Splat};
use super::stream::{Launch, Model, append_state, bare_vertices};
use crate::gpu::{Gpu, sources};
use crate::particles::{Particles, Vertex};
use crate::plan::{self, packing::Packing, pieces, view::View};
use crate::step::Step;
use anyhow::Result;
use bytemuck::Zeroable;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;

/// How particles are stored in the planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Position and velocity, as floats.
    Full,
    /// A flow needs no velocity.
    Positions,
    Packed(Packing),
}

impl Layout {
    pub fn new(plan: &plan::Stream, packing: Option<Packing>) -> Self {
        match plan {
            plan::Stream::Flow(_) => Self::Positions,
            plan::Stream::Emitters(_) => packing.map_or(Self::Full, Self::Packed),
        }
    }

    pub fn bytes_per_particle(self) -> usize {
        if self == Self::Full { 24 } else { 12 }
    }

    fn packing(self) -> Packing {
        if let Self::Packed(packing) = self { packing } else { Packing::zeroed() }
    }
}

/// A plane's length is a multiple of this many particles, so that every plane starts aligned.
const ALIGNMENT: usize = 256;

struct Kernels {
    model: Model,
    start: Kernel,
    step: Kernel,
    splat: Kernel,
    step_splat: Kernel,
}

impl Kernels {
    fn new(gpu: &Gpu, plan: plan::Stream, layout: Layout, spots: usize) -> Result<Self> {
        let is_packed = matches!(layout, Layout::Packed(_));
        let own = [("WORDS", layout.bytes_per_particle() / 4), ("PACKED", is_packed.into())];
        let defines = [&own[..], &splat::defines(gpu, spots)].concat();
        let model = Model::new(
            gpu,
            plan,
            &sources!("physics/stream/planes", "splat/splat", "physics/stream/fused"),
            &defines,
        )?;
        Ok(Self {
            start: model.program.kernel("planes_start")?,
            step: model.program.kernel("planes_step")?,
            splat: model.program.kernel("planes_splat")?,
            step_splat: model.program.kernel("planes_step_splat")?,
            model,
        })
    }
}

pub struct StreamSplat {
    gpu: Gpu,
    kernels: Kernels,
    pub layout: Layout,
    chunks: Vec<Buffer<u8>>,
    chunk_len: usize,
    count: usize,
}

impl StreamSplat {
    /// Makes the starting state on the device. `spots` is that of the views to come.
    pub fn new(
        gpu: &Gpu,
        plan: plan::Stream,
        layout: Layout,
        count: usize,
        spots: usize,
    ) -> Result<Self> {
        let bytes = layout.bytes_per_particle();
        let fits = (gpu.device().max_allocation as usize / bytes).min(1 << 30);
        let chunk_len = (fits / ALIGNMENT).max(1) * ALIGNMENT;
        let allocate =
            |part: Range<usize>| gpu.buffer::<u8>(part.len().next_multiple_of(ALIGNMENT) * bytes);
        let stream = Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, plan, layout, spots)?,
            layout,
            chunks: pieces(0..count, chunk_len).map(allocate).collect::<Result<_>>()?,
            chunk_len,
            count,
        };

        for launch in stream.launches(&(0..count), &Step::default(), false) {
            stream.run_singly(&stream.kernels.start, &launch, None)?;
        }
        Ok(stream)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Takes on a plan that has the same count and layout.
    pub fn retune(&mut self, plan: plan::Stream, spots: usize) -> Result<()> {
        self.kernels = Kernels::new(&self.gpu, plan, self.layout, spots)?;
        Ok(())
    }

    /// Takes the step if `moves`, and adds the particles' light to the image if there is one.
    pub fn pass(&self, step: &Step, moves: bool, image: Option<(&Splat, &View)>) -> Result<()> {
        let kernel = match (moves, image.is_some()) {
            (true, true) => &self.kernels.step_splat,
            (true, false) => &self.kernels.step,
            (false, true) => &self.kernels.splat,
            (false, false) => return Ok(()),
        };
        let packing = self.layout.packing().at_step(step.number);
        for mut launch in self.launches(&(0..self.count), step, moves) {
            if moves && let Some(births) = launch.births() {
                self.run_singly(&self.kernels.start, &births, None)?;
            }
            let fours = (launch.span.end.div_ceil(4) - launch.span.begin / 4) as usize;
            let shares = image.map(|_| Shares::new(&self.gpu, kernel, fours));
            launch.span.rounds = shares.as_ref().map_or(1, |shares| shares.rounds);
            let mut arguments = launch.arguments(&self.chunks[launch.chunk]);
            arguments.push(Arg::value(&packing));
            if let Some(((splat, view), shares)) = image.zip(shares) {
                arguments.push(Arg::value(&view.lens));
                arguments.extend([&splat.colors, &splat.counters].map(Arg::buffer));
                self.gpu.run_groups(kernel, shares.groups, shares.group_size, &arguments)?;
            } else {
                self.gpu.run(kernel, fours, &arguments)?;
            }
        }
        Ok(())
    }

    /// Positions and velocities, as they are before the step `next`.
    pub fn read(&self, range: Range<usize>, next: &Step) -> Result<Particles> {
        let export = self.kernels.model.program.kernel("planes_export")?;
        let mut particles = Particles::default();
        for launch in self.launches(&range, next, false) {
            let vertices = self.gpu.buffer::<Vertex>(launch.range.len())?;
            self.run_singly(&export, &launch, Some(&vertices))?;
            append_state(&mut particles, &self.gpu.read(&vertices, 0..launch.range.len())?);
        }
        Ok(particles)
    }

    pub fn write(&self, first: usize, particles: &Particles) -> Result<()> {
        let import = self.kernels.model.program.kernel("planes_import")?;
        for launch in self.launches(&(first..first + particles.len()), &Step::default(), false) {
            let part = launch.range.start - first..launch.range.end - first;
            let vertices = self.gpu.upload(&bare_vertices(particles, part))?;
            self.run_singly(&import, &launch, Some(&vertices))?;
        }
        Ok(())
    }

    fn launches(&self, range: &Range<usize>, step: &Step, moves: bool) -> Vec<Launch<'_>> {
        let mut launches = self.kernels.model.launches(range, self.chunk_len, step, moves);
        for launch in &mut launches {
            let particles = self.chunks[launch.chunk].len() / self.layout.bytes_per_particle();
            launch.span.plane = (particles / 4) as u32;
        }
        launches
    }

    /// Runs one of the kernels that take one particle a work item.
    fn run_singly(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        vertices: Option<&Buffer<u8>>,
    ) -> Result<()> {
        let packing = self.layout.packing();
        let mut arguments = launch.arguments(&self.chunks[launch.chunk]);
        arguments.push(Arg::value(&packing));
        arguments.extend(vertices.map(Arg::buffer));
        self.gpu.run(kernel, launch.range.len(), &arguments)
    }
}
