//! The order of a step of water, in slices.

use super::params::Substep;
use super::particles::{Kernels, WaterParticles};
use super::projection::Projection;
use super::settings::Water;
use crate::gpu::Gpu;
use crate::particles::Particles;
use crate::physics::tank::{Births, Drains};
use crate::physics::{DeviceSolver, Facts, Progress, Setup, Solver, Step};
use crate::scene::gauge::Gauge;
use anyhow::{Result, ensure};
use std::ops::Range;

/// The particles or cells in a slice for each compute unit, of a GPU and of a CPU.
const SLICE: [usize; 2] = [1 << 16, 1 << 15];

/// What a substep does next.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Begin,
    /// From this cell on.
    Transfer(usize),
    Solve,
    /// From this particle on.
    Advect(usize),
}

pub struct OnDevice {
    gpu: Gpu,
    water: Water,
    solids_move: bool,
    /// The grid has yet to be shown the solids.
    are_solids_new: bool,
    drops: WaterParticles,
    projection: Projection,
    slice: usize,
    stage: Stage,
    /// The substep that is under way, and how many this step has.
    part: u32,
    parts: u32,
    is_sound: bool,
    is_in_order: bool,
}

impl OnDevice {
    pub fn new(gpu: &Gpu, setup: &Setup, start: &Particles) -> Result<Self> {
        ensure!(!start.is_empty(), "there are no particles to simulate");
        let water: &Water = setup.layer.model.require()?;
        let drops = WaterParticles::new(gpu, Kernels::new(gpu, &setup.surroundings)?, start)?;
        let solids_move = setup.surroundings.solids.any_moves();
        let projection = Projection::new(gpu, water.grid(start.len()), start.len(), solids_move)?;
        let device = gpu.device();
        Ok(Self {
            gpu: gpu.clone(),
            water: water.clone(),
            solids_move,
            are_solids_new: true,
            drops,
            projection,
            slice: device.compute_units.max(1) * SLICE[usize::from(!device.is_gpu)],
            stage: Stage::Begin,
            part: 0,
            parts: 1,
            is_sound: true,
            is_in_order: false,
        })
    }

    fn count(&self) -> usize {
        self.drops.count as usize
    }

    fn spacing(&self) -> f32 {
        self.water.spacing(self.count())
    }
}

impl Solver for OnDevice {
    /// It pauses only where it has just waited for the device, or after a full slice.
    fn work(&mut self, step: &Step) -> Result<Progress> {
        if (self.stage, self.part) == (Stage::Begin, 0) {
            let parts = self.drops.substeps(&self.projection.grid, step.dt)?;
            (self.parts, self.is_sound) = (parts.unwrap_or(1), self.is_sound && parts.is_some());
        }
        let dt = step.dt / self.parts as f32;
        let part = Step { time: step.time + f64::from(self.part as f32 * dt), dt, ..*step };
        let substep = Substep::new(&self.water, &part, self.parts);
        let (count, cells) = (self.count(), self.projection.grid.cells as usize);
        loop {
            match self.stage {
                Stage::Begin => {
                    if std::mem::take(&mut self.are_solids_new) || self.solids_move {
                        self.drops.find_solids(&self.projection, &part)?;
                    }
                    self.drops.accelerate(&self.projection, &substep, &step.pointer)?;
                    self.projection.sort()?;
                    self.stage = Stage::Transfer(0);
                }
                Stage::Transfer(first) => {
                    let end = cells.min(first + self.slice);
                    self.projection.transfer(first..end, &self.drops.bodies, &substep)?;
                    self.stage = if end < cells { Stage::Transfer(end) } else { Stage::Solve };
                    if end < cells {
                        return Ok(Progress::Partway);
                    }
                }
                Stage::Solve => {
                    if !self.projection.solve()? {
                        return Ok(Progress::Partway);
                    }
                    self.projection.apply(&substep)?;
                    self.stage = Stage::Advect(0);
                }
                Stage::Advect(first) => {
                    let end = count.min(first + self.slice);
                    let drains = Drains::new(&self.water.tank.drains);
                    self.drops.advect(first..end, &self.projection, &substep, &drains)?;
                    if end < count {
                        self.stage = Stage::Advect(end);
                        return Ok(Progress::Partway);
                    }
                    (self.stage, self.part) = (Stage::Begin, (self.part + 1) % self.parts);
                    if self.part > 0 {
                        return Ok(Progress::Partway);
                    }
                    self.drops.pour(&Births::new(&self.water.tank.taps, step, self.spacing()))?;
                    return Ok(Progress::Done);
                }
            }
        }
    }

    fn update_settings(&mut self, setup: &Setup) -> Result<bool> {
        let water: &Water = setup.layer.model.require()?;
        let solids_move = setup.surroundings.solids.any_moves();
        if (water.grid(self.count()), solids_move) != (self.projection.grid, self.solids_move) {
            return Ok(false);
        }
        self.drops.kernels = Kernels::new(&self.gpu, &setup.surroundings)?;
        (self.water, self.are_solids_new) = (water.clone(), true);
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        self.drops.read(range, 0.5 * self.spacing())
    }

    fn read_gauges(&mut self, gauges: &[Gauge]) -> Result<Option<Vec<f64>>> {
        self.drops.read_gauges(gauges, self.spacing()).map(Some)
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.is_sound && self.drops.substeps(&self.projection.grid, 0.0)?.is_some())
    }

    fn facts(&self) -> Facts {
        Facts::default()
            .with("cell", self.projection.grid.side)
            .with("substeps", f64::from(self.parts))
            .with("pressure_iterations", f64::from(self.projection.iterations))
    }

    fn publish_in_order(&mut self, in_order: bool) {
        self.is_in_order = in_order;
    }
}

impl DeviceSolver for OnDevice {
    fn publish(&mut self, vertices: &ocl::Buffer<u8>) -> Result<()> {
        self.drops.publish(self.is_in_order, vertices)
    }
}
