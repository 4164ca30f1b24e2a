//! Runs a stream's CPU reference over every particle, as `kernels/physics/stream/` runs its kernel.

use super::Stream;
use super::block::{BLOCK, Block, Body, Reference};
use crate::particles::{Particles, Vertex};
use crate::physics::Step;
use crate::ranges::overlap;
use crate::splat::Appearance;
use crate::splat::cpu::{Accumulator, Splat};
use crate::view::View;
use anyhow::{Context, Result};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Blocks in one task: enough to make its pixel cache worth filling.
const TASK: usize = 32;

pub struct OnCpu {
    stream: Arc<dyn Stream>,
    blocks: Vec<Block>,
}

/// Where a pass sends the particles' appearance.
pub enum Target<'a> {
    Nowhere,
    Vertices(&'a mut [Vertex]),
    Splat(&'a Splat, &'a View),
}

/// Particles that share their parameters, and the CPU reference that moves them.
pub type CpuBatch<'a> = (Range<usize>, Box<dyn Loops + 'a>);

/// The loops over a batch. They are compiled for each [`Reference`], so that it is inlined.
pub trait Loops {
    fn start_all(&self, blocks: &mut [Block], range: Range<usize>);
    fn pass(&self, blocks: &mut [Block], range: Range<usize>, moves: bool, target: &mut Target);
    /// A particle with its velocity filled in.
    fn complete(&self, body: Body, index: u32) -> Body;
}

impl<T: Reference> Loops for T {
    fn start_all(&self, blocks: &mut [Block], range: Range<usize>) {
        blocks.par_iter_mut().enumerate().for_each(|(number, block)| {
            for place in overlap(&range, &(number * BLOCK..(number + 1) * BLOCK)) {
                block.set(place % BLOCK, self.start((place - range.start) as u32));
            }
        });
    }

    fn pass(&self, blocks: &mut [Block], range: Range<usize>, moves: bool, target: &mut Target) {
        let sweep = Sweep { reference: self, range, moves };
        let tasks = blocks.par_chunks_mut(TASK).enumerate();
        match target {
            Target::Nowhere => tasks.for_each(|task| sweep.run(task, None::<fn(_, _, _)>)),
            Target::Vertices(vertices) => {
                tasks.zip(vertices.par_chunks_mut(TASK * BLOCK)).for_each(|(task, vertices)| {
                    let store = |at, body: Body, appearance| vertices[at] = body.vertex(appearance);
                    sweep.run(task, Some(store));
                });
            }
            Target::Splat(splat, view) => tasks.for_each(|task| {
                let mut accumulator = Accumulator::new(splat, view);
                let paint = |_, body: Body, appearance| {
                    accumulator.paint(body.position, body.velocity, appearance)
                };
                sweep.run(task, Some(paint));
            }),
        }
    }

    fn complete(&self, mut body: Body, index: u32) -> Body {
        self.appearance(&mut body, index);
        body
    }
}

impl OnCpu {
    pub fn new(stream: Arc<dyn Stream>, count: usize) -> Result<Self> {
        let batches = stream.cpu_batches(0, &Step::default())?;
        let blocks = bytemuck::try_zeroed_vec(count.div_ceil(BLOCK)).ok();
        let mut blocks: Vec<Block> = blocks.context("there is not enough memory; lower -n")?;
        for (range, loops) in batches {
            loops.start_all(&mut blocks, range);
        }
        Ok(Self { stream, blocks })
    }

    pub fn update_settings(&mut self, stream: Arc<dyn Stream>) -> Result<()> {
        stream.cpu_batches(0, &Step::default())?;
        self.stream = stream;
        Ok(())
    }

    /// How many particles have escaped and been restarted since this was last called.
    pub fn take_restarts(&self) -> u64 {
        self.stream.restarts().map_or(0, |count| count.swap(0, Relaxed))
    }

    /// Takes the step if `moves`, and sends the particles to the target.
    pub fn pass(&mut self, step: &Step, moves: bool, target: &mut Target) -> Result<()> {
        for (range, loops) in self.stream.cpu_batches(step.number + u64::from(moves), step)? {
            loops.pass(&mut self.blocks, range, moves, target);
        }
        Ok(())
    }

    /// Positions and velocities, as they are before the step `next`.
    pub fn read(&self, wanted: Range<usize>, next: &Step) -> Result<Particles> {
        let mut particles = Particles::default();
        for (range, loops) in self.stream.cpu_batches(next.number, next)? {
            for place in overlap(&range, &wanted) {
                let stored = self.blocks[place / BLOCK].get(place % BLOCK);
                let body = loops.complete(stored, (place - range.start) as u32);
                particles.position.push(body.position.into());
                particles.velocity.push(body.velocity.into());
            }
        }
        Ok(particles)
    }

    pub fn write(&mut self, first: usize, particles: &Particles) {
        for (index, &position) in particles.position.iter().enumerate() {
            let velocity = particles.velocity.get(index).map_or(Vec3::ZERO, |&v| v.into());
            let place = first + index;
            self.blocks[place / BLOCK]
                .set(place % BLOCK, Body { position: position.into(), velocity });
        }
    }
}

struct Sweep<'a, T> {
    reference: &'a T,
    range: Range<usize>,
    moves: bool,
}

impl<T: Reference> Sweep<'_, T> {
    /// `show` is given each particle's place in the task, while its block is still in the cache.
    fn run(
        &self,
        (task, blocks): (usize, &mut [Block]),
        mut show: Option<impl FnMut(usize, Body, Appearance)>,
    ) {
        for (number, block) in blocks.iter_mut().enumerate() {
            let base = (task * TASK + number) * BLOCK;
            let span = overlap(&self.range, &(base..base + BLOCK));
            if span.is_empty() {
                continue;
            }
            let places = span.start - base..span.end - base;
            let first = (span.start - self.range.start) as u32;
            if self.moves {
                self.reference.step(block, places.clone(), first);
            }
            let Some(show) = &mut show else { continue };
            for (place, index) in places.zip(first..) {
                let mut body = block.get(place);
                let appearance = self.reference.appearance(&mut body, index);
                show(number * BLOCK + place, body, appearance);
            }
        }
    }
}
