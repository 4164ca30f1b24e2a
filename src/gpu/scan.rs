//! The exclusive scan, or prefix sum. `kernels/gpu/scan.cl` explains the method.

use super::{Buffer, Gpu, MAX_COUNT, group, sources};
use anyhow::{Result, ensure};
use ocl_share::{Arg, Kernel};

/// The values that one work item takes, as in the kernels.
const PER_ITEM: usize = 16;

/// Replaces each `u32` with the sum of those before it, modulo 2³², in three launches.
pub struct Scan {
    gpu: Gpu,
    capacity: usize,
    group: usize,
    kernels: [Kernel; 3],
    tile_sums: Buffer<u32>,
}

impl Scan {
    /// For up to `capacity` values.
    pub fn new(gpu: &Gpu, capacity: usize) -> Result<Self> {
        Self::with_group(gpu, capacity, group::preferred(gpu))
    }

    pub(super) fn with_group(gpu: &Gpu, capacity: usize, wanted: usize) -> Result<Self> {
        ensure!(capacity <= MAX_COUNT, "a scan takes up to {MAX_COUNT} values, not {capacity}");
        let local_bytes = |group| group * size_of::<[u32; 4]>();
        let (group, kernels) = group::build(gpu, wanted, local_bytes, |group| {
            let files = sources!("gpu/group_scan", "gpu/scan");
            let program = gpu.program(&files, &[("GROUP", group), ("SCAN_LANES", 4)])?;
            let kernel = |name| program.kernel(name);
            Ok([kernel("scan_sum_tiles")?, kernel("scan_tile_sums")?, kernel("scan_tiles")?])
        })?;
        let tile_sums = Buffer::zeroed(gpu, capacity.div_ceil(group * PER_ITEM))?;
        Ok(Self { gpu: gpu.clone(), capacity, group, kernels, tile_sums })
    }

    /// Enqueues the scan of the first `count` values into `sums`, which may be the same buffer.
    pub fn run(&self, values: &Buffer<u32>, sums: &Buffer<u32>, count: usize) -> Result<()> {
        self.enqueue(values, sums, count, false)
    }

    /// Like [`Scan::run`], and leaves the values at zero. That saves a counting sort a pass.
    pub fn run_and_clear(
        &self,
        values: &mut Buffer<u32>,
        sums: &Buffer<u32>,
        count: usize,
    ) -> Result<()> {
        self.enqueue(values, sums, count, true)
    }

    fn enqueue(
        &self,
        values: &Buffer<u32>,
        sums: &Buffer<u32>,
        count: usize,
        clears: bool,
    ) -> Result<()> {
        let Self { gpu, capacity, group, kernels, tile_sums } = self;
        ensure!(count <= *capacity, "{count} values do not fit in a scan of {capacity}");
        values.ensure_holds(count)?;
        sums.ensure_holds(count)?;
        let tiles = count.div_ceil(group * PER_ITEM);
        let numbers = [count as u32, tiles as u32, clears.into()];
        let [count, tile_count, clears] = numbers.each_ref().map(Arg::value);
        let [values, sums, tile_sums] = [values, sums, tile_sums].map(Buffer::argument);
        let [sum_tiles, scan_tile_sums, scan_tiles] = kernels;
        gpu.run_groups(sum_tiles, tiles, *group, &[count, values, tile_sums])?;
        gpu.run_groups(scan_tile_sums, 1, *group, &[tile_count, tile_sums])?;
        gpu.run_groups(scan_tiles, tiles, *group, &[count, values, tile_sums, sums, clears])
    }
}
