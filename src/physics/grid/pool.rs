//! The host's side of `kernels/physics/pool.cl`: taps and drains on a device.

use super::device::Grid;
use super::material::Material;
use crate::gpu::{Buffer, Gpu, Scan};
use crate::particles::{Particles, WAITING};
use crate::physics::Step;
use crate::physics::tank::{Births, Drains};
use anyhow::Result;
use ocl_share::{Arg, Kernel, Program};
use std::ops::Range;

pub struct Pool {
    /// For each id, 1 if the particle waits.
    waiting: Buffer<u32>,
    ranks: Buffer<u32>,
    scan: Scan,
    pour: Kernel,
    drain: Kernel,
    hide: Kernel,
}

impl Pool {
    pub fn new(gpu: &Gpu, program: &Program, particles: &Particles) -> Result<Self> {
        let waiting = particles.position.iter().map(|&position| u32::from(position == WAITING));
        Ok(Self {
            waiting: Buffer::from_slice(gpu, &Vec::from_iter(waiting))?,
            ranks: Buffer::zeroed(gpu, particles.len())?,
            scan: Scan::new(gpu, particles.len())?,
            pour: program.kernel("pool_pour")?,
            drain: program.kernel("pool_drain")?,
            hide: program.kernel("pool_hide")?,
        })
    }

    /// Enqueues the end of a step, once the particles have moved. `fresh` is a newborn's crowding.
    pub fn pour_and_drain(
        &mut self,
        grid: &Grid,
        material: &Material,
        fresh: f32,
        step: &Step,
    ) -> Result<()> {
        let Grid { gpu, count, state, cells, memory, surroundings } = grid;
        let births = Births::new(&material.tank.taps, step, material.jet_spacing);
        let (births_count, [_, solids, grids]) = (births.count(), surroundings.arguments());
        if births_count > 0 {
            self.scan.run(&self.waiting, &self.ranks, self.ranks.len())?;
            let arguments = [
                Arg::value(count),
                Arg::value(&births_count),
                Arg::value(&births),
                Arg::value(&cells.layout),
                Arg::value(&material.room),
                Arg::value(&fresh),
                Arg::value(&step.dt),
                solids,
                grids,
                cells.starts.argument(),
                self.ranks.argument(),
                self.waiting.argument(),
                state.positions.argument(),
                state.velocities.argument(),
                Arg::buffer(&memory[0]),
            ];
            gpu.run(&self.pour, *count as usize, &arguments)?;
        }
        if !material.tank.drains.is_empty() {
            let drains = Drains::new(&material.tank.drains);
            let own = [Arg::value(count), Arg::value(&drains), self.waiting.argument()];
            gpu.run(&self.drain, *count as usize, &[&own[..], &state.arguments()].concat())?;
        }
        Ok(())
    }

    /// Enqueues the hiding of the waiting particles, among vertices in the order of the ids.
    pub fn hide(&self, grid: &Grid, vertices: &ocl::Buffer<u8>) -> Result<()> {
        let arguments = [Arg::value(&grid.count), self.waiting.argument(), Arg::buffer(vertices)];
        grid.gpu.run(&self.hide, grid.count as usize, &arguments)
    }

    /// For each of these ids, 1 if the particle waits.
    pub fn waiting(&self, gpu: &Gpu, ids: Range<usize>) -> Result<Vec<u32>> {
        self.waiting.read(gpu, ids)
    }
}
