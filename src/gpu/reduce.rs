//! Sums, minima and maxima in a fixed order. `kernels/gpu/reduce.cl` explains the method.

use super::{Buffer, Gpu, MAX_COUNT, group, sources};
use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec4, Vec4};
use ocl_share::{Arg, Kernel};
use std::marker::PhantomData;

/// The `float4`s that one work item reads.
const PER_ITEM: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Compensated, so about as accurate as a sum with twice the precision. NaN spreads.
    Sum,
    /// It ignores NaN, and is infinite if there are no values.
    Min,
    /// Like `Min`.
    Max,
}

/// `f32`, or `Vec4`, whose lanes are reduced separately.
pub trait Element: Pod {
    /// The same in double precision.
    type Wide;

    fn from_lanes(lanes: DVec4) -> Self::Wide;
}

impl Element for f32 {
    type Wide = f64;

    fn from_lanes(lanes: DVec4) -> f64 {
        lanes.x
    }
}

impl Element for Vec4 {
    type Wide = DVec4;

    fn from_lanes(lanes: DVec4) -> DVec4 {
        lanes
    }
}

/// A result on the device: the nearest floats, and what rounding to them lost.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Partial {
    pub value: Vec4,
    pub error: Vec4,
}

/// Reduces an array to one value in two launches, with the same bits on every run on one device.
pub struct Reduction<T> {
    gpu: Gpu,
    capacity: usize,
    group: usize,
    kernels: [Kernel; 2],
    tile_results: Buffer<Partial>,
    result: Buffer<Partial>,
    element: PhantomData<T>,
}

impl<T: Element> Reduction<T> {
    const LANES: usize = size_of::<T>() / size_of::<f32>();

    /// For up to `capacity` values.
    pub fn new(gpu: &Gpu, operation: Operation, capacity: usize) -> Result<Self> {
        Self::with_group(gpu, operation, capacity, group::preferred(gpu))
    }

    pub(super) fn with_group(
        gpu: &Gpu,
        operation: Operation,
        capacity: usize,
        wanted: usize,
    ) -> Result<Self> {
        let most = MAX_COUNT / Self::LANES;
        ensure!(capacity <= most, "a reduction takes up to {most} values, not {capacity}");
        let local_bytes = |group| group * size_of::<Partial>();
        let (group, kernels) = group::build(gpu, wanted, local_bytes, |group| {
            let defines = defines(group, Self::LANES, operation);
            let program = gpu.program(&sources!("gpu/reduce"), &defines)?;
            Ok([program.kernel("reduce_tiles")?, program.kernel("reduce_partials")?])
        })?;
        Ok(Self {
            gpu: gpu.clone(),
            capacity,
            group,
            kernels,
            tile_results: Buffer::zeroed(gpu, Self::tiles(capacity, group))?,
            result: Buffer::zeroed(gpu, 1)?,
            element: PhantomData,
        })
    }

    fn tiles(count: usize, group: usize) -> usize {
        (count * Self::LANES).div_ceil(4 * PER_ITEM * group)
    }

    /// Enqueues the reduction of the first `count` values. The result stays on the device, where
    /// a later kernel can read it as a `global const float *` or `global const float4 *`.
    pub fn run(&self, values: &Buffer<T>, count: usize) -> Result<&Buffer<Partial>> {
        let Self { gpu, capacity, group, kernels, tile_results, result, .. } = self;
        ensure!(count <= *capacity, "{count} values do not fit in a reduction of {capacity}");
        values.ensure_holds(count)?;
        let tiles = Self::tiles(count, *group);
        let numbers = [(count * Self::LANES) as u32, tiles as u32];
        let [floats, tile_count] = numbers.each_ref().map(Arg::value);
        let ([reduce_tiles, reduce_partials], tile_results) = (kernels, tile_results.argument());
        gpu.run_groups(reduce_tiles, tiles, *group, &[floats, values.argument(), tile_results])?;
        gpu.run_groups(reduce_partials, 1, *group, &[tile_count, tile_results, result.argument()])?;
        Ok(result)
    }

    /// Like [`Reduction::run`], and waits for the result.
    pub fn compute(&self, values: &Buffer<T>, count: usize) -> Result<T::Wide> {
        let Partial { value, error } = self.run(values, count)?.read(&self.gpu, 0..1)?[0];
        Ok(T::from_lanes(value.as_dvec4() + error.as_dvec4()))
    }
}

pub(super) fn defines(
    group: usize,
    lanes: usize,
    operation: Operation,
) -> [(&'static str, usize); 7] {
    [
        ("GROUP", group),
        ("PER_ITEM", PER_ITEM),
        ("LANES", lanes),
        ("OPERATION", operation as usize),
        ("SUM", Operation::Sum as usize),
        ("MIN", Operation::Min as usize),
        ("MAX", Operation::Max as usize),
    ]
}
