//! Real-time particles.

mod compute;
mod cpu;
mod formats;
mod particles;
mod scene;
mod setup;
mod step;
