//! One layer's particles, wherever they live: making them, reading them, and moving them.

use super::annotations::Annotations;
use super::carried::Carried;
use super::clock::Clock;
use super::handover::{Store, VertexSpec};
use super::memory;
use super::motion::{ModelInputs, Motion, State};
use super::source::Start;
use crate::gpu::Gpu;
use crate::jobs::{Control, Worker, offload};
use crate::machine::{Backend, is_out_of_memory};
use crate::particles::{CHUNK, Particles};
use crate::physics::stream::cpu::OnCpu;
use crate::physics::stream::fused::Fused;
use crate::physics::stream::in_place::InPlace;
use crate::physics::{self, Facts, Pointer, Setup, SolverKind, Step};
use crate::ranges::pieces;
use crate::scene::look::Binding;
use crate::scene::{Layer, count};
use crate::splat::device::Variant;
use crate::styles::Input;
use crate::styles::channels::device::DeviceChannels;
use crate::styles::channels::{self, Channels, ColorScale, Columns, Overview};
use crate::{catalog, view};
use anyhow::{Context, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

/// The pass that binds attributes to colour and size.
#[derive(Clone)]
pub enum Binder {
    Device(Rc<DeviceChannels>),
    Cpu(Arc<Channels>),
}

/// Its clones share the particles, so only one of them may take steps.
#[derive(Clone)]
pub struct RunningLayer {
    pub inputs: ModelInputs,
    pub input: Input,
    pub clock: Clock,
    /// The vertices are behind the particles or their settings.
    pub is_stale: bool,
    /// The channels look particles up by their place among the vertices.
    pub needs_order: bool,
    pub binder: Option<Binder>,
    pub color_scale: Option<ColorScale>,
    /// Empty unless the layer is drawn.
    pub overview: Arc<Overview>,
    /// Only a solver that is drawn has any.
    pub annotations: Option<Annotations>,
    /// What is added to positions to give the coordinates of the user's file.
    pub origin: [f64; 3],
    pub motion: Worker<Motion>,
    /// A copy of the solver's, which can be read while a worker has the solver.
    facts: Arc<Mutex<Facts>>,
    pub store: Rc<Store>,
    carried: Arc<Carried>,
    pub backend: Backend,
}

/// Where a new layer's particles come from.
#[derive(Clone, Copy)]
pub enum StateSource<'a> {
    Start(&'a Start),
    Running(&'a RunningLayer),
}

impl StateSource<'_> {
    async fn read(self, range: Range<usize>) -> Result<Particles> {
        match self {
            Self::Start(start) => start.read(range).await,
            Self::Running(layer) => Box::pin(layer.read_state(range)).await,
        }
    }
}

pub fn inputs(setup: Setup, input: Input) -> Result<ModelInputs> {
    let stream = match catalog::model(&setup.layer).motion {
        physics::Motion::Stream(new) => Some(new(&setup)?),
        physics::Motion::Solver(_) => None,
    };
    let stream = stream.map(|it| (it.clone(), memory::storage(&setup.layer, &*it, input)));
    Ok(ModelInputs { setup: Arc::new(setup), stream })
}

fn need(layer: &Layer, input: Input) -> VertexSpec {
    let (count, is_shared) = (layer.count(), input == Input::VertexBuffers);
    let count = if memory::has_vertices(layer, input) { count } else { 0 };
    let has_sizes = (is_shared || input == Input::Raster) && layer.look.binds_size();
    VertexSpec { count, is_shared, has_sizes }
}

fn new_solver(
    kind: &SolverKind,
    gpu: Option<&Gpu>,
    setup: &Setup,
    start: &Particles,
) -> Result<State> {
    let mut start = Cow::Borrowed(start);
    // A model that moves nothing needs no velocities, and is spared a copy of the file.
    if start.velocity.is_empty() && !setup.layer.model.settings().is_static() {
        start.to_mut().velocity = vec![[0.0; 3]; start.len()];
    }
    if let Some(gpu) = gpu {
        return Ok(State::Solver((kind.on_device)(gpu, setup, &start)?));
    }
    let on_cpu = kind.on_cpu.with_context(|| {
        format!(
            "the {} model needs OpenCL; install your GPU's driver or PoCL, and choose it with \
             --device (`sparkfield doctor` lists the devices)",
            setup.layer.model.kind()
        )
    })?;
    Ok(State::CpuSolver(on_cpu(setup, &start)?))
}

impl RunningLayer {
    pub async fn new(
        backend: &Backend,
        setup: Setup,
        input: Input,
        (from, clock): (StateSource<'_>, Clock),
        control: &Control,
    ) -> Result<Self> {
        let particles = setup.layer.particles;
        let advice =
            memory::advice([&setup.layer].into_iter(), &count::short(particles.div_ceil(2)));
        match Self::build(backend, inputs(setup, input)?, input, (from, clock), control).await {
            Err(error) if is_out_of_memory(&error) => {
                let (asked, device) = (count::short(particles), backend.device_name());
                Err(error
                    .context(format!("{device} has no room for {asked} particles now. {advice}")))
            }
            built => built,
        }
    }

    async fn build(
        backend: &Backend,
        inputs: ModelInputs,
        input: Input,
        (from, clock): (StateSource<'_>, Clock),
        control: &Control,
    ) -> Result<Self> {
        let store = Rc::new(Store::new(backend, need(&inputs.setup.layer, input)).await?);
        let (state, carried) = match &catalog::model(&inputs.setup.layer).motion {
            physics::Motion::Solver(kind) => {
                Self::start_solver(backend, &inputs, kind, from, control).await?
            }
            physics::Motion::Stream(_) => {
                (Self::start_stream(backend, &inputs, input).await?, Carried::default())
            }
        };
        let mut layer = Self {
            motion: Worker::new(Motion::new(state, inputs.setup.clone(), backend.gpu.clone())),
            origin: match from {
                StateSource::Start(start) => start.origin(),
                StateSource::Running(layer) => layer.origin,
            },
            facts: Arc::default(),
            is_stale: true,
            needs_order: false,
            binder: None,
            color_scale: None,
            overview: Arc::default(),
            annotations: None,
            carried: Arc::new(carried),
            backend: backend.clone(),
            inputs,
            input,
            clock,
            store,
        };
        if layer.inputs.stream.is_some() {
            layer.fill_stream(from, control).await?;
        }
        if let StateSource::Running(old) = from {
            (layer.carried, layer.annotations) = (old.carried.clone(), old.annotations.clone());
        }
        if input != Input::None {
            layer.overview = layer.survey(from).await;
        }
        // Many drivers only find out at first use that memory has run out.
        backend.finish().await?;
        layer.with_motion(|_| Ok(())).await?;
        layer.bind_channels().await?;
        Ok(layer)
    }

    async fn survey(&self, from: StateSource<'_>) -> Arc<Overview> {
        let (carried, has_file) = (self.carried.clone(), !self.layer().file.is_empty());
        match from {
            StateSource::Running(old) => old.overview.clone(),
            StateSource::Start(Start::File(file)) => {
                let file = file.clone();
                offload(move || file.overview()).await
            }
            StateSource::Start(_) => {
                let bounds = carried.bounds.filter(|_| has_file);
                offload(move || Overview { bounds, ..Overview::of(carried.columns()) }.into()).await
            }
        }
    }

    /// A solver is given its whole starting state at once.
    async fn start_solver(
        backend: &Backend,
        inputs: &ModelInputs,
        kind: &'static SolverKind,
        from: StateSource<'_>,
        control: &Control,
    ) -> Result<(State, Carried)> {
        let (gpu, setup, gathered) =
            (backend.gpu.clone(), inputs.setup.clone(), Worker::new(Particles::default()));
        let (count, mut file) = (setup.layer.count(), None);
        match from {
            StateSource::Start(Start::Fresh) => {}
            StateSource::Start(Start::File(loaded)) => file = Some(loaded.clone()),
            _ => {
                for range in pieces(0..count, CHUNK) {
                    control.progress(range.start, count)?;
                    let chunk = from.read(range).await?;
                    gathered.run(move |all| all.append(&chunk)).await;
                }
            }
        }
        let build = gathered.run(move |gathered| {
            let mut own = std::mem::take(gathered);
            if own.is_empty() && file.is_none() {
                own = (kind.start)(&setup)?;
            }
            let start = file.as_ref().map_or(&own, |file| &file.particles);
            let solver = new_solver(kind, gpu.as_ref(), &setup, start)?;
            let mut carried = file.map(Carried::of_file).unwrap_or_default();
            carried.add(&own, true);
            Ok((solver, carried))
        });
        build.await
    }

    async fn start_stream(backend: &Backend, inputs: &ModelInputs, input: Input) -> Result<State> {
        let (gpu, layer) = (backend.gpu.clone(), &inputs.setup.layer);
        let (stream, storage) =
            inputs.stream.clone().context("this model is not a stream of independent particles")?;
        let (count, has_vertices) = (layer.count(), memory::has_vertices(layer, input));
        let variant = Variant { spots: view::spots(layer), is_occluded: false };
        let is_stateful = inputs.is_stateful();
        let build = offload(move || {
            Ok(match gpu {
                Some(gpu) if is_stateful => State::Stateful(stream.start_stateful(&gpu, variant)?),
                Some(gpu) if has_vertices => State::InPlace(InPlace::new(&gpu, stream)?),
                Some(gpu) => State::Fused(Fused::new(&gpu, stream, storage, count, variant)?),
                None => State::CpuStream(OnCpu::new(stream, count)?),
            })
        });
        build.await
    }

    /// A stream makes its own starting state, and any other replaces that a chunk at a time.
    async fn fill_stream(&mut self, from: StateSource<'_>, control: &Control) -> Result<()> {
        self.with_in_place(|stream, vertices| stream.start(vertices)).await?;
        if matches!(from, StateSource::Start(Start::Fresh)) {
            return Ok(());
        }
        let (count, next, carried) =
            (self.layer().count(), self.next_step(), Worker::new(Carried::default()));
        let keeps_life = !self.has_rebirths();
        for range in pieces(0..count, CHUNK) {
            control.progress(range.start, count)?;
            let (first, chunk) = (range.start, Arc::new(from.read(range).await?));
            let write =
                self.with_in_place(|stream, vertices| stream.write(vertices, first, &chunk, &next));
            if write.await?.is_none() {
                let chunk = chunk.clone();
                self.motion.run(move |motion| motion.write(first, &chunk)).await?;
            }
            if matches!(from, StateSource::Start(_)) {
                carried.run(move |carried| carried.add(&chunk, keeps_life)).await;
            }
        }
        self.carried = Arc::new(std::mem::take(&mut *carried.lock().await));
        Ok(())
    }

    /// Runs `work` on a stream that lives in the vertex buffers. `None` for any other.
    async fn with_in_place<T>(
        &self,
        work: impl FnOnce(&InPlace, crate::gpu::vertices::Vertices) -> Result<T>,
    ) -> Result<Option<T>> {
        let motion = self.motion.lock().await;
        let (State::InPlace(stream), Store::Device(store)) = (&motion.state, &*self.store) else {
            return Ok(None);
        };
        let held = store.hold(async |vertices, _| {
            let result = work(stream, vertices)?;
            self.backend.finish_in_task().await.map(|()| result)
        });
        Ok(Some(held.await?.0))
    }

    async fn bind_channels(&mut self) -> Result<()> {
        if self.input == Input::None {
            return Ok(());
        }
        let (setup, carried, gpu) =
            (self.inputs.setup.clone(), self.carried.clone(), self.backend.gpu.clone());
        let (origin, needs_tinting, has_sizes) =
            (self.origin, self.inputs.stream.is_some(), self.need().has_sizes);
        let overview = self.overview.clone();
        let resolve = offload(move || -> Result<_> {
            let columns = Columns {
                particles: carried.columns(),
                overview: &overview,
                origin,
                needs_tinting,
            };
            let Some((channels, scale)) = channels::resolve(&setup.layer, columns, has_sizes)?
            else {
                return Ok(None);
            };
            let on_device = gpu.map(|gpu| DeviceChannels::new(&gpu, &channels)).transpose()?;
            Ok(Some((Arc::new(channels), on_device, scale)))
        });
        let resolved = resolve.await?;
        if self.inputs.stream.is_none() {
            let channels = resolved.as_ref().map(|(channels, ..)| channels.clone());
            self.annotations = Annotations::new(
                self.layer(),
                self.columns(),
                channels,
                self.annotations.as_ref(),
            )?;
        }
        (self.binder, self.color_scale, self.needs_order) = match resolved {
            None => (None, None, false),
            Some((channels, on_device, scale)) => {
                let needs_order = channels.reads_columns();
                let binder =
                    on_device.map_or_else(|| Binder::Cpu(channels), |it| Binder::Device(it.into()));
                (Some(binder), scale, needs_order)
            }
        };
        Ok(())
    }

    /// The channels that decide each particle's size and whether it is drawn, on the host.
    pub async fn sizes_and_hiding(&self) -> Result<Option<Channels>> {
        let (mut layer, overview) = (self.layer().clone(), self.overview.clone());
        let (origin, has_sizes) = (self.origin, self.has_sizes());
        layer.look.color_by = Binding::new("own");
        let resolve = self.with_columns(move |particles| {
            let columns = Columns { particles, overview: &overview, origin, needs_tinting: false };
            channels::resolve(&layer, columns, has_sizes)
        });
        Ok(resolve.await?.map(|(channels, _)| channels))
    }

    /// Whether each particle is drawn at a size of its own.
    pub fn has_sizes(&self) -> bool {
        self.need().has_sizes
    }

    /// Runs `work` on the columns that the model does not change, on a worker thread.
    pub async fn with_columns<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Particles) -> T + Send + 'static,
    ) -> T {
        let carried = self.carried.clone();
        offload(move || work(carried.columns())).await
    }

    pub fn layer(&self) -> &Layer {
        &self.inputs.setup.layer
    }

    fn need(&self) -> VertexSpec {
        need(self.layer(), self.input)
    }

    fn next_step(&self) -> Step {
        self.clock.next(Pointer::default())
    }

    fn lives(&self, range: &Range<usize>) -> Option<Vec<f32>> {
        self.inputs.stream.as_ref()?.0.lives(range, &self.next_step())
    }

    /// Whether particles are born again and again, so that none can stay lost.
    pub fn has_rebirths(&self) -> bool {
        self.lives(&(0..0)).is_some()
    }

    /// The columns that the model does not change.
    pub fn columns(&self) -> &Particles {
        self.carried.columns()
    }

    pub fn has_own_colors(&self) -> bool {
        !self.carried.columns().color.is_empty()
    }

    /// Whether it can be drawn with this setup and input from the vertices that it has.
    pub fn can_keep_vertices(&self, setup: &Setup, input: Input) -> bool {
        need(&setup.layer, input) == self.need()
            && (input == Input::Splat) == (self.input == Input::Splat)
    }

    /// The same particles under edited settings, or `None` if they would have to be moved.
    pub async fn updated(&self, setup: &Setup, input: Input) -> Result<Option<Self>> {
        if !self.can_keep_vertices(setup, input) {
            return Ok(None);
        }
        let inputs = inputs(setup.clone(), input)?;
        let clock = self.clock.with_dt(setup.layer.step());
        let mut updated =
            Self { inputs: inputs.clone(), input, clock, is_stale: true, ..self.clone() };
        if setup.layer.look != self.layer().look {
            updated.bind_channels().await?;
        }
        Ok(updated.with_motion(move |motion| motion.follow(&inputs)).await?.then_some(updated))
    }

    /// What the solver last said about itself.
    pub fn facts(&self) -> Facts {
        self.facts.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs `work` on the model, on a worker thread, and then brings the facts up to date.
    pub async fn with_motion<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Motion) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (inputs, facts) = (self.inputs.clone(), self.facts.clone());
        let run = self.motion.run(move |motion| {
            let result = motion.follow(&inputs).and_then(|_| work(motion));
            if let Some(solver) = motion.solver() {
                *facts.lock().unwrap_or_else(PoisonError::into_inner) = solver.facts();
            }
            result
        });
        run.await
    }

    /// Some of the particles, in their original order, with all their columns.
    /// No step may be under way.
    pub async fn read(&self, range: Range<usize>) -> Result<Particles> {
        self.read_with(range, true, self.carried.clone()).await
    }

    /// The same without the attributes that the solver works out, which it does not need to resume.
    pub async fn read_state(&self, range: Range<usize>) -> Result<Particles> {
        self.read_with(range, false, self.carried.clone()).await
    }

    /// The same with only the columns that the model changes.
    pub async fn read_moving(&self, range: Range<usize>) -> Result<Particles> {
        self.read_with(range, false, Arc::default()).await
    }

    async fn read_with(
        &self,
        range: Range<usize>,
        has_derived: bool,
        carried: Arc<Carried>,
    ) -> Result<Particles> {
        let in_place =
            self.with_in_place(|stream, vertices| stream.read(vertices, range.clone())).await?;
        let (next, stream) = (self.next_step(), self.inputs.stream.clone());
        let is_stateful = self.inputs.is_stateful();
        let read = self.with_motion(move |motion| {
            let mut state = in_place.map_or_else(|| motion.read(range.clone(), &next), Ok)?;
            if is_stateful {
                // A file's colours are drawn in place of the emitter's, and so are exported too.
                let keeps_own = has_derived && carried.columns().color.is_empty();
                state.color.retain(|_| keeps_own);
            } else if let Some(lives) = stream.and_then(|(stream, _)| stream.lives(&range, &next)) {
                state.life = lives;
            }
            state.attributes.retain(|_| has_derived);
            Ok(carried.complete(state, range))
        });
        read.await
    }
}
