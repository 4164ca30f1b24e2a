//! The bodies' buffers, and the kernels that work on them.

use anyhow::{Result, ensure};
use ocl_share::ocl::{Buffer, Event};
use ocl_share::{Arg, Compute, Kernel, Program};

pub const SOURCE: &str = concat!(include_str!("../common/fountain.cl"), include_str!("gravity.cl"));

pub struct Bodies {
    pub count: usize,
    /// The number of work items in a work group, and so of bodies in a tile.
    pub group_size: usize,
    /// Each of these buffers has one `float4` for each body.
    pub bodies: Buffer<f32>,
    pub accelerations: Buffer<f32>,
    velocities: Buffer<f32>,
    compute: Compute,
    make_disc: Kernel,
    plain: Kernel,
    tiled: Kernel,
    move_bodies: Kernel,
}

impl Bodies {
    /// Makes `count` bodies with no mass, at rest at the origin.
    pub fn new(compute: &Compute, program: &Program, count: usize) -> Result<Self> {
        let (plain, tiled) = (program.kernel("plain")?, program.kernel("tiled")?);
        // Use 256, or the largest power of two that the device allows for these kernels.
        let limit = plain.max_group_size().min(tiled.max_group_size());
        Ok(Self {
            count,
            group_size: 1 << limit.min(256).ilog2(),
            bodies: compute.buffer(4 * count)?,
            accelerations: compute.buffer(4 * count)?,
            velocities: compute.buffer(4 * count)?,
            compute: compute.clone(),
            make_disc: program.kernel("make_disc")?,
            plain,
            tiled,
            move_bodies: program.kernel("move_bodies")?,
        })
    }

    /// Arranges the first `count` bodies as a spinning disc.
    pub fn make_disc(&self, count: usize) -> Result<()> {
        ensure!(count <= self.count, "there is room for {} bodies, not {count}", self.count);
        let args = [Arg::buffer(&self.bodies), Arg::buffer(&self.velocities)];
        // SAFETY: there are no more work items than bodies.
        let _ = unsafe { self.compute.launch(&self.make_disc, &args, &[count], None) }?;
        Ok(())
    }

    /// Computes the accelerations from global memory.
    pub fn accelerate_plain(&self) -> Result<Event> {
        let args = [Arg::buffer(&self.bodies), Arg::buffer(&self.accelerations)];
        let group = [self.group_size];
        // SAFETY: there is one work item for each body.
        Ok(unsafe { self.compute.launch(&self.plain, &args, &[self.count], Some(&group)) }?)
    }

    /// Computes the same accelerations through local memory.
    pub fn accelerate_tiled(&self) -> Result<Event> {
        let tile = Arg::local(self.group_size * size_of::<[f32; 4]>());
        let args = [Arg::buffer(&self.bodies), Arg::buffer(&self.accelerations), tile];
        let group = [self.group_size];
        // SAFETY: there is one work item for each body, and the tile has a slot for each work
        // item in a group.
        Ok(unsafe { self.compute.launch(&self.tiled, &args, &[self.count], Some(&group)) }?)
    }

    /// Moves the bodies by one step, and writes where to draw them into `particles`.
    pub fn advance(&self, particles: &Buffer<u8>) -> Result<()> {
        let needed = self.count * size_of::<crate::common::points::Particle>();
        ensure!(particles.len() >= needed, "the vertex buffer is too small for the bodies");
        let [bodies, velocities, accelerations] =
            [&self.bodies, &self.velocities, &self.accelerations].map(Arg::buffer);
        let args = [bodies, velocities, accelerations, Arg::buffer(particles)];
        // SAFETY: there is one work item, and one particle, for each body.
        let _ = unsafe { self.compute.launch(&self.move_bodies, &args, &[self.count], None) }?;
        Ok(())
    }
}
