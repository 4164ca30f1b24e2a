//! OpenCL building blocks. Nothing here knows of OpenGL, or of any model or style.

mod device;
pub mod texels;
mod timer;
pub mod vertices;

pub(crate) use device::sources;
pub use device::{Gpu, Source};
