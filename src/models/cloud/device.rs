//! The host's side of `kernels/models/cloud/cloud.cl`.

use super::params::{self as cloud, Heights, MOST_SWINGING, Spring, Swing};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Buffer, Gpu, sources};
use crate::machine::is_out_of_memory;
use crate::particles::Particles;
use crate::physics::{DeviceSolver, Progress, Setup, Solver, Step};
use crate::scene::Layer;
use anyhow::{Context, Result};
use bytemuck::Pod;
use ocl_share::{Arg, Kernel};
use std::ops::Range;

pub struct Cloud {
    gpu: Gpu,
    spring: Spring,
    heights: Heights,
    count: u32,
    homes: Buffer<[f32; 3]>,
    /// These three may be empty. There are swings only until the cloud comes to rest.
    velocities: Buffer<[f32; 3]>,
    colors: Buffer<[u8; 3]>,
    swings: Buffer<Swing>,
    can_swing: bool,
    has_moved: bool,
    flag: Buffer<u32>,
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
        let homes = cloud::homes(particles);
        Ok(Self {
            gpu: gpu.clone(),
            spring: Spring::new(layer).context("the scene is not a cloud")?,
            heights: Heights::new(&homes),
            count: particles.len().try_into().context("a cloud holds under 2^32 points")?,
            homes: upload(gpu, &homes)?,
            velocities: upload(gpu, cloud::velocities(particles))?,
            colors: upload(gpu, &particles.color)?,
            swings: upload(gpu, &cloud::swings(particles))?,
            can_swing: particles.len() <= MOST_SWINGING,
            has_moved: false,
            flag: Buffer::zeroed(gpu, 1)?,
            swing: program.kernel("swing")?,
            inspect: program.kernel("inspect")?,
            publish: program.kernel("publish")?,
        })
    }

    fn is_swinging(&self) -> bool {
        self.swings.len() > 0
    }

    /// Makes room for swings. A cloud that fills the device stays at rest instead.
    fn wake(&mut self) -> Result<()> {
        match Buffer::zeroed(&self.gpu, self.count as usize) {
            Err(error) if is_out_of_memory(&error) => self.can_swing = false,
            swings => self.swings = swings?,
        }
        Ok(())
    }

    /// Whether a kernel has set the flag since this was last called.
    fn take_flag(&self) -> Result<bool> {
        let is_set = self.flag.read(&self.gpu, 0..1)? != [0];
        self.gpu.clear(self.flag.bytes()).map(|()| is_set)
    }
}

/// In pieces, since a driver may stage all of one write in the host's memory.
fn upload<T: Pod>(gpu: &Gpu, values: &[T]) -> Result<Buffer<T>> {
    const PIECE: usize = 1 << 24;
    let buffer = Buffer::zeroed(gpu, values.len())?;
    for (number, piece) in values.chunks(PIECE).enumerate() {
        gpu.write(buffer.bytes(), number * PIECE, piece)?;
    }
    Ok(buffer)
}

/// Some values of a buffer that may be empty.
fn read_if_any<T: Pod>(gpu: &Gpu, buffer: &Buffer<T>, range: Range<usize>) -> Result<Vec<T>> {
    buffer.read(gpu, if buffer.len() > 0 { range } else { 0..0 })
}

impl Solver for Cloud {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        if step.pointer.is_active() && self.can_swing && !self.is_swinging() {
            self.wake()?;
        }
        self.has_moved = self.is_swinging();
        if !self.has_moved {
            return Ok(Progress::Done);
        }
        let arguments = [
            self.homes.argument(),
            self.swings.argument(),
            Arg::value(&self.count),
            Arg::value(&self.spring),
            Arg::value(&step.dt),
            Arg::value(&step.pointer),
            self.flag.argument(),
        ];
        self.gpu.run(&self.swing, self.count as usize, &arguments)?;
        if !step.pointer.is_active() && !self.take_flag()? {
            self.swings = Buffer::zeroed(&self.gpu, 0)?;
        }
        Ok(Progress::Done)
    }

    fn has_moved(&self) -> bool {
        self.has_moved
    }

    fn update_settings(&mut self, Setup { layer, .. }: &Setup) -> Result<bool> {
        Ok(Spring::new(layer).map(|spring| self.spring = spring).is_some())
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let velocities = read_if_any(&self.gpu, &self.velocities, range.clone())?;
        let swings = read_if_any(&self.gpu, &self.swings, range.clone())?;
        Ok(cloud::particles(self.homes.read(&self.gpu, range)?, velocities, &swings))
    }

    fn is_sound(&mut self) -> Result<bool> {
        if !self.is_swinging() {
            return Ok(true);
        }
        let arguments = [self.swings.argument(), Arg::value(&self.count), self.flag.argument()];
        self.gpu.run(&self.inspect, self.count as usize, &arguments)?;
        Ok(!self.take_flag()?)
    }
}

impl DeviceSolver for Cloud {
    fn publish(&mut self, vertices: &ocl::Buffer<u8>) -> Result<()> {
        self.publish_all(Vertices::new(&[vertices], self.count as usize, self.count as usize))
    }

    fn publish_all(&mut self, vertices: Vertices) -> Result<()> {
        let lengths = [self.velocities.len(), self.colors.len(), self.swings.len(), 0];
        let has = lengths.map(|len| u32::from(len > 0));
        for (buffer, first, part) in vertices.parts(0..self.count as usize) {
            let (first, count) = (first as u32, part.len() as u32);
            let arguments = [
                self.homes.argument(),
                self.velocities.argument(),
                self.colors.argument(),
                self.swings.argument(),
                Arg::value(&has),
                Arg::value(&self.heights),
                Arg::value(&first),
                Arg::value(&count),
                Arg::buffer(buffer),
            ];
            self.gpu.run(&self.publish, part.len(), &arguments)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
