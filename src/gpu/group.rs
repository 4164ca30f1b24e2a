//! Choosing the work-group size of kernels that are compiled for one.

use super::Gpu;
use anyhow::{Result, ensure};
use ocl_share::Kernel;

/// The size that the building blocks ask for. A CPU runs a group's items in turn on one core, where
/// a large group only adds rounds of barriers.
pub fn preferred(gpu: &Gpu) -> usize {
    if gpu.device().is_gpu { 256 } else { 32 }
}

/// Builds kernels for the largest power of two, up to `wanted`, that the device and the kernels
/// allow as a work-group size. `local_bytes` is the local memory that a group of some size needs.
pub fn build<const N: usize>(
    gpu: &Gpu,
    wanted: usize,
    local_bytes: impl Fn(usize) -> usize,
    kernels: impl Fn(usize) -> Result<[Kernel; N]>,
) -> Result<(usize, [Kernel; N])> {
    let device = gpu.device();
    let mut limit = wanted.min(device.max_group_size).max(1);
    loop {
        let size = 1 << limit.ilog2();
        // Some drivers keep a little local memory for themselves, so an exact fit is too much.
        if local_bytes(size) as u64 >= device.local_memory {
            ensure!(size > 1, "{} has too little local memory; try another --device", device.name);
            limit = size / 2;
            continue;
        }
        // A kernel's own limit is known only once it is built.
        let built = kernels(size)?;
        limit = built.iter().map(Kernel::max_group_size).fold(size, usize::min);
        if limit == size {
            return Ok((size, built));
        }
    }
}
