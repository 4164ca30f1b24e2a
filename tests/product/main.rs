//! Tests that run the real program, as a user would.

mod harness;
mod usage;
mod verify;
