//! Acquire and release: the only moments when data crosses.

use std::ptr::null;
use std::sync::Arc;
use std::time::Duration;

use super::contexts::{advertised, current, gl_context};
use super::{Owner, SHARED, Shared, Storage, bindings, find};
use crate::layer::abi::{Events, Handle, Out, Outcome, ask, check};
use crate::layer::abi::{INVALID_GL_OBJECT, INVALID_OPERATION};
use crate::layer::calls::below;
use crate::layer::{SWITCHES, gl, log, memory};
use crate::switches::Objects;

const QUEUE_CONTEXT: u32 = 0x1090;
const EVENT_QUEUE: u32 = 0x11D0;

/// Which extension's calls the program is using.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Gl,
    External,
}

impl Storage {
    fn read(&self) -> Outcome<Vec<u8>> {
        match self {
            Self::Gl(context, object) => Ok(reach(*context, *object)?.read(*object)),
            Self::External(allocation) => Ok(allocation.read()),
        }
    }

    fn write(&self, bytes: &[u8]) -> Outcome {
        match self {
            Self::Gl(context, object) => reach(*context, *object)?.write(*object, bytes),
            Self::External(allocation) => allocation.write(bytes),
        }
        Ok(())
    }

    /// `bytes` as they arrive on the other side, after the switches that spoil data.
    fn spoil(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let chosen = |objects| match objects {
            Objects::All => true,
            Objects::Gl => matches!(self, Self::Gl(..)),
            Objects::Textures => matches!(self, Self::Gl(_, gl::Object::Texture { .. })),
            Objects::External => matches!(self, Self::External(_)),
        };
        if let Self::Gl(_, gl::Object::Texture { size: [width, height, _], .. }) = self
            && SWITCHES.spoil_above.is_some_and(|side| *width.min(height) <= side)
        {
            return bytes;
        }
        if SWITCHES.zeros.is_some_and(chosen) {
            bytes.fill(0);
        } else if SWITCHES.scramble.is_some_and(chosen) {
            // Like a wrong tiling, this undoes itself on the way back, so a probe must look at
            // each direction on its own to see it.
            bytes.reverse();
        }
        bytes
    }

    /// Copies between CL's object and `bytes`, and waits for it.
    fn transfer(&self, queue: Handle, object: Handle, bytes: &mut [u8], to_cl: bool) -> Outcome {
        let (len, data, done) = (bytes.len(), bytes.as_mut_ptr().cast(), Out::NONE);
        // SAFETY: the calls block, and `bytes` is the size of the whole object.
        check(unsafe {
            if let Self::Gl(_, gl::Object::Texture { size, .. }) = self {
                let copy =
                    if to_cl { below::clEnqueueWriteImage } else { below::clEnqueueReadImage };
                let origin = [0; 3];
                copy(queue, object, 1, origin.as_ptr(), size.as_ptr(), 0, 0, data, 0, null(), done)
            } else {
                let copy =
                    if to_cl { below::clEnqueueWriteBuffer } else { below::clEnqueueReadBuffer };
                copy(queue, object, 1, 0, len, data, 0, null(), done)
            }
        })
    }
}

fn reach(context: gl::Context, object: gl::Object) -> Outcome<gl::Current> {
    let gl = current(context, "handing an object over")?;
    if !gl.still_has(object) {
        return Err(log::violation(
            INVALID_GL_OBJECT,
            "a shared GL object was deleted or reallocated",
        ));
    }
    Ok(gl)
}

fn set_owner(object: Handle, owner: Owner) {
    if let Some(shared) = SHARED.lock().unwrap().get_mut(&object) {
        shared.owner = owner;
    }
}

/// Checks all of a hand-over before any of it is done, and waits for its events.
fn begin(
    route: Route,
    queue: Handle,
    objects: &[Handle],
    acquiring: bool,
    events: Events,
) -> Outcome<Vec<Shared>> {
    if route == Route::Gl {
        advertised(SWITCHES.gl_sharing, "handing over GL objects")?;
        let context = gl_context(ask(below::clGetCommandQueueInfo, queue, QUEUE_CONTEXT))?;
        bindings::check_restored(&current(context, if acquiring { "acquire" } else { "release" })?);
    }
    let mut all = Vec::new();
    for (index, &object) in objects.iter().enumerate() {
        let of_route = |it: &Shared| matches!(it.storage, Storage::Gl(..)) == (route == Route::Gl);
        let Some(shared) = find(object).filter(of_route) else {
            return Err(log::violation(
                INVALID_GL_OBJECT,
                "the object is not shared by this route",
            ));
        };
        if objects[..index].contains(&object) || matches!(shared.owner, Owner::Cl(_)) == acquiring {
            let what = if acquiring {
                "an object was acquired twice"
            } else {
                "an object was released but not acquired"
            };
            // After a failed call, the program cannot know who has the object.
            return Err(if log::any_fault() {
                INVALID_OPERATION
            } else {
                log::violation(INVALID_OPERATION, what)
            });
        }
        if acquiring {
            memory::backed(object, "an acquire")?;
        }
        all.push(shared);
    }
    if !events.waits.is_empty() {
        // SAFETY: the driver is told the list's length.
        check(unsafe { below::clWaitForEvents(events.waits.len() as u32, events.waits.as_ptr()) })?;
    }
    // SAFETY: the driver checks the queue.
    check(unsafe { below::clFinish(queue) })?;
    if let Some(milliseconds) = SWITCHES.blocking_handover_ms {
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
    Ok(all)
}

fn end(queue: Handle, events: Events) -> Outcome {
    // SAFETY: there is no wait list, and the event's place is the program's.
    memory::command(&[], 0, events, || unsafe {
        below::clEnqueueMarkerWithWaitList(queue, 0, null(), events.done)
    })
}

pub fn acquire(route: Route, queue: Handle, objects: &[Handle], events: Events) -> Outcome {
    for (&object, shared) in objects.iter().zip(begin(route, queue, objects, true, events)?) {
        if let Owner::Leaving(_, bytes) = &shared.owner {
            if !log::any_fault() {
                log::violation(INVALID_OPERATION, "OpenCL was not waited for after a release");
            }
            shared.storage.write(bytes)?;
        }
        let bytes = shared.storage.read()?;
        shared.storage.transfer(queue, object, &mut shared.storage.spoil(bytes.clone()), true)?;
        set_owner(object, Owner::Cl(Arc::new(bytes)));
    }
    end(queue, events)
}

pub fn release(route: Route, queue: Handle, objects: &[Handle], events: Events) -> Outcome {
    for (&object, shared) in objects.iter().zip(begin(route, queue, objects, false, events)?) {
        let mut bytes = shared.storage.read()?;
        if matches!(&shared.owner, Owner::Cl(before) if **before != bytes) {
            log::violation(INVALID_OPERATION, "GL wrote to an object while it was acquired");
        }
        shared.storage.transfer(queue, object, &mut bytes, false)?;
        let bytes = shared.storage.spoil(bytes);
        if route == Route::Gl && SWITCHES.gl_event {
            shared.storage.write(&bytes)?;
            set_owner(object, Owner::Gl);
        } else {
            set_owner(object, Owner::Leaving(queue, Arc::new(bytes)));
        }
    }
    end(queue, events)
}

/// The program has waited for `queue`, so what it released there reaches GL.
pub fn finished(queue: Handle) -> Outcome {
    let all: Vec<_> = SHARED.lock().unwrap().clone().into_iter().collect();
    for (object, Shared { storage, owner }) in all {
        if let Owner::Leaving(on, bytes) = owner
            && on == queue
        {
            set_owner(object, Owner::Gl);
            storage.write(&bytes)?;
        }
    }
    Ok(())
}

pub fn waited(events: &[Handle]) -> Outcome {
    events.iter().try_for_each(|&event| finished(ask(below::clGetEventInfo, event, EVENT_QUEUE)))
}

/// A queue keeps its context alive, so it too must go before the GL context.
pub fn queue_released(queue: Handle) {
    super::context_released(ask(below::clGetCommandQueueInfo, queue, QUEUE_CONTEXT));
}
