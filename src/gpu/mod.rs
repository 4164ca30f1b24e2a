//! OpenCL building blocks. Nothing here knows of OpenGL, or of any model or style.

mod device;
pub mod texels;

pub(crate) use device::sources;
pub use device::{Gpu, Source};
