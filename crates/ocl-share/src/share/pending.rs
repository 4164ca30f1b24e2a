//! Opening a [`Share`] in two steps, so that the slow one can leave OpenGL's thread.

use super::Share;
use crate::route::external::External;
use crate::route::{Role, gl_sharing};
use crate::{Compute, Device, Gl, Result, Route};

/// [`Share::new`] in steps, for a program whose window must not stall.
///
/// Starting OpenCL and Vulkan can take a second. Send this value to another thread, call
/// [`PendingShare::start_drivers`] there, and [`PendingShare::open`] back on OpenGL's thread.
/// A context for [`Route::GlSharing`] is still made in `open`, since it needs OpenGL current.
#[derive(Debug)]
pub struct PendingShare {
    device: Device,
    routes: Vec<Route>,
    expects_gl_sharing: bool,
    /// The Vulkan device to open, if external memory may be used.
    vulkan_uuid: Option<[u8; 16]>,
    compute: Option<Compute>,
}

impl PendingShare {
    /// Notes what `device` will need for the first of `routes` that is likely to work.
    pub fn new(gl: &Gl, device: &Device, routes: &[Route]) -> Self {
        let expects_gl_sharing = routes.first() == Some(&Route::GlSharing)
            && gl_sharing::role(gl, device).is_ok_and(|role| role != Role::Apart);
        let needs_vulkan = !expects_gl_sharing && routes.contains(&Route::ExternalMemory);
        Self {
            device: device.clone(),
            routes: routes.to_vec(),
            expects_gl_sharing,
            vulkan_uuid: External::common_uuid(gl, device).ok().filter(|_| needs_vulkan),
            compute: None,
        }
    }

    /// Does the slow work that needs no OpenGL. What fails here is tried again, and reported, by
    /// [`PendingShare::open`].
    #[must_use]
    pub fn start_drivers(mut self) -> Self {
        if let Some(uuid) = self.vulkan_uuid {
            External::start_vulkan(uuid);
        }
        if !self.expects_gl_sharing && self.routes.iter().any(|&it| it != Route::GlSharing) {
            // Some drivers finish making a context only at its first allocation.
            let is_usable = |compute: &Compute| compute.buffer::<u32>(1).is_ok();
            self.compute = Compute::new(&self.device).ok().filter(is_usable);
        }
        self
    }

    /// Does the rest of [`Share::new`], and fails as it does.
    pub fn open(self, gl: &Gl) -> Result<Share> {
        Share::open(gl, &self.device, &self.routes, self.compute)
    }
}
