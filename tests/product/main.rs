//! Tests that run the real program, as a user would.

mod approved;
mod architecture;
mod bench;
mod effects;
mod emitters;
#[cfg(target_os = "linux")]
mod faults;
mod files;
mod gravity;
mod harness;
mod interface;
mod layers;
mod logs;
mod lost_work;
#[cfg(target_os = "linux")]
mod manual;
mod oclgrind;
mod opaque;
mod orbits;
mod pictures;
mod post_processing;
mod released;
mod released_api;
mod render;
mod shots;
mod simulate;
mod solids;
mod sprites;
mod tanks;
mod tree;
mod tutorial;
mod usage;
mod verify;
mod viewing;
mod water;
mod window;
mod window_controls;
mod window_editing;
mod window_lost_work;
mod window_tour;
mod xvfb;
