//! Particles in the built-in CPU engine.

use super::clock::Stint;
use super::host::{Costs, Host, Output};
use super::smoke::CpuSmoke;
use super::{Backend, memory};
use crate::cpu::stream::{Stream, Target};
use crate::cpu::{self, CpuSolver, splat::Splat};
use crate::particles::{Particles, Vertex};
use crate::plan::{self, pieces, view::View};
use crate::render::{Spare, Subject};
use crate::scene::Scene;
use crate::step::{Solver, Step};
use anyhow::{Context, Result};
use glium::texture::{ClientFormat, RawImage2d};
use glium::{Rect, VertexBuffer};
use std::borrow::Cow;
use std::ops::Range;
use std::time::Instant;

enum Motion {
    Stream(Stream),
    Solver(Box<dyn CpuSolver>),
}

pub struct OnCpu {
    motion: Motion,
    output: Output,
    /// Empty where nothing draws from vertices.
    vertices: Vec<Vertex>,
    /// The vertices are behind the particles or their settings.
    is_stale: bool,
    buffers: Vec<VertexBuffer<Vertex>>,
    splat: Option<((u32, u32), Splat)>,
    image: Spare,
    smoke: Option<CpuSmoke>,
    backend: Backend,
}

impl OnCpu {
    /// `start` is a solver's starting state. A stream makes its own.
    pub fn new(
        backend: &Backend,
        scene: &Scene,
        output: Output,
        start: &Particles,
    ) -> Result<Self> {
        let motion = match plan::Stream::of(scene) {
            Some(plan) => Motion::Stream(Stream::new(plan, scene.count())?),
            None => Motion::Solver(cpu::solver(scene, start)?),
        };
        let count = if memory::has_vertices(scene, output) { scene.count() } else { 0 };
        let vertices =
            bytemuck::try_zeroed_vec(count).ok().context("there is not enough memory; lower -n")?;
        let buffer =
            |part: Range<usize>| Ok(VertexBuffer::empty_dynamic(backend.gl()?, part.len())?);
        let drawn = if output == Output::Points { count } else { 0 };
        Ok(Self {
            motion,
            output,
            vertices,
            is_stale: true,
            buffers: pieces(0..drawn, memory::MOST_VERTICES).map(buffer).collect::<Result<_>>()?,
            splat: None,
            image: Spare::default(),
            smoke: None,
            backend: backend.clone(),
        })
    }
}

impl Host for OnCpu {
    fn run(&mut self, stint: &mut Stint, view: Option<&View>) -> Result<Costs> {
        let started = Instant::now();
        let mut image = None;
        if let Some(view) = view.filter(|_| self.output == Output::Splat) {
            let kept = self.splat.take().filter(|(size, _)| *size == view.size());
            let (_, splat) =
                self.splat.insert(kept.unwrap_or_else(|| (view.size(), Splat::new(view))));
            splat.prepare(view);
            image = Some((splat, view));
        }
        self.is_stale |= stint.steps > 0;
        let mut is_published = false;
        match &mut self.motion {
            Motion::Stream(stream) => {
                is_published = view.is_some() && self.is_stale && image.is_none();
                let mut target = match &image {
                    Some((splat, view)) => Target::Splat(splat, view),
                    None if is_published => Target::Vertices(&mut self.vertices),
                    None => Target::Nowhere,
                };
                stint.stream(|step, moves, shows| {
                    let mut nowhere = Target::Nowhere;
                    stream.pass(step, moves, if shows { &mut target } else { &mut nowhere });
                    Ok(())
                })?;
            }
            Motion::Solver(solver) => {
                self.is_stale |= stint.solve(solver.as_mut(), &|| Ok(()))?;
                if view.is_some() && self.is_stale && stint.clock.is_between_steps() {
                    solver.publish(&mut self.vertices);
                    is_published = true;
                }
                if let Some((splat, view)) = &image {
                    splat.add_vertices(&self.vertices, view);
                }
            }
        }
        self.is_stale &= !is_published;
        let texels = image.map(|(splat, view)| (splat.resolve(view), view.size()));
        let mut kernel = started.elapsed();
        if let Some(view) = view.filter(|_| self.output == Output::Smoke) {
            let (smoke, gathering) = CpuSmoke::new(self.backend.gl()?, &self.vertices, view)?;
            (self.smoke, kernel) = (Some(smoke), kernel + gathering);
        }

        if let Some((texels, (width, height))) = texels {
            let data = Cow::Borrowed(bytemuck::cast_slice::<_, u16>(texels));
            let raw = RawImage2d { data, width, height, format: ClientFormat::F16F16F16F16 };
            let whole = Rect { left: 0, bottom: 0, width, height };
            self.image.sized(self.backend.gl()?, (width, height))?.write(whole, raw);
        } else if is_published {
            for (buffer, part) in
                self.buffers.iter().zip(self.vertices.chunks(memory::MOST_VERTICES))
            {
                buffer.write(part);
            }
        }
        Ok(Costs { kernel, release: started.elapsed() - kernel, ..Costs::default() })
    }

    fn show(&self, draw: &mut dyn FnMut(Subject) -> Result<()>) -> Result<()> {
        if let Some(smoke) = &self.smoke {
            return draw(smoke.subject());
        }
        draw(match self.image.get() {
            Some(image) => Subject::Light(image),
            None => Subject::Points(self.buffers.iter().map(Into::into).collect()),
        })
    }

    fn read(&mut self, range: Range<usize>, next: &Step) -> Result<Particles> {
        match &mut self.motion {
            Motion::Stream(stream) => Ok(stream.read(range, next)),
            Motion::Solver(solver) => solver.read(range),
        }
    }

    fn write(&mut self, first: usize, particles: &Particles, _: &Step) -> Result<()> {
        if let Motion::Stream(stream) = &mut self.motion {
            stream.write(first, particles);
        }
        Ok(())
    }

    fn retune(&mut self, scene: &Scene) -> Result<bool> {
        self.is_stale = true;
        match (&mut self.motion, plan::Stream::of(scene)) {
            (Motion::Stream(stream), Some(plan)) => stream.retune(plan).map(|()| true),
            (Motion::Solver(solver), None) => solver.retune(scene),
            _ => Ok(false),
        }
    }

    fn solver(&mut self) -> Option<&mut dyn Solver> {
        match &mut self.motion {
            Motion::Stream(_) => None,
            Motion::Solver(solver) => Some(solver.as_mut()),
        }
    }
}
