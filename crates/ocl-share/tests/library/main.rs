//! The library, through its public interface. The zero-copy routes run on the test driver, and on
//! a GPU with `cargo test -p ocl-share --test library -- --ignored`.
#![cfg(target_os = "linux")]

mod compute;
mod copies;
mod faults;
mod quirks;
mod routes;

use bytemuck::{Pod, Zeroable};
use ocl_share::{Gl, Route, Share, devices, glium};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Point {
    position: [f32; 2],
}

glium::implement_vertex!(Point, position);

/// The first device, on the first of these routes that works.
fn open(routes: &[Route]) -> (Gl, Share) {
    let gl = Gl::headless().unwrap();
    let share = Share::new(&gl, &devices().unwrap()[0], routes).unwrap();
    (gl, share)
}

/// Bytes that differ from row to row and channel to channel, and are normal numbers as floats.
fn pattern(len: usize, seed: usize) -> Vec<u8> {
    (0..len).map(|i| 0x20 + ((i + seed) % 61 + i / 61 * 7) as u8 % 64).collect()
}
