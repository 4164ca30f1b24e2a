//! One frame: step the layers, run their styles, and post-process. It has no window and no wall
//! clock, and it names no model and no style. [`handover`] has the classic loop.

mod annotations;
mod background;
mod capacity;
mod carried;
mod change;
mod clock;
mod compositor;
mod edited_kernel;
mod empty_view;
mod energy;
mod export;
mod filter;
mod frame;
mod gauges;
mod guided;
mod handover;
mod health;
mod layer;
mod measures;
mod memory;
mod meshes;
mod motion;
mod pick;
mod playback;
mod readouts;
mod report;
mod resume;
mod scene_file;
mod series;
mod simulation;
mod sky;
mod snapshot;
mod solids;
mod source;
mod step;
#[cfg(test)]
mod tests;
mod tracks;

pub use change::{Run, needs_room};
pub use clock::Frame;
pub use edited_kernel::try_kernel;
pub use empty_view::EmptyView;
pub use energy::Energy;
pub use export::{Totals, which_layer};
pub use frame::Engine;
pub use guided::{GuidedFountain, Measured};
pub use health::BlewUp;
pub use pick::{ParticleId, Reading};
pub use playback::SeriesPosition;
pub use readouts::Timings;
pub use report::Report;
pub use scene_file::{LARGEST_SCENE, save_scene};
pub use simulation::Simulation;
pub use source::{BadOverride, Overrides, Source};
