//! The stateful path: emitters whose particles store their age and colour, and so can die early,
//! wait, or have children. `kernels/models/emitter/stateful/state.cl` explains the method.

pub mod bench;
mod births;
mod params;
pub mod pools;
mod saving;
pub mod sources;
#[cfg(test)]
mod tests;

use super::params::{self as classic, Inputs, Params};
use super::settings::{Emitter, Emitters};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources as kernel_files};
use crate::particles::Particles;
use crate::physics::stream::Stateful;
use crate::physics::stream::dispatch::{LAUNCH_PER_UNIT, Model, Span};
use crate::physics::{Setup, Step};
use crate::ranges::{overlap, pieces};
use crate::scene::count;
use crate::splat::device::{Shares, Target, Variant};
use anyhow::{Context, Result, ensure};
use births::Events;
use glam::Vec3;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use params::EmitterParams;
use pools::Pool;
use sources::Source;
use std::ops::Range;
use std::sync::Arc;

/// One slot of one plane.
type Words = [u32; 4];

struct Kernels {
    model: Model,
    variant: Variant,
    clear: Kernel,
    step: Kernel,
    splat: Kernel,
    step_splat: Kernel,
    publish: Kernel,
    births: births::Kernels,
}

impl Kernels {
    fn new(gpu: &Gpu, inputs: Arc<Inputs>, variant: Variant) -> Result<Self> {
        let files = kernel_files!(
            "gpu/projection",
            "splat/splat",
            "models/emitter/stateful/state",
            "models/emitter/stateful/shapes",
            "models/emitter/stateful/births",
            "models/emitter/stateful/step"
        );
        let model = Model::new(gpu, inputs, &files, &variant.defines(gpu))?;
        Ok(Self {
            clear: model.program.kernel("pool_clear")?,
            step: model.program.kernel("pool_step")?,
            splat: model.program.kernel("pool_splat")?,
            step_splat: model.program.kernel("pool_step_splat")?,
            publish: model.program.kernel("pool_publish")?,
            births: births::Kernels::new(&model.program)?,
            model,
            variant,
        })
    }
}

/// All that follows from one emitter's settings.
struct Rules {
    emitter: Emitter,
    parent: Option<usize>,
    pool: Pool,
    params: Params,
    own: EmitterParams,
    source: Option<Arc<Source>>,
    /// The source's patches, and their starts.
    source_buffers: [Buffer<u8>; 2],
}

impl Rules {
    /// `known` are rules whose sources are on the device already.
    fn of_layer(gpu: &Gpu, inputs: &Inputs, known: &[Self]) -> Result<Vec<Self>> {
        let layer = inputs.stateful.as_ref().context("these emitters store no ages")?;
        let (model, dt) = (layer.model.require::<Emitters>()?, layer.step());
        let rules = |(index, pool): (usize, Pool)| {
            let (emitter, seed) = (&model.emitters[index], classic::seed(layer, index as u32));
            let source = sources::load(emitter)?;
            let address = source.as_ref().map(Arc::as_ptr);
            let same = known.iter().find(|it| it.source.as_ref().map(Arc::as_ptr) == address);
            let source_buffers = match (same, &source) {
                (Some(same), _) => same.source_buffers.clone(),
                (None, Some(it)) => [gpu.upload(&it.patches)?, gpu.upload(&it.starts)?],
                (None, None) => [gpu.buffer::<u32>(0)?, gpu.buffer::<u32>(0)?],
            };
            let params = Params {
                position: Vec3::ZERO,
                velocity: Vec3::ZERO,
                scatter: Vec3::ZERO,
                bands: classic::bands(pool.slots as f64 / pool.cohorts as f64),
                cohort_turns: 1.0 / pool.cohorts as f32,
                ..classic::params(model, emitter, 1, dt, seed)
            };
            let own = EmitterParams::new(emitter, &pool, source.as_deref(), dt);
            let (emitter, parent) = (emitter.clone(), model.parent_of(index));
            Ok(Self { emitter, parent, pool, params, own, source, source_buffers })
        };
        pools::allot(model, layer).into_iter().enumerate().map(rules).collect()
    }
}

/// One emitter's memory.
struct Memory {
    planes: Buffer<u8>,
    /// Only for children that are born at a death or a collision.
    events: Option<Events>,
}

pub struct StatefulEmitters {
    gpu: Gpu,
    inputs: Arc<Inputs>,
    kernels: Kernels,
    rules: Vec<Rules>,
    memory: Vec<Memory>,
}

impl StatefulEmitters {
    /// Every slot starts empty.
    pub fn new(gpu: &Gpu, inputs: Inputs, variant: Variant) -> Result<Self> {
        let rules = Rules::of_layer(gpu, &inputs, &[])?;
        let inputs = Arc::new(inputs);
        let kernels = Kernels::new(gpu, inputs.clone(), variant)?;
        let fits = gpu.device().max_allocation as usize / size_of::<[Words; 2]>();
        let most = fits.min(pools::MOST_SLOTS);
        let allocate = |own: &Rules| {
            let len = own.pool.range.len();
            ensure!(
                len <= most,
                "an emitter would have {} particles, and this device holds {} for each; lower -n",
                count::short(len as u64),
                count::short(most as u64)
            );
            let planes = gpu.buffer::<[Words; 2]>(len)?;
            // A kernel does this, since NVIDIA's driver can fault on filling so large a buffer.
            let slots = len as u32;
            gpu.run(&kernels.clear, len, &[Arg::buffer(&planes), Arg::value(&slots)])?;
            Ok(Memory { planes, events: Events::new(gpu, own, &rules)? })
        };
        let memory = rules.iter().map(allocate).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), inputs, kernels, rules, memory })
    }

    /// The arguments that the kernels of `step.cl` begin with.
    fn arguments<'a>(&'a self, index: usize, params: &'a Params, span: &'a Span) -> Vec<Arg<'a>> {
        let (planes, own) = (&self.memory[index].planes, &self.rules[index].own);
        let first = [Arg::buffer(planes), Arg::value(params), Arg::value(own)];
        let world = self.kernels.model.world_arguments();
        first.into_iter().chain(world).chain([Arg::value(span)]).collect()
    }

    /// Runs one of the kernels that step or splat over an emitter's pool.
    fn sweep(
        &self,
        kernel: &Kernel,
        index: usize,
        step: &Step,
        image: Option<&Target>,
    ) -> Result<()> {
        let (gpu, rules) = (&self.gpu, &self.rules[index]);
        let params = self.inputs.during(rules.params, step);
        for part in pieces(0..rules.pool.slots, LAUNCH_PER_UNIT * gpu.device().compute_units.max(1))
        {
            // Shares are counted in groups of four particles.
            let shares = image.map(|_| Shares::new(gpu, kernel, part.len().div_ceil(4)));
            let rounds = shares.as_ref().map_or(1, |shares| 4 * shares.rounds);
            let span = Span { rounds, ..span(part.clone(), 0) };
            let mut arguments = self.arguments(index, &params, &span);
            arguments.extend(image.into_iter().flat_map(Target::arguments));
            match shares {
                Some(it) => gpu.run_groups(kernel, it.groups, it.group_size, &arguments)?,
                None => gpu.run(kernel, part.len(), &arguments)?,
            }
        }
        Ok(())
    }

    /// Writes the vertices of some particles to a buffer that begins with the layer's particle `base`.
    fn publish_part(
        &self,
        vertices: &Buffer<u8>,
        base: usize,
        wanted: &Range<usize>,
    ) -> Result<()> {
        for (index, rules) in self.rules.iter().enumerate() {
            let part = overlap(&rules.pool.range, wanted);
            if !part.is_empty() {
                let to_index = (base as u32).wrapping_sub(rules.pool.range.start as u32);
                let span = span(part.start - base..part.end - base, to_index);
                let mut arguments = self.arguments(index, &rules.params, &span);
                arguments.push(Arg::buffer(vertices));
                self.gpu.run(&self.kernels.publish, part.len(), &arguments)?;
            }
        }
        Ok(())
    }
}

fn span(places: Range<usize>, to_index: u32) -> Span {
    Span { begin: places.start as u32, end: places.end as u32, to_index, plane: 0, rounds: 1 }
}

impl Stateful for StatefulEmitters {
    fn pass(&mut self, step: &Step, moves: bool, image: Option<&Target>) -> Result<()> {
        if let Some(image) = image.filter(|image| image.variant != self.kernels.variant) {
            self.kernels = Kernels::new(&self.gpu, self.inputs.clone(), image.variant)?;
        }
        let kernel = match (moves, image.is_some()) {
            (true, true) => &self.kernels.step_splat,
            (true, false) => &self.kernels.step,
            (false, true) => &self.kernels.splat,
            (false, false) => return Ok(()),
        };
        if moves {
            self.kernels.model.place_solids(step)?;
        }
        for index in 0..self.rules.len() {
            if moves {
                self.give_birth(index, step)?;
            }
            self.sweep(kernel, index, step, image)?;
        }
        Ok(())
    }

    fn publish(&self, vertices: Vertices) -> Result<()> {
        let mut parts = vertices.parts(0..vertices.count);
        parts.try_for_each(|(buffer, base, part)| self.publish_part(buffer, base, &part))
    }

    fn update_settings(&mut self, setup: &Setup) -> Result<bool> {
        let inputs = Arc::new(Inputs::new(setup, setup.layer.model.require()?));
        if inputs.stateful.is_none() {
            return Ok(false);
        }
        let rules = Rules::of_layer(&self.gpu, &inputs, &self.rules)?;
        let memory = |it: &Rules| (it.pool.range.clone(), it.pool.slots, Events::sizes(it));
        if !rules.iter().map(memory).eq(self.rules.iter().map(memory)) {
            return Ok(false);
        }
        self.kernels = Kernels::new(&self.gpu, inputs.clone(), self.kernels.variant)?;
        (self.inputs, self.rules) = (inputs, rules);
        Ok(true)
    }

    fn read(&self, range: Range<usize>) -> Result<Particles> {
        self.save(range)
    }

    fn write(&mut self, first: usize, particles: &Particles) -> Result<()> {
        self.restore(first, particles)
    }
}
