//! The solver that water, grains and flocks share on a device.

use super::device::{self, Grid};
use super::params::{self as grid, GridModel, Slices};
use crate::gpu::grid::SORT_PASSES;
use crate::gpu::{Gpu, Source};
use crate::particles::{CHUNK, Particles};
use crate::physics::{self, DeviceSolver, Progress, Setup, Solver, Step};
use crate::scene::Layer;
use anyhow::Result;
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;

/// The particles in a slice for each compute unit, of a GPU and of a CPU: some milliseconds' work.
const SLICE: [usize; 2] = [1 << 15, 1 << 13];

/// A model's own kernels, which follow the sort.
pub trait Kernels: GridModel {
    const SOURCE: [Source; 1];
    /// The kernel of each pass.
    const PASSES: &[&str];

    /// The arguments of a pass's kernel that follow the bounds of its slice.
    fn arguments<'a>(&'a self, pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>>;

    /// The constants for one step.
    fn during(&self, _step: &Step) -> Self {
        *self
    }
}

pub struct OnGrid<H> {
    model: H,
    pub grid: Grid,
    pub slices: Slices,
    top_speed: f32,
    is_in_order: bool,
    /// By id, if the particles have colours.
    tints: Option<Buffer<u8>>,
    passes: Vec<Kernel>,
    check: Kernel,
    publish: Kernel,
    collect: Kernel,
}

impl<H: Kernels> OnGrid<H> {
    pub fn new(gpu: &Gpu, layer: &Layer, particles: &Particles) -> Result<Self> {
        let (model, layout) = grid::admit::<H>(layer, particles)?;
        let program = device::program(gpu, &H::SOURCE, H::SLOTS)?;
        let (grid, count) = (Grid::new(gpu, layout, particles, H::SLOTS)?, particles.len());
        grid.fill(grid.state.velocities.bytes(), 0, |id| grid::velocity::<H>(particles, id))?;
        // An empty first slot is an empty memory.
        for slot in 0..if particles.extra.is_empty() { H::SLOTS.min(1) } else { H::SLOTS } {
            grid.fill(&grid.memory[0], slot * count, |id| grid::memory::<H>(particles, id, slot))?;
        }
        let tints = (!particles.color.is_empty()).then(|| gpu.buffer::<u32>(count)).transpose()?;
        if let Some(tints) = &tints {
            grid.fill(tints, 0, |id| physics::tint(particles, id))?;
        }
        let slice = gpu.device().compute_units.max(1) * SLICE[usize::from(!gpu.device().is_gpu)];
        let kernel = |name: &&str| program.kernel(name);
        Ok(Self {
            model,
            slices: Slices::new(count, SORT_PASSES + H::PASSES.len(), slice),
            top_speed: grid::top_speed(&layout, layer),
            is_in_order: false,
            tints,
            passes: H::PASSES.iter().map(kernel).collect::<Result<_, _>>()?,
            check: kernel(&"grid_check")?,
            publish: kernel(&"grid_publish")?,
            collect: kernel(&"grid_collect")?,
            grid,
        })
    }
}

impl<H: Kernels> Solver for OnGrid<H> {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        let model = self.model.during(step);
        loop {
            let (pass, slice) = self.slices.advance();
            match pass.checked_sub(SORT_PASSES) {
                None => self.grid.cells.sort(&self.grid.state, pass, &slice)?,
                Some(own) => {
                    self.grid.run(
                        &self.passes[own],
                        &slice,
                        &model.arguments(own, &self.grid, step),
                    )?;
                }
            }
            if self.slices.is_between_steps() {
                self.grid.memory.swap(0, 1);
                return Ok(Progress::Done);
            } else if self.slices.pauses() {
                return Ok(Progress::Partway);
            }
        }
    }

    fn update_settings(&mut self, Setup { layer, .. }: &Setup) -> Result<bool> {
        let (count, layout) = (self.grid.count, self.grid.cells.layout);
        let Some(model) = grid::updated(layer, count as usize, &layout) else { return Ok(false) };
        (self.model, self.top_speed) = (model, grid::top_speed(&layout, layer));
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let Grid { gpu, count, state, memory, .. } = &self.grid;
        let (width, mut particles) = (2 + H::SLOTS, Particles::default());
        grid::reserve::<H>(&mut particles, range.len());
        let records = gpu.buffer::<Vec4>(width * range.len().min(CHUNK))?;
        for start in range.clone().step_by(CHUNK) {
            let (first, end) = (start as u32, range.end.min(start + CHUNK) as u32);
            let bounds = [count, &first, &end].map(Arg::value);
            let buffers = [state.positions.bytes(), state.velocities.bytes(), &memory[0], &records]
                .map(Arg::buffer);
            gpu.run(&self.collect, *count as usize, &[&bounds[..], &buffers].concat())?;
            for record in
                gpu.read::<Vec4>(&records, 0..width * (end - first) as usize)?.chunks(width)
            {
                grid::push(&mut particles, record[0], record[1], &record[2..]);
            }
        }
        Ok(particles)
    }

    fn publish_in_order(&mut self, in_order: bool) {
        self.is_in_order = in_order;
    }

    fn is_sound(&mut self) -> Result<bool> {
        let Grid { gpu, count, state, cells, .. } = &self.grid;
        // A crush and an unsound particle set the same flag.
        let fault = &cells.fault;
        let arguments = [
            Arg::value(count),
            Arg::value(&self.top_speed),
            state.positions.argument(),
            state.velocities.argument(),
            fault.argument(),
        ];
        gpu.run(&self.check, *count as usize, &arguments)?;
        Ok(fault.read(gpu, 0..1)? == [0])
    }
}

impl<H: Kernels> DeviceSolver for OnGrid<H> {
    fn publish(&mut self, vertices: &Buffer<u8>) -> Result<()> {
        let Grid { gpu, count, state, .. } = &self.grid;
        let (levels, has_tints) = (H::LEVELS, u32::from(self.tints.is_some()));
        let in_order = u32::from(self.is_in_order);
        let arguments = [
            Arg::value(count),
            Arg::value(&levels),
            Arg::value(&has_tints),
            Arg::value(&in_order),
            state.positions.argument(),
            state.velocities.argument(),
            // Without tints the kernel reads none, and any buffer will do.
            Arg::buffer(self.tints.as_ref().unwrap_or(state.positions.bytes())),
            Arg::buffer(vertices),
        ];
        gpu.run(&self.publish, *count as usize, &arguments)
    }
}
