//! OpenGL building blocks, and the passes that belong to no layer. It knows no OpenCL.

mod bloom;
pub mod camera;
mod canvas;
mod display;
pub mod ground;
pub mod labels;
pub mod overlay;
pub mod pass;
pub mod segments;
pub mod sky;
pub mod solids;
mod targets;
mod timer;

pub use canvas::Canvas;
pub use display::Display;
pub use targets::{LazyTexture, Palette, Targets};
pub use timer::{GlTimer, PassTimers};
