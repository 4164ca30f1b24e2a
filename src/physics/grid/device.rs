//! The particles of a grid model on a device, with the grid that sorts them.

use super::params;
use crate::gpu::grid::{self, Bodies, GridLayout, NeighbourGrid};
use crate::gpu::{Gpu, Source, sources};
use crate::particles::{CHUNK, Particles};
use crate::physics::surroundings::{self, Surroundings, SurroundingsBuffers};
use crate::physics::{scene_code, tank};
use anyhow::Result;
use bytemuck::Pod;
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel, Program};
use std::ops::Range;

/// A sort copies `state` into `cells`, and a model's last pass writes `state` anew.
pub struct Grid {
    pub gpu: Gpu,
    pub count: u32,
    /// The fourth lane of a velocity says how crowded the particle is.
    pub state: Bodies,
    pub cells: NeighbourGrid,
    /// What the particles of `state` remember, and room for what they will.
    pub memory: [Buffer<u8>; 2],
    pub surroundings: SurroundingsBuffers,
}

/// The files that come between `kernels/gpu/grid.cl` and a model's own.
pub fn shared_sources() -> Vec<Source> {
    let first = sources!("gpu/vertex", "physics/pointer");
    [&first[..], &surroundings::SOURCES, &tank::SOURCES, &sources!("physics/grid")].concat()
}

/// Builds a model's kernels, with all that the grid's models share.
pub fn program(
    gpu: &Gpu,
    model: &[Source],
    defines: &[(&str, usize)],
    around: &Surroundings,
    has_pool: bool,
) -> Result<Program> {
    let pool = if has_pool { &sources!("gpu/random", "physics/pool")[..] } else { &[] };
    let files = [&shared_sources(), pool, model].concat();
    let defines = [defines, &around.defines(), &[("POOL", has_pool.into())]].concat();
    grid::program_with(gpu, &files, &defines, &around.code())
        .map_err(|error| scene_code::explain(&around.functions, error))
}

/// Checks the layout of a model's constants.
#[cfg(test)]
pub fn check_layout<M: super::solver::Kernels>(layout: crate::gpu::layout::Layout) {
    let files = [&sources!("gpu/grid")[..], &shared_sources(), &M::SOURCE].concat();
    let own = [("FIRST_TAG", 0), ("CROWD_LIMIT", 1), ("SLOTS", M::SLOTS), ("POOL", 0)];
    let defines = [&own[..], M::DEFINES, &Surroundings::default().defines()].concat();
    crate::gpu::layout::check(&files, &defines, &[layout]).unwrap();
}

impl Grid {
    /// Only the positions are filled in.
    pub(super) fn new(
        gpu: &Gpu,
        layout: GridLayout,
        particles: &Particles,
        slots: usize,
        surroundings: &Surroundings,
    ) -> Result<Self> {
        let count = particles.len();
        let grid = Self {
            gpu: gpu.clone(),
            count: count.try_into()?,
            state: Bodies::zeroed(gpu, count)?,
            cells: NeighbourGrid::new(gpu, layout, count, slots > 0)?,
            memory: [gpu.buffer::<Vec4>(slots * count)?, gpu.buffer::<Vec4>(slots * count)?],
            surroundings: surroundings.upload(gpu)?,
        };
        grid.fill(grid.state.positions.bytes(), 0, |id| params::position(particles, id))?;
        Ok(grid)
    }

    /// Writes a value for each particle, a chunk at a time, from the place of the `first`.
    pub(super) fn fill<T: Pod>(
        &self,
        buffer: &Buffer<u8>,
        first: usize,
        value: impl Fn(usize) -> T,
    ) -> Result<()> {
        let count = self.count as usize;
        (0..count).step_by(CHUNK).try_for_each(|start| {
            let values: Vec<T> = (start..count.min(start + CHUNK)).map(&value).collect();
            self.gpu.write(buffer, first + start, &values)
        })
    }

    /// Enqueues a kernel whose first two arguments are the bounds of its slice.
    pub fn run(&self, kernel: &Kernel, slice: &Range<usize>, arguments: &[Arg]) -> Result<()> {
        let (first, end) = (slice.start as u32, slice.end as u32);
        let arguments = [&[Arg::value(&first), Arg::value(&end)], arguments].concat();
        self.gpu.run(kernel, slice.len(), &arguments)
    }
}
