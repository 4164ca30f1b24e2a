#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod harness;
mod layer;
mod report;
mod switches;

pub use harness::{Driver, Run};
pub use report::{Launch, Process, Report};
pub use switches::PROFILES;
