//! Attributes that drive colour, size and hiding: `look.color_by`, `size_by` and `hide_by`.
//!
//! After a model has written its vertices, more passes replace each tint with the palette's colour,
//! write a factor on each size, and give hidden particles a negative level. So every model and style
//! gets this without knowing of it.

mod column;
pub mod cpu;
pub mod device;
mod hide;
mod params;
mod resolve;
#[cfg(test)]
mod tests;

pub use column::{COLUMN_PREFIX, Overview, Summary};
pub use params::Channels;
pub use resolve::{ColorScale, Columns, resolve, usual_range};
