//! What the grid asks of a model, and the form in which the grid's models keep their particles.

use super::material::Material;
use crate::gpu::grid::{CROWD_LIMIT, GridLayout, tagged};
use crate::particles::{Particles, WAITING};
use crate::scene::Layer;
use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use glam::{Vec3, Vec4};
use std::ops::Range;

/// What the grid needs of a model. The type itself is what its kernels take as their constants.
pub trait GridModel: Pod + Send + Sync {
    /// How many `Vec4`s a particle remembers from one step to the next.
    const SLOTS: usize = 0;
    /// The crowding of a particle that has not yet had a step.
    const FRESH: f32;
    /// The crowdings at which a vertex's level is 0 and 1.
    const LEVELS: [f32; 2] = [0.0, 1.0];

    /// `None` if the scene has another model.
    fn new(layer: &Layer, count: usize) -> Option<(Self, Space)>;

    /// `None` if the particles are in no tank.
    fn material(_layer: &Layer, _count: usize) -> Option<Material> {
        None
    }

    /// In kg/m³ and Pa, for a model that has a material, from a particle's `extra` values.
    fn density_and_pressure(&self, material: &Material, _extra: &[f32]) -> (f32, f32) {
        (material.density, 0.0)
    }
}

/// Where a model's particles are, and how they search it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    pub low: Vec3,
    pub high: Vec3,
    /// Particles closer than this are neighbours.
    pub reach: f32,
    /// Into how many cells a reach is cut along x. More fit a search better, in a larger table.
    pub split: u32,
    /// The keys that make the space larger.
    pub keys: &'static str,
}

impl Space {
    pub fn layout(&self, count: usize) -> GridLayout {
        GridLayout::new(self.low..self.high, self.reach, self.split, count)
    }
}

/// A particle that is faster than this jumps past its neighbours, and counts as a blow-up.
pub fn top_speed(layout: &GridLayout, layer: &Layer) -> f32 {
    (4.0 * layout.reach / layer.step()).min(1e18)
}

/// A model's constants and grid, once its particles are known to fit.
pub fn admit<R: GridModel>(layer: &Layer, particles: &Particles) -> Result<(R, GridLayout)> {
    ensure!(!particles.is_empty(), "there are no particles to simulate");
    let (rules, space) = R::new(layer, particles.len()).context("the scene has another model")?;
    let layout = space.layout(particles.len());
    let present = || particles.position.iter().filter(|&&point| point != WAITING);
    let points = || present().map(|&point| Vec3::from(point)).filter(|p| p.is_finite());
    let (low, high) =
        points().fold((space.low, space.high), |(low, high), p| (low.min(p), high.max(p)));
    if (low, high) != (space.low, space.high) {
        bail!(
            "the particles need a space from {low} to {high}, but it runs from {} to {}; set {}",
            space.low,
            space.high,
            space.keys
        );
    }
    if !layer.file.is_empty() {
        let mut counts = vec![0_u32; layout.table_len()];
        points().for_each(|point| counts[layout.cell(point) as usize] += 1);
        let most = counts.into_iter().max().unwrap_or(0);
        ensure!(
            most <= CROWD_LIMIT,
            "{most} particles share one cell of the grid, and the limit is {CROWD_LIMIT}; \
             spread them out, or fit {} to them",
            space.keys
        );
    }
    Ok((rules, layout))
}

/// A model's new constants, if it can take them on in the grid that it has.
pub fn updated<R: GridModel>(layer: &Layer, count: usize, layout: &GridLayout) -> Option<R> {
    let (rules, space) = R::new(layer, count)?;
    (space.layout(count) == *layout).then_some(rules)
}

/// A particle's position and tag.
pub fn position(particles: &Particles, id: usize) -> Vec4 {
    tagged(particles.position[id].into(), id)
}

/// A particle's `extra` values, if it has been in this model before: its crowding, then its memory.
#[inline]
fn saved<R: GridModel>(particles: &Particles, id: usize) -> Option<&[f32]> {
    let (width, own) = (particles.extra_width(), 1 + 4 * R::SLOTS);
    // Checkpoints of version 1 lack a grain's last slot, which no step reads.
    (width == own || width + 4 == own).then(|| &particles.extra[id * width..][..width])
}

/// A particle's velocity and crowding.
#[inline]
pub fn velocity<R: GridModel>(particles: &Particles, id: usize) -> Vec4 {
    let crowding = saved::<R>(particles, id).map_or(R::FRESH, |extra| extra[0]);
    Vec3::from(particles.velocity.get(id).copied().unwrap_or_default()).extend(crowding)
}

/// One slot of what a particle remembers.
#[inline]
pub fn memory<R: GridModel>(particles: &Particles, id: usize, slot: usize) -> Vec4 {
    let values = saved::<R>(particles, id).and_then(|extra| extra.get(1 + 4 * slot..5 + 4 * slot));
    values.map_or(Vec4::ZERO, Vec4::from_slice)
}

/// Makes room for `count` more particles.
pub fn reserve<R: GridModel>(particles: &mut Particles, count: usize) {
    particles.position.reserve(count);
    particles.velocity.reserve(count);
    particles.extra.reserve(count * (1 + 4 * R::SLOTS));
}

/// Appends a particle to the neutral form.
pub fn push(particles: &mut Particles, position: Vec4, velocity: Vec4, memory: &[Vec4]) {
    particles.position.push(position.truncate().into());
    particles.velocity.push(velocity.truncate().into());
    particles.extra.push(velocity.w);
    particles.extra.extend_from_slice(bytemuck::cast_slice(memory));
}

/// Appends a particle that waits in the pool.
pub fn push_waiting<R: GridModel>(particles: &mut Particles) {
    particles.position.push(WAITING);
    particles.velocity.push([0.0; 3]);
    particles.extra.extend(std::iter::repeat_n(0.0, 1 + 4 * R::SLOTS));
}

/// How far a step has come. A step is some passes over all the particles, each cut into slices.
pub struct Slices {
    count: usize,
    passes: usize,
    /// The most particles in a slice.
    pub size: usize,
    pass: usize,
    first: usize,
}

impl Slices {
    pub fn new(count: usize, passes: usize, size: usize) -> Self {
        Self { count, passes, size, pass: 0, first: 0 }
    }

    /// The next pass, and the particles to do.
    pub fn advance(&mut self) -> (usize, Range<usize>) {
        let slice = (self.pass, self.first..self.count.min(self.first + self.size));
        self.first = slice.1.end % self.count;
        self.pass = (self.pass + usize::from(self.first == 0)) % self.passes;
        slice
    }

    pub fn is_between_steps(&self) -> bool {
        (self.pass, self.first) == (0, 0)
    }

    /// Whether to stop between slices. With few particles a whole step is short enough.
    pub fn pauses(&self) -> bool {
        self.count > self.size
    }
}
