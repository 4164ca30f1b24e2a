//! Real-time particles: OpenCL moves them in memory that it shares with OpenGL.
//!
//! This library is the `sparkfield` program, and offers only its [`main`]. To share memory between
//! OpenCL and OpenGL in a program of your own, use the `ocl-share` crate.

mod app;
mod bench;
mod cli;
mod compute;
mod cpu;
mod engine;
mod formats;
mod gpu;
#[allow(dead_code)]
mod jobs;
mod machine;
mod particles;
mod plan;
mod random;
mod ranges;
mod render;
#[allow(dead_code)]
mod scene;
mod stats;
mod step;
mod ui;
mod verify;

pub use cli::main;
