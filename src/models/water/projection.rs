//! The grid's half of a substep: `transfer.cl` and `project.cl` of `kernels/models/water`.

use super::multigrid::Multigrid;
use super::params::{Grid, Substep};
use crate::gpu::grid::Bodies;
use crate::gpu::{Buffer, Gpu, Scan, sources};
use anyhow::Result;
use glam::{UVec2, Vec2, Vec4};
use ocl_share::{Arg, Kernel};
use std::ops::Range;

/// The particles that are in no cell and are listed together, as in `particles.cl`.
const ASIDE_TOGETHER: usize = 32;
/// The iterations before the error is first read back, which makes the host wait.
const FIRST_ITERATIONS: u32 = 3;
const MOST_ITERATIONS: u32 = 40;
/// The share of the velocity's error, and of the shift's, that may be left before a last iteration.
const TOLERANCE: Vec2 = Vec2::new(0.01, 0.1);
/// An error in cells that is negligible, however small a share it is.
const NEGLIGIBLE: Vec2 = Vec2::new(1e-6, 1e-3);

/// Sorts the particles, transfers them to the grid, and makes its flow incompressible.
pub struct Projection {
    gpu: Gpu,
    pub grid: Grid,
    count: u32,
    kernels: [Kernel; 7],
    scan: Scan,
    multigrid: Multigrid,
    /// Of the pressure solve that is under way, or that ended last.
    pub iterations: u32,
    pub tickets: Buffer<UVec2>,
    pub counts: Buffer<u32>,
    starts: Buffer<u32>,
    pub order: Buffer<u32>,
    sums: Buffer<i32>,
    pub nodes: Buffer<Vec2>,
    /// Empty unless a solid moves.
    pub solid_flows: Buffer<Vec4>,
    openings: Buffer<Vec4>,
    fullness: Buffer<f32>,
    projected: Buffer<Vec2>,
    is_projected: Buffer<u8>,
    pub faces: Buffer<Vec2>,
    pub centres: Buffer<Vec2>,
}

impl Projection {
    pub fn new(gpu: &Gpu, grid: Grid, count: usize, solids_move: bool) -> Result<Self> {
        let files = sources!("models/water/grid", "models/water/transfer", "models/water/project");
        let program = gpu.program(&files, &[])?;
        let cells = grid.cells as usize;
        let bins = cells + count.div_ceil(ASIDE_TOGETHER);
        Ok(Self {
            gpu: gpu.clone(),
            grid,
            count: count.try_into()?,
            kernels: [
                program.kernel("water_open")?,
                program.kernel("water_order")?,
                program.kernel("water_transfer")?,
                program.kernel("water_fill")?,
                program.kernel("water_assemble")?,
                program.kernel("water_project")?,
                program.kernel("water_faces")?,
            ],
            scan: Scan::new(gpu, bins)?,
            multigrid: Multigrid::new(gpu, grid.size)?,
            iterations: 0,
            tickets: Buffer::zeroed(gpu, count)?,
            counts: Buffer::zeroed(gpu, bins)?,
            starts: Buffer::zeroed(gpu, bins)?,
            order: Buffer::zeroed(gpu, count)?,
            sums: Buffer::zeroed(gpu, 7 * cells)?,
            nodes: Buffer::zeroed(gpu, cells)?,
            solid_flows: Buffer::zeroed(gpu, if solids_move { cells } else { 0 })?,
            openings: Buffer::zeroed(gpu, cells)?,
            fullness: Buffer::zeroed(gpu, cells)?,
            projected: Buffer::zeroed(gpu, 3 * cells)?,
            is_projected: Buffer::zeroed(gpu, cells)?,
            faces: Buffer::zeroed(gpu, 3 * cells)?,
            centres: Buffer::zeroed(gpu, cells)?,
        })
    }

    /// Enqueues a kernel for every cell. Its first argument is the grid.
    pub fn run(&self, kernel: &Kernel, arguments: &[Arg]) -> Result<()> {
        let arguments = [&[Arg::value(&self.grid)], arguments].concat();
        self.gpu.run(kernel, self.grid.cells as usize, &arguments)
    }

    /// Finds how open each face is, once `nodes` has been written.
    pub fn open(&self) -> Result<()> {
        let [open, ..] = &self.kernels;
        self.run(open, &[self.nodes.argument(), self.openings.argument()])
    }

    /// Lists the particles by cell, once they have their tickets, and empties the grid.
    pub fn sort(&mut self) -> Result<()> {
        let Self { gpu, count, kernels: [_, list, ..], tickets, starts, order, .. } = self;
        self.scan.run_and_clear(&mut self.counts, starts, starts.len())?;
        let arguments =
            [Arg::value(count), tickets.argument(), starts.argument(), order.argument()];
        gpu.run(list, *count as usize, &arguments)?;
        self.iterations = 0;
        gpu.clear(self.sums.bytes())
    }

    pub fn transfer(&self, cells: Range<usize>, bodies: &Bodies, substep: &Substep) -> Result<()> {
        let [_, _, transfer, ..] = &self.kernels;
        let (first, end) = (cells.start as u32, cells.end as u32);
        let arguments = [
            Arg::value(&first),
            Arg::value(&end),
            Arg::value(&self.grid),
            Arg::value(&substep.dt),
            self.starts.argument(),
            self.order.argument(),
            bodies.positions.argument(),
            bodies.velocities.argument(),
            self.sums.argument(),
        ];
        self.gpu.run(transfer, cells.len(), &arguments)
    }

    /// Works on the pressure, and says whether it is solved.
    pub fn solve(&mut self) -> Result<bool> {
        if self.iterations == 0 {
            self.assemble()?;
        }
        for _ in 0..if self.iterations == 0 { FIRST_ITERATIONS } else { 1 } {
            self.multigrid.iterate(self.iterations == 0)?;
            self.iterations += 1;
        }
        let progress = self.multigrid.progress()?;
        let wet_cells = self.count as f32 / 8.0;
        let allowed = progress.first_error * TOLERANCE.powf(2.0) + wet_cells * NEGLIGIBLE.powf(2.0);
        Ok(!progress.error.cmpgt(allowed).any() || self.iterations >= MOST_ITERATIONS)
    }

    fn assemble(&self) -> Result<()> {
        let [.., fill, assemble, _, _] = &self.kernels;
        let (sums, openings, fullness) =
            (self.sums.argument(), self.openings.argument(), self.fullness.argument());
        self.run(fill, &[sums, openings, fullness])?;
        let (solids_move, flows) =
            (u32::from(self.solid_flows.len() > 0), self.solid_flows.argument());
        let (rows, right) = (self.multigrid.rows.argument(), self.multigrid.right.argument());
        self.run(
            assemble,
            &[Arg::value(&solids_move), sums, openings, flows, fullness, rows, right],
        )
    }

    /// Applies the pressure, and writes `faces` and `centres`.
    pub fn apply(&self, substep: &Substep) -> Result<()> {
        let [.., project, write_faces] = &self.kernels;
        let shared = [
            self.fullness.argument(),
            self.multigrid.solution.argument(),
            self.projected.argument(),
            self.is_projected.argument(),
        ];
        let sums = self.sums.argument();
        self.run(project, &[&[sums, self.openings.argument()], &shared[..]].concat())?;
        let results = [self.faces.argument(), self.centres.argument()];
        self.run(write_faces, &[&[Arg::value(&substep.flip), sums], &shared[..], &results].concat())
    }
}
