//! The fountain that the window's "How it works" steps through, on a backend of its own.
//!
//! Its frame makes the classic loop's own calls, and waits between them for as long as it is told
//! to. Meanwhile OpenCL really does hold the buffer.

use super::change::Run;
use super::clock::Frame;
use super::edited_kernel;
use super::frame::Engine;
use super::handover::{DeviceStore, Store};
use super::layer::RunningLayer;
use super::motion::State;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::jobs::{Control, offload};
use crate::machine::{self, Backend, Options, Renderer};
use crate::particles::Vertex;
use crate::physics::Pointer;
use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use glium::backend::Facade;
use ocl_share::{Gl, Route};
use std::time::{Duration, Instant};

/// By then the fountain is in full flow.
const FIRST_STEPS: u32 = 150;
/// The life that the first particle to be followed has left. It is still rising then.
const FIRST_LIFE: f32 = 0.85;

/// What one part of a frame did.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    /// The particle that is followed, each time as read by the API that had the buffer.
    pub before: Vertex,
    pub after: Vertex,
    pub time: Duration,
    /// From the acquire to the release. It is known once the buffer is released.
    pub host_bytes: Option<u64>,
}

pub struct GuidedFountain {
    pub engine: Engine,
    /// The index of the particle that is followed.
    pub particle: usize,
    edit: Option<String>,
}

impl GuidedFountain {
    /// It fails, with what to install, if there is no OpenCL.
    pub async fn open(gl: &Gl, options: Options, size: (u32, u32)) -> Result<Self> {
        let backend = machine::connect_in_background(gl, &options).await?;
        ensure!(
            backend.gpu.is_some(),
            "stepping through a frame needs OpenCL, and Sparkfield is {}",
            backend.notes.iter().rev().map(String::as_str).collect::<Vec<_>>().join("; ")
        );
        // Another route must not lead to another device.
        let device = backend.device().map(|device| device.index.to_string());
        let options = Options { device, route: backend.route(), renderer: Renderer::Points };
        let (source, control) = (edited_kernel::fountain()?, Control::default());
        let run = Run::start(&backend, source, &options, &control).await?;
        let mut fountain = Self { engine: Engine::running(run, size)?, particle: 0, edit: None };
        fountain.draw(&Frame::of_steps(FIRST_STEPS)).await?;
        let (vertices, off) =
            (fountain.read_through_gl().await?, |it: &Vertex| (it.level - FIRST_LIFE).abs());
        let nearest = vertices.iter().enumerate().min_by(|a, b| off(a.1).total_cmp(&off(b.1)));
        fountain.particle = nearest.map_or(0, |(index, _)| index);
        Ok(fountain)
    }

    pub fn backend(&self) -> &Backend {
        &self.engine.run.simulation.backend
    }

    /// The source of the kernel that runs, if it is an edited one.
    pub fn edit(&self) -> Option<&str> {
        self.edit.as_deref()
    }

    fn gpu(&self) -> Result<Gpu> {
        self.backend().gpu.clone().context("the fountain has no OpenCL device")
    }

    fn layer(&self) -> &RunningLayer {
        &self.engine.run.simulation.layers[0]
    }

    /// An ordinary frame, with no stops.
    pub async fn draw(&mut self, frame: &Frame) -> Result<()> {
        self.engine.draw_frame(frame, &Control::default()).await
    }

    /// A frame of one step. It calls `stop` after each of acquire, kernel, release and draw.
    pub async fn frame_with_stops(&mut self, mut stop: impl AsyncFnMut(Measured)) -> Result<()> {
        let (layer, gpu, gl) = (self.layer().clone(), self.gpu()?, self.engine.gl.clone());
        let (index, backend) = (self.particle, &layer.backend);
        // Neither API has work left when a timing begins or ends, so it covers only its own part.
        let idle = || {
            gl.get_context().finish();
            gpu.finish().map(|()| Instant::now())
        };
        let read_through_cl = |vertices: Vertices| -> Result<Vertex> {
            let found = vertices.parts(index..index + 1).next();
            let (buffer, first, _) = found.context("there is no such particle")?;
            Ok(gpu.read(buffer, index - first..index - first + 1)?[0])
        };
        let measured = |before, after, time| Measured { before, after, time, host_bytes: None };
        let motion = layer.motion.lock().await;
        let State::InPlace(stream) = &motion.state else {
            bail!("the fountain is not updated directly in the vertex buffers")
        };
        let at_start = self.read_through_gl().await?[index];
        let crossed_before = backend.share().await?.host_bytes();

        let started = idle()?;
        let held = store_of(&layer)?.hold(async |vertices, _| {
            let time = idle()? - started;
            let acquired = read_through_cl(vertices)?;
            stop(measured(at_start, acquired, time)).await;

            backend.take_kernel_time();
            stream.step(vertices, &layer.clock.next(Pointer::default()))?;
            backend.finish().await?;
            let stepped = read_through_cl(vertices)?;
            stop(measured(acquired, stepped, backend.take_kernel_time())).await;
            Ok((stepped, idle()?))
        });
        let ((stepped, started), _) = held.await?;
        let time = idle()? - started;
        drop(motion);
        self.engine.run.simulation.layers[0].clock.steps += 1;
        let released = self.read_through_gl().await?[index];
        let host_bytes = Some(backend.share().await?.host_bytes() - crossed_before);
        stop(Measured { host_bytes, ..measured(stepped, released, time) }).await;

        let started = idle()?;
        // The layer has taken this step, so the frame only draws.
        self.draw(&Frame::of_steps(1)).await?;
        let time = idle()? - started;
        stop(measured(released, self.read_through_gl().await?[index], time)).await;
        Ok(())
    }

    async fn read_through_gl(&self) -> Result<Vec<Vertex>> {
        let (share, mut vertices) = (self.backend().share().await?, Vec::new());
        for buffer in &store_of(self.layer())?.shared {
            vertices.extend(bytemuck::pod_collect_to_vec::<u8, Vertex>(&share.read(buffer.id)?));
        }
        Ok(vertices)
    }

    /// Where the particle that is followed is drawn, in a frame that is `between` two steps.
    pub fn drawn_at(vertex: Vertex, between: f32, dt: f32) -> Vec3 {
        let lag = f32::from(vertex.tint[3]) / 255.0;
        Vec3::from(vertex.position) + Vec3::from(vertex.velocity) * (between - lag) * dt
    }

    /// The particle that is followed, as OpenGL has it now.
    pub async fn read_particle(&self) -> Result<Vertex> {
        Ok(self.read_through_gl().await?[self.particle])
    }

    /// Moves the same particles and kernel to another route. If that fails, nothing has changed.
    pub async fn switch_route(&mut self, route: Route) -> Result<()> {
        let options = Options { route: Some(route), ..self.engine.run.options.clone() };
        let run = self.engine.run.switched(&options, &Control::default()).await?;
        install(&run.simulation.layers[0], self.edit.clone()).await?;
        self.engine.adopt(run);
        // A driver's first launch and first draw are slow, and must not be the ones that are timed.
        self.draw(&Frame::of_steps(1)).await
    }

    /// Compiles an edited `points_step` and gives it a trial run. Frames may go on meanwhile.
    pub fn check_kernel(&self, source: String) -> impl Future<Output = Result<()>> + use<> {
        let gpu = self.gpu();
        offload(move || edited_kernel::check(&gpu?, source))
    }

    /// Takes steps with a kernel that has passed [`Self::check_kernel`], or else with the original.
    pub async fn set_kernel(&mut self, source: Option<String>) -> Result<()> {
        install(self.layer(), source.clone()).await?;
        self.edit = source;
        self.draw(&Frame::of_steps(1)).await
    }
}

fn store_of(layer: &RunningLayer) -> Result<&DeviceStore> {
    match &*layer.store {
        Store::Device(store) => Ok(store),
        Store::Host(_) => bail!("the fountain has no shared buffer"),
    }
}

async fn install(layer: &RunningLayer, source: Option<String>) -> Result<()> {
    let gpu = layer.backend.gpu.clone().context("the fountain has no OpenCL device")?;
    let replace = layer.with_motion(move |motion| {
        motion.state = State::InPlace(edited_kernel::build(&gpu, source.as_deref())?);
        motion.is_warm = false;
        Ok(())
    });
    replace.await
}
