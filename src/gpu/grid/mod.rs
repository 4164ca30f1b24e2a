//! A uniform grid for finding neighbours: `kernels/gpu/grid_sort.cl` sorts particles into its cells,
//! and `kernels/gpu/grid.cl` lets any kernel search them.

mod layout;

pub use layout::{CROWD_LIMIT, FIRST_TAG, GridLayout, id_of, tagged};

use super::{Buffer, Gpu, Scan, Source, sources};
use anyhow::{Result, ensure};
use glam::{Vec3, Vec4};
use ocl_share::{Arg, Kernel, Program};
use std::ops::Range;

/// The passes over the particles that sort them: count, scatter and gather.
pub const SORT_PASSES: usize = 3;

/// Builds kernels that search a grid. The files follow `kernels/gpu/grid.cl`.
pub fn program(gpu: &Gpu, files: &[Source], defines: &[(&str, usize)]) -> Result<Program> {
    program_with(gpu, files, defines, "")
}

/// Like [`program`], with more text after the files.
pub fn program_with(
    gpu: &Gpu,
    files: &[Source],
    defines: &[(&str, usize)],
    ending: &str,
) -> Result<Program> {
    let own = [("FIRST_TAG", layout::FIRST_TAG as usize), ("CROWD_LIMIT", CROWD_LIMIT as usize)];
    gpu.program_with(&[&sources!("gpu/grid"), files].concat(), &[&own, defines].concat(), ending)
}

/// Positions that are [`tagged`], and velocities, whose fourth lane is the caller's to use.
pub struct Bodies {
    pub positions: Buffer<Vec4>,
    pub velocities: Buffer<Vec4>,
}

impl Bodies {
    pub fn zeroed(gpu: &Gpu, count: usize) -> Result<Self> {
        Ok(Self { positions: Buffer::zeroed(gpu, count)?, velocities: Buffer::zeroed(gpu, count)? })
    }

    pub fn arguments(&self) -> [Arg<'_>; 2] {
        [self.positions.argument(), self.velocities.argument()]
    }
}

/// A copy of some particles, ordered by cell and then by id.
pub struct NeighbourGrid {
    pub layout: GridLayout,
    pub sorted: Bodies,
    /// Where each cell starts in `sorted`.
    pub starts: Buffer<u32>,
    /// Where each sorted particle was before. It is empty unless it was asked for.
    pub origins: Buffer<u32>,
    /// One number, which is not 0 once a row of a search has passed [`CROWD_LIMIT`].
    pub fault: Buffer<u32>,
    gpu: Gpu,
    /// The particles in each cell. They are all 0 between sorts.
    counts: Buffer<u32>,
    tickets: Buffer<[u32; 2]>,
    tags: Buffer<f32>,
    scan: Scan,
    program: Program,
    kernels: [Kernel; SORT_PASSES],
}

impl NeighbourGrid {
    pub fn new(gpu: &Gpu, layout: GridLayout, count: usize, keeps_origins: bool) -> Result<Self> {
        ensure!(u32::try_from(count).is_ok(), "a grid cannot hold {count} particles; lower -n");
        let defines = [("KEEPS_ORIGINS", keeps_origins.into())];
        let program = program(gpu, &sources!("gpu/grid_sort"), &defines)?;
        let kernel = |name| program.kernel(name);
        let kernels = [kernel("grid_count")?, kernel("grid_scatter")?, kernel("grid_gather")?];
        let cells = layout.table_len();
        Ok(Self {
            layout,
            sorted: Bodies::zeroed(gpu, count)?,
            starts: Buffer::zeroed(gpu, cells)?,
            origins: Buffer::zeroed(gpu, if keeps_origins { count } else { 0 })?,
            fault: Buffer::zeroed(gpu, 1)?,
            gpu: gpu.clone(),
            counts: Buffer::zeroed(gpu, cells)?,
            tickets: Buffer::zeroed(gpu, count)?,
            tags: Buffer::zeroed(gpu, count)?,
            scan: Scan::new(gpu, cells)?,
            program,
            kernels,
        })
    }

    /// Enqueues a slice of one pass. A sort is each of the [`SORT_PASSES`] in turn, over slices
    /// that cover all the particles in order.
    pub fn sort(&mut self, bodies: &Bodies, pass: usize, slice: &Range<usize>) -> Result<()> {
        self.tickets.ensure_holds(slice.end)?;
        bodies.positions.ensure_holds(slice.end)?;
        bodies.velocities.ensure_holds(slice.end)?;
        if (pass, slice.start) == (1, 0) {
            self.scan.run_and_clear(&mut self.counts, &self.starts, self.starts.len())?;
        }
        let bounds = [slice.start as u32, slice.end as u32];
        let [first, end] = bounds.each_ref().map(Arg::value);
        let (layout, [positions, velocities]) = (Arg::value(&self.layout), bodies.arguments());
        let (tickets, starts) = (self.tickets.argument(), self.starts.argument());
        let (tags, [sorted_positions, sorted_velocities]) =
            (self.tags.argument(), self.sorted.arguments());
        let arguments: &[Arg] = match pass {
            0 => &[first, end, layout, positions, self.counts.argument(), tickets],
            1 => &[first, end, positions, tickets, starts, tags],
            _ => &[
                first,
                end,
                layout,
                positions,
                velocities,
                tickets,
                starts,
                tags,
                sorted_positions,
                sorted_velocities,
                self.origins.argument(),
                self.fault.argument(),
            ],
        };
        self.gpu.run(&self.kernels[pass], slice.len(), arguments)
    }
}

/// Who finds whom within reach: a row of bits for each point, in whole words.
pub fn neighbours(gpu: &Gpu, layout: GridLayout, points: &[Vec3]) -> Result<Vec<u32>> {
    let count = points.len();
    let positions: Vec<_> = points.iter().enumerate().map(|(id, &at)| tagged(at, id)).collect();
    let bodies = Bodies {
        positions: Buffer::from_slice(gpu, &positions)?,
        velocities: Buffer::zeroed(gpu, count)?,
    };
    let mut grid = NeighbourGrid::new(gpu, layout, count, false)?;
    (0..SORT_PASSES).try_for_each(|pass| grid.sort(&bodies, pass, &(0..count)))?;
    let (matrix, rows) = (Buffer::zeroed(gpu, count * count.div_ceil(32))?, count as u32);
    let arguments = [
        Arg::value(&rows),
        Arg::value(&layout),
        grid.starts.argument(),
        grid.sorted.positions.argument(),
        matrix.argument(),
    ];
    gpu.run(&grid.program.kernel("grid_neighbours")?, count, &arguments)?;
    matrix.read(gpu, 0..matrix.len())
}
