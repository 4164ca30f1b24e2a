//! Real-time particles: OpenCL moves them in memory that it shares with OpenGL.
//!
//! This library is the `sparkfield` program, and offers only its [`main`]. To share memory between
//! OpenCL and OpenGL in a program of your own, use the `ocl-share` crate.

mod app;
mod bench;
mod catalog;
mod cli;
mod engine;
mod formats;
mod gpu;
mod models;

mod jobs;
mod machine;
mod particles;
mod physics;
mod random;
mod ranges;
mod render;

mod scene;
mod splat;
mod stats;
mod styles;
mod subprocess;
mod ui;
mod verify;
mod view;

pub use cli::main;
