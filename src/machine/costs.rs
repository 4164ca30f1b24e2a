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
