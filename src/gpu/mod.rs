//! OpenCL building blocks. Nothing here knows of OpenGL, or of any model or style.

mod buffer;
mod device;
pub mod grid;
pub mod group;
#[cfg(test)]
pub mod layout;
mod reduce;
mod scan;
mod sort;
#[cfg(test)]
mod tests;
pub mod texels;
mod timer;
pub mod vertices;

pub use buffer::Buffer;
pub(crate) use device::sources;
pub use device::{Gpu, Source};
pub use reduce::{Operation, Reduction};
pub use scan::Scan;
pub use sort::{Key, RadixSort};

/// The most numbers that a building block takes. Its kernels index them, and a tile more, in 32 bits.
const MAX_COUNT: usize = 1 << 31;
