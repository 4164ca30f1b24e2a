//! Share buffers and textures between OpenCL and OpenGL.

mod compute;
mod device;
mod error;
mod kernel;
#[cfg(feature = "runtime-loading")]
mod loader;
mod raw;
mod status;

pub use compute::{Compute, event_time};
pub use device::{Device, devices, platforms};
pub use error::{Error, Result};
pub use kernel::{Arg, Kernel, Program};
pub use {glium, ocl};
