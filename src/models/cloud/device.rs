//! The host's side of `kernels/models/cloud/cloud.cl`.

use super::params::{self as cloud, Spring};
use crate::gpu::{Gpu, sources};
use crate::particles::{CHUNK, Particles};
use crate::physics::Setup;
use crate::physics::{DeviceSolver, Progress, Solver, Step};
use crate::scene::Layer;
use anyhow::{Context, Result};
use bytemuck::Pod;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;

pub struct Cloud {
    gpu: Gpu,
    spring: Spring,
    count: u32,
    homes: Buffer<u8>,
    swings: Buffer<u8>,
    flag: Buffer<u8>,
    swing: Kernel,
    inspect: Kernel,
    publish: Kernel,
}

impl Cloud {
    pub fn new(gpu: &Gpu, layer: &Layer, particles: &Particles) -> Result<Self> {
        let program = gpu.program(
            &sources!("gpu/vertex", "gpu/random", "physics/pointer", "models/cloud/cloud"),
            &[],
        )?;
        Ok(Self {
            gpu: gpu.clone(),
            spring: Spring::new(layer).context("the scene is not a cloud")?,
            count: particles.len().try_into().context("a cloud holds under 2^32 points")?,
            homes: upload(gpu, particles.len(), cloud::homes(particles))?,
            swings: upload(gpu, particles.len(), cloud::swings(particles))?,
            flag: gpu.upload(&[0_u32])?,
            swing: program.kernel("swing")?,
            inspect: program.kernel("inspect")?,
            publish: program.kernel("publish")?,
        })
    }
}

/// Fills a buffer a chunk at a time, so that the host never holds a second copy of a large cloud.
fn upload<T: Pod>(
    gpu: &Gpu,
    len: usize,
    mut values: impl Iterator<Item = T>,
) -> Result<Buffer<u8>> {
    let buffer = gpu.buffer::<T>(len)?;
    for first in (0..len).step_by(CHUNK) {
        gpu.write(&buffer, first, &values.by_ref().take(CHUNK).collect::<Vec<_>>())?;
    }
    Ok(buffer)
}

impl Solver for Cloud {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        let arguments = [
            Arg::buffer(&self.homes),
            Arg::buffer(&self.swings),
            Arg::value(&self.count),
            Arg::value(&self.spring),
            Arg::value(&step.dt),
            Arg::value(&step.pointer),
        ];
        self.gpu.run(&self.swing, self.count as usize, &arguments)?;
        Ok(Progress::Done)
    }

    fn update_settings(&mut self, Setup { layer, .. }: &Setup) -> Result<bool> {
        Ok(Spring::new(layer).map(|spring| self.spring = spring).is_some())
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let homes = self.gpu.read(&self.homes, range.clone())?;
        let swings = self.gpu.read(&self.swings, range)?;
        Ok(cloud::particles(&homes, &swings))
    }

    fn is_sound(&mut self) -> Result<bool> {
        let arguments =
            [Arg::buffer(&self.swings), Arg::value(&self.count), Arg::buffer(&self.flag)];
        self.gpu.run(&self.inspect, self.count as usize, &arguments)?;
        Ok(self.gpu.read::<u32>(&self.flag, 0..1)? == [0])
    }
}

impl DeviceSolver for Cloud {
    fn publish(&mut self, vertices: &Buffer<u8>) -> Result<()> {
        let arguments = [
            Arg::buffer(&self.homes),
            Arg::buffer(&self.swings),
            Arg::value(&self.count),
            Arg::buffer(vertices),
        ];
        self.gpu.run(&self.publish, self.count as usize, &arguments)
    }
}

#[cfg(test)]
mod tests;
