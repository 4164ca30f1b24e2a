//! What every model is told about a step, and what it must be able to do.

use super::{Facts, Pointer, Setup};
use crate::gpu::vertices::Vertices;
use crate::particles::{Particles, Vertex};
use crate::scene::gauge::Gauge;
use anyhow::Result;
use ocl::Buffer;
use std::ops::Range;

/// One fixed step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    /// How many steps came before it.
    pub number: u64,
    /// The simulated time at its start.
    pub time: f64,
    pub dt: f32,
    pub pointer: Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Call again, with the same step.
    Partway,
    Done,
}

/// A model that keeps its particles in memory of its own, on a device or on the CPU.
///
/// It is built from a layer and a whole starting state. One built from what `read` returns must
/// carry on bit for bit. Apart from `work` and `facts`, its methods are only called between steps.
pub trait Solver: Send {
    /// Does the next slice of a step. A slice is short at any count, so that the controls stay
    /// live and no display's watchdog fires. On a device it may return before the work ends.
    fn work(&mut self, step: &Step) -> Result<Progress>;

    /// Takes on changed settings, solids and forces. `false` asks to be built anew from the current state.
    fn update_settings(&mut self, setup: &Setup) -> Result<bool>;

    /// Some of the particles, in their original order. It may leave out the columns that it never
    /// changes, since the engine keeps those. Any `attributes` are values that it works out, such
    /// as a pressure: exports carry them, and checkpoints do not. A particle that waits for a tap
    /// has the position [`crate::particles::WAITING`].
    fn read(&mut self, range: Range<usize>) -> Result<Particles>;

    /// `false` once the simulation has blown up. It is asked a few times a second.
    fn is_sound(&mut self) -> Result<bool>;

    /// Does the next slice of [`Solver::potential_energy`], which has nothing left to do once
    /// this is `Done`. The energy can cost as much as a step, and can be cancelled between slices.
    fn work_on_energy(&mut self) -> Result<Progress> {
        Ok(Progress::Done)
    }

    /// The potential energy, where the model has one.
    fn potential_energy(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What it runs with and what it has measured of itself. This is asked after every other
    /// call, so it must not wait for the device.
    fn facts(&self) -> Facts {
        Facts::default()
    }

    /// The kinetic energy, if the solver can sum it without reading the particles back.
    fn kinetic_energy(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What each gauge reads now, if the model can say.
    fn read_gauges(&mut self, _gauges: &[Gauge]) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// Brings up to date the facts that take work to find, such as an error measured on a sample.
    /// It is called for a command's final report, and when the overlay measures the energy.
    fn measure_facts(&mut self) -> Result<()> {
        Ok(())
    }

    /// Asks a solver that reorders its particles to publish them in their original order, so that
    /// attributes can be looked up, or lets it use the quickest order again.
    fn publish_in_order(&mut self, _in_order: bool) {}

    /// Whether the last step may have changed anything. If not, its vertices are left as they are.
    fn has_moved(&self) -> bool {
        true
    }

    /// Does a whole step.
    fn step(&mut self, step: &Step) -> Result<()> {
        while self.work(step)? == Progress::Partway {}
        Ok(())
    }
}

/// A [`Solver`] on an OpenCL device.
pub trait DeviceSolver: Solver {
    /// Enqueues the writing of a vertex for every particle.
    fn publish(&mut self, vertices: &Buffer<u8>) -> Result<()>;

    /// The same for vertices that take several buffers, if the model's settings allow that.
    fn publish_all(&mut self, vertices: Vertices) -> Result<()> {
        self.publish(vertices.buffers[0])
    }
}

/// A [`Solver`] on the built-in CPU engine.
pub trait CpuSolver: Solver {
    /// Fills in a vertex for every particle.
    fn publish(&mut self, vertices: &mut [Vertex]);
}
