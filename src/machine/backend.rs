//! The place where particles are computed, and its connection to OpenGL.

use super::hardware::Vendor;
use super::{order, ram};
use crate::gpu::Gpu;
use crate::jobs;
use anyhow::{Context, Result};
use async_lock::{Mutex, MutexGuard};
use ocl_share::{Compute, Device, Gl, ObjectId, Share};
use std::cell::RefCell;
use std::rc::Rc;

struct Sharing {
    route: ocl_share::Route,
    /// A frame and a job take turns with it.
    share: Mutex<Share>,
    /// Objects that were dropped while the share was in use.
    unused: RefCell<Vec<ObjectId>>,
}

impl Sharing {
    fn remove_unused(&self, share: &mut Share) {
        // If this fails, the object goes when the share does.
        self.unused.take().into_iter().for_each(|id| _ = share.remove(id));
    }
}

/// A cheap handle. The fields drop in order, OpenCL before OpenGL.
#[derive(Clone)]
pub struct Backend {
    /// `None` for the built-in CPU engine.
    pub gpu: Option<Gpu>,
    share: Option<Rc<Sharing>>,
    /// `None` when only numbers are wanted.
    pub gl: Option<Gl>,
    /// Routes that were ruled out before the sharing was set up, with the reasons.
    pub skipped: Vec<(ocl_share::Route, String)>,
    /// What the user should know about the choice.
    pub notes: Vec<String>,
}

impl Backend {
    pub fn cpu(gl: Option<&Gl>) -> Self {
        Self { gpu: None, share: None, gl: gl.cloned(), skipped: Vec::new(), notes: Vec::new() }
    }

    /// A device with no OpenGL.
    pub fn compute(device: &Device) -> Result<Self> {
        Ok(Self { gpu: Some(Gpu::new(Compute::new(device)?)), ..Self::cpu(None) })
    }

    pub fn sharing(gl: &Gl, share: Share) -> Self {
        let gpu = Some(Gpu::new(share.compute().clone()));
        Self {
            gpu,
            share: Some(Rc::new(Sharing {
                route: share.route(),
                share: share.into(),
                unused: RefCell::default(),
            })),
            ..Self::cpu(Some(gl))
        }
    }

    pub fn device(&self) -> Option<&Device> {
        self.gpu.as_ref().map(Gpu::device)
    }

    pub fn device_name(&self) -> String {
        self.device().map_or_else(|| "built-in CPU engine".into(), |device| device.name.clone())
    }

    /// Whether both are handles to one connection with OpenGL, or both are the built-in engine.
    pub fn is_same(&self, other: &Self) -> bool {
        self.share.as_ref().map(Rc::as_ptr) == other.share.as_ref().map(Rc::as_ptr)
    }

    pub fn is_gpu(&self) -> bool {
        self.device().is_some_and(|device| device.is_gpu)
    }

    /// Whether it is a GPU whose memory is the host's.
    pub fn is_integrated_gpu(&self) -> bool {
        self.device().is_some_and(|device| device.is_gpu && !order::has_own_memory(device))
    }

    /// The bytes of memory where particles are computed. An integrated GPU reports nearly all of
    /// the host's, though other programs are using some.
    pub fn memory(&self) -> u64 {
        match self.device() {
            Some(device) if self.is_integrated_gpu() => device.memory.min(ram::free()),
            Some(device) if device.is_gpu => device.memory,
            Some(device) => device.memory.min(ram::total()),
            None => ram::total(),
        }
    }

    /// Whether OpenGL has its own copy of a vertex buffer in that same memory.
    pub fn holds_vertices_twice(&self) -> bool {
        let Some(device) = self.device().filter(|device| device.is_gpu) else { return true };
        let drawing = self.gl.as_ref().and_then(|gl| Vendor::named_in(&gl.info().vendor));
        let may_draw = drawing.is_some() && drawing == Vendor::named_in(&device.vendor);
        self.route() == Some(ocl_share::Route::HostCopy) && (may_draw || self.is_integrated_gpu())
    }

    /// Whether the device can take the counts for which the speed targets are set.
    pub fn is_large_gpu(&self) -> bool {
        // Intel counts small execution units, of which a laptop has 96.
        let is_large = |it: &Device| it.compute_units >= 60 && it.memory >= 16_000_000_000;
        self.is_gpu() && !self.is_integrated_gpu() && self.device().is_some_and(is_large)
    }

    pub fn gl(&self) -> Result<&Gl> {
        self.gl.as_ref().context("there is no OpenGL context to draw with")
    }

    /// The route that buffers take. `None` for the CPU engine, and without OpenGL.
    pub fn route(&self) -> Option<ocl_share::Route> {
        self.share.as_ref().map(|sharing| sharing.route)
    }

    /// The shared objects, once nothing else is using them.
    pub async fn share(&self) -> Result<MutexGuard<'_, Share>> {
        let sharing = self.sharing_state()?;
        let mut share = sharing.share.lock().await;
        sharing.remove_unused(&mut share);
        Ok(share)
    }

    /// Like [`Backend::share`], but with nothing for the CPU engine.
    pub async fn share_if_any(&self) -> Option<MutexGuard<'_, Share>> {
        self.share().await.ok()
    }

    fn sharing_state(&self) -> Result<&Rc<Sharing>> {
        self.share.as_ref().context("this device is not connected to OpenGL")
    }

    /// Makes a shared object that is removed again when it is dropped.
    pub async fn create<Id: Copy + Into<ObjectId>>(
        &self,
        make: impl FnOnce(&mut Share) -> ocl_share::Result<Id>,
    ) -> Result<Shared<Id>> {
        let id = make(&mut *self.share().await?)?;
        Ok(Shared { id, sharing: self.sharing_state()?.clone() })
    }

    /// Waits for all the kernels that are enqueued.
    pub async fn finish(&self) -> Result<()> {
        let Some(gpu) = self.gpu.clone() else { return Ok(()) };
        jobs::offload(move || gpu.finish()).await
    }

    /// The time of the kernels since this was last called, which must have finished.
    pub fn take_kernel_time(&self) -> std::time::Duration {
        let launches = self.gpu.as_ref().and_then(Gpu::take_launches);
        launches.and_then(|launches| launches.duration()).unwrap_or_default()
    }

    /// Waits only in a task. There a release, which waits for the kernels on some routes, would hold
    /// up the window.
    pub async fn finish_in_task(&self) -> Result<()> {
        if jobs::is_in_task() { self.finish().await } else { Ok(()) }
    }
}

/// A buffer or texture that both sides use.
pub struct Shared<Id: Copy + Into<ObjectId>> {
    pub id: Id,
    sharing: Rc<Sharing>,
}

impl<Id: Copy + Into<ObjectId>> Drop for Shared<Id> {
    fn drop(&mut self) {
        self.sharing.unused.borrow_mut().push(self.id.into());
        if let Some(mut share) = self.sharing.share.try_lock() {
            self.sharing.remove_unused(&mut share);
        }
    }
}

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(ocl_share::Error::is_out_of_memory)
}
