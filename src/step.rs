//! What every model is told about a step, and what it must be able to do.

use crate::particles::Particles;
use crate::scene::Scene;
use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The user's hand in the scene: a force around the line of sight through the cursor.
/// `kernels/physics/pointer.cl` has the same layout. The default exerts no force.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Pointer {
    /// A point of the line.
    pub position: [f32; 3],
    /// The reach: the force peaks at a little over half this distance from the line.
    pub radius: f32,
    /// The line's direction, as a unit vector.
    pub axis: [f32; 3],
    /// Acceleration towards the line; below 0 it repels.
    pub pull: f32,
    /// Acceleration around the line.
    pub swirl: f32,
}

impl Pointer {
    pub fn is_active(&self) -> bool {
        self.pull != 0.0 || self.swirl != 0.0
    }
}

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
/// It is built from a scene and a whole starting state. One built from what `read` returns must
/// carry on bit for bit. Apart from `work`, its methods are only called between steps.
pub trait Solver {
    /// Does the next slice of a step. A slice is short at any count, so that the controls stay
    /// live and no display's watchdog fires. On a device it may return before the work ends.
    fn work(&mut self, step: &Step) -> Result<Progress>;

    /// Takes on changed settings. `false` asks to be built anew from the current state.
    fn retune(&mut self, scene: &Scene) -> Result<bool>;

    /// Some of the particles, in their original order.
    fn read(&mut self, range: Range<usize>) -> Result<Particles>;

    /// `false` once the simulation has blown up. It is asked a few times a second.
    fn is_sound(&mut self) -> Result<bool>;

    /// Does the next slice of [`Solver::potential_energy`], which has nothing left to do once
    /// this is `Done`. The energy can cost as much as a step, so a window goes through here.
    fn work_on_energy(&mut self) -> Result<Progress> {
        Ok(Progress::Done)
    }

    /// The potential energy, where the model has one.
    fn potential_energy(&mut self) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Does a whole step.
    fn step(&mut self, step: &Step) -> Result<()> {
        while self.work(step)? == Progress::Partway {}
        Ok(())
    }
}
