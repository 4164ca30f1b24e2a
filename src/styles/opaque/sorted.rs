//! The host's side of `kernels/styles/opaque/sorted.cl`.

use super::params::{BATCH, BATCH_ITEMS, Shape};
use super::part::Part;
use crate::gpu::{Buffer, Gpu, RadixSort};
use crate::view::Projection;
use anyhow::Result;
use ocl_share::{Arg, Kernel, Program};

/// Cells along each side of the grid. A key has three times their bits, and one for hidden points.
const CELLS: f32 = 1024.0;
const KEY_BITS: u32 = 31;

struct SortedSlice {
    batches: u32,
    points: Buffer<f32>,
    /// Each point's place in its vertex buffer.
    order: Buffer<u32>,
    bounds: Buffer<f32>,
}

/// A sorted copy of vertices that stand still. It grows by a slice at a time.
pub struct SortedCopy {
    gpu: Gpu,
    slices: Vec<SortedSlice>,
    keys: Kernel,
    gather: Kernel,
    bounds: Kernel,
    draw: Kernel,
}

impl SortedCopy {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            slices: Vec::new(),
            keys: program.kernel("sorted_keys")?,
            gather: program.kernel("sorted_gather")?,
            bounds: program.kernel("sorted_bounds")?,
            draw: program.kernel("raster_sorted")?,
        })
    }

    pub fn holds(&self, slice: usize) -> bool {
        slice < self.slices.len()
    }

    /// Sorts the first of `slices` that it does not hold yet. `extent` is about the points' width.
    pub fn grow(
        &mut self,
        (projection, shape): (&Projection, &Shape),
        slices: &[Part],
        extent: f32,
    ) -> Result<()> {
        let Some(part) = slices.get(self.slices.len()) else { return Ok(()) };
        let order = self.order(part, extent)?;
        let (gpu, count) = (&self.gpu, part.len().div_ceil(BATCH));
        let points = Buffer::zeroed(gpu, count * BATCH * (3 + shape.has_sizes as usize))?;
        let (bounds, batches) = (Buffer::zeroed(gpu, 6 * count)?, count as u32);
        let [vertices, sizes] = part.arguments();
        let arguments = [
            Arg::value(projection),
            Arg::value(shape),
            Arg::value(&part.slice),
            vertices,
            sizes,
            order.argument(),
            Arg::value(&batches),
            points.argument(),
        ];
        gpu.run(&self.gather, count * BATCH, &arguments)?;
        let arguments =
            [Arg::value(shape), Arg::value(&batches), points.argument(), bounds.argument()];
        gpu.run(&self.bounds, 3 * count, &arguments)?;
        self.slices.push(SortedSlice { batches, points, order, bounds });
        Ok(())
    }

    fn order(&self, part: &Part, extent: f32) -> Result<Buffer<u32>> {
        let (gpu, cells_per_metre) = (&self.gpu, CELLS / extent);
        let mut keys = Buffer::<u32>::zeroed(gpu, part.len())?;
        let mut order = Buffer::zeroed(gpu, part.len())?;
        let mut sort = RadixSort::new(gpu, part.len())?;
        let arguments = [
            Arg::value(&part.slice),
            part.arguments()[0],
            Arg::value(&cells_per_metre),
            keys.argument(),
            order.argument(),
        ];
        gpu.run(&self.keys, part.len(), &arguments)?;
        sort.run(&mut keys, &mut order, part.len(), KEY_BITS)?;
        // The sort's memory is free again before the copy takes its own.
        gpu.finish().map(|()| order)
    }

    /// Enqueues the drawing of a slice, given the arguments that all the drawing kernels start with.
    pub fn draw(&self, slice: usize, shape: &Shape, common: &[Arg]) -> Result<()> {
        let SortedSlice { batches, points, order, bounds } = &self.slices[slice];
        let margin = shape.largest_in_pixels().min(1e9);
        let own = [
            points.argument(),
            order.argument(),
            bounds.argument(),
            Arg::value(batches),
            Arg::value(&margin),
        ];
        self.gpu.run(&self.draw, *batches as usize * BATCH_ITEMS, &[common, &own].concat())
    }
}
