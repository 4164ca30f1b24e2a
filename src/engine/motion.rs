//! A layer's model where it runs, in a form that can be passed to a worker thread.

use super::clock::{Clock, Frame};
use super::snapshot::Snapshot;
use crate::gpu::Gpu;
use crate::particles::Particles;
use crate::physics::stream::cpu::{OnCpu, Target};
use crate::physics::stream::fused::Fused;
use crate::physics::stream::in_place::InPlace;
use crate::physics::stream::{Stateful, Storage, Stream};
use crate::physics::{CpuSolver, DeviceSolver, Pointer, Progress, Setup, Solver, Step};
use crate::splat;

use anyhow::{Result, bail};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

/// From this count a stream waits for each step of a frame, to see how long it took.
pub const SLOW_COUNT: usize = 1 << 20;

#[expect(clippy::large_enum_variant, reason = "there is one for each layer")]
pub enum State {
    /// A stream that lives in the vertex buffers.
    InPlace(InPlace),
    /// A stream that lives in planes of its own.
    Fused(Fused),
    /// A stream that stores its particles' ages, in memory of its own.
    Stateful(Box<dyn Stateful>),
    Solver(Box<dyn DeviceSolver>),
    CpuStream(OnCpu),
    CpuSolver(Box<dyn CpuSolver>),
}

/// The settings that a model runs with.
#[derive(Clone)]
pub struct ModelInputs {
    pub setup: Arc<Setup>,
    /// A stream, and how it is stored if it has no vertices.
    pub stream: Option<(Arc<dyn Stream>, Storage)>,
}

impl ModelInputs {
    pub fn is_stateful(&self) -> bool {
        matches!(self.stream, Some((_, Storage::Stateful)))
    }
}

pub struct Motion {
    pub state: State,
    /// The state's kernels have been launched before, so the driver has finished compiling them.
    pub is_warm: bool,
    setup: Arc<Setup>,
    gpu: Option<Gpu>,
    snapshot: Snapshot,
}

impl State {
    fn solver(&mut self) -> Option<&mut dyn Solver> {
        match self {
            Self::Solver(solver) => Some(solver.as_mut()),
            Self::CpuSolver(solver) => Some(solver.as_mut()),
            _ => None,
        }
    }
}

impl Motion {
    pub fn new(state: State, setup: Arc<Setup>, gpu: Option<Gpu>) -> Self {
        Self { state, is_warm: false, setup, gpu, snapshot: Snapshot::default() }
    }

    pub fn solver(&mut self) -> Option<&mut dyn Solver> {
        self.state.solver()
    }

    /// How many particles have escaped and been restarted since this was last called.
    pub fn take_restarts(&self) -> Result<u64> {
        match &self.state {
            State::InPlace(stream) => stream.take_restarts(),
            State::Fused(stream) => stream.take_restarts(),
            State::CpuStream(stream) => Ok(stream.take_restarts()),
            State::Stateful(_) | State::Solver(_) | State::CpuSolver(_) => Ok(0),
        }
    }

    /// Takes on changed settings. `false` asks to be built anew from the current state.
    ///
    /// Every use starts with this, so an edit that was given up halfway leaves nothing behind.
    pub fn follow(&mut self, inputs: &ModelInputs) -> Result<bool> {
        if Arc::ptr_eq(&self.setup, &inputs.setup) {
            return Ok(true);
        }
        if !self.setup.moves_like(&inputs.setup) {
            match (&mut self.state, inputs.stream.clone(), &self.gpu) {
                (State::Stateful(state), ..) => {
                    if !state.update_settings(&inputs.setup)? {
                        return Ok(false);
                    }
                }
                (State::InPlace(state), Some((stream, _)), Some(gpu)) if !inputs.is_stateful() => {
                    *state = InPlace::new(gpu, stream)?
                }
                (State::Fused(state), Some((stream, storage)), _) if state.storage == storage => {
                    state.update_settings(stream)?;
                }
                (State::CpuStream(state), Some((stream, _)), _) => state.update_settings(stream)?,
                _ => {
                    let Some(solver) = self.solver() else { return Ok(false) };
                    if !solver.update_settings(&inputs.setup)? {
                        return Ok(false);
                    }
                }
            }
            self.is_warm = false;
        }
        self.setup = inputs.setup.clone();
        Ok(true)
    }

    /// Runs a solver, and says whether it has a new state to show.
    pub fn solve(
        &mut self,
        clock: &mut Clock,
        frame: &Frame,
        after_step: impl Fn(&mut dyn Solver, &Clock) -> Result<()>,
    ) -> Result<bool> {
        let Self { state, snapshot, setup, gpu, .. } = self;
        let Some(solver) = state.solver() else { bail!("this model has no solver") };
        let is_late = || gpu.as_ref().map_or(Ok(()), Gpu::finish).map(|()| frame.is_late());
        // A step that has outlasted one frame gets this one to itself.
        let steps = if clock.pending.is_some() { frame.steps.min(1) } else { frame.steps };
        let mut has_moved = false;
        for done in 0..steps {
            if done > 0 && is_late()? {
                break;
            }
            if done == 0 && clock.pending.is_none() && frame.deadline.is_some() {
                snapshot.begin_step(solver, &setup.layer)?;
            }
            let step = clock.pending.take().unwrap_or_else(|| clock.next(frame.pointer));
            let started = Instant::now();
            while solver.work(&step)? == Progress::Partway {
                // Stopping inside a later step would hide the ones before it.
                if done == 0 && is_late()? {
                    snapshot.add_work(started.elapsed());
                    (clock.pending, clock.has_snapshot) =
                        (Some(step), snapshot.particles.is_some());
                    return Ok(false);
                }
            }
            snapshot.add_work(started.elapsed());
            snapshot.end_step();
            clock.steps += 1;
            has_moved |= solver.has_moved();
            after_step(solver, clock)?;
        }
        Ok(has_moved)
    }

    /// Runs a stream that lives in planes, and adds its light to the image if there is one.
    pub fn run_fused(
        &mut self,
        clock: &mut Clock,
        frame: &Frame,
        image: Option<&splat::device::Target>,
    ) -> Result<()> {
        let (State::Fused(stream), Some(gpu)) = (&mut self.state, &self.gpu) else {
            bail!("this layer is not a stream with its own buffers on an OpenCL device")
        };
        let mut passes = Passes::new(frame);
        while let Some(mut pass) = passes.next(clock) {
            // The last two steps share a pass.
            let is_pair = passes.left == Some(1)
                && image.is_some_and(|it| stream.pairs_steps(&pass.step, it));
            let last = is_pair.then(|| passes.next(clock)).flatten();
            let earlier = last.map(|last| std::mem::replace(&mut pass, last).step);
            stream.pass(
                earlier.as_ref(),
                &pass.step,
                pass.moves,
                image.filter(|_| pass.is_last),
            )?;
            if !pass.is_last && stream.count() >= SLOW_COUNT {
                gpu.finish()?;
            }
        }
        Ok(())
    }

    /// The same for a stateful stream.
    pub fn run_stateful(
        &mut self,
        clock: &mut Clock,
        frame: &Frame,
        image: Option<&splat::device::Target>,
    ) -> Result<()> {
        let (State::Stateful(stream), Some(gpu)) = (&mut self.state, &self.gpu) else {
            bail!("this layer is not a stream that stores its particles' state")
        };
        let mut passes = Passes::new(frame);
        while let Some(pass) = passes.next(clock) {
            stream.pass(&pass.step, pass.moves, image.filter(|_| pass.is_last))?;
            if !pass.is_last && self.setup.layer.count() >= SLOW_COUNT {
                gpu.finish()?;
            }
        }
        Ok(())
    }

    /// Runs a stream on the built-in engine.
    pub fn run_on_cpu(
        &mut self,
        clock: &mut Clock,
        frame: &Frame,
        mut target: Target,
    ) -> Result<()> {
        let State::CpuStream(stream) = &mut self.state else {
            bail!("this layer is not a stream that runs on the CPU")
        };
        let (mut passes, mut nowhere) = (Passes::new(frame), Target::Nowhere);
        while let Some(pass) = passes.next(clock) {
            stream.pass(
                &pass.step,
                pass.moves,
                if pass.is_last { &mut target } else { &mut nowhere },
            )?;
        }
        Ok(())
    }

    /// Some particles, as they are before the step `next`. It fails for [`State::InPlace`].
    pub fn read(&mut self, range: Range<usize>, next: &Step) -> Result<Particles> {
        if let Some(before) = &self.snapshot.particles {
            return Ok(before.slice(range));
        }
        match &mut self.state {
            State::InPlace(_) => bail!("these particles are in the vertex buffers"),
            State::Fused(stream) => stream.read(range, next),
            State::Stateful(stream) => stream.read(range),
            State::CpuStream(stream) => stream.read(range, next),
            State::Solver(solver) => solver.read(range),
            State::CpuSolver(solver) => solver.read(range),
        }
    }

    /// Replaces some particles of a stream that is not in place.
    pub fn write(&mut self, first: usize, particles: &Particles) -> Result<()> {
        match &mut self.state {
            State::Fused(stream) => stream.write(first, particles)?,
            State::Stateful(stream) => stream.write(first, particles)?,
            State::CpuStream(stream) => stream.write(first, particles),
            _ => bail!("this model is given its particles in another way"),
        }
        Ok(())
    }
}

/// One pass of a stream over its particles.
pub struct Pass {
    pub step: Step,
    pub moves: bool,
    /// Only the last pass of a frame is drawn.
    pub is_last: bool,
}

/// A stream's passes in one frame: one for each step, or if none is due, one that only draws.
pub struct Passes {
    frame: Frame,
    left: Option<u32>,
}

impl Passes {
    pub fn new(frame: &Frame) -> Self {
        Self { frame: *frame, left: Some(frame.steps) }
    }

    /// The clock counts the pass's step as taken.
    pub fn next(&mut self, clock: &mut Clock) -> Option<Pass> {
        let left = self.left?;
        let (moves, is_last) = (left > 0, left <= 1 || self.frame.is_late());
        let step = clock.next(if moves { self.frame.pointer } else { Pointer::default() });
        clock.steps += u64::from(moves);
        self.left = (!is_last).then(|| left - 1);
        Some(Pass { step, moves, is_last })
    }
}
