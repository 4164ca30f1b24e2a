//! A scene in motion: its layers, and the clock that they share.

use super::clock::{Clock, Frame};
use super::health::{self, CHECK_EVERY, Restarts};
use super::layer::{RunningLayer, StateSource};
use super::memory;
use super::source::Source;
use crate::catalog;
use crate::jobs::{Control, block_on};
use crate::machine::{Backend, Costs, Renderer};
use crate::particles::Particles;
use crate::physics::Setup;
use crate::scene::Scene;
use crate::styles::Input;
use anyhow::{Context, Result, ensure};
use std::ops::Range;
use std::time::Instant;

/// Its clones share the particles, so only one of them may take steps.
///
/// The scene's step is the shortest of its layers'. A layer with a longer one takes each step once
/// the scene's time has reached that step's end.
#[derive(Clone)]
pub struct Simulation {
    /// Empty only while room is being made for another scene.
    pub(super) layers: Vec<RunningLayer>,
    /// Its scene is the one in force, edits included.
    pub(super) source: Source,
    pub(super) clock: Clock,
    /// One for each layer.
    pub(super) restarts: Vec<Restarts>,
    /// `None` if nothing is drawn.
    pub(super) renderer: Option<Renderer>,
    pub(super) backend: Backend,
}

/// The form in which a layer's particles are drawn. `has_colors` says that they have their own.
pub(super) fn input(
    backend: &Backend,
    setup: &Setup,
    renderer: Option<Renderer>,
    has_colors: bool,
) -> Input {
    let (Some(renderer), layer) = (renderer, &setup.layer) else { return Input::None };
    let input = (catalog::style(layer).input)(layer, renderer, backend.is_gpu());
    // Attributes are bound to vertices, which a stream that adds its own light does not have.
    let is_bound =
        has_colors || layer.look.binds_color() || layer.look.binds_size() || layer.look.hides();
    if input == Input::Splat && is_bound && catalog::model(layer).is_stream() {
        Input::Vertices
    } else if input == Input::Raster && backend.gpu.is_none() {
        Input::VertexBuffers
    } else {
        input
    }
}

async fn setups_and_inputs(
    backend: &Backend,
    source: &Source,
    renderer: Option<Renderer>,
) -> Result<(Vec<Setup>, Vec<Input>)> {
    let (setups, mut inputs) = (source.setups()?, Vec::new());
    for (setup, start) in setups.iter().zip(&source.starts) {
        inputs.push(input(backend, setup, renderer, !start.read(0..1).await?.color.is_empty()));
    }
    Ok((setups, inputs))
}

impl Simulation {
    /// A simulation that draws nothing.
    pub fn new(backend: &Backend, source: Source) -> Result<Self> {
        block_on(Self::start(backend, source, None, &Control::default()))
    }

    pub(super) async fn start(
        backend: &Backend,
        mut source: Source,
        renderer: Option<Renderer>,
        control: &Control,
    ) -> Result<Self> {
        source.scene.fit_count(backend.is_gpu());
        let source = source.with_measured_volumes().await?;
        let (setups, inputs) = setups_and_inputs(backend, &source, renderer).await?;
        memory::check(backend, &setups, &inputs)?;
        let (step, time) = source.moment;
        let mut layers = Vec::new();
        for (index, (setup, input)) in setups.into_iter().zip(inputs).enumerate() {
            let (start, layer) = (&source.starts[index], &source.scene.layers[index]);
            let (step, time) = start.moment().unwrap_or((step, time));
            let from = (StateSource::Start(start), Clock::new(step, time, layer.step()));
            let started = RunningLayer::new(backend, setup, input, from, control).await;
            layers.push(started.map_err(|error| layer.blame(error))?);
        }
        let clock = Clock::new(step, time, source.scene.step());
        let restarts = layers.iter().map(|it| Restarts::from_step(it.clock.steps)).collect();
        Ok(Self { layers, source, clock, restarts, renderer, backend: backend.clone() })
    }

    pub fn scene(&self) -> &Scene {
        &self.source.scene
    }

    pub fn is_on_gpu(&self) -> bool {
        self.backend.is_gpu()
    }

    pub fn steps(&self) -> u64 {
        self.clock.steps
    }

    pub fn time(&self) -> f64 {
        self.clock.time()
    }

    /// The time of a frame that is a fraction of a step past the scene's step number `step`.
    pub fn time_at(&self, step: u64, between: f32) -> f64 {
        self.clock.time_at(step, between)
    }

    /// The steps that one layer has taken.
    pub fn steps_of(&self, layer: usize) -> u64 {
        self.layers[layer].clock.steps
    }

    /// The device's memory that the particles take.
    pub(super) fn bytes(&self) -> u64 {
        let bytes = |it: &RunningLayer| {
            it.layer().particles
                * memory::bytes_per_particle(&self.backend, &it.inputs.setup, it.input)
        };
        self.layers.iter().map(bytes).sum()
    }

    /// The same for a simulation that has not started.
    pub(super) async fn bytes_for(
        backend: &Backend,
        source: &Source,
        renderer: Option<Renderer>,
    ) -> Result<u64> {
        let mut source = source.clone();
        source.scene.fit_count(backend.is_gpu());
        let (setups, inputs) = setups_and_inputs(backend, &source, renderer).await?;
        Ok(memory::needed(backend, &setups, &inputs))
    }

    /// The mean over all the layers.
    pub fn bytes_per_particle(&self) -> u64 {
        self.bytes() / self.scene().particles()
    }

    /// Takes whole steps, and waits for them. It fails with [`health::BlewUp`] soon after a blow-up.
    pub fn advance(&mut self, steps: u32) -> Result<Costs> {
        self.settle()?;
        block_on(self.run(&Frame::of_steps(steps)))
    }

    /// Works on up to this many steps until the deadline. It may stop inside one.
    pub fn advance_until(&mut self, steps: u32, deadline: Instant) -> Result<()> {
        block_on(self.run(&Frame { deadline: Some(deadline), ..Frame::of_steps(steps) })).map(drop)
    }

    pub(super) async fn run(&mut self, frame: &Frame) -> Result<Costs> {
        let (target, mut costs) = (self.target(frame), Costs::default());
        self.backend.take_kernel_time();
        for index in 0..self.layers.len() {
            let own = self.frame_of(index, frame, target);
            costs = costs + self.step_layer(index, own, None, &Control::default()).await?;
        }
        self.backend.finish().await?;
        costs.kernel += self.backend.take_kernel_time();
        self.end_frame(target).await?;
        Ok(costs)
    }

    /// The scene's step that a frame aims for. It is no earlier than any layer has got.
    pub(super) fn target(&self, frame: &Frame) -> u64 {
        let is_ahead = |step| {
            let has_begun = |it: &RunningLayer| i64::from(it.clock.pending.is_some());
            self.layers.iter().any(|it| it.clock.steps_due(&self.clock, step) < has_begun(it))
        };
        let mut target = self.steps() + u64::from(frame.steps);
        // The limit only matters for a checkpoint whose clocks disagree.
        while !frame.is_frozen && target - self.steps() < 1 << 20 && is_ahead(target) {
            target += 1;
        }
        target
    }

    /// A layer's own part of a frame that aims for the scene's step `target`.
    pub(super) fn frame_of(&self, layer: usize, frame: &Frame, target: u64) -> Frame {
        let clock = &self.layers[layer].clock;
        let due = if frame.is_frozen { 0 } else { clock.steps_due(&self.clock, target) };
        let between = clock.between(&self.clock, target, frame.between);
        Frame { steps: due.clamp(0, u32::MAX.into()) as u32, between, ..*frame }
    }

    /// Moves the scene's clock as far as all the layers have got, and looks for a blow-up.
    pub(super) async fn end_frame(&mut self, target: u64) -> Result<()> {
        let before = self.steps();
        let is_reached =
            |&step: &u64| self.layers.iter().all(|it| it.clock.steps_due(&self.clock, step) <= 0);
        self.clock.steps = (before..=target).rfind(is_reached).unwrap_or(before);
        if before / CHECK_EVERY != self.steps() / CHECK_EVERY {
            for (layer, restarts) in self.layers.iter().zip(&mut self.restarts) {
                if !layer.has_rebirths() && layer.clock.pending.is_none() {
                    health::check(layer, restarts, self.clock.steps).await?;
                }
            }
        }
        Ok(())
    }

    /// Fails with [`health::BlewUp`] if the simulation has blown up.
    pub fn check(&mut self) -> Result<()> {
        self.settle()?;
        let mut layers = self.layers.iter().zip(&mut self.restarts);
        layers
            .try_for_each(|(it, restarts)| block_on(health::check(it, restarts, self.clock.steps)))
    }

    /// How often particles have escaped and been restarted, as of the last check.
    pub fn restarts(&self) -> u64 {
        self.restarts.iter().map(|restarts| restarts.total).sum()
    }

    /// What a user should know of the run so far.
    pub fn notes(&self) -> Vec<String> {
        health::notes(self.scene(), &self.restarts, self.time())
    }

    /// Whether the particles can be saved now. During a step, only if there is a snapshot.
    pub fn can_be_saved(&self) -> bool {
        self.layers.iter().all(|it| it.clock.pending.is_none() || it.clock.has_snapshot)
    }

    /// Whether a frame was cut short inside a step, or with some layers ahead of the others.
    /// Frames go on with that step until it ends.
    pub fn is_mid_step(&self) -> bool {
        self.target(&Frame::default()) > self.steps()
    }

    /// Finishes a step that is under way.
    pub fn settle(&mut self) -> Result<()> {
        while self.is_mid_step() {
            block_on(self.run(&Frame::default()))?;
        }
        Ok(())
    }

    pub(super) fn ensure_settled(&self) -> Result<()> {
        ensure!(!self.is_mid_step(), "a step is under way; wait for it to end");
        Ok(())
    }

    pub(super) fn layer(&self, index: usize) -> Result<&RunningLayer> {
        self.layers.get(index).context("nothing is running; open a scene")
    }

    /// Some of the first layer's particles, in their original order.
    pub fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        self.read_layer(0, range)
    }

    pub fn read_layer(&mut self, layer: usize, range: Range<usize>) -> Result<Particles> {
        self.settle()?;
        block_on(self.layer(layer)?.read(range))
    }
}
