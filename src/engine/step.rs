//! One layer's part of a frame: its steps, and the vertices or light that they leave.

use super::annotations::Annotations;
use super::clock::{Clock, Frame};
use super::handover::{DeviceStore, HostStore, Store};
use super::layer::{Binder, RunningLayer};
use super::memory;
use super::motion::{Motion, Passes, SLOW_COUNT, State};
use crate::gpu::vertices::Vertices;
use crate::machine::Costs;
use crate::physics::stream::cpu::Target;
use crate::splat;
use crate::styles::channels;
use crate::view::View;
use anyhow::{Result, bail};
use ocl::Buffer;
use std::time::Instant;

/// What a frame that draws asks of a layer's steps.
pub struct Drawing<'a> {
    pub view: &'a View,
    /// For a style that splats.
    pub image: Option<splat::Target>,
}

impl Drawing<'_> {
    fn image_on_device(self) -> Option<splat::device::Target> {
        match self.image {
            Some(splat::Target::Device(image)) => Some(image),
            _ => None,
        }
    }
}

impl RunningLayer {
    /// Takes `frame.steps` of the layer's own steps. On a device the last kernels may still be
    /// running, and the costs leave out the kernels' time.
    pub async fn step(&mut self, frame: Frame, drawing: Option<Drawing<'_>>) -> Result<Costs> {
        let (store, has_vertices) =
            (self.store.clone(), memory::has_vertices(self.layer(), self.input));
        match (&*store, self.inputs.stream.is_some()) {
            (Store::Device(store), true) if self.inputs.is_stateful() => {
                self.step_stateful(store, frame, drawing, has_vertices).await
            }
            (Store::Device(store), true) if has_vertices => self.step_in_place(store, frame).await,
            (Store::Device(_), true) => self.step_fused(frame, drawing).await,
            (Store::Device(store), false) => {
                self.step_solver(store, frame, drawing.is_some()).await
            }
            (Store::Host(store), _) => self.step_on_cpu(store, frame, drawing, has_vertices).await,
        }
    }

    /// The classic path: acquire the vertex buffer, move the particles in it, and release it.
    async fn step_in_place(&mut self, store: &DeviceStore, frame: Frame) -> Result<Costs> {
        if frame.steps == 0 && !self.is_stale {
            return Ok(Costs::default());
        }
        let (worker, mut clock) = (self.motion.clone(), self.clock);
        let mut motion = worker.lock().await;
        motion.follow(&self.inputs)?;
        // Few particles take no time, and so stay on the window's thread from start to end.
        let is_slow = self.layer().count() >= SLOW_COUNT;
        let may_compile = !std::mem::replace(&mut motion.is_warm, frame.steps > 0) || self.is_stale;
        let State::InPlace(stream) = &motion.state else {
            bail!("this stream is not updated directly in the vertex buffers")
        };
        let held = store.hold(async |vertices, sizes| {
            let mut passes = Passes::new(&frame);
            while let Some(pass) = passes.next(&mut clock) {
                match pass.moves {
                    true => stream.step(vertices, &pass.step)?,
                    false => stream.write_attributes(vertices, &pass.step)?,
                }
                if is_slow && !pass.is_last {
                    self.backend.finish().await?;
                }
            }
            self.bind(vertices, sizes)?;
            if is_slow || may_compile { self.backend.finish_in_task().await } else { Ok(()) }
        });
        let ((), costs) = held.await?;
        (self.clock, self.is_stale) = (clock, false);
        Ok(costs)
    }

    /// The fast path: one kernel steps the particles and adds their light to the image.
    async fn step_fused(&mut self, frame: Frame, drawing: Option<Drawing<'_>>) -> Result<Costs> {
        let image = drawing.and_then(Drawing::image_on_device);
        let mut clock = self.clock;
        let run = self.with_motion(move |motion| {
            motion.run_fused(&mut clock, &frame, image.as_ref()).map(|()| clock)
        });
        self.clock = run.await?;
        Ok(Costs::default())
    }

    /// A stateful stream either adds its light to the image as it steps, or publishes vertices.
    async fn step_stateful(
        &mut self,
        store: &DeviceStore,
        frame: Frame,
        drawing: Option<Drawing<'_>>,
        has_vertices: bool,
    ) -> Result<Costs> {
        let (mut clock, publishes) = (self.clock, has_vertices && drawing.is_some());
        let image = drawing.filter(|_| !has_vertices).and_then(Drawing::image_on_device);
        let run = self.with_motion(move |motion| {
            motion.run_stateful(&mut clock, &frame, image.as_ref()).map(|()| clock)
        });
        (self.clock, self.is_stale) = (run.await?, self.is_stale || frame.steps > 0);
        if !(publishes && self.is_stale) {
            return Ok(Costs::default());
        }
        // The hand-over gives OpenGL a turn, which must not break into a long kernel.
        self.backend.finish().await?;
        let worker = self.motion.clone();
        let motion = worker.lock().await;
        let State::Stateful(stream) = &motion.state else {
            bail!("this layer is not a stream that stores its particles' state")
        };
        let held = store.hold(async |vertices, sizes| {
            stream.publish(vertices)?;
            self.bind(vertices, sizes)?;
            self.backend.finish_in_task().await
        });
        let ((), costs) = held.await?;
        self.is_stale = false;
        Ok(costs)
    }

    /// A solver works on memory of its own, and publishes vertices once a step has ended.
    async fn step_solver(
        &mut self,
        store: &DeviceStore,
        frame: Frame,
        draws: bool,
    ) -> Result<Costs> {
        self.solve(frame).await?;
        if !(draws && self.is_stale && self.clock.pending.is_none()) {
            return Ok(Costs::default());
        }
        // The hand-over gives OpenGL a turn, which must not break into a long kernel.
        self.backend.finish().await?;
        let worker = self.motion.clone();
        let mut motion = worker.lock().await;
        let State::Solver(solver) = &mut motion.state else { bail!("this model has no solver") };
        solver.publish_in_order(self.needs_order());
        let held = store.hold(async |vertices, sizes| {
            solver.publish_all(vertices)?;
            self.bind(vertices, sizes)?;
            self.backend.finish_in_task().await
        });
        let ((), costs) = held.await?;
        self.is_stale = false;
        Ok(costs)
    }

    async fn solve(&mut self, frame: Frame) -> Result<()> {
        let (mut clock, annotations) = (self.clock, self.annotations.clone());
        let is_behind = |it: &Annotations| clock.pending.is_none() && it.is_behind(clock.steps);
        if frame.steps == 0 && !annotations.as_ref().is_some_and(is_behind) {
            return Ok(());
        }
        let solve = self.with_motion(move |motion| {
            let catch_up =
                |motion: &mut Motion, clock: &Clock| match (&annotations, motion.solver()) {
                    (Some(it), Some(solver)) if clock.pending.is_none() => {
                        it.catch_up(solver, clock.steps, clock.time())
                    }
                    _ => Ok(()),
                };
            catch_up(motion, &clock)?;
            let has_moved = motion.solve(&mut clock, &frame, |solver, clock| {
                annotations.iter().try_for_each(|it| it.follow(solver, clock.steps, clock.time()))
            })?;
            catch_up(motion, &clock).map(|()| (has_moved, clock))
        });
        let (has_moved, clock) = solve.await?;
        (self.clock, self.is_stale) = (clock, self.is_stale || has_moved);
        Ok(())
    }

    /// Whether a particle must keep its place among the vertices from frame to frame.
    fn needs_order(&self) -> bool {
        self.needs_order || self.layer().look.own_settings().follows_particles()
    }

    fn bind(&self, vertices: Vertices, sizes: &[&Buffer<u8>]) -> Result<()> {
        match &self.binder {
            Some(Binder::Device(channels)) => channels.bind(vertices, sizes),
            _ => Ok(()),
        }
    }

    async fn step_on_cpu(
        &mut self,
        store: &HostStore,
        mut frame: Frame,
        drawing: Option<Drawing<'_>>,
        has_vertices: bool,
    ) -> Result<Costs> {
        let started = Instant::now();
        if self.inputs.stream.is_none() {
            self.solve(frame).await?;
            frame.steps = 0;
        }
        self.is_stale |= frame.steps > 0;
        let publishes =
            drawing.is_some() && has_vertices && self.is_stale && self.clock.pending.is_none();
        let image = match drawing.filter(|_| !has_vertices) {
            Some(Drawing { view, image: Some(splat::Target::Cpu(image)) }) => {
                Some((image.lock_owned().await, view.clone()))
            }
            _ => None,
        };
        if frame.steps == 0 && !publishes && image.is_none() {
            return Ok(Costs::of_kernel(started.elapsed()));
        }
        let (mut host, mut clock, needs_order) =
            (store.vertices.lock_owned().await, self.clock, self.needs_order());
        let channels = match &self.binder {
            Some(Binder::Cpu(channels)) if publishes => Some(channels.clone()),
            _ => None,
        };
        let run = self.with_motion(move |motion| {
            if let State::CpuSolver(solver) = &mut motion.state {
                solver.publish_in_order(needs_order);
                solver.publish(&mut host.vertices);
            } else {
                let target = match &image {
                    Some((image, view)) => Target::Splat(image, view),
                    None if publishes => Target::Vertices(&mut host.vertices),
                    None => Target::Nowhere,
                };
                motion.run_on_cpu(&mut clock, &frame, target)?;
            }
            if let Some(channels) = channels {
                channels::cpu::bind(&channels, &mut host);
            }
            Ok(clock)
        });
        self.clock = run.await?;
        let kernel = started.elapsed();
        if publishes {
            store.upload().await;
            self.is_stale = false;
        }
        Ok(Costs::of_kernel(kernel) + Costs::of_release(started.elapsed() - kernel))
    }
}
