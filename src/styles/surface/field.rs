//! The host's side of `kernels/styles/surface/field.cl`: from particles to a smooth field.

use super::grid::Grid;
use super::solids::DeviceSolids;
use crate::gpu::vertices::Vertices;
use crate::gpu::{Buffer, Gpu};
use crate::view::Projection;
use anyhow::Result;
use glam::IVec3;
use ocl_share::{Arg, Kernel};

/// How far each pass of smoothing reaches, in voxels. There is an even number of them.
const REACHES: [f32; 4] = [1.3, 2.2, 3.6, 5.6];
/// The second difference, in the share of liquid, up to which a bump is taken for grain.
const GRAIN: f32 = 0.3;

/// A layer's particles in one frame, as the kernels that read them take them.
#[derive(Clone, Copy)]
pub struct Particles<'a> {
    pub vertices: Vertices<'a>,
    pub projection: Projection,
    /// What turns 1 less a vertex's level into its foam.
    pub foaminess: f32,
}

impl Particles<'_> {
    /// Enqueues a kernel over them, with more arguments after those that all such kernels have.
    pub fn run(&self, gpu: &Gpu, kernel: &Kernel, grid: &Grid, more: &[Arg]) -> Result<()> {
        for (buffer, _, part) in self.vertices.parts(0..self.vertices.count) {
            let count = part.len() as u32;
            let (projection, foaminess) =
                (Arg::value(&self.projection), Arg::value(&self.foaminess));
            let first =
                [Arg::buffer(buffer), Arg::value(&count), Arg::value(grid), projection, foaminess];
            gpu.run(kernel, part.len(), &[&first, more].concat())?;
        }
        Ok(())
    }
}

pub struct Field {
    pub nodes: IVec3,
    pub shares: Buffer<u32>,
    pub clearances: Buffer<u8>,
    spare_shares: Buffer<u32>,
    spare_clearances: Buffer<u8>,
    zero: Kernel,
    deposit: Kernel,
    blur: Kernel,
    flatten: Kernel,
    classify: Kernel,
    clearance: Kernel,
    gpu: Gpu,
}

impl Field {
    /// It serves any grid with the same nodes.
    pub fn new(gpu: &Gpu, grid: &Grid) -> Result<Self> {
        let program = super::program(gpu)?;
        let (nodes, bricks) = (grid.node_count as usize, grid.brick_count as usize);
        Ok(Self {
            nodes: grid.nodes,
            shares: Buffer::zeroed(gpu, nodes)?,
            clearances: Buffer::zeroed(gpu, bricks)?,
            spare_shares: Buffer::zeroed(gpu, nodes)?,
            spare_clearances: Buffer::zeroed(gpu, bricks)?,
            zero: program.kernel("surface_zero")?,
            deposit: program.kernel("surface_deposit")?,
            blur: program.kernel("surface_blur")?,
            flatten: program.kernel("surface_flatten")?,
            classify: program.kernel("surface_classify")?,
            clearance: program.kernel("surface_clearance")?,
            gpu: gpu.clone(),
        })
    }

    /// Enqueues the zeroing of the first counts of a buffer.
    pub fn zero(&self, counts: &Buffer<u32>, len: usize) -> Result<()> {
        counts.ensure_holds(len)?;
        self.gpu.run(&self.zero, len.div_ceil(4), &[counts.argument(), Arg::value(&(len as u32))])
    }

    /// Enqueues all the passes.
    pub fn fill(
        &self,
        particles: &Particles,
        grid: &Grid,
        solids: &DeviceSolids,
        smoothing: f32,
    ) -> Result<()> {
        let (gpu, layout) = (&self.gpu, Arg::value(grid));
        let (nodes, bricks) = (self.shares.len(), self.clearances.len());
        let (shares, spare) = (self.shares.argument(), self.spare_shares.argument());
        self.zero(&self.spare_shares, nodes)?;
        particles.run(gpu, &self.deposit, grid, &[spare])?;
        let ([all, meshes], count) = (solids.arguments(), solids.count());
        gpu.run(&self.blur, nodes, &[spare, layout, all, Arg::value(&count), meshes, shares])?;

        let grain = GRAIN * smoothing;
        for (pass, reach) in REACHES.iter().enumerate().filter(|_| grain > 1e-6) {
            let (from, to) = if pass % 2 == 0 { (shares, spare) } else { (spare, shares) };
            let arguments = [from, layout, Arg::value(reach), Arg::value(&grain), to];
            gpu.run(&self.flatten, nodes, &arguments)?;
        }

        let (clearances, spare) = (self.clearances.argument(), self.spare_clearances.argument());
        gpu.run(&self.classify, bricks, &[shares, layout, spare])?;
        for axis in 0..3_i32 {
            let (from, to) = if axis == 1 { (clearances, spare) } else { (spare, clearances) };
            gpu.run(&self.clearance, bricks, &[from, layout, Arg::value(&axis), to])?;
        }
        Ok(())
    }
}
