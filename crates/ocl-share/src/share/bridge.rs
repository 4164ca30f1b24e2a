//! The hand-over itself: who waits for whom, and what is copied on the way.

use std::cell::OnceCell;
use std::time::Instant;

use ocl::ffi;

use super::meter::{Handover, Stopwatch};
use super::object::Object;
use super::staging::Staging;
use crate::gl::{Fence, GlObject, Pixels, Unpacker};
use crate::route::external::External;
use crate::route::gl_sharing;
use crate::route::semaphores::Semaphores;
use crate::status::check;
use crate::{Compute, Device, Flow, Gl, Result, Route, image, raw};

/// An OpenCL context and an OpenGL one. The fields are in the order in which they must be dropped.
pub(super) struct Bridge {
    /// The end of the last release that was not waited for.
    in_flight: Option<ocl::Event>,
    semaphores: Option<Semaphores>,
    /// Made when a large object is first copied through the host.
    staging: Option<Staging>,
    /// Made when a texture first arrives in external memory.
    unpacker: OnceCell<Option<Unpacker>>,
    /// The zero-copy routes whose objects OpenCL holds now.
    held: Vec<Route>,
    /// The route that the OpenCL context was made for.
    pub route: Route,
    pub host_bytes: u64,
    pub compute: Compute,
    external: OnceCell<Result<External>>,
    pub gl: Gl,
}

impl Bridge {
    /// Takes the `unshared` context if the route can use it.
    pub(super) fn open(
        gl: &Gl,
        device: &Device,
        route: Route,
        unshared: &mut Option<Compute>,
    ) -> Result<Self> {
        let external =
            (route == Route::ExternalMemory).then(|| External::open(gl, device)).transpose()?;
        let compute = match route {
            Route::GlSharing => gl_sharing::open(gl, device)?,
            _ => unshared.take().map_or_else(|| Compute::new(device), Ok)?,
        };
        let semaphores = external.as_ref().and_then(|external| external.semaphores(gl, &compute));
        let external = external.map(|external| OnceCell::from(Ok(external))).unwrap_or_default();
        let (held, gl) = (Vec::new(), gl.clone());
        Ok(Self {
            in_flight: None,
            semaphores,
            staging: None,
            unpacker: OnceCell::new(),
            held,
            route,
            host_bytes: 0,
            compute,
            external,
            gl,
        })
    }

    pub(super) fn external(&self) -> Result<&External> {
        let open = || External::open(&self.gl, self.compute.device());
        self.external.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// Gives the objects to OpenCL. On failure they are all still OpenGL's.
    pub(super) fn acquire(&mut self, objects: &[&Object]) -> Result<()> {
        let Some(first) = objects.first() else { return Ok(()) };
        let watch = &mut first.meter.borrow_mut().acquire;
        let outcome = self.bring_in(objects, watch);
        if outcome.is_err() {
            // The first failure is the one to report.
            let _ = self.let_go(objects, watch);
            let _ = self.compute.finish();
        }
        outcome
    }

    /// Gives the objects back to OpenGL, as far as the driver allows even after a failure.
    pub(super) fn release(&mut self, objects: &[&Object]) -> Result<Handover> {
        let Some(first) = objects.first() else { return Ok(Handover::default()) };
        let mut meter = first.meter.borrow_mut();
        let outcome = self.send_out(objects, &mut meter.release);
        let cost = meter.read();
        outcome.map(|()| cost)
    }

    fn bring_in(&mut self, objects: &[&Object], watch: &mut Stopwatch) -> Result<()> {
        let inbound = || objects.iter().filter(|object| object.flow != Flow::ToGl);
        self.gl.current();
        self.carry(inbound(), watch, |object, carrier| {
            // SAFETY: no host pointer is passed.
            unsafe { object.drawn.pack(&self.gl, Pixels::Buffer(carrier.name)) }
        });
        self.wait_for_gl(objects)?;
        for route in [Route::GlSharing, Route::ExternalMemory] {
            let handles = handles(objects, route);
            if !handles.is_empty() {
                match route {
                    Route::GlSharing => watch.time_call_and_event(&self.compute, || {
                        gl_sharing::acquire(&self.compute, &handles)
                    })?,
                    _ => watch.time_call(|| self.external()?.acquire(&self.compute, &handles))?,
                }
                self.held.push(route);
            }
        }
        self.through_host(inbound(), watch, Flow::ToCl)?;
        for (image, buffer, offset) in inbound().flat_map(|object| object.unshared_images()) {
            watch.events.push(image::fill_whole(&self.compute, buffer, offset, image)?);
        }
        Ok(())
    }

    fn send_out(&mut self, objects: &[&Object], watch: &mut Stopwatch) -> Result<()> {
        let outbound = || objects.iter().filter(|object| object.flow != Flow::ToCl);
        self.gl.current();
        let mut images = outbound().flat_map(|object| object.unshared_images());
        let copied: Result<()> = images.try_for_each(|(image, buffer, offset)| {
            watch.events.push(image::drain_whole(&self.compute, image, buffer, offset)?);
            Ok(())
        });
        let released = self.let_go(objects, watch);
        let waited = match watch.untimed.take().as_ref().or(watch.events.last()) {
            Some(end) if copied.is_ok() && released.is_ok() => self.wait_for_cl(objects, end),
            _ => self.compute.finish(),
        };
        copied.and(released).and(waited)?;
        self.carry(outbound(), watch, |object, carrier| self.unpack(object, carrier));
        self.through_host(outbound(), watch, Flow::ToGl)
    }

    /// Copies a carrier to its texture.
    fn unpack(&self, object: &Object, carrier: &GlObject) {
        let is_external = object.route == Route::ExternalMemory;
        let unpacker = || self.unpacker.get_or_init(|| Unpacker::new(&self.gl)).as_ref();
        if !(is_external && unpacker().is_some_and(|it| it.unpack(carrier, &object.drawn))) {
            // SAFETY: no host pointer is passed.
            unsafe { object.drawn.unpack(&self.gl, Pixels::Buffer(carrier.name)) }
        }
        object.unpacked.replace(is_external.then(|| Fence::insert(&self.gl)));
    }

    /// Releases whatever the driver was told that OpenCL holds.
    fn let_go(&mut self, objects: &[&Object], watch: &mut Stopwatch) -> Result<()> {
        let mut outcome = Ok(());
        for route in std::mem::take(&mut self.held) {
            let handles = handles(objects, route);
            let released = match route {
                Route::GlSharing => watch.time_call_and_event(&self.compute, || {
                    gl_sharing::release(&self.compute, &handles)
                }),
                _ => watch.time_call(|| self.external()?.release(&self.compute, &handles)),
            };
            outcome = outcome.and(released);
        }
        outcome
    }

    /// Puts what OpenCL is told from here on after all that OpenGL has been told.
    fn wait_for_gl(&mut self, objects: &[&Object]) -> Result<()> {
        // Even a signal makes the device switch to OpenGL and back, which takes 0.3 ms on an H100.
        if objects.iter().all(|object| object.is_free_of_gl()) {
            return Ok(());
        }
        if let Some(semaphores) = self.take_semaphores(objects) {
            semaphores.cl_waits_for_gl(&imported_buffers(objects))?;
            self.semaphores = Some(semaphores);
        } else if self.is_implicit(objects) {
            // Apple lists `cl_khr_gl_event`, but OpenCL there sees only what has been flushed.
            // SAFETY: the context is current.
            unsafe { self.gl.current().Flush() };
        } else {
            self.gl.finish();
        }
        Ok(())
    }

    /// The reverse, where `end` is the last command in OpenCL's queue.
    fn wait_for_cl(&mut self, objects: &[&Object], end: &ocl::Event) -> Result<()> {
        if let Some(semaphores) = self.take_semaphores(objects) {
            let signal = semaphores.cl_signals()?;
            self.stay_one_ahead(&signal)?;
            semaphores.gl_waits_for(signal, &imported_buffers(objects));
            self.semaphores = Some(semaphores);
            Ok(())
        } else if self.is_implicit(objects) {
            self.stay_one_ahead(end)
        } else {
            self.compute.finish()
        }
    }

    /// The semaphores, if they cover all of the objects. They are put back only after success.
    fn take_semaphores(&mut self, objects: &[&Object]) -> Option<Semaphores> {
        self.semaphores
            .take_if(|_| objects.iter().all(|object| object.route == Route::ExternalMemory))
    }

    /// With `cl_khr_gl_event`, acquire and release themselves order the two APIs, as long as the
    /// OpenGL context is current on the calling thread.
    fn is_implicit(&self, objects: &[&Object]) -> bool {
        objects.iter().all(|object| object.route == Route::GlSharing)
            && self.compute.device().has_extension("cl_khr_gl_event")
    }

    /// Starts this hand-over's work and waits only for the one before, which bounds the queue and
    /// reports a kernel's failure.
    fn stay_one_ahead(&mut self, end: &ocl::Event) -> Result<()> {
        if end.is_empty() {
            return self.compute.finish();
        }
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(self.compute.raw_queue()) })?;
        self.in_flight.replace(end.clone()).map_or(Ok(()), |earlier| raw::wait(&earlier))
    }

    /// Runs `copy` for each object that has a carrier.
    fn carry<'a>(
        &self,
        objects: impl Iterator<Item = &'a &'a Object>,
        watch: &mut Stopwatch,
        copy: impl Fn(&Object, &GlObject),
    ) {
        let mut carried =
            objects.filter_map(|object| Some((object, object.carrier.as_ref()?))).peekable();
        if carried.peek().is_some() {
            watch.time_gl(|| carried.for_each(|(object, carrier)| copy(object, carrier)));
        }
    }

    /// Copies each `host-copy` object in one direction.
    fn through_host<'a>(
        &mut self,
        objects: impl Iterator<Item = &'a &'a Object>,
        watch: &mut Stopwatch,
        direction: Flow,
    ) -> Result<()> {
        for object in objects.filter(|object| object.route == Route::HostCopy) {
            let Some(buffer) = &object.buffer else { continue };
            // Earlier commands are not this copy's cost.
            self.compute.finish()?;
            let start = Instant::now();
            match Staging::size_for(&self.compute, &object.drawn) {
                Some(bytes) if direction == Flow::ToGl => {
                    let kept = self.staging.take().filter(|staging| staging.len() >= bytes);
                    let staging =
                        kept.map_or_else(|| Staging::new(&self.compute, &self.gl, bytes), Ok)?;
                    self.staging.insert(staging).send(buffer, &object.drawn)?;
                }
                _ => self.through_mapping(buffer, &object.drawn, direction)?,
            }
            watch.host += start.elapsed();
            self.host_bytes += buffer.len() as u64;
        }
        Ok(())
    }

    /// OpenGL reads or writes a mapping of the OpenCL buffer.
    fn through_mapping(
        &self,
        buffer: &ocl::Buffer<u8>,
        drawn: &GlObject,
        direction: Flow,
    ) -> Result<()> {
        let access = match direction {
            Flow::ToGl => ffi::CL_MAP_READ,
            _ => ffi::CL_MAP_WRITE_INVALIDATE_REGION,
        };
        let (mapped, bytes) = (self.compute.map(buffer, access)?, buffer.len());
        // SAFETY: the mapping has `bytes`, is writable where it is written, and is ours alone.
        unsafe {
            if direction == Flow::ToGl {
                drawn.overwrite(&self.gl, std::slice::from_raw_parts(mapped.cast(), bytes));
            } else {
                drawn.read(&self.gl, std::slice::from_raw_parts_mut(mapped.cast(), bytes));
            }
            self.compute.unmap(buffer.as_core(), mapped)
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        // Drivers look for the OpenGL context as they destroy the one that shares with it.
        self.gl.current();
    }
}

fn handles(objects: &[&Object], route: Route) -> Vec<ffi::cl_mem> {
    let on_route = objects.iter().filter(|object| object.route == route);
    on_route.flat_map(|object| object.shared_handles()).collect()
}

fn imported_buffers(objects: &[&Object]) -> Vec<u32> {
    objects.iter().map(|object| object.carrier.as_ref().unwrap_or(&object.drawn).name).collect()
}
