//! The CPU reference for `leapfrog.cl` and `pairs.cl` in `kernels/models/gravity`. Four targets at
//! a time share the lanes of a vector.

use super::params::{self as gravity, Residuals, Units};
use super::settings;
use crate::particles::{Particles, Vertex};
use crate::physics::Setup;
use crate::physics::surroundings::Surroundings;
use crate::physics::{self, CpuSolver, Facts, Progress, Solver, Step, pointer};
use crate::scene::Layer;
use anyhow::{Context, Result};
use glam::{DVec4, Vec3, Vec4};
use rayon::prelude::*;
use std::ops::Range;

const LANES: usize = 4;
/// The pairs of one thread in one slice: a few milliseconds' work.
const SLICE_PAIRS: usize = 4 << 20;
/// The fewest pairs that are worth a thread.
const THREAD_PAIRS: usize = 1 << 16;

pub struct Gravity {
    facts: Facts,
    surroundings: Surroundings,
    units: Units,
    softening_squared: f32,
    bodies: Vec<Vec4>,
    velocities: Vec<Vec4>,
    residuals: Vec<Residuals>,
    accelerations: Vec<Vec3>,
    sources: Vec<Vec4>,
    tints: Vec<[u8; 4]>,
    /// The accelerations are those of the positions at the start of the step.
    primed: bool,
    /// The targets whose accelerations are summed so far.
    pulled: usize,
    /// The targets whose potential energy is summed so far, and that sum.
    energy: (usize, f64),
}

impl Gravity {
    pub fn new(layer: &Layer, particles: &Particles) -> Result<Self> {
        let bodies = gravity::bodies(particles);
        let settings: &settings::Gravity = layer.model.require()?;
        let units = Units::new(&bodies).with_g(settings.g);
        Ok(Self {
            facts: settings.facts(false),
            surroundings: Surroundings::default(),
            units,
            softening_squared: units
                .softening_squared(layer)
                .context("the scene's model is not gravity")?,
            velocities: gravity::velocities(particles),
            residuals: gravity::residuals(particles),
            accelerations: vec![Vec3::ZERO; bodies.len()],
            sources: bodies.iter().map(|&body| units.source(body)).collect(),
            tints: (0..bodies.len()).map(|index| physics::tint(particles, index)).collect(),
            bodies,
            primed: false,
            pulled: 0,
            energy: (0, 0.0),
        })
    }

    pub fn among(self, surroundings: &Surroundings) -> Result<Self> {
        surroundings.check_without_opencl()?;
        Ok(Self { surroundings: surroundings.clone(), ..self })
    }

    /// The targets of the slice that starts at `first`, and the fewest vectors of them for a thread.
    fn slice(&self, first: usize) -> (Range<usize>, usize) {
        let pairs = LANES * self.bodies.len().max(1);
        let targets = LANES * SLICE_PAIRS.div_ceil(pairs) * rayon::current_num_threads();
        (first..(first + targets).min(self.bodies.len()), THREAD_PAIRS.div_ceil(pairs))
    }

    fn kick(&mut self, step: &Step) {
        for (index, [_, residual]) in self.residuals.iter_mut().enumerate() {
            let push = pointer::force(&step.pointer, self.bodies[index].truncate());
            let change = (self.accelerations[index] + push) * (0.5 * step.dt);
            add_compensated(&mut self.velocities[index], change, residual);
        }
    }

    /// Half a step of the scene's forces, as in `push.cl`.
    fn push(&mut self, time: f64, dt: f32) {
        let (forces, half_dt) = (&self.surroundings.forces, 0.5 * dt);
        if forces.is_empty() {
            return;
        }
        for (index, [_, residual]) in self.residuals.iter_mut().enumerate() {
            let (position, velocity) = (self.bodies[index].truncate(), &mut self.velocities[index]);
            let push = forces.acceleration(position, velocity.truncate(), time as f32, half_dt);
            add_compensated(velocity, push * half_dt, residual);
        }
    }

    fn drift(&mut self, dt: f32) {
        for (index, [residual, _]) in self.residuals.iter_mut().enumerate() {
            let body = &mut self.bodies[index];
            add_compensated(body, self.velocities[index].truncate() * dt, residual);
            self.sources[index] = self.units.source(*body);
        }
        self.energy = (0, 0.0);
    }
}

/// Adds to the first three lanes, and keeps in `residual` what rounding leaves out (Kahan 1965).
fn add_compensated(sum: &mut Vec4, change: Vec3, residual: &mut Vec3) {
    let whole = change + *residual;
    let total = sum.truncate() + whole;
    *residual = whole - (total - sum.truncate());
    *sum = total.extend(sum.w);
}

/// `Vec4::sqrt` takes the lanes one by one, and becomes one instruction only when fully optimised.
#[inline(always)]
fn sqrt(value: Vec4) -> Vec4 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    return unsafe { std::arch::x86_64::_mm_sqrt_ps(value.into()) }.into();
    #[cfg(not(target_arch = "x86_64"))]
    value.sqrt()
}

/// Up to four targets.
struct Targets {
    x: Vec4,
    y: Vec4,
    z: Vec4,
    softening_squared: Vec4,
}

impl Targets {
    fn new(targets: &[Vec4], softening_squared: f32) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            Vec4::from_array(std::array::from_fn(|lane| targets[lane.min(targets.len() - 1)][axis]))
        });
        Self { x, y, z, softening_squared: Vec4::splat(softening_squared) }
    }

    /// The offsets to a source along each axis, and 1/r, which is 0 at the same place.
    #[inline(always)]
    fn towards(&self, source: Vec4) -> (Vec4, Vec4, Vec4, Vec4) {
        let (dx, dy, dz) = (source.x - self.x, source.y - self.y, source.z - self.z);
        let squared = self.softening_squared + dx * dx + dy * dy + dz * dz;
        let coincide = squared.cmplt(Vec4::splat(f32::MIN_POSITIVE));
        (dx, dy, dz, Vec4::select(coincide, Vec4::ZERO, Vec4::ONE / sqrt(squared)))
    }

    fn pull(&self, sources: &[Vec4], accelerations: &mut [Vec3]) {
        // Batches are added up in `f64`, which keeps rounding small at any count.
        let batch_len = if sources.len() <= gravity::MOST_COMPENSATED { 1 } else { 1024 };
        let mut sums = [DVec4::ZERO; 3];
        for batch in sources.chunks(batch_len) {
            let (mut ax, mut ay, mut az) = (Vec4::ZERO, Vec4::ZERO, Vec4::ZERO);
            for &source in batch {
                let (dx, dy, dz, inverse) = self.towards(source);
                let strength = (source.w * inverse) * (inverse * inverse);
                ax += strength * dx;
                ay += strength * dy;
                az += strength * dz;
            }
            sums = [sums[0] + ax.as_dvec4(), sums[1] + ay.as_dvec4(), sums[2] + az.as_dvec4()];
        }
        for (lane, acceleration) in accelerations.iter_mut().enumerate() {
            *acceleration = Vec3::from(sums.map(|sum| sum[lane] as f32));
        }
    }

    /// The sum of m/r for each target over the sources after it. `sources` starts with the targets.
    fn depths(&self, sources: &[Vec4]) -> [f64; LANES] {
        let (own, later) = sources.split_at(LANES.min(sources.len()));
        let mut sums = DVec4::ZERO;
        for (index, &source) in own.iter().enumerate() {
            let before = Vec4::new(0.0, 1.0, 2.0, 3.0).cmplt(Vec4::splat(index as f32));
            sums += Vec4::select(before, source.w * self.towards(source).3, Vec4::ZERO).as_dvec4();
        }
        for batch in later.chunks(32) {
            let mut sum = Vec4::ZERO;
            for &source in batch {
                sum += source.w * self.towards(source).3;
            }
            sums += sum.as_dvec4();
        }
        sums.to_array()
    }
}

impl Solver for Gravity {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        if self.primed && self.pulled == 0 {
            self.push(step.time, step.dt);
            self.kick(step);
            self.drift(step.dt);
        }
        let (range, least) = self.slice(self.pulled);
        let sums = self.accelerations[range.clone()].par_chunks_mut(LANES);
        sums.zip(self.sources[range.clone()].par_chunks(LANES)).with_min_len(least).for_each(
            |(sums, targets)| {
                Targets::new(targets, self.softening_squared).pull(&self.sources, sums)
            },
        );
        self.pulled = if range.end < self.bodies.len() { range.end } else { 0 };
        if self.pulled > 0 || !std::mem::replace(&mut self.primed, true) {
            return Ok(Progress::Partway);
        }
        self.kick(step);
        self.push(step.time + f64::from(step.dt), step.dt);
        Ok(Progress::Done)
    }

    fn update_settings(&mut self, Setup { layer, surroundings }: &Setup) -> Result<bool> {
        let Some(squared) = self.units.softening_squared(layer) else { return Ok(false) };
        surroundings.check_without_opencl()?;
        self.surroundings = surroundings.clone();
        if squared != self.softening_squared {
            (self.primed, self.energy) = (false, (0, 0.0));
        }
        self.softening_squared = squared;
        self.facts = layer.model.require::<settings::Gravity>()?.facts(false);
        Ok(true)
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        let (bodies, velocities) = (&self.bodies[range.clone()], &self.velocities[range.clone()]);
        Ok(gravity::particles(bodies, velocities, &self.residuals[range]))
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.bodies.iter().chain(&self.velocities).all(|value| value.is_finite()))
    }

    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    fn work_on_energy(&mut self) -> Result<Progress> {
        let (range, least) = self.slice(self.energy.0);
        let firsts = range.clone().into_par_iter().step_by(LANES).with_min_len(least);
        let energies = firsts.map(|first| {
            let sources = &self.sources[first..];
            let depths = Targets::new(sources, self.softening_squared).depths(sources);
            let bodies = self.bodies[first..].iter().zip(depths);
            bodies.map(|(body, depth)| f64::from(body.w) * depth).sum()
        });
        // Added in order, so that the sum does not depend on the threads.
        let energies: Vec<f64> = energies.collect();
        self.energy = (range.end, energies.iter().fold(self.energy.1, |sum, part| sum - part));
        Ok(if range.end < self.bodies.len() { Progress::Partway } else { Progress::Done })
    }

    fn potential_energy(&mut self) -> Result<Option<f64>> {
        while self.work_on_energy()? == Progress::Partway {}
        Ok(Some(self.energy.1 / f64::from(self.units.scale)))
    }
}

impl CpuSolver for Gravity {
    fn publish(&mut self, vertices: &mut [Vertex]) {
        for (index, vertex) in vertices.iter_mut().enumerate() {
            *vertex = Vertex {
                position: self.bodies[index].truncate().into(),
                level: 1.0,
                velocity: self.velocities[index].truncate().into(),
                tint: self.tints[index],
            };
        }
    }
}
