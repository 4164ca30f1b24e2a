//! A scene in motion: its particles, wherever they live, and its clock.

use super::clock::{Clock, Stint};
use super::host::{Costs, Host, Output};
use super::source::{Source, Start};
use super::{Backend, memory, on_cpu::OnCpu, on_device::OnDevice};
use crate::cpu;
use crate::machine::is_out_of_memory;
use crate::particles::{CHUNK, Particles};
use crate::plan::{self, pieces, view::View};
use crate::render::Subject;
use crate::scene::{Scene, count};
use crate::step::{Pointer, Step};
use anyhow::{Result, ensure};
use std::borrow::Cow;
use std::ops::Range;

/// Steps between checks that the simulation has not blown up.
const CHECK_EVERY: u64 = 32;
/// The particles of a stream that such a check looks at.
const CHECK_SAMPLE: usize = 256;

/// The numbers have stopped being finite, or have run far out of bounds.
#[derive(Debug)]
pub struct BlewUp {
    step: u64,
    dt: f32,
}

impl std::fmt::Display for BlewUp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (step, smaller) = (self.step, self.dt / 4.0);
        write!(
            formatter,
            "the simulation blew up by step {step}; try a smaller dt, as with --set dt={smaller}"
        )
    }
}

impl std::error::Error for BlewUp {}

/// Reads a range of some stored or running state.
type Reader<'a> = &'a mut dyn FnMut(Range<usize>) -> Result<Particles>;

pub struct Simulation {
    host: Box<dyn Host>,
    /// Its scene is the one in force, edits included.
    pub(super) source: Source,
    pub(super) output: Output,
    clock: Clock,
    pub(super) backend: Backend,
}

impl Simulation {
    /// A simulation that draws nothing.
    pub fn new(backend: &Backend, source: Source) -> Result<Self> {
        Self::with_output(backend, source, Output::Numbers)
    }

    pub(super) fn with_output(
        backend: &Backend,
        mut source: Source,
        output: Output,
    ) -> Result<Self> {
        source.scene.fit_count(backend.is_gpu());
        memory::check(backend, &source.scene, output)?;
        let (scene, dt) = (&source.scene, source.scene.step());
        let is_stream = plan::Stream::of(scene).is_some();
        let (host, clock) = match &source.start {
            Start::Fresh => {
                let start = if is_stream { Particles::default() } else { cpu::start(scene)? };
                (host(backend, scene, output, &start)?, Clock::new(0, 0.0, dt))
            }
            Start::File(loaded) if !is_stream => {
                let mut start = Cow::Borrowed(&loaded.particles);
                if start.velocity.is_empty() {
                    start.to_mut().velocity = vec![[0.0; 3]; scene.count()];
                }
                (host(backend, scene, output, &start)?, Clock::new(0, loaded.time, dt))
            }
            Start::File(loaded) => {
                let clock = Clock::new(0, loaded.time, dt);
                (
                    host_from(backend, scene, output, &clock, &mut |range| {
                        Ok(loaded.particles.slice(range))
                    })?,
                    clock,
                )
            }
            Start::Checkpoint(reader) => {
                let mut reader = reader.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
                let clock = Clock::new(reader.header.step, reader.header.time, dt);
                (
                    host_from(backend, scene, output, &clock, &mut |range| reader.read(0, range))?,
                    clock,
                )
            }
        };
        Ok(Self { host, source, output, clock, backend: backend.clone() })
    }

    /// The same particles at the same moment, in another place or under an edited scene.
    pub(super) fn moved(
        &mut self,
        backend: &Backend,
        scene: Scene,
        output: Output,
    ) -> Result<Self> {
        memory::check(backend, &scene, output)?;
        self.settle()?;
        let clock = Clock::new(self.steps(), self.time(), scene.step());
        let host = host_from(backend, &scene, output, &clock, &mut |range| self.read(range))?;
        Ok(Self {
            host,
            source: Source { scene, ..self.source.clone() },
            output,
            clock,
            backend: backend.clone(),
        })
    }

    /// Takes on an edited scene in place, if it can.
    pub(super) fn retune(&mut self, scene: &Scene) -> Result<bool> {
        let old = &self.source.scene;
        let same_motion = (&old.model, old.dt, old.speed, old.look.extent)
            == (&scene.model, scene.dt, scene.speed, scene.look.extent);
        if !same_motion || plan::view::spots(old) != plan::view::spots(scene) {
            self.settle()?;
            if !self.host.retune(scene)? {
                return Ok(false);
            }
            self.clock = Clock::new(self.steps(), self.time(), scene.step());
        }
        self.source.scene = scene.clone();
        Ok(true)
    }

    pub fn scene(&self) -> &Scene {
        &self.source.scene
    }

    pub fn steps(&self) -> u64 {
        self.clock.steps
    }

    pub fn time(&self) -> f64 {
        self.clock.time()
    }

    /// The device's memory that each particle takes.
    pub fn bytes_per_particle(&self) -> u64 {
        memory::bytes_per_particle(&self.backend, self.scene(), self.output)
    }

    /// Takes whole steps, and waits for them. It fails with [`BlewUp`] soon after a blow-up.
    pub fn advance(&mut self, steps: u32) -> Result<Costs> {
        self.settle()?;
        self.run(steps, Pointer::default(), None, &mut || true)
    }

    pub(super) fn run(
        &mut self,
        steps: u32,
        pointer: Pointer,
        view: Option<&View>,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Costs> {
        let before = self.steps();
        let costs = self
            .host
            .run(&mut Stint { clock: &mut self.clock, steps, pointer, keep_going }, view)?;
        if before / CHECK_EVERY != self.steps() / CHECK_EVERY && self.may_blow_up() {
            self.check()?;
        }
        Ok(costs)
    }

    pub(super) fn show(&self, draw: &mut dyn FnMut(Subject) -> Result<()>) -> Result<()> {
        self.host.show(draw)
    }

    /// An emitter's particles are born anew, so none can stay lost.
    fn may_blow_up(&self) -> bool {
        !matches!(self.scene().model, crate::scene::Model::Emitter(_))
    }

    /// Fails with [`BlewUp`] if the simulation has.
    pub fn check(&mut self) -> Result<()> {
        self.settle()?;
        let is_sound = match self.host.solver() {
            Some(solver) => solver.is_sound()?,
            None => {
                let sample = self.read(0..self.scene().count().min(CHECK_SAMPLE))?;
                sample.position.as_flattened().iter().all(|x| x.is_finite())
            }
        };
        ensure!(is_sound, BlewUp { step: self.steps(), dt: self.scene().step() });
        Ok(())
    }

    /// Finishes a step that is under way.
    fn settle(&mut self) -> Result<()> {
        if !self.clock.is_between_steps() {
            self.run(1, Pointer::default(), None, &mut || true)?;
        }
        Ok(())
    }

    /// Whether reading the state would first have to wait for a slow step to end.
    pub fn is_mid_step(&self) -> bool {
        !self.clock.is_between_steps()
    }

    /// Some of the particles, in their original order.
    pub fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        self.settle()?;
        let next: Step = self.clock.next(Pointer::default());
        let mut particles = self.host.read(range.clone(), &next)?;
        if let Some(plan) = plan::Stream::of(self.scene()) {
            particles.life = cpu::stream::lives(&plan, &range, &next);
        }
        Ok(particles)
    }

    pub fn potential_energy(&mut self) -> Result<Option<f64>> {
        self.settle()?;
        self.host.solver().map_or(Ok(None), |solver| solver.potential_energy())
    }
}

fn host(
    backend: &Backend,
    scene: &Scene,
    output: Output,
    start: &Particles,
) -> Result<Box<dyn Host>> {
    let Some(gpu) = &backend.gpu else {
        return Ok(Box::new(OnCpu::new(backend, scene, output, start)?));
    };
    match OnDevice::new(backend, gpu, scene, output, start) {
        Ok(host) => Ok(Box::new(host)),
        Err(error) if is_out_of_memory(&error) => {
            let (asked, half) =
                (count::short(scene.particles), count::short(scene.particles.div_ceil(2)));
            let advice = format!(
                "{} has no room for {asked} particles now; try -n {half}",
                backend.device_name()
            );
            Err(error.context(advice))
        }
        Err(error) => Err(error),
    }
}

/// A host whose state comes from `read`, a chunk at a time.
fn host_from(
    backend: &Backend,
    scene: &Scene,
    output: Output,
    clock: &Clock,
    read: Reader,
) -> Result<Box<dyn Host>> {
    let chunks = pieces(0..scene.count(), CHUNK);
    let mut start = Particles::default();
    if plan::Stream::of(scene).is_none() {
        for range in chunks {
            start.append(&read(range)?);
        }
        return host(backend, scene, output, &start);
    }
    let mut host = host(backend, scene, output, &start)?;
    for range in chunks {
        host.write(range.start, &read(range)?, &clock.next(Pointer::default()))?;
    }
    Ok(host)
}
