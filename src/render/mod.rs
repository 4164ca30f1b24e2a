//! OpenGL building blocks, and the passes that belong to no layer. It knows no OpenCL.

mod bloom;
pub mod camera;
mod canvas;
mod cpu;
mod display;
pub mod full_screen;
pub mod ground;
pub mod labels;
pub mod overlay;
pub mod pass;
mod post_processing;
mod raw;
pub mod segments;
pub mod sky;
pub mod solids;
mod targets;
mod timer;

pub use canvas::Canvas;
pub use display::Display;
pub use post_processing::{PostProcessing, is_software};
pub use targets::{LazyTexture, Palette, Targets};
pub use timer::{GlTimer, PassTimers};
