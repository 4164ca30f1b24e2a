//! The solver that `fluid`, `grains` and `flock` share: sort into cells, then the model's passes.

pub mod cpu;
pub mod device;
pub mod material;
pub mod params;
mod pool;
pub mod solver;
