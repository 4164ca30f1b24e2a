//! What models are built from: steps, the pointer, and the two ways to move particles.
//! Nothing here knows of OpenGL.

mod facts;
pub mod gauges;
pub mod grid;
mod model;
pub mod pointer;
pub mod scene_code;
mod step;
pub mod stream;
pub mod surroundings;
pub mod tank;

pub use facts::{Fact, Facts};
pub use model::{Model, Motion, Setup, SolverKind, tint};
pub use pointer::Pointer;
pub use step::{CpuSolver, DeviceSolver, Progress, Solver, Step};
