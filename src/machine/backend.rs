//! The place where particles are computed, and its connection to OpenGL.

use crate::gpu::Gpu;
use anyhow::{Context, Result};
use ocl_share::{Compute, Device, Gl, ObjectId, Share};
use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

/// A cheap handle. The fields drop in order, OpenCL before OpenGL.
#[derive(Clone)]
pub struct Backend {
    /// `None` for the built-in CPU engine.
    pub gpu: Option<Gpu>,
    share: Option<Rc<RefCell<Share>>>,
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
        Self { gpu, share: Some(Rc::new(RefCell::new(share))), ..Self::cpu(Some(gl)) }
    }

    pub fn device(&self) -> Option<&Device> {
        self.gpu.as_ref().map(Gpu::device)
    }

    pub fn device_name(&self) -> String {
        self.device().map_or_else(|| "built-in CPU engine".into(), |device| device.name.clone())
    }

    pub fn is_gpu(&self) -> bool {
        self.device().is_some_and(|device| device.is_gpu)
    }

    /// Whether the device can take the counts for which the speed targets are set.
    pub fn is_large_gpu(&self) -> bool {
        self.device()
            .is_some_and(|it| it.is_gpu && it.compute_units >= 60 && it.memory >= 16_000_000_000)
    }

    pub fn gl(&self) -> Result<&Gl> {
        self.gl.as_ref().context("there is no OpenGL context to draw with")
    }

    /// `None` for the CPU engine, and without OpenGL.
    pub fn share(&self) -> Option<Ref<'_, Share>> {
        self.share.as_ref().map(|share| share.borrow())
    }

    pub fn share_mut(&self) -> Option<RefMut<'_, Share>> {
        self.share.as_ref().map(|share| share.borrow_mut())
    }

    /// Makes a shared object that is removed again when it is dropped.
    pub fn create<Id: Copy + Into<ObjectId>>(
        &self,
        make: impl FnOnce(&mut Share) -> ocl_share::Result<Id>,
    ) -> Result<Shared<Id>> {
        let share = self.share.clone().context("this device is not connected to OpenGL")?;
        let id = make(&mut share.borrow_mut())?;
        Ok(Shared { id, share })
    }
}

/// A buffer or texture that both sides use. It must not be dropped while the share is borrowed.
pub struct Shared<Id: Copy + Into<ObjectId>> {
    pub id: Id,
    share: Rc<RefCell<Share>>,
}

impl<Id: Copy + Into<ObjectId>> Drop for Shared<Id> {
    fn drop(&mut self) {
        // If this fails, the object goes when the share does.
        if let Ok(mut share) = self.share.try_borrow_mut() {
            _ = share.remove(self.id);
        }
    }
}

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(ocl_share::Error::is_out_of_memory)
}
