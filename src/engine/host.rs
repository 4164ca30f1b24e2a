//! What the engine needs of the place where a scene's particles live.

use super::clock::Stint;
pub use crate::machine::Costs;
use crate::particles::Particles;
use crate::plan::view::View;
use crate::render::Subject;
use crate::scene::Scene;
use crate::step::{Solver, Step};
use anyhow::Result;
use std::ops::Range;

/// How the particles get to the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// They do not.
    Numbers,
    Points,
    Splat,
    /// As density in a volume, whichever renderer was asked for.
    Smoke,
}

pub trait Host {
    /// Takes the steps and, given a view, makes ready what [`Host::show`] will show.
    fn run(&mut self, stint: &mut Stint, view: Option<&View>) -> Result<Costs>;

    fn show(&self, draw: &mut dyn FnMut(Subject) -> Result<()>) -> Result<()>;

    /// Some particles, as they are before the step `next`.
    fn read(&mut self, range: Range<usize>, next: &Step) -> Result<Particles>;

    /// Replaces some of a stream's particles. A solver is given its own when it is built.
    fn write(&mut self, first: usize, particles: &Particles, next: &Step) -> Result<()>;

    /// Takes on changed settings. `false` asks to be built anew from the current state.
    fn retune(&mut self, scene: &Scene) -> Result<bool>;

    /// `None` for a stream.
    fn solver(&mut self) -> Option<&mut dyn Solver>;
}
