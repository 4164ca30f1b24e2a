//! Tests that run the real program, as a user would.

mod bench;
mod effects;
mod files;
mod harness;
mod pictures;
mod render;
mod simulate;
mod tutorial;
mod usage;
mod verify;
mod window;
mod window_controls;
mod xvfb;
