//! Where the checks run their scenes: the same engine as the window's.

use crate::catalog;
use crate::engine::{Simulation, Source};
use crate::formats::Loaded;
use crate::jobs::{Control, block_on};
use crate::machine::Backend;
use crate::particles::Particles;
use crate::physics::Motion;
use crate::scene::Scene;
use anyhow::{Context, Result, ensure};

pub struct VerifyContext(pub Backend);

/// A check's model has no version for the built-in engine, so the check is left out there.
#[derive(Debug)]
pub struct NeedsOpenCl;

impl std::fmt::Display for NeedsOpenCl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("it needs an OpenCL device")
    }
}

impl std::error::Error for NeedsOpenCl {}

impl VerifyContext {
    pub fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    pub fn can_run(&self, scene: &Scene) -> bool {
        let needs_opencl = |layer| {
            matches!(&catalog::model(layer).motion, Motion::Solver(it) if it.on_cpu.is_none())
                || layer.model.settings().needs_opencl()
        };
        self.0.gpu.is_some() || !scene.layers.iter().any(needs_opencl)
    }

    /// A scene from its own starting state.
    pub fn start(&self, scene: &Scene) -> Result<Run> {
        ensure!(self.can_run(scene), NeedsOpenCl);
        Ok(Run(Simulation::new(&self.0, scene.clone().into())?))
    }

    /// A scene from these particles, which also set its count.
    pub fn start_from(&self, scene: &Scene, particles: &Particles) -> Result<Run> {
        let loaded = Loaded { particles: particles.clone(), ..Loaded::default() };
        let mut source = Source::from(scene.clone());
        source.start_from(0, loaded);
        Ok(Run(Simulation::new(&self.0, source)?))
    }
}

/// A simulation that is small enough to read whole.
pub struct Run(Simulation);

impl Run {
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        self.0.advance(steps.try_into()?).map(drop)
    }

    /// Goes on to the step that is nearest to a time.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        self.advance(((time - self.0.time()) / f64::from(self.0.scene().step())).round() as u64)
    }

    /// Fails if the simulation has blown up.
    pub fn check(&mut self) -> Result<()> {
        self.0.check()
    }

    pub fn time(&self) -> f64 {
        self.0.time()
    }

    pub fn gauges(&mut self) -> Result<Vec<f64>> {
        Ok(block_on(self.0.read_gauges())?.into_iter().map(|(_, value)| value).collect())
    }

    pub fn read(&mut self) -> Result<Particles> {
        self.0.read(0..self.0.scene().count())
    }

    pub fn potential_energy(&mut self) -> Result<f64> {
        block_on(self.0.potential_energy(None, &Control::default()))?
            .context("the model has no potential energy")
    }
}
