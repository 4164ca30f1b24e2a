//! Handing particles from the pool to the taps.

use crate::gpu::grid::Bodies;
use crate::gpu::{Buffer, Gpu, Scan};
use crate::physics::tank::Births;
use anyhow::Result;
use ocl_share::{Arg, Kernel, Program};

/// The waiting particles with the lowest ids are born first, wherever they are in memory.
pub struct Pool {
    gpu: Gpu,
    mark: Kernel,
    pour: Kernel,
    scan: Scan,
    /// By id: whether a particle waits, and then how many with lower ids do.
    ranks: Buffer<u32>,
}

impl Pool {
    pub fn new(gpu: &Gpu, program: &Program, count: usize) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            mark: program.kernel("water_mark_waiting")?,
            pour: program.kernel("water_pour")?,
            scan: Scan::new(gpu, count)?,
            ranks: Buffer::zeroed(gpu, count)?,
        })
    }

    pub fn pour(&self, births: &Births, bodies: &Bodies) -> Result<()> {
        let Self { gpu, ranks, .. } = self;
        let numbers = [ranks.len() as u32, births.count()];
        let ([count, born], [positions, velocities]) =
            (numbers.each_ref().map(Arg::value), bodies.arguments());
        gpu.run(&self.mark, ranks.len(), &[count, positions, ranks.argument()])?;
        self.scan.run(ranks, ranks, ranks.len())?;
        let arguments = [count, born, Arg::value(births), ranks.argument(), positions, velocities];
        gpu.run(&self.pour, ranks.len(), &arguments)
    }
}
