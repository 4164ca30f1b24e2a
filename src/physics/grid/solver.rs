//! The solver that `fluid`, `grains` and `flock` share on a device.

use super::device::{self, Grid};
use super::material::{self, Material};
use super::params::{self as grid, GridModel, Slices};
use super::pool::Pool;
use crate::gpu::grid::{SORT_PASSES, id_of};
use crate::gpu::{Gpu, Source};
use crate::particles::{CHUNK, Particles};
use crate::physics::surroundings::Surroundings;
use crate::physics::{self, DeviceSolver, Facts, Progress, Setup, Solver, Step};
use crate::scene::gauge::Gauge;
use anyhow::Result;
use glam::{Vec2, Vec4};
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;

/// The particles in a slice for each compute unit, of a GPU and of a CPU: some milliseconds' work.
const SLICE: [usize; 2] = [1 << 15, 1 << 13];
/// The particles in a gauge's column that there is room for at the first try.
const USUAL_COLUMN: u32 = 2048;

/// A model's own kernels, which follow the sort.
pub trait Kernels: GridModel {
    const SOURCE: [Source; 1];
    /// Its own macros.
    const DEFINES: &[(&str, usize)] = &[];
    /// The kernel of each pass.
    const PASSES: &[&str];
    /// Whether each of them ends with the arguments `time, forces, solids, grids`.
    const TAKES_SURROUNDINGS: bool = false;

    /// The arguments of a pass's kernel that follow the bounds of its slice.
    fn arguments<'a>(&'a self, pass: usize, grid: &'a Grid, step: &'a Step) -> Vec<Arg<'a>>;

    /// The constants for one step.
    fn during(&self, _step: &Step) -> Self {
        *self
    }
}

pub struct OnGrid<H> {
    model: H,
    material: Option<Material>,
    surroundings: Surroundings,
    /// Only if particles may wait for a tap.
    pool: Option<Pool>,
    was_limited: bool,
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
    column: Kernel,
}

impl<H: Kernels> OnGrid<H> {
    pub fn new(
        gpu: &Gpu,
        Setup { layer, surroundings }: &Setup,
        particles: &Particles,
    ) -> Result<Self> {
        let (model, layout) = grid::admit::<H>(layer, particles)?;
        let (count, material) = (particles.len(), H::material(layer, particles.len()));
        let has_pool = material.as_ref().is_some_and(|it| it.needs_pool(particles));
        let defines = [H::DEFINES, &[("SLOTS", H::SLOTS)]].concat();
        let program = device::program(gpu, &H::SOURCE, &defines, surroundings, has_pool)?;
        let grid = Grid::new(gpu, layout, particles, H::SLOTS, surroundings)?;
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
            material,
            surroundings: surroundings.clone(),
            pool: has_pool.then(|| Pool::new(gpu, &program, particles)).transpose()?,
            was_limited: false,
            slices: Slices::new(count, SORT_PASSES + H::PASSES.len(), slice),
            top_speed: grid::top_speed(&layout, layer),
            is_in_order: false,
            tints,
            passes: H::PASSES.iter().map(kernel).collect::<Result<_, _>>()?,
            check: kernel(&"grid_check")?,
            publish: kernel(&"grid_publish")?,
            collect: kernel(&"grid_collect")?,
            column: kernel(&"grid_column")?,
            grid,
        })
    }

    /// The particles in an upright column, in the order of their ids.
    fn read_column(&self, (axis, radius): (Vec2, f32)) -> Result<Particles> {
        let Grid { gpu, count, state, memory, .. } = &self.grid;
        let (width, mut most) = (2 + H::SLOTS, USUAL_COLUMN);
        loop {
            let (records, found) =
                (gpu.buffer::<Vec4>(width * most as usize)?, gpu.upload(&[0_u32])?);
            let values =
                [Arg::value(count), Arg::value(&most), Arg::value(&axis), Arg::value(&radius)];
            let buffers =
                [state.positions.bytes(), state.velocities.bytes(), &memory[0], &records, &found];
            gpu.run(
                &self.column,
                *count as usize,
                &[&values[..], &buffers.map(Arg::buffer)].concat(),
            )?;
            let found = gpu.read::<u32>(&found, 0..1)?[0];
            if found <= most {
                let records = gpu.read::<Vec4>(&records, 0..width * found as usize)?;
                let (mut records, mut column) =
                    (Vec::from_iter(records.chunks(width)), Particles::default());
                records.sort_by_key(|record| id_of(record[0]));
                records.iter().for_each(|it| grid::push(&mut column, it[0], it[1], &it[2..]));
                return Ok(column);
            }
            most = found;
        }
    }
}

impl<H: Kernels> Solver for OnGrid<H> {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        let (model, time) = (self.model.during(step), step.time as f32);
        if self.slices.is_between_steps() {
            self.grid.surroundings.place_solids(step)?;
        }
        loop {
            let (pass, slice) = self.slices.advance();
            match pass.checked_sub(SORT_PASSES) {
                None => self.grid.cells.sort(&self.grid.state, pass, &slice)?,
                Some(own) => {
                    let mut arguments = model.arguments(own, &self.grid, step);
                    if H::TAKES_SURROUNDINGS {
                        arguments.push(Arg::value(&time));
                        arguments.extend(self.grid.surroundings.arguments());
                    }
                    self.grid.run(&self.passes[own], &slice, &arguments)?;
                }
            }
            if self.slices.is_between_steps() {
                self.grid.memory.swap(0, 1);
                if let (Some(pool), Some(material)) = (&mut self.pool, &self.material) {
                    pool.pour_and_drain(&self.grid, material, H::FRESH, step)?;
                }
                return Ok(Progress::Done);
            } else if self.slices.pauses() {
                return Ok(Progress::Partway);
            }
        }
    }

    fn update_settings(&mut self, Setup { layer, surroundings }: &Setup) -> Result<bool> {
        let (count, layout) = (self.grid.count, self.grid.cells.layout);
        let Some(model) = grid::updated(layer, count as usize, &layout) else { return Ok(false) };
        let material = H::material(layer, count as usize);
        let lacks_pool =
            self.pool.is_none() && material.as_ref().is_some_and(|it| !it.tank.drains.is_empty());
        let program = |it: &Surroundings| (it.defines(), it.code());
        if lacks_pool || program(surroundings) != program(&self.surroundings) {
            return Ok(false);
        } else if *surroundings != self.surroundings {
            self.grid.surroundings = surroundings.upload(&self.grid.gpu)?;
            self.surroundings = surroundings.clone();
        }
        (self.material, self.was_limited) = (material, false);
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
            let ids = start..end as usize;
            let records = gpu.read::<Vec4>(&records, 0..width * ids.len())?;
            let waiting = self.pool.as_ref().map_or(Ok(Vec::new()), |it| it.waiting(gpu, ids))?;
            for (index, record) in records.chunks(width).enumerate() {
                if waiting.get(index) == Some(&1) {
                    grid::push_waiting::<H>(&mut particles);
                } else {
                    grid::push(&mut particles, record[0], record[1], &record[2..]);
                }
            }
        }
        self.material.iter().for_each(|it| it.add_attributes(&self.model, &mut particles));
        Ok(particles)
    }

    fn read_gauges(&mut self, gauges: &[Gauge]) -> Result<Option<Vec<f64>>> {
        let Some(material) = &self.material else { return Ok(None) };
        let read = |gauge| {
            Ok(material.reading(&self.model, gauge, &self.read_column(material.column(gauge))?))
        };
        gauges.iter().map(read).collect::<Result<_>>().map(Some)
    }

    fn facts(&self) -> Facts {
        material::facts(self.was_limited)
    }

    fn publish_in_order(&mut self, in_order: bool) {
        self.is_in_order = in_order;
    }

    fn is_sound(&mut self) -> Result<bool> {
        let Grid { gpu, count, state, cells, .. } = &self.grid;
        // A crush and an unsound particle set the same flag.
        let (fault, limited_speed) =
            (&cells.fault, material::limited_speed(self.material.as_ref()));
        let arguments = [
            Arg::value(count),
            Arg::value(&self.top_speed),
            Arg::value(&limited_speed),
            state.positions.argument(),
            state.velocities.argument(),
            fault.argument(),
        ];
        gpu.run(&self.check, *count as usize, &arguments)?;
        let bits = fault.read(gpu, 0..1)?[0];
        if bits == 2 {
            self.was_limited = true;
            gpu.clear(fault.bytes())?;
        }
        Ok(bits & 1 == 0)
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
        gpu.run(&self.publish, *count as usize, &arguments)?;
        let pool = self.pool.as_ref().filter(|_| self.is_in_order);
        pool.map_or(Ok(()), |pool| pool.hide(&self.grid, vertices))
    }
}
