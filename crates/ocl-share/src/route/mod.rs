//! The three ways for memory to pass between OpenCL and OpenGL.

mod choice;
pub(crate) mod external;
pub(crate) mod gl_sharing;
pub(crate) mod semaphores;
mod vulkan;

use std::fmt;
use std::str::FromStr;

pub(crate) use self::choice::{Role, preference};
use crate::Error;

/// How an object's contents pass between OpenCL and OpenGL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Route {
    /// OpenCL wraps OpenGL's own object, through `cl_khr_gl_sharing` or `cl_APPLE_gl_sharing`.
    GlSharing,
    /// Vulkan allocates the memory, and both import it.
    ExternalMemory,
    /// Each has its own object, and the contents are copied through the host.
    HostCopy,
}

impl Route {
    /// Every route, best first.
    pub const ALL: [Self; 3] = [Self::GlSharing, Self::ExternalMemory, Self::HostCopy];

    fn name(self) -> &'static str {
        match self {
            Self::GlSharing => "gl-sharing",
            Self::ExternalMemory => "external-memory",
            Self::HostCopy => "host-copy",
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Route {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        Self::ALL.into_iter().find(|route| route.name() == name).ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a route; use gl-sharing, external-memory or host-copy"
            ))
        })
    }
}

/// A route that was skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The route.
    pub route: Route,
    /// Why, in one line.
    pub reason: String,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.route, self.reason)
    }
}

/// Who reads what the other wrote. Where a route has to copy, it copies only that way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    /// Only kernels write. They find their own contents again at the next acquire.
    ToGl,
    /// Only OpenGL writes.
    ToCl,
    /// Both write.
    Both,
}
