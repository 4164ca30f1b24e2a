//! The solver that water, grains and flocks share: sort into cells, then the model's own passes.

pub mod cpu;
pub mod device;
pub mod material;
pub mod params;
mod pool;
pub mod solver;
