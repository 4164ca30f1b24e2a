//! The CPU reference for `kernels/models/cloud/cloud.cl`.

use super::params::{self as cloud, Spring, Swing};
use crate::particles::{CHUNK, Particles, Vertex};
use crate::physics::Setup;
use crate::physics::{CpuSolver, Pointer, Progress, Solver, Step, pointer};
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
    homes: Vec<Vertex>,
    swings: Vec<Swing>,
    /// The points that have taken the current step.
    done: usize,
}

impl Cloud {
    pub fn new(layer: &Layer, particles: &Particles) -> Result<Self> {
        Ok(Self {
            spring: Spring::new(layer).context("the scene is not a cloud")?,
            homes: cloud::homes(particles).collect(),
            swings: cloud::swings(particles).collect(),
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
        let (first, end) = (self.done, (self.done + CHUNK).min(self.homes.len()));
        let points = self.swings[first..end].par_iter_mut().zip(&self.homes[first..end]);
        points.enumerate().with_min_len(BATCH).for_each(|(index, (swing, home))| {
            let position = Vec3::from(home.position) + swing.offset;
            let force = push(&self.spring, &step.pointer, position, (first + index) as u32);
            *swing = advance(&self.spring, *swing, force, step.dt);
        });
        self.done = if end < self.homes.len() { end } else { 0 };
        Ok(if self.done == 0 { Progress::Done } else { Progress::Partway })
    }

    fn update_settings(&mut self, Setup { layer, .. }: &Setup) -> Result<bool> {
        Ok(Spring::new(layer).map(|spring| self.spring = spring).is_some())
    }

    fn read(&mut self, range: Range<usize>) -> Result<Particles> {
        Ok(cloud::particles(&self.homes[range.clone()], &self.swings[range]))
    }

    fn is_sound(&mut self) -> Result<bool> {
        Ok(self.swings.par_iter().with_min_len(BATCH).all(|swing| swing.offset.is_finite()))
    }
}

impl CpuSolver for Cloud {
    fn publish(&mut self, vertices: &mut [Vertex]) {
        let points = (vertices, &self.homes, &self.swings).into_par_iter().with_min_len(BATCH);
        points.for_each(|(vertex, home, swing)| {
            let position = (Vec3::from(home.position) + swing.offset).into();
            let velocity = (Vec3::from(home.velocity) + swing.motion).into();
            *vertex = Vertex { position, velocity, ..*home };
        });
    }
}
