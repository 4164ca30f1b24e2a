//! Attributes that drive colour and size: `look.color_by` and `look.size_by`.
//!
//! After a model has written its vertices, one more pass replaces each tint with the palette's
//! colour and writes a factor on each size. So every model and style gets this without knowing of it.

pub mod cpu;
pub mod device;
mod params;
mod resolve;
#[cfg(test)]
mod tests;

pub use params::Channels;
pub use resolve::{COLUMN_PREFIX, ColorScale, Columns, resolve};
