//! The host's side of `kernels/physics/grid.cl`: particles on a device, and their sorting into cells.

use super::params::{self as grid, CROWD_LIMIT, FIRST_TAG, GridLayout};
use crate::gpu::{Gpu, Source, sources};
use crate::particles::{CHUNK, Particles};
use anyhow::Result;
use bytemuck::Pod;
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel, Program};
use std::ops::Range;

/// The passes over the particles that sort them: count, scatter and gather.
pub(super) const SORT_PASSES: usize = 3;
/// How many cells a work item of the scan takes.
const CELLS_PER_ITEM: usize = 16;

/// Positions with tags, and velocities with crowding.
pub struct Bodies {
    pub positions: Buffer<u8>,
    pub velocities: Buffer<u8>,
}

/// A sort copies `state` into `sorted`, and a model's last pass writes `state` anew.
pub struct Grid {
    pub gpu: Gpu,
    pub count: u32,
    pub layout: GridLayout,
    pub state: Bodies,
    pub sorted: Bodies,
    /// Where each cell starts in `sorted`.
    pub starts: Buffer<u8>,
    /// Where each sorted particle was in `state`, for models that have a memory.
    pub origins: Buffer<u8>,
    /// What the particles of `state` remember, and room for what they will.
    pub memory: [Buffer<u8>; 2],
    /// Not 0 once something has gone wrong.
    pub(super) fault: Buffer<u8>,
    counts: Buffer<u8>,
    tickets: Buffer<u8>,
    pub(super) tags: Buffer<u8>,
    blocks: Buffer<u8>,
    block_count: usize,
    scan_group: usize,
    pub(super) program: Program,
    sort: [Kernel; SORT_PASSES],
    scan: [Kernel; 3],
}

impl Grid {
    /// Builds the grid's kernels with a model's. Only the positions are filled in.
    pub(super) fn new(
        gpu: &Gpu,
        layout: GridLayout,
        particles: &Particles,
        model: &[Source],
        slots: usize,
    ) -> Result<Self> {
        let count = particles.len();
        let files = [&sources!("gpu/vertex", "physics/pointer", "physics/grid"), model].concat();
        let defines = [
            ("FIRST_TAG", FIRST_TAG as usize),
            ("CROWD_LIMIT", CROWD_LIMIT as usize),
            ("SLOTS", slots),
        ];
        let program = gpu.program(&files, &defines)?;
        let kernel = |name| program.kernel(name);
        let sort = [kernel("grid_count")?, kernel("grid_scatter")?, kernel("grid_gather")?];
        let scan =
            [kernel("grid_sum_blocks")?, kernel("grid_scan_blocks")?, kernel("grid_scan_cells")?];
        let wanted = if gpu.device().is_gpu { 256 } else { 32 };
        let scan_group = scan.iter().fold(wanted, |size, kernel| gpu.group_size(kernel, size));
        let block_count = layout.table_len().div_ceil(scan_group * CELLS_PER_ITEM);
        let cells = block_count * scan_group * CELLS_PER_ITEM;
        let bodies = || -> Result<Bodies> {
            Ok(Bodies {
                positions: gpu.buffer::<Vec4>(count)?,
                velocities: gpu.buffer::<Vec4>(count)?,
            })
        };
        let grid = Self {
            gpu: gpu.clone(),
            count: count.try_into()?,
            layout,
            state: bodies()?,
            sorted: bodies()?,
            starts: gpu.buffer::<u32>(cells)?,
            origins: gpu.buffer::<u32>(if slots > 0 { count } else { 0 })?,
            memory: [gpu.buffer::<Vec4>(slots * count)?, gpu.buffer::<Vec4>(slots * count)?],
            fault: gpu.upload(&[0_u32])?,
            counts: gpu.buffer::<u32>(cells)?,
            tickets: gpu.buffer::<[u32; 2]>(count)?,
            tags: gpu.buffer::<f32>(count)?,
            blocks: gpu.buffer::<u32>(block_count)?,
            block_count,
            scan_group,
            program,
            sort,
            scan,
        };
        gpu.clear(&grid.counts)?;
        grid.fill(&grid.state.positions, 0, |id| grid::position(particles, id))?;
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

    /// Enqueues a slice of one of the sort's passes.
    pub(super) fn sort(&self, pass: usize, slice: &Range<usize>) -> Result<()> {
        let layout = Arg::value(&self.layout);
        let [positions, tickets, starts, tags] =
            [&self.state.positions, &self.tickets, &self.starts, &self.tags].map(Arg::buffer);
        let arguments: &[Arg] = match pass {
            0 => &[layout, positions, Arg::buffer(&self.counts), tickets],
            1 => &[positions, tickets, starts, tags],
            _ => &[
                layout,
                positions,
                Arg::buffer(&self.state.velocities),
                tickets,
                starts,
                tags,
                Arg::buffer(&self.sorted.positions),
                Arg::buffer(&self.sorted.velocities),
                Arg::buffer(&self.origins),
                Arg::buffer(&self.fault),
            ],
        };
        if (pass, slice.start) == (1, 0) {
            self.scan()?;
        }
        self.run(&self.sort[pass], slice, arguments)
    }

    /// Enqueues the turning of the cells' counts into their starts.
    fn scan(&self) -> Result<()> {
        let [counts, blocks, starts] = [&self.counts, &self.blocks, &self.starts].map(Arg::buffer);
        let (groups, size) = (self.block_count, self.scan_group);
        let (sums, block_count) = (Arg::local(size * size_of::<u32>()), groups as u32);
        let [sum_blocks, scan_blocks, scan_cells] = &self.scan;
        self.gpu.run_groups(sum_blocks, groups, size, &[counts, blocks, sums])?;
        self.gpu.run_groups(scan_blocks, 1, size, &[Arg::value(&block_count), blocks, sums])?;
        self.gpu.run_groups(scan_cells, groups, size, &[counts, blocks, starts, sums])
    }
}

/// Who finds whom within reach: a row of bits for each particle, in whole words.
pub fn neighbours(gpu: &Gpu, layout: GridLayout, particles: &Particles) -> Result<Vec<u32>> {
    let (grid, count) = (Grid::new(gpu, layout, particles, &[], 0)?, particles.len());
    gpu.clear(&grid.state.velocities)?;
    (0..SORT_PASSES).try_for_each(|pass| grid.sort(pass, &(0..count)))?;
    let words = count * count.div_ceil(32);
    let matrix = gpu.upload(&vec![0_u32; words])?;
    let arguments = [
        Arg::value(&grid.count),
        Arg::value(&layout),
        Arg::buffer(&grid.starts),
        Arg::buffer(&grid.sorted.positions),
        Arg::buffer(&matrix),
    ];
    gpu.run(&grid.program.kernel("grid_neighbours")?, count, &arguments)?;
    gpu.read(&matrix, 0..words)
}
