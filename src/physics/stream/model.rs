//! What a stream's model supplies.

use super::cpu::CpuBatch;
use super::packing::Packing;
use super::stateful::Stateful;
use crate::gpu::{Gpu, Source};
use crate::physics::Step;
use crate::physics::surroundings::Surroundings;
use crate::splat::device::Variant;
use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use ocl_share::{Arg, Program};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Builds a program from a model's files, its macros, and text that comes after everything.
pub type Build<'a> = &'a dyn Fn(&[Source], &[(&str, usize)], &str) -> Result<Program>;

/// A layer's settings, reduced to what its kernel and its CPU reference take.
pub trait Stream: Send + Sync {
    /// Calls `build` with the model's own part of the program.
    fn program(&self, build: Build) -> Result<Program>;

    /// The bytes of the kernels' `World`, which is the same at every step.
    fn world(&self) -> Vec<u8>;

    /// The solids and forces that its kernels take after the `World`, if there are any.
    fn surroundings(&self) -> Option<&Surroundings> {
        None
    }

    /// For a model that restarts the particles that escape: how often its CPU reference has done
    /// so. Its kernels then take a counter of their own after the `World`.
    fn restarts(&self) -> Option<&AtomicU64> {
        None
    }

    /// All the particles, for the state that has `steps_done` behind it.
    /// `step` is the one that leads to that state, if it is still to be taken.
    fn batches(&self, steps_done: u64, step: &Step) -> Vec<Batch>;

    /// The same for the built-in engine. It fails if the model needs OpenCL.
    fn cpu_batches(&self, steps_done: u64, step: &Step) -> Result<Vec<CpuBatch<'_>>>;

    /// Makes the starting state of a stream whose storage is [`Storage::Stateful`]. `variant` is the
    /// one that frames will likely need.
    fn start_stateful(&self, _gpu: &Gpu, _variant: Variant) -> Result<Box<dyn Stateful>> {
        bail!("this stream has no state of its own")
    }

    /// How the particles are stored when there are no vertices.
    fn storage(&self, _may_pack: bool) -> Storage {
        Storage::Full
    }

    /// The life that each of some particles has left before the step `next`, which no device
    /// stores. `None` if particles are not born again and again; empty if their ages are stored.
    fn lives(&self, _wanted: &Range<usize>, _next: &Step) -> Option<Vec<f32>> {
        None
    }
}

/// A kernel's `Params`, of any model.
pub trait Params {
    fn argument(&self) -> Arg<'_>;
}

impl<T: Pod> Params for T {
    fn argument(&self) -> Arg<'_> {
        Arg::value(self)
    }
}

/// Particles that share their kernel parameters, such as those of one emitter.
pub struct Batch {
    pub range: Range<usize>,
    /// Those that are born in this step, counted from the batch's first.
    pub births: Range<usize>,
    pub params: Arc<dyn Params + Send + Sync>,
}

/// How particles are stored in the planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// Position and velocity, as floats.
    Full,
    /// A flow needs no velocity.
    Positions,
    Packed(Packing),
    /// Position, velocity, age and colour, which a [`Stateful`] keeps whether or not there are vertices.
    Stateful,
}

impl Storage {
    pub fn bytes_per_particle(self) -> usize {
        match self {
            Self::Positions | Self::Packed(_) => 12,
            Self::Full => 24,
            Self::Stateful => 32,
        }
    }

    pub(super) fn packing(self) -> Packing {
        if let Self::Packed(packing) = self { packing } else { Packing::zeroed() }
    }
}
