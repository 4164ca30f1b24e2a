//! A fence that can be asked without waiting, which glium's cannot.

use std::ffi::c_void;

use super::{Gl, names};

/// A place among OpenGL's commands.
pub(crate) struct Fence {
    gl: Gl,
    sync: *const c_void,
}

impl Fence {
    pub(crate) fn insert(gl: &Gl) -> Self {
        // SAFETY: the context is current, and OpenGL 3.3 has the function.
        let sync = unsafe { gl.current().FenceSync(names::SYNC_GPU_COMMANDS_COMPLETE, 0) };
        Self { gl: gl.clone(), sync }
    }

    /// Whether all the commands before it have finished.
    pub(crate) fn is_signalled(&self) -> bool {
        // SAFETY: the context is current, and OpenGL checks the fence's name.
        unsafe { self.gl.current().ClientWaitSync(self.sync, 0, 0) == names::ALREADY_SIGNALED }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: the context is current, and the fence is ours.
        unsafe { self.gl.current().DeleteSync(self.sync) };
    }
}
