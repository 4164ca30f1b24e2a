//! The host's side of `kernels/styles/opaque/raster.cl` and `shade.cl`.

use super::params::{self, LARGE_TEAM, LARGEST_SMALL, Shape, Slice, TILE};
use super::part::Part;
use super::sorted::SortedCopy;
use crate::gpu::Gpu;
use crate::view::{self, Projection};
use anyhow::Result;
use ocl::Buffer;
use ocl_share::{Arg, Kernel, Program};

/// Enough work items to fill one compute unit of a GPU.
const ITEMS_PER_UNIT: usize = 2 * LARGE_TEAM;

/// A visibility buffer, and the kernels that fill and shade it.
pub struct Rasterizer {
    gpu: Gpu,
    pub program: Program,
    has_wide_atomics: bool,
    pub size: (u32, u32),
    /// For each pixel, the index and the depth of the nearest particle.
    pub image: Buffer<u8>,
    tiles: Buffer<u8>,
    /// The large discs of one slice.
    queue: Buffer<u8>,
    palette: (Option<usize>, Buffer<u8>),
    clear: Kernel,
    empty_queue: Kernel,
    small: Kernel,
    large: Kernel,
    shade: Kernel,
}

pub fn has_wide_atomics(gpu: &Gpu) -> bool {
    ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]
        .iter()
        .all(|name| gpu.device().has_extension(name))
}

fn tile_count((width, height): (u32, u32)) -> usize {
    (width as usize).div_ceil(TILE) * (height as usize).div_ceil(TILE)
}

impl Rasterizer {
    pub fn new(gpu: &Gpu, size: (u32, u32), has_wide_atomics: bool) -> Result<Self> {
        let program = gpu.program(&params::FILES, &params::defines(has_wide_atomics))?;
        Ok(Self {
            gpu: gpu.clone(),
            has_wide_atomics,
            size,
            image: gpu.buffer::<u64>(size.0 as usize * size.1 as usize)?,
            tiles: gpu.buffer::<u32>(tile_count(size))?,
            queue: gpu.buffer::<u32>(2)?,
            palette: (None, gpu.upload(&view::colors(None))?),
            clear: program.kernel("raster_clear")?,
            empty_queue: program.kernel("raster_empty_queue")?,
            small: program.kernel("raster_small")?,
            large: program.kernel("raster_large")?,
            shade: program.kernel("raster_shade")?,
            program,
        })
    }

    fn pixels(&self) -> usize {
        self.size.0 as usize * self.size.1 as usize
    }

    /// Enqueues the drawing of the slices. `sorted` may hold a copy of the first few.
    pub fn draw(
        &mut self,
        (projection, shape): (&Projection, &Shape),
        slices: &[Part],
        sorted: Option<&SortedCopy>,
    ) -> Result<()> {
        let may_queue = shape.largest_in_pixels() > LARGEST_SMALL as f32;
        let longest = slices.iter().map(Part::len).max().unwrap_or(0);
        if may_queue && self.queue.len() < (2 + longest) * size_of::<u32>() {
            self.queue = self.gpu.buffer::<u32>(2 + longest)?;
        }
        let Self { gpu, image, tiles, queue, .. } = &*self;
        let [image, tiles, queue] = [image, tiles, queue].map(Arg::buffer);
        let counts = [self.pixels() as u32, tile_count(self.size) as u32];
        let [pixels, tile_count] = counts.each_ref().map(Arg::value);
        gpu.run(&self.clear, self.pixels(), &[pixels, image, tile_count, tiles])?;

        for is_second_pass in 0..if self.has_wide_atomics { 1 } else { 2 } {
            for (number, part) in slices.iter().enumerate() {
                let slice = Slice { is_second_pass, ..part.slice };
                let common =
                    [Arg::value(projection), Arg::value(shape), Arg::value(&slice), image, queue];
                let with_vertices = [&common[..], &part.arguments()].concat();
                if may_queue {
                    gpu.run(&self.empty_queue, 2, &[queue])?;
                }
                match sorted.filter(|sorted| sorted.holds(number)) {
                    Some(sorted) => sorted.draw(number, shape, &common)?,
                    None => gpu.run(&self.small, part.len(), &with_vertices)?,
                }
                for draws in 0..if may_queue { 2_u32 } else { 0 } {
                    let arguments = [&with_vertices[..], &[tiles, Arg::value(&draws)]].concat();
                    let items = gpu.device().compute_units.max(1) * ITEMS_PER_UNIT;
                    gpu.run(&self.large, items, &arguments)?;
                }
            }
        }
        Ok(())
    }

    pub fn set_palette(&mut self, palette: Option<usize>) -> Result<()> {
        if self.palette.0 != palette {
            self.gpu.write(&self.palette.1, 0, &view::colors(palette))?;
            self.palette.0 = palette;
        }
        Ok(())
    }

    /// Enqueues the writing of each pixel's light and depth, given the whole vertex buffers.
    pub fn shade(
        &self,
        (projection, shape): (&Projection, &Shape),
        buffers: &[Part],
        texels: &Buffer<u8>,
    ) -> Result<()> {
        for part in buffers {
            let [vertices, sizes] = part.arguments();
            let arguments = [
                Arg::value(projection),
                Arg::value(shape),
                Arg::value(&part.slice),
                Arg::buffer(&self.image),
                vertices,
                sizes,
                Arg::buffer(&self.palette.1),
                Arg::buffer(texels),
            ];
            self.gpu.run(&self.shade, self.pixels(), &arguments)?;
        }
        Ok(())
    }
}
