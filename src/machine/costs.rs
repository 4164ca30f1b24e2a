//! The time that OpenCL's part of a frame takes.

use std::time::Duration;

/// What a frame's parts took, before OpenGL drew it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    pub acquire: Duration,
    pub kernel: Duration,
    pub release: Duration,
}

impl std::ops::Add for Costs {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            acquire: self.acquire + more.acquire,
            kernel: self.kernel + more.kernel,
            release: self.release + more.release,
        }
    }
}

impl From<ocl_share::Handover> for Costs {
    fn from(handover: ocl_share::Handover) -> Self {
        Self { acquire: handover.acquire, release: handover.release, kernel: Duration::ZERO }
    }
}

impl Costs {
    /// For the built-in engine, whose kernels are plain code.
    pub fn of_kernel(kernel: Duration) -> Self {
        Self { kernel, ..Self::default() }
    }

    /// For the built-in engine, whose release is a copy to OpenGL.
    pub fn of_release(release: Duration) -> Self {
        Self { release, ..Self::default() }
    }
}
