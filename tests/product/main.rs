//! Tests that run the real program, as a user would.

mod files;
mod harness;
mod render;
mod simulate;
mod usage;
mod verify;
