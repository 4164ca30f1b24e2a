//! The CPU reference for `kernels/models/cloud/cloud.cl`.

use super::params::{self as cloud, Heights, MOST_SWINGING, Spring, Swing};
use crate::particles::{CHUNK, Particles, Vertex};
use crate::physics::{CpuSolver, Pointer, Progress, Setup, Solver, Step, pointer};
use crate::random::Random;
use crate::scene::Layer;
use anyhow::{Context, Result};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;

/// In pointer radii; points farther from its line are left alone.
const REACH: f32 = 3.0;
/// The fewest points that are worth a thread.
const BATCH: usize = 4096;

pub struct Cloud {
    spring: Spring,
    heights: Heights,
    homes: Vec<[f32; 3]>,
    /// These three may be empty.
    velocities: Vec<[f32; 3]>,
    colors: Vec<[u8; 3]>,
    swings: Vec<Swing>,
    has_moved: bool,
    /// The points that have taken the current step.
    done: usize,
}

impl Cloud {
    pub fn new(layer: &Layer, particles: &Particles) -> Result<Self> {
        let homes = cloud::homes(particles).into_owned();
        Ok(Self {
            spring: Spring::new(layer).context("the scene is not a cloud")?,
            heights: Heights::new(&homes),
            homes,
            velocities: cloud::velocities(particles).to_vec(),
            colors: particles.color.clone(),
            swings: cloud::swings(particles),
            has_moved: false,
            done: 0,
        })
    }
}

fn push(spring: &Spring, pointer: &Pointer, position: Vec3, point: u32) -> Vec3 {
    if !pointer.is_active() {
        return Vec3::ZERO;
    }
    let offset = (position - Vec3::from(pointer.position)) / (REACH * pointer.radius);
    let weight = 1.0 - offset.cross(pointer.axis.into()).length_squared();
    if weight > 0.0 {
        let force = pointer::force(pointer, position) * weight;
        force + Random::new(spring.seed, point, 0).in_ball() * (spring.scatter * force.length())
    } else {
        Vec3::ZERO
    }
}

fn advance(spring: &Spring, swing: Swing, force: Vec3, dt: f32) -> Swing {
    let turn = spring.frequency * dt;
    let motion = swing.motion + (force * dt - swing.offset * (spring.frequency * turn));
    let motion = motion / (1.0 + turn * (2.0 * spring.damping + turn));
    let offset = swing.offset + motion * dt;
    let amplitude = offset.abs() + motion.abs() / spring.frequency;
    let rests = force == Vec3::ZERO && amplitude.cmplt(Vec3::splat(spring.rest)).all();
    if rests { Swing::default() } else { Swing { offset, motion } }
}

impl Solver for Cloud {
    fn work(&mut self, step: &Step) -> Result<Progress> {
        let count = self.homes.len();
        if self.swings.is_empty() && step.pointer.is_active() && count <= MOST_SWINGING {
            self.swings = vec![Swing::default(); count];
        }
        self.has_moved = !self.swings.is_empty();
        let (first, end) = (self.done, (self.done + CHUNK).min(self.swings.len()));
        let points = self.swings[first..end].par_iter_mut().zip(&self.homes[first..end]);
        points.enumerate().with_min_len(BATCH).for_each(|(index, (swing, home))| {
            let position = Vec3::from(*home) + swing.offset;
            let force = push(&self.spring, &step.pointer, position, (first + index) as u32);
            *swing = advance(&self.spring, *swing, force, step.dt);
        });
        self.done = if end < self.swings.len() { end } else { 0 };
        if self.done > 0 {
            return Ok(Progress::Partway);
        }
        if !step.pointer.is_active() && self.swings.iter().all(|it| *it == Swing::default()) {
            self.swings = Vec::new();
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
        let velocities = self.velocities.get(range.clone()).unwrap_or_default().to_vec();
        let swings = self.swings.get(range.clone()).unwrap_or_default();
        Ok(cloud::particles(self.homes[range].to_vec(), velocities, swings))
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.swings.par_iter().with_min_len(BATCH).all(|swing| swing.offset.is_finite()))
    }
}

impl CpuSolver for Cloud {
    fn publish(&mut self, vertices: &mut [Vertex]) {
        let points = vertices.par_iter_mut().zip(&self.homes).enumerate().with_min_len(BATCH);
        points.for_each(|(index, (vertex, &home))| {
            let swing = self.swings.get(index).copied().unwrap_or_default();
            let velocity = self.velocities.get(index).copied().unwrap_or_default();
            let [red, green, blue] = self.colors.get(index).copied().unwrap_or([255; 3]);
            *vertex = Vertex {
                position: (Vec3::from(home) + swing.offset).into(),
                level: self.heights.level(home),
                velocity: (Vec3::from(velocity) + swing.motion).into(),
                tint: [red, green, blue, 0],
            };
        });
    }
}
