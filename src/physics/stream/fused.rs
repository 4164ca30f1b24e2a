//! The host's side of `kernels/physics/stream/fused.cl`: a stream that lives in compact planes.

use super::dispatch::{Dispatch, Model, append_state, bare_vertices};
use super::{Storage, Stream};
use crate::gpu::{Gpu, sources};
use crate::particles::{Particles, Vertex};
use crate::physics::Step;
use crate::ranges::pieces;
use crate::splat::device::{Shares, Target, Variant};
use anyhow::Result;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;
use std::sync::Arc;

/// A plane's length is a multiple of this many particles, so that every plane starts aligned.
const ALIGNMENT: usize = 256;

struct Kernels {
    model: Model,
    variant: Variant,
    start: Kernel,
    step: Kernel,
    splat: Kernel,
    step_splat: Kernel,
    plain_step_splat: Kernel,
    two_steps_splat: Kernel,
}

impl Kernels {
    fn new(gpu: &Gpu, stream: Arc<dyn Stream>, storage: Storage, variant: Variant) -> Result<Self> {
        let is_packed = matches!(storage, Storage::Packed(_));
        let own = [("WORDS", storage.bytes_per_particle() / 4), ("PACKED", is_packed.into())];
        let defines = [&own[..], &variant.defines(gpu)].concat();
        let model = Model::new(
            gpu,
            stream,
            &sources!(
                "physics/stream/planes",
                "gpu/projection",
                "splat/splat",
                "physics/stream/fused"
            ),
            &defines,
        )?;
        Ok(Self {
            start: model.program.kernel("planes_start")?,
            step: model.program.kernel("planes_step")?,
            splat: model.program.kernel("planes_splat")?,
            step_splat: model.program.kernel("planes_step_splat")?,
            plain_step_splat: model.program.kernel("planes_plain_step_splat")?,
            two_steps_splat: model.program.kernel("planes_two_steps_splat")?,
            model,
            variant,
        })
    }
}

/// Whether the kernels for `PLAIN` will do. They leave out two long branches.
fn is_plain(step: &Step, image: &Target) -> bool {
    !step.pointer.is_active() && image.has_plain_colors()
}

pub struct Fused {
    gpu: Gpu,
    kernels: Kernels,
    pub storage: Storage,
    chunks: Vec<Buffer<u8>>,
    chunk_len: usize,
    count: usize,
}

impl Fused {
    /// Makes the starting state on the device. `variant` is the one that frames will likely need.
    pub fn new(
        gpu: &Gpu,
        stream: Arc<dyn Stream>,
        storage: Storage,
        count: usize,
        variant: Variant,
    ) -> Result<Self> {
        let bytes = storage.bytes_per_particle();
        let fits = (gpu.device().max_allocation as usize / bytes).min(1 << 30);
        let chunk_len = (fits / ALIGNMENT).max(1) * ALIGNMENT;
        let allocate =
            |part: Range<usize>| gpu.buffer::<u8>(part.len().next_multiple_of(ALIGNMENT) * bytes);
        let stream = Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu, stream, storage, variant)?,
            storage,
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

    pub fn take_restarts(&self) -> Result<u64> {
        self.kernels.model.take_restarts()
    }

    /// Takes on settings that have the same count and layout.
    pub fn update_settings(&mut self, stream: Arc<dyn Stream>) -> Result<()> {
        let variant = self.kernels.variant;
        self.kernels = Kernels::new(&self.gpu, stream, self.storage, variant)?;
        Ok(())
    }

    /// Whether a pass that splats may take an earlier step too. Solids have one pose at a time.
    pub fn pairs_steps(&self, step: &Step, image: &Target) -> bool {
        let solids_move =
            self.kernels.model.stream.surroundings().is_some_and(|it| it.solids.any_moves());
        is_plain(step, image) && !solids_move
    }

    /// Takes the step if `moves`, and adds the particles' light to the image if there is one.
    /// With both of those it can first take the `earlier` step.
    pub fn pass(
        &mut self,
        earlier: Option<&Step>,
        step: &Step,
        moves: bool,
        image: Option<&Target>,
    ) -> Result<()> {
        if let Some(image) = image.filter(|image| image.variant != self.kernels.variant) {
            let stream = self.kernels.model.stream.clone();
            self.kernels = Kernels::new(&self.gpu, stream, self.storage, image.variant)?;
        }
        let kernel = match (moves, image.is_some()) {
            (true, true) if earlier.is_some() => &self.kernels.two_steps_splat,
            (true, true) if image.is_some_and(|image| is_plain(step, image)) => {
                &self.kernels.plain_step_splat
            }
            (true, true) => &self.kernels.step_splat,
            (true, false) => &self.kernels.step,
            (false, true) => &self.kernels.splat,
            (false, false) => return Ok(()),
        };
        if moves {
            self.kernels.model.place_solids(step)?;
        }
        let packing = self.storage.packing().at_step(step.number);
        let earlier_packing = self.storage.packing().at_step(step.number.wrapping_sub(1));
        let before = earlier.map_or_else(Vec::new, |it| self.launches(&(0..self.count), it, true));
        for (index, mut launch) in
            self.launches(&(0..self.count), step, moves).into_iter().enumerate()
        {
            let before = before.get(index);
            for births in
                before.into_iter().chain(moves.then_some(&launch)).filter_map(Dispatch::births)
            {
                self.run_singly(&self.kernels.start, &births, None)?;
            }
            let fours = (launch.span.end.div_ceil(4) - launch.span.begin / 4) as usize;
            let shares = image.map(|_| Shares::new(&self.gpu, kernel, fours));
            launch.span.rounds = shares.as_ref().map_or(1, |shares| shares.rounds);
            let mut arguments = launch.arguments(&self.chunks[launch.chunk]);
            arguments.push(Arg::value(&packing));
            arguments.extend(
                before.into_iter().flat_map(|it| [it.params(), Arg::value(&earlier_packing)]),
            );
            if let Some((image, shares)) = image.zip(shares) {
                arguments.extend(image.arguments());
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

    fn launches(&self, range: &Range<usize>, step: &Step, moves: bool) -> Vec<Dispatch<'_>> {
        let mut launches = self.kernels.model.launches(range, self.chunk_len, step, moves);
        for launch in &mut launches {
            let particles = self.chunks[launch.chunk].len() / self.storage.bytes_per_particle();
            launch.span.plane = (particles / 4) as u32;
        }
        launches
    }

    /// Runs one of the kernels that take one particle a work item.
    fn run_singly(
        &self,
        kernel: &Kernel,
        launch: &Dispatch,
        vertices: Option<&Buffer<u8>>,
    ) -> Result<()> {
        let packing = self.storage.packing();
        let mut arguments = launch.arguments(&self.chunks[launch.chunk]);
        arguments.push(Arg::value(&packing));
        arguments.extend(vertices.map(Arg::buffer));
        self.gpu.run(kernel, launch.range.len(), &arguments)
    }
}
