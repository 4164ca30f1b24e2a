//! Particles on an OpenCL device, and their hand-over to OpenGL.

use super::clock::Stint;
use super::host::{Costs, Host, Output};
use super::smoke::DeviceSmoke;
use super::{Backend, memory};
use crate::compute::splat::Splat;
use crate::compute::stream_points::{StreamPoints, Vertices};
use crate::compute::stream_splat::StreamSplat;
use crate::compute::{self, DeviceSolver, Gpu};
use crate::machine::Shared;
use crate::particles::{Particles, Vertex};
use crate::plan::{self, pieces, view, view::View};
use crate::render::Subject;
use crate::scene::Scene;
use crate::step::{Solver, Step};
use anyhow::{Context, Result};
use ocl::Buffer;
use ocl_share::{BufferId, Flow, Format, ObjectId, Shape, TextureId};
use std::ops::Range;

/// From this count a stream waits for each step of a frame, to see how long it took.
const SLOW_COUNT: usize = 1 << 20;

enum Motion {
    /// A stream that lives in the vertex buffers.
    InPlace(StreamPoints),
    /// A stream that lives in planes of its own.
    Planes(StreamSplat),
    Solver(Box<dyn DeviceSolver>),
}

/// The vertex buffers: shared with OpenGL, private, or none at all.
struct Store {
    shared: Vec<Shared<BufferId<Vertex>>>,
    private: Vec<Buffer<u8>>,
    chunk_len: usize,
    count: usize,
    backend: Backend,
}

/// The splat renderer's counters, and the texture that they are resolved into.
struct Image {
    splat: Splat,
    texture: Shared<TextureId>,
    size: (u32, u32),
}

pub struct OnDevice {
    motion: Motion,
    output: Output,
    /// The vertices are behind the particles or their settings.
    is_stale: bool,
    image: Option<Image>,
    smoke: Option<DeviceSmoke>,
    gpu: Gpu,
    store: Store,
}

impl Store {
    fn new(backend: &Backend, gpu: &Gpu, scene: &Scene, output: Output) -> Result<Self> {
        let count = if memory::has_vertices(scene, output) { scene.count() } else { 0 };
        let chunk_len = memory::vertices_per_buffer(backend);
        let mut store = Self {
            shared: Vec::new(),
            private: Vec::new(),
            chunk_len,
            count,
            backend: backend.clone(),
        };
        for part in pieces(0..count, chunk_len) {
            if output == Output::Points {
                store
                    .shared
                    .push(backend.create(|share| {
                        share.create_buffer("particles", part.len(), Flow::ToGl)
                    })?);
            } else {
                store.private.push(gpu.buffer::<Vertex>(part.len())?);
            }
        }
        Ok(store)
    }

    /// Runs `work` while OpenCL holds the vertices and the texture's texels.
    fn holding<T>(
        &self,
        texture: Option<TextureId>,
        work: impl FnOnce(Vertices, Option<&Buffer<u8>>) -> Result<T>,
    ) -> Result<(T, Costs)> {
        let ids = self.shared.iter().map(|buffer| buffer.id.into()).chain(texture.map(Into::into));
        let ids: Vec<ObjectId> = ids.collect();
        let (chunk_len, count) = (self.chunk_len, self.count);
        let mut buffers: Vec<&Buffer<u8>> = self.private.iter().collect();
        let Some(mut share) = self.backend.share_mut().filter(|_| !ids.is_empty()) else {
            return Ok((
                work(Vertices { buffers: &buffers, chunk_len, count }, None)?,
                Costs::default(),
            ));
        };
        let guard = share.acquire(&ids)?;
        for buffer in &self.shared {
            buffers.push(guard.buffer(buffer.id)?);
        }
        let texels = texture.map(|id| guard.texels(id)).transpose()?;
        let result = work(Vertices { buffers: &buffers, chunk_len, count }, texels)?;
        let handover = guard.release()?;
        Ok((
            result,
            Costs { acquire: handover.acquire, release: handover.release, ..Costs::default() },
        ))
    }
}

impl OnDevice {
    /// `start` is a solver's starting state. A stream makes its own.
    pub fn new(
        backend: &Backend,
        gpu: &Gpu,
        scene: &Scene,
        output: Output,
        start: &Particles,
    ) -> Result<Self> {
        let store = Store::new(backend, gpu, scene, output)?;
        let motion = match plan::Stream::of(scene) {
            Some(plan) if store.count > 0 => {
                let stream = StreamPoints::new(gpu, plan)?;
                store.holding(None, |vertices, _| stream.start(vertices))?;
                Motion::InPlace(stream)
            }
            Some(plan) => {
                let layout = memory::layout(scene, &plan, output);
                Motion::Planes(StreamSplat::new(
                    gpu,
                    plan,
                    layout,
                    scene.count(),
                    view::spots(scene),
                )?)
            }
            None => Motion::Solver(compute::solver(gpu, scene, start)?),
        };
        // Many drivers only find out at first use that memory has run out.
        gpu.finish()?;
        Ok(Self {
            motion,
            output,
            is_stale: true,
            image: None,
            smoke: None,
            gpu: gpu.clone(),
            store,
        })
    }

    fn prepare_image(&mut self, view: &View) -> Result<()> {
        let size = view.size();
        self.image.take_if(|image| image.size != size);
        if let Some(image) = &mut self.image {
            return image.splat.prepare(view);
        }
        let shape = Shape::D2(size.0, size.1);
        let texture = self.store.backend.create(|share| {
            share.create_staged_texture("splat image", shape, Format::Rgba16F, Flow::ToGl)
        })?;
        self.image = Some(Image { splat: Splat::new(&self.gpu, view)?, texture, size });
        Ok(())
    }
}

impl Host for OnDevice {
    fn run(&mut self, stint: &mut Stint, view: Option<&View>) -> Result<Costs> {
        if let Some(view) = view.filter(|_| self.output == Output::Splat) {
            self.prepare_image(view)?;
        }
        if let Some(view) = view.filter(|_| self.output == Output::Smoke) {
            DeviceSmoke::prepare(&mut self.smoke, &self.store.backend, &self.gpu, view)?;
        }
        let Self { motion, gpu, store, image, smoke, is_stale, .. } = self;
        let image = image.as_ref().zip(view);
        let splat = image.map(|(image, view)| (&image.splat, view));
        gpu.take_launches();

        // Work on private memory comes first, so that the shared objects are held briefly.
        let pace = |count: usize, is_last: bool| {
            if is_last || count < SLOW_COUNT { Ok(()) } else { gpu.finish() }
        };
        let mut touches_vertices = false;
        match motion {
            Motion::Planes(stream) => stint.stream(|step, moves, shows| {
                stream.pass(step, moves, splat.filter(|_| shows))?;
                pace(stream.count(), shows)
            })?,
            Motion::Solver(solver) => {
                *is_stale |= stint.solve(solver.as_mut(), &|| gpu.finish())?;
                touches_vertices = *is_stale && view.is_some() && stint.clock.is_between_steps();
            }
            Motion::InPlace(_) => touches_vertices = *is_stale || stint.steps > 0,
        }

        let mut costs = Costs::default();
        if touches_vertices || image.is_some() {
            // The hand-over gives OpenGL a turn, which must not break into a long kernel.
            gpu.finish()?;
            let texture = image.map(|(image, _)| image.texture.id);
            ((), costs) = store.holding(texture, |vertices, texels| {
                match motion {
                    Motion::InPlace(stream) if touches_vertices => {
                        stint.stream(|step, moves, shows| {
                            if moves {
                                stream.step(vertices, step)
                            } else {
                                stream.dress(vertices, step)
                            }?;
                            pace(vertices.count, shows)
                        })?
                    }
                    Motion::Solver(solver) if touches_vertices => {
                        solver.publish(vertices.buffers[0])?
                    }
                    _ => {}
                }
                if let Some(((splat, view), texels)) = splat.zip(texels) {
                    for (buffer, _, part) in vertices.parts(0..vertices.count) {
                        splat.add_vertices(buffer, part.len(), view)?;
                    }
                    splat.resolve(view, texels)?;
                }
                Ok(())
            })?;
            *is_stale &= !touches_vertices;
        }
        if let Some((smoke, view)) = smoke.as_mut().zip(view) {
            (costs, _) = store.holding(None, |vertices, _| smoke.fill(vertices, view.palette))?;
        }
        // This also bounds the frames in flight, where nothing was handed over.
        gpu.finish()?;
        costs.kernel =
            gpu.take_launches().and_then(|launches| launches.duration()).unwrap_or_default();
        Ok(costs)
    }

    fn show(&self, draw: &mut dyn FnMut(Subject) -> Result<()>) -> Result<()> {
        if let Some(smoke) = &self.smoke {
            return smoke.show(draw);
        }
        let share = self.store.backend.share().context("this device is not connected to OpenGL")?;
        if let Some(image) = &self.image {
            return draw(Subject::Light(share.texture_2d(image.texture.id)?));
        }
        let buffers = self.store.shared.iter().map(|buffer| Ok(share.vertices(buffer.id)?.into()));
        draw(Subject::Points(buffers.collect::<Result<_>>()?))
    }

    fn read(&mut self, range: Range<usize>, next: &Step) -> Result<Particles> {
        match &mut self.motion {
            Motion::InPlace(stream) => {
                Ok(self.store.holding(None, |vertices, _| stream.read(vertices, range))?.0)
            }
            Motion::Planes(stream) => stream.read(range, next),
            Motion::Solver(solver) => solver.read(range),
        }
    }

    fn write(&mut self, first: usize, particles: &Particles, next: &Step) -> Result<()> {
        match &self.motion {
            Motion::InPlace(stream) => self
                .store
                .holding(None, |vertices, _| stream.write(vertices, first, particles, next))
                .map(drop),
            Motion::Planes(stream) => stream.write(first, particles),
            Motion::Solver(_) => Ok(()),
        }
    }

    fn retune(&mut self, scene: &Scene) -> Result<bool> {
        self.is_stale = true;
        match (&mut self.motion, plan::Stream::of(scene)) {
            (Motion::InPlace(stream), Some(plan)) => *stream = StreamPoints::new(&self.gpu, plan)?,
            (Motion::Planes(stream), Some(plan))
                if stream.layout == memory::layout(scene, &plan, self.output) =>
            {
                stream.retune(plan, view::spots(scene))?;
            }
            (Motion::Solver(solver), None) => return solver.retune(scene),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn solver(&mut self) -> Option<&mut dyn Solver> {
        match &mut self.motion {
            Motion::Solver(solver) => Some(solver.as_mut()),
            _ => None,
        }
    }
}
