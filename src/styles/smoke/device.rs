//! The host's side of `kernels/styles/smoke/smoke.cl` and `kernels/styles/smoke/shade.cl`.

use super::params::Grid;
use crate::gpu::texels::{Access, Texels};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources};
use crate::view;
use anyhow::Result;
use glam::IVec3;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

pub const PASSES: u32 = 4;

pub struct SmokeKernels {
    /// Zeros between frames.
    counts: Buffer<u8>,
    filtered: Buffer<u8>,
    depths: Buffer<u8>,
    maxima: Buffer<u8>,
    colors: Buffer<u8>,
    palette: Option<usize>,
    deposit: Kernel,
    filter: Kernel,
    shadow: Kernel,
    shade: Kernel,
    gpu: Gpu,
}

impl SmokeKernels {
    /// It serves any grid of the same size.
    pub fn new(gpu: &Gpu, grid: &Grid, access: Access) -> Result<Self> {
        let shading = match access {
            Access::Image => {
                sources!("gpu/texels_volume", "styles/smoke/grid", "styles/smoke/shade")
            }
            Access::Staged => {
                sources!("gpu/texels_buffer", "styles/smoke/grid", "styles/smoke/shade")
            }
        };
        let shade = gpu.program(&shading, &[])?.kernel("smoke_shade")?;
        let program = gpu.program(
            &sources!("gpu/vertex", "gpu/random", "styles/smoke/grid", "styles/smoke/smoke"),
            &[],
        )?;
        let voxels = grid.voxels as usize;
        let counts = gpu.buffer::<[u32; 4]>(voxels)?;
        gpu.clear(&counts)?;
        Ok(Self {
            counts,
            filtered: gpu.buffer::<[u32; 4]>(voxels)?,
            depths: gpu.buffer::<f32>(2 * voxels)?,
            maxima: gpu.buffer::<i32>(6)?,
            colors: gpu.upload(&view::colors(None))?,
            palette: None,
            deposit: program.kernel("smoke_deposit")?,
            filter: program.kernel("smoke_filter")?,
            shadow: program.kernel("smoke_shadow")?,
            shade,
            gpu: gpu.clone(),
        })
    }

    /// Enqueues the particles' deposit. [`SmokeKernels::pass`] and [`SmokeKernels::shade`] follow it.
    pub fn deposit(
        &mut self,
        vertices: Vertices,
        grid: &Grid,
        palette: Option<usize>,
    ) -> Result<()> {
        if palette != self.palette {
            self.gpu.write(&self.colors, 0, &view::colors(palette))?;
            self.palette = palette;
        }
        self.gpu.clear(&self.maxima)?;
        let [counts, colors] = [&self.counts, &self.colors].map(Arg::buffer);
        let layout = Arg::value(grid);
        for (buffer, first, part) in vertices.parts(0..vertices.count) {
            let (count, first) = (part.len() as u32, first as u32);
            let (count, first) = (Arg::value(&count), Arg::value(&first));
            let arguments = [Arg::buffer(buffer), count, first, layout, colors, counts];
            self.gpu.run(&self.deposit, part.len(), &arguments)?;
        }
        Ok(())
    }

    /// Enqueues one of the [`PASSES`]: the filter along each axis, and then the shadows.
    pub fn pass(&self, pass: u32, grid: &Grid) -> Result<()> {
        let [counts, filtered, depths, maxima] =
            [&self.counts, &self.filtered, &self.depths, &self.maxima].map(Arg::buffer);
        let layout = Arg::value(grid);
        if pass + 1 == PASSES {
            let columns = (grid.size.x * grid.size.y) as usize;
            return self.gpu.run(&self.shadow, columns, &[filtered, layout, depths, maxima]);
        }
        let (from, to) = if pass == 1 { (filtered, counts) } else { (counts, filtered) };
        self.gpu.run(&self.filter, grid.voxels as usize, &[from, to, layout, Arg::value(&pass)])
    }

    /// Enqueues the writing of the lit volume, as RGBA16F.
    pub fn shade(&self, grid: &Grid, volume: Texels) -> Result<()> {
        let [filtered, depths, counts] =
            [&self.filtered, &self.depths, &self.counts].map(Arg::buffer);
        let arguments = [filtered, depths, Arg::value(grid), counts, volume.argument()];
        self.gpu.run(&self.shade, grid.voxels as usize, &arguments)
    }

    /// Waits for the box that holds all the smoke. `None` if there is none.
    pub fn bounds(&self, grid: &Grid) -> Result<Option<[IVec3; 2]>> {
        Ok(grid.bounds(&self.gpu.read(&self.maxima, 0..6)?))
    }
}
