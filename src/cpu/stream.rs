//! Runs a stream's twin over every particle, as `kernels/stream_*.cl` run its kernel.

use super::body::{BLOCK, Block, Body, Guise, Twin};
use super::splat::{Brush, Splat};
use super::{emitter::Emitter, flow::Flow};
use crate::particles::{Particles, Vertex};
use crate::plan::{self, overlap, view::View};
use crate::scene::flow::Field;
use crate::step::Step;
use anyhow::{Context, Result, ensure};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::Range;

/// Blocks in one task: enough to make its pixel cache worth filling.
const TASK: usize = 32;

pub struct Stream {
    plan: plan::Stream,
    blocks: Vec<Block>,
}

/// Where a pass sends the particles' looks.
pub enum Target<'a> {
    Nowhere,
    Vertices(&'a mut [Vertex]),
    Splat(&'a Splat, &'a View),
}

/// Calls `$action` with the range of particles of each twin, and the twin.
macro_rules! for_twins {
    ($plan:expr, $steps_done:expr, $step:expr, |$range:ident, $twin:ident| $action:expr) => {
        match $plan {
            plan::Stream::Emitters(plan) => {
                for ($range, rule) in plan.rules($steps_done, $step) {
                    let $twin = &Emitter { rule, plan };
                    $action;
                }
            }
            plan::Stream::Flow(plan) => {
                let $range = 0..plan.count;
                let $twin = &Flow { rule: plan.rule($step), field: plan.field };
                $action;
            }
        }
    };
}

impl Stream {
    pub fn new(plan: plan::Stream, count: usize) -> Result<Self> {
        check(&plan)?;
        let blocks = bytemuck::try_zeroed_vec(count.div_ceil(BLOCK)).ok();
        let mut blocks: Vec<Block> = blocks.context("there is not enough memory; lower -n")?;
        for_twins!(&plan, 0, &Step::default(), |range, twin| {
            blocks.par_iter_mut().enumerate().for_each(|(number, block)| {
                for place in overlap(&range, &(number * BLOCK..(number + 1) * BLOCK)) {
                    block.set(place % BLOCK, twin.start((place - range.start) as u32));
                }
            })
        });
        Ok(Self { plan, blocks })
    }

    pub fn retune(&mut self, plan: plan::Stream) -> Result<()> {
        check(&plan)?;
        self.plan = plan;
        Ok(())
    }

    /// Takes the step if `moves`, and sends the particles to the target.
    pub fn pass(&mut self, step: &Step, moves: bool, target: &mut Target) {
        for_twins!(&self.plan, step.number + u64::from(moves), step, |range, twin| {
            let sweep = Sweep { twin, range, moves };
            let tasks = self.blocks.par_chunks_mut(TASK).enumerate();
            match target {
                Target::Nowhere => tasks.for_each(|task| sweep.run(task, None::<fn(_, _, _)>)),
                Target::Vertices(vertices) => {
                    tasks.zip(vertices.par_chunks_mut(TASK * BLOCK)).for_each(
                        |(task, vertices)| {
                            let store = |at, body: Body, guise| vertices[at] = body.vertex(guise);
                            sweep.run(task, Some(store));
                        },
                    );
                }
                Target::Splat(splat, view) => tasks.for_each(|task| {
                    let mut brush = Brush::new(splat, view);
                    sweep.run(task, Some(|_, body, guise| brush.paint(body, guise)));
                }),
            }
        });
    }

    /// Positions and velocities, as they are before the step `next`.
    pub fn read(&self, wanted: Range<usize>, next: &Step) -> Particles {
        let mut particles = Particles::default();
        for_twins!(&self.plan, next.number, next, |range, twin| {
            for place in overlap(&range, &wanted) {
                let mut body = self.blocks[place / BLOCK].get(place % BLOCK);
                twin.guise(&mut body, (place - range.start) as u32);
                particles.position.push(body.position.into());
                particles.velocity.push(body.velocity.into());
            }
        });
        particles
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

fn check(plan: &plan::Stream) -> Result<()> {
    ensure!(
        !matches!(plan, plan::Stream::Flow(flow) if flow.field == Field::Code),
        "this scene's field is OpenCL C, which the built-in engine cannot run; \
         choose an OpenCL device with --device (`sparkfield doctor` lists them)"
    );
    Ok(())
}

/// The life that each of some particles has left, which no device stores. Empty if none ages.
pub fn lives(plan: &plan::Stream, wanted: &Range<usize>, next: &Step) -> Vec<f32> {
    let plan::Stream::Emitters(plan) = plan else { return Vec::new() };
    let of_source = |(range, rule): (Range<usize>, _)| {
        let twin = Emitter { rule, plan };
        overlap(&range, wanted).map(move |place| twin.life((place - range.start) as u32))
    };
    plan.rules(next.number, next).into_iter().flat_map(of_source).collect()
}

struct Sweep<'a, T> {
    twin: &'a T,
    range: Range<usize>,
    moves: bool,
}

impl<T: Twin> Sweep<'_, T> {
    /// `show` is given each particle's place in the task, while its block is still in the cache.
    fn run(
        &self,
        (task, blocks): (usize, &mut [Block]),
        mut show: Option<impl FnMut(usize, Body, Guise)>,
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
                self.twin.step(block, places.clone(), first);
            }
            let Some(show) = &mut show else { continue };
            for (place, index) in places.zip(first..) {
                let mut body = block.get(place);
                let guise = self.twin.guise(&mut body, index);
                show(number * BLOCK + place, body, guise);
            }
        }
    }
}
