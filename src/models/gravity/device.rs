//! The host's side of `kernels/models/gravity/gravity.cl` and `kernels/models/gravity/mutual.cl`.

mod sweep;
#[cfg(test)]
mod tests;

use super::params::{self as gravity, Units};
use super::settings;
use crate::gpu::{self, Gpu, Operation, Reduction, sources};
use crate::particles::Particles;
use crate::physics::{self, DeviceSolver, Facts, Progress, Solver, Step};
use crate::scene::Layer;
use anyhow::{Context, Result, ensure};
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::ops::Range;
use sweep::{LANES, LaunchLimits, Slice, Sweep};

/// The kernels count up to one and a half times the bodies in 32 bits.
const MAX_COUNT: usize = 1 << 31;
/// Fills the last tile: it has no mass, and is far from every body.
const PADDING: Vec4 = Vec4::new(1e12, 0.0, 0.0, 0.0);

struct Kernels {
    kick_drift: Kernel,
    pull: Kernel,
    gather: Kernel,
    potential: Kernel,
    energy_shares: Kernel,
    inspect: Kernel,
    publish: Kernel,
}

impl Kernels {
    /// Builds the kernels, and lowers the limits' work-group sizes to what they allow.
    fn new(gpu: &Gpu, is_sharp: bool, limits: &mut LaunchLimits) -> Result<Self> {
        let files = sources!(
            "gpu/vertex",
            "physics/pointer",
            "models/gravity/gravity",
            "models/gravity/mutual"
        );
        let sharp = ("SHARP", usize::from(is_sharp));
        let (program, pull) = loop {
            let Some((group, held)) = limits.mutual else {
                let program = gpu.program(&files[..3], &[sharp])?;
                let pull = program.kernel("pull")?;
                limits.group = gpu.group_size(&pull, limits.group);
                break (program, pull);
            };
            let program = gpu.program(&files, &[sharp, ("GROUP", group), ("HELD", held)])?;
            let pull = program.kernel("pull_mutually")?;
            if pull.max_group_size() >= group {
                break (program, pull);
            }
            limits.mutual = (group > 32).then_some((group / 2, held));
        };
        let potential = program.kernel("potential")?;
        limits.group = gpu.group_size(&potential, limits.group);
        Ok(Self {
            kick_drift: program.kernel("kick_drift")?,
            pull,
            gather: program.kernel("gather")?,
            potential,
            energy_shares: program.kernel("energy_shares")?,
            inspect: program.kernel("inspect")?,
            publish: program.kernel("publish")?,
        })
    }
}

pub struct Gravity {
    gpu: Gpu,
    kernels: Kernels,
    facts: Facts,
    units: Units,
    softening_squared: f32,
    count: u32,
    stride: usize,
    bodies: Buffer<u8>,
    velocities: Buffer<u8>,
    accelerations: Buffer<u8>,
    sources: Buffer<u8>,
    /// Partial sums: of accelerations within a step, and of potentials between steps.
    planes: Buffer<u8>,
    tints: Buffer<u8>,
    flag: Buffer<u8>,
    forces: Sweep,
    potentials: Sweep,
    /// Each body's share of the potential energy, and their sum.
    shares: gpu::Buffer<f32>,
    sum: Reduction<f32>,
    /// The accelerations are those of the positions at the start of the step.
    primed: bool,
    /// The potential energy of the present state, once it is known.
    energy: Option<f64>,
}

impl Gravity {
    pub fn new(gpu: &Gpu, layer: &Layer, particles: &Particles) -> Result<Self> {
        Self::with_limits(gpu, layer, particles, LaunchLimits::of(gpu.device(), particles.len()))
    }

    fn with_limits(
        gpu: &Gpu,
        layer: &Layer,
        particles: &Particles,
        mut limits: LaunchLimits,
    ) -> Result<Self> {
        let count = particles.len();
        ensure!(
            count <= MAX_COUNT,
            "gravity takes up to {MAX_COUNT} bodies, not {count}; lower -n"
        );
        let bodies = gravity::bodies(particles);
        let units = Units::new(&bodies);
        let softening_squared =
            units.softening_squared(layer).context("the scene's model is not gravity")?;
        let kernels = Kernels::new(gpu, softening_squared == 0.0, &mut limits)?;

        // The plain kernels' tile is a power of two, and the stride must hold whole tiles of both.
        let mutual_tile = limits.mutual.map_or(1, |(group, held)| group * held);
        let lacking = (limits.group * LANES) >> mutual_tile.trailing_zeros();
        let stride = count.max(1).next_multiple_of(mutual_tile * lacking.max(1));
        let potentials = Sweep::plain(&limits, count, stride);
        let forces = match limits.mutual {
            Some(shape) => Sweep::mutual(&limits, shape, stride),
            None => potentials.clone(),
        };
        let mut sources: Vec<_> = bodies.iter().map(|&body| units.source(body)).collect();
        sources.resize(stride, PADDING);
        let tints: Vec<_> = (0..count).map(|index| physics::tint(particles, index)).collect();
        Ok(Self {
            gpu: gpu.clone(),
            kernels,
            facts: layer.model.require::<settings::Gravity>()?.facts(),
            units,
            softening_squared,
            count: count as u32,
            stride,
            bodies: gpu.upload(&bodies)?,
            velocities: gpu.upload(&gravity::velocities(particles))?,
            accelerations: gpu.buffer::<Vec4>(count)?,
            sources: gpu.upload(&sources)?,
            planes: gpu
                .buffer::<f32>((3 * forces.planes()).max(2 * potentials.parts()) * stride)?,
            tints: gpu.upload(&tints)?,
            flag: gpu.upload(&[0_u32])?,
            forces,
            potentials,
            shares: gpu::Buffer::zeroed(gpu, count)?,
            sum: Reduction::new(gpu, Operation::Sum, count)?,
            primed: false,
            energy: None,
        })
    }

    fn for_each_body(&self, kernel: &Kernel, arguments: &[Arg]) -> Result<()> {
        self.gpu.run(kernel, self.count as usize, arguments)
    }

    fn for_pairs(&self, kernel: &Kernel, slice: &Slice, group: usize) -> Result<()> {
        let arguments = [
            Arg::buffer(&self.sources),
            Arg::buffer(&self.planes),
            Arg::value(&slice.launch),
            Arg::value(&self.softening_squared),
        ];
        self.gpu.run_groups(kernel, slice.groups, group, &arguments)
    }

    fn forget_energy(&mut self) {
        self.energy = None;
        self.potentials.rewind();
    }

    /// Finishes the sums that the `potential` kernel has left in the planes.
    fn total_potential(&self) -> Result<f64> {
        let exponents = self.units.mass_exponents().map(|exponent| -exponent);
        let (stride, parts) = (self.stride as u32, self.potentials.parts() as u32);
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.planes),
            Arg::value(&self.count),
            Arg::value(&stride),
            Arg::value(&parts),
            Arg::value(&exponents),
            self.shares.argument(),
        ];
        self.for_each_body(&self.kernels.energy_shares, &arguments)?;
        let sum = self.sum.compute(&self.shares, self.shares.len())?;
        let unit = 2.0_f64.powi(-exponents[0] - exponents[1]) / f64::from(self.units.scale);
        Ok(0.0 - sum * unit)
    }
}

impl Solver for Gravity {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        self.forget_energy();
        if self.primed && self.forces.is_at_start() {
            let arguments = [
                Arg::buffer(&self.bodies),
                Arg::buffer(&self.velocities),
                Arg::buffer(&self.accelerations),
                Arg::buffer(&self.sources),
                Arg::value(&self.count),
                Arg::value(&self.units.scale),
                Arg::value(&step.dt),
                Arg::value(&step.pointer),
            ];
            self.for_each_body(&self.kernels.kick_drift, &arguments)?;
        }
        let slice = self.forces.advance();
        self.for_pairs(&self.kernels.pull, &slice, self.forces.group)?;
        let done = slice.is_last && self.primed;
        if let Some(planes) = slice.planes {
            let kick = if done { 0.5 * step.dt } else { 0.0 };
            let arguments = [
                Arg::buffer(&self.planes),
                Arg::buffer(&self.accelerations),
                Arg::buffer(&self.bodies),
                Arg::buffer(&self.velocities),
                Arg::value(&self.count),
                Arg::value(&slice.launch),
                Arg::value(&planes),
                Arg::value(&kick),
                Arg::value(&step.pointer),
            ];
            self.for_each_body(&self.kernels.gather, &arguments)?;
        }
        self.primed |= slice.is_last;
        Ok(if done { Progress::Done } else { Progress::Partway })
    }

    fn update_settings(&mut self, layer: &Layer) -> Result<bool> {
        let same_kernels = |&squared: &f32| (squared == 0.0) == (self.softening_squared == 0.0);
        let Some(squared) = self.units.softening_squared(layer).filter(same_kernels) else {
            return Ok(false);
        };
        if squared != self.softening_squared {
            self.primed = false;
            self.forget_energy();
        }
        self.softening_squared = squared;
        self.facts = layer.model.require::<settings::Gravity>()?.facts();
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let bodies = self.gpu.read(&self.bodies, range.clone())?;
        let velocities = self.gpu.read(&self.velocities, range)?;
        Ok(gravity::particles(&bodies, &velocities))
    }

    fn is_sound(&mut self) -> Result<bool> {
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.velocities),
            Arg::value(&self.count),
            Arg::buffer(&self.flag),
        ];
        self.for_each_body(&self.kernels.inspect, &arguments)?;
        Ok(self.gpu.read::<u32>(&self.flag, 0..1)? == [0])
    }

    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    fn work_on_energy(&mut self) -> Result<Progress> {
        if self.energy.is_none() {
            let slice = self.potentials.advance();
            self.for_pairs(&self.kernels.potential, &slice, self.potentials.group)?;
            if !slice.is_last {
                return Ok(Progress::Partway);
            }
            self.energy = Some(self.total_potential()?);
        }
        Ok(Progress::Done)
    }

    fn potential_energy(&mut self) -> Result<Option<f64>> {
        while self.work_on_energy()? == Progress::Partway {}
        Ok(self.energy)
    }
}

impl DeviceSolver for Gravity {
    fn publish(&mut self, vertices: &Buffer<u8>) -> Result<()> {
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.velocities),
            Arg::buffer(&self.tints),
            Arg::value(&self.count),
            Arg::buffer(vertices),
        ];
        self.for_each_body(&self.kernels.publish, &arguments)
    }
}
