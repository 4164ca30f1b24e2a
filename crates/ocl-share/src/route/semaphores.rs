//! External semaphores, with which each API waits for the other on the device. The host is then
//! free to queue the drawing while the kernels still run.

use std::ffi::c_void;
use std::ptr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ocl::ffi::{cl_command_queue, cl_context, cl_event};

use super::vulkan::{self, Vulkan};
use crate::gl::names;
use crate::{Compute, Error, Gl, Result, library, raw};

const SEMAPHORE_TYPE: u64 = 0x203D;
const BINARY: u64 = 1;
const SEMAPHORE_OPAQUE_FD: u64 = 0x2055;
const SEMAPHORE_DEVICE_LIST: u64 = 0x2053;
const CREATE: &str = "clCreateSemaphoreWithPropertiesKHR";
const WAIT: &str = "clEnqueueWaitSemaphoresKHR";
const SIGNAL: &str = "clEnqueueSignalSemaphoresKHR";
const WATCH_PERIOD: Duration = Duration::from_millis(250);

type Create = unsafe extern "system" fn(cl_context, *const u64, *mut i32) -> *mut c_void;
type Release = unsafe extern "system" fn(*mut c_void) -> i32;
type Enqueue = unsafe extern "system" fn(
    cl_command_queue,
    u32,
    *const *mut c_void,
    *const u64,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

/// One binary semaphore each way. After any failure their state is unknown, so drop them.
pub(crate) struct Semaphores {
    watchdog: Watchdog,
    to_cl: Shared,
    to_gl: Shared,
    wait: Enqueue,
    signal: Enqueue,
    compute: Compute,
    gl: Gl,
}

/// One semaphore, as each of the three APIs names it.
struct Shared {
    in_cl: *mut c_void,
    in_gl: u32,
    in_vulkan: Arc<vulkan::Semaphore>,
    release: Release,
    gl: Gl,
}

/// OpenGL would wait for ever on a signal that a failed queue never sends, and take its thread
/// with it. So another thread watches the signal's event, and sends it through Vulkan instead.
struct Watchdog {
    awaited: Arc<Mutex<Option<ocl::Event>>>,
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Semaphores {
    pub(super) fn new(vulkan: &'static Vulkan, gl: &Gl, compute: &Compute) -> Result<Self> {
        let device = compute.device();
        if !device.has_extension("cl_khr_external_semaphore_opaque_fd")
            || !gl.has_extension("GL_EXT_semaphore_fd")
        {
            return Err(Error::Unsupported("the drivers cannot share semaphores".into()));
        }
        let to_gl = Shared::new(vulkan, gl, compute)?;
        // SAFETY: the type is that of both functions.
        let (wait, signal) =
            unsafe { (library::extension(device, WAIT)?, library::extension(device, SIGNAL)?) };
        Ok(Self {
            watchdog: Watchdog::start(to_gl.in_vulkan.clone())?,
            to_cl: Shared::new(vulkan, gl, compute)?,
            to_gl,
            wait,
            signal,
            compute: compute.clone(),
            gl: gl.clone(),
        })
    }

    /// Holds OpenCL's queue back until OpenGL has done all that it was told, to `buffers` too.
    pub(crate) fn cl_waits_for_gl(&self, buffers: &[u32]) -> Result<()> {
        let (f, (count, buffers)) = (self.gl.current(), raw::counted(buffers));
        // SAFETY: the context is current and has the extension, and there are `count` names.
        unsafe {
            f.SignalSemaphoreEXT(self.to_cl.in_gl, count, buffers, 0, ptr::null(), ptr::null());
            f.Flush();
        }
        self.enqueue(WAIT, self.wait, &self.to_cl).map(drop)
    }

    /// Queues the signal that [`Semaphores::gl_waits_for`] waits for.
    pub(crate) fn cl_signals(&self) -> Result<ocl::Event> {
        self.enqueue(SIGNAL, self.signal, &self.to_gl)
    }

    /// Holds OpenGL's later commands back until this signal, which has been flushed. The signal
    /// before it must have completed.
    pub(crate) fn gl_waits_for(&self, signal: ocl::Event, buffers: &[u32]) {
        *self.watchdog.awaited.lock().unwrap_or_else(PoisonError::into_inner) = Some(signal);
        let (f, (count, buffers)) = (self.gl.current(), raw::counted(buffers));
        // SAFETY: the context is current and has the extension, and there are `count` names.
        unsafe { f.WaitSemaphoreEXT(self.to_gl.in_gl, count, buffers, 0, ptr::null(), ptr::null()) }
    }

    fn enqueue(&self, call: &str, function: Enqueue, semaphore: &Shared) -> Result<ocl::Event> {
        // SAFETY: there is one live semaphore, which as a binary one takes no payload.
        raw::enqueue(call, |event| unsafe {
            function(
                self.compute.raw_queue(),
                1,
                &semaphore.in_cl,
                ptr::null(),
                0,
                ptr::null(),
                event,
            )
        })
    }
}

impl Drop for Semaphores {
    fn drop(&mut self) {
        // Nothing may still be waiting when the semaphores and the watchdog go.
        let _ = self.compute.finish();
        self.gl.finish();
    }
}

impl Shared {
    fn new(vulkan: &'static Vulkan, gl: &Gl, compute: &Compute) -> Result<Self> {
        let device = compute.device();
        // SAFETY: each type is that of the function with this name.
        let (create, release): (Create, Release) = unsafe {
            (
                library::extension(device, CREATE)?,
                library::extension(device, "clReleaseSemaphoreKHR")?,
            )
        };
        let in_vulkan = Arc::new(vulkan.semaphore()?);
        let descriptor = in_vulkan.export()?;
        let properties = [
            [SEMAPHORE_TYPE, BINARY],
            [SEMAPHORE_OPAQUE_FD, descriptor as u64],
            [SEMAPHORE_DEVICE_LIST, device.handle() as u64],
            [0, 0],
        ];
        // SAFETY: both lists end in zero.
        let in_cl = raw::create(CREATE, |code| unsafe {
            create(compute.raw_context(), properties.as_ptr().cast(), code)
        });
        // SAFETY: only a successful import takes the descriptor.
        let in_cl = in_cl.inspect_err(|_| unsafe { vulkan::close(descriptor) })?;
        let mut shared = Self { in_cl, in_gl: 0, in_vulkan, release, gl: gl.clone() };
        let descriptor = shared.in_vulkan.export()?;
        gl.checked("importing a semaphore", || {
            let f = gl.current();
            // SAFETY: the context is current and has the extension, which takes the descriptor.
            unsafe {
                f.GenSemaphoresEXT(1, &mut shared.in_gl);
                f.ImportSemaphoreFdEXT(shared.in_gl, names::HANDLE_TYPE_OPAQUE_FD, descriptor);
            }
            Ok(())
        })?;
        Ok(shared)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: both names are ours, nothing waits on them, and OpenGL ignores a name of zero.
        unsafe {
            (self.release)(self.in_cl);
            self.gl.current().DeleteSemaphoresEXT(1, &self.in_gl);
        }
    }
}

impl Watchdog {
    fn start(semaphore: Arc<vulkan::Semaphore>) -> Result<Self> {
        let awaited = Arc::new(Mutex::new(None));
        let (watched, (stop, stopped)) = (awaited.clone(), mpsc::channel());
        let watch = move || {
            while stopped.recv_timeout(WATCH_PERIOD) == Err(RecvTimeoutError::Timeout) {
                let mut event = watched.lock().unwrap_or_else(PoisonError::into_inner);
                if event.take_if(|event| raw::is_complete(event).is_err()).is_some() {
                    semaphore.signal();
                }
            }
        };
        let thread = thread::Builder::new().name("ocl-share watchdog".into()).spawn(watch);
        let thread = thread.map_err(|error| Error::Unsupported(format!("no thread: {error}")))?;
        Ok(Self { awaited, thread: Some((stop, thread)) })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
