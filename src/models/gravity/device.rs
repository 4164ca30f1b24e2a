//! The host's side of `kernels/models/gravity/leapfrog.cl`: the integrator, whatever finds its
//! forces.

mod pairs;
mod push;
mod sweep;
#[cfg(test)]
mod tests;

use super::forces::{Forces, Quantity};
use super::params::{self as gravity, Residuals, Units};
use super::settings::{self, Method};
use super::tree::Tree;
use crate::gpu::{self, Gpu, Operation, Reduction, sources};
use crate::particles::Particles;
use crate::physics::Setup;
use crate::physics::surroundings::Surroundings;
use crate::physics::{self, DeviceSolver, Facts, Progress, Solver, Step};
use crate::scene::Layer;
use crate::stats::Summary;
use anyhow::{Context, Result, ensure};
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use pairs::AllPairs;
use push::Push;
use std::ops::Range;
use sweep::LaunchLimits;

/// The kernels count up to one and a half times the bodies in 32 bits.
const MAX_COUNT: usize = 1 << 31;
/// Follows the last source: it has no mass, and is far from every body.
const PADDING: Vec4 = Vec4::new(1e12, 0.0, 0.0, 0.0);

struct Kernels {
    kick_drift: Kernel,
    kick: Kernel,
    energy_shares: Kernel,
    kinetic_shares: Kernel,
    inspect: Kernel,
    publish: Kernel,
}

impl Kernels {
    fn new(gpu: &Gpu) -> Result<Self> {
        let files = sources!("gpu/vertex", "physics/pointer", "models/gravity/leapfrog");
        let program = gpu.program(&files, &[])?;
        Ok(Self {
            kick_drift: program.kernel("kick_drift")?,
            kick: program.kernel("kick")?,
            energy_shares: program.kernel("energy_shares")?,
            kinetic_shares: program.kernel("kinetic_shares")?,
            inspect: program.kernel("inspect")?,
            publish: program.kernel("publish")?,
        })
    }
}

fn uses_tree(gpu: &Gpu, method: Method, bodies: &[Vec4]) -> Result<bool> {
    // Masses of both signs have no centre of mass to expand about.
    let suits_tree = !bodies.is_empty() && bodies.iter().all(|body| body.w >= 0.0);
    ensure!(
        suits_tree || method != Method::Tree,
        "the tree cannot take negative masses; use --set model.method=direct"
    );
    Ok(match method {
        Method::Auto => suits_tree && bodies.len() >= Tree::faster_from(gpu.device()),
        Method::Direct => false,
        Method::Tree => true,
    })
}

pub struct Gravity {
    gpu: Gpu,
    kernels: Kernels,
    forces: Box<dyn Forces>,
    /// The scene's forces, if there are any.
    push: Option<Push>,
    settings: settings::Gravity,
    is_tree: bool,
    /// The relative error of the accelerations, when it was last measured.
    error: Option<Summary>,
    units: Units,
    softening_squared: f32,
    count: u32,
    bodies: Buffer<u8>,
    velocities: Buffer<u8>,
    residuals: Buffer<u8>,
    sources: Buffer<u8>,
    fields: Buffer<u8>,
    tints: Buffer<u8>,
    flag: Buffer<u8>,
    /// Each body's share of an energy, and their sum.
    shares: gpu::Buffer<f32>,
    sum: Reduction<f32>,
    /// What the forces are partway through.
    under_way: Option<Quantity>,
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
        limits: LaunchLimits,
    ) -> Result<Self> {
        let count = particles.len();
        ensure!(
            count <= MAX_COUNT,
            "gravity takes up to {MAX_COUNT} bodies, not {count}; lower -n"
        );
        let settings: &settings::Gravity = layer.model.require()?;
        let bodies = gravity::bodies(particles);
        let units = Units::new(&bodies).with_g(settings.g);
        let softening_squared =
            units.softening_squared(layer).context("the scene's model is not gravity")?;
        let is_tree = uses_tree(gpu, settings.method, &bodies)?;
        let forces: Box<dyn Forces> = match is_tree {
            true => Box::new(Tree::new(gpu, count, units, softening_squared, settings.tolerance)?),
            false => Box::new(AllPairs::new(gpu, count, softening_squared, limits)?),
        };
        let mut sources: Vec<_> = bodies.iter().map(|&body| units.source(body)).collect();
        sources.resize(forces.padded_count(), PADDING);
        let tints: Vec<_> = (0..count).map(|index| physics::tint(particles, index)).collect();
        Ok(Self {
            gpu: gpu.clone(),
            kernels: Kernels::new(gpu)?,
            forces,
            push: None,
            settings: settings.clone(),
            is_tree,
            error: None,
            units,
            softening_squared,
            count: count as u32,
            bodies: gpu.upload(&bodies)?,
            velocities: gpu.upload(&gravity::velocities(particles))?,
            residuals: gpu.upload(&gravity::residuals(particles))?,
            sources: gpu.upload(&sources)?,
            fields: gpu.buffer::<Vec4>(count)?,
            tints: gpu.upload(&tints)?,
            flag: gpu.upload(&[0_u32])?,
            shares: gpu::Buffer::zeroed(gpu, count)?,
            sum: Reduction::new(gpu, Operation::Sum, count)?,
            under_way: None,
            primed: false,
            energy: None,
        })
    }

    pub fn among(self, surroundings: &Surroundings) -> Result<Self> {
        Ok(Self { push: Push::new(&self.gpu, surroundings)?, ..self })
    }

    fn for_each_body(&self, kernel: &Kernel, arguments: &[Arg]) -> Result<()> {
        self.gpu.run(kernel, self.count as usize, arguments)
    }

    /// The next slice of finding a quantity. It starts afresh after work on the other one.
    fn find(&mut self, quantity: Quantity) -> Result<Progress> {
        if self.under_way != Some(quantity) {
            self.forces.rewind();
        }
        let progress = self.forces.work(quantity, &self.sources, &self.fields)?;
        self.under_way = (progress == Progress::Partway).then_some(quantity);
        Ok(progress)
    }

    /// Half a step's change of velocity and then, if `drifts`, a whole step's change of position.
    fn kick(&self, step: &Step, drifts: bool) -> Result<()> {
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.velocities),
            Arg::buffer(&self.residuals),
            Arg::buffer(&self.fields),
            Arg::value(&self.count),
            Arg::value(&step.dt),
            Arg::value(&step.pointer),
            Arg::buffer(&self.sources),
            Arg::value(&self.units.scale),
        ];
        match drifts {
            true => self.for_each_body(&self.kernels.kick_drift, &arguments),
            false => self.for_each_body(&self.kernels.kick, &arguments[..7]),
        }
    }

    /// From the depths in the fields. Each pair is in the depths of both its bodies.
    fn total_potential(&self) -> Result<f64> {
        let exponents = self.units.mass_exponents().map(|exponent| -exponent);
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.fields),
            Arg::value(&self.count),
            Arg::value(&exponents),
            self.shares.argument(),
        ];
        self.for_each_body(&self.kernels.energy_shares, &arguments)?;
        let sum = self.sum.compute(&self.shares, self.shares.len())?;
        let unit = 2.0_f64.powi(-exponents[0] - exponents[1]) / f64::from(self.units.scale);
        Ok(0.0 - 0.5 * sum * unit)
    }
}

impl Solver for Gravity {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        self.energy = None;
        if self.primed && self.under_way != Some(Quantity::Acceleration) {
            self.push(step.time, step.dt)?;
            self.kick(step, true)?;
        }
        let is_found = self.find(Quantity::Acceleration)? == Progress::Done;
        if !is_found || !std::mem::replace(&mut self.primed, true) {
            return Ok(Progress::Partway);
        }
        self.kick(step, false)?;
        self.push(step.time + f64::from(step.dt), step.dt)?;
        Ok(Progress::Done)
    }

    fn update_settings(&mut self, Setup { layer, surroundings }: &Setup) -> Result<bool> {
        let same_kernels = |&squared: &f32| (squared == 0.0) == (self.softening_squared == 0.0);
        let Some(squared) = self.units.softening_squared(layer).filter(same_kernels) else {
            return Ok(false);
        };
        let (old, new): (_, &settings::Gravity) = (&self.settings, layer.model.require()?);
        if (new.method, new.tolerance) != (old.method, old.tolerance) {
            return Ok(false);
        }
        self.push = Push::new(&self.gpu, surroundings)?;
        if squared != self.softening_squared {
            (self.primed, self.under_way, self.energy) = (false, None, None);
        }
        self.softening_squared = squared;
        self.forces.set_softening(squared);
        self.settings = new.clone();
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let bodies = self.gpu.read(&self.bodies, range.clone())?;
        let velocities = self.gpu.read(&self.velocities, range.clone())?;
        let residuals = self.gpu.read::<Residuals>(&self.residuals, range)?;
        Ok(gravity::particles(&bodies, &velocities, &residuals))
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
        let facts = self.settings.facts(self.is_tree);
        let Some(Summary { median, p99 }) = self.error else { return facts };
        facts.with("force_error_median", median).with("force_error_p99", p99)
    }

    fn measure_facts(&mut self) -> Result<()> {
        while self.is_tree && !self.primed {
            self.primed = self.find(Quantity::Acceleration)? == Progress::Done;
        }
        self.error = self.forces.error(&self.sources, &self.fields)?;
        Ok(())
    }

    fn kinetic_energy(&mut self) -> Result<Option<f64>> {
        let exponent = -self.units.mass_exponents()[0];
        let arguments = [
            Arg::buffer(&self.bodies),
            Arg::buffer(&self.velocities),
            Arg::value(&self.count),
            Arg::value(&exponent),
            self.shares.argument(),
        ];
        self.for_each_body(&self.kernels.kinetic_shares, &arguments)?;
        Ok(Some(self.sum.compute(&self.shares, self.shares.len())? * 2.0_f64.powi(-exponent)))
    }

    fn work_on_energy(&mut self) -> Result<Progress> {
        if self.energy.is_none() {
            if self.find(Quantity::Depth)? == Progress::Partway {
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
