//! What "How it works" says at each stop.

use super::state::{Stop, TourState};
use crate::particles::Vertex;
use crate::scene::count::grouped;

pub fn introduction(state: &TourState) -> String {
    let (count, size) = (state.count, size_of::<Vertex>() as u64);
    format!(
        "The fountain's {} particles live in one buffer: an array of {} bytes on the device, \
         which is usually a GPU. OpenCL, an API for computing, moves them. OpenGL, an API for \
         drawing, shows them. The two take turns to own the buffer.",
        grouped(count),
        grouped(count * size),
    )
}

pub const PLAYING: &str = "The four parts now run in every frame, without stopping. Edit the \
    kernel and watch the result, or choose a stop to pause in the middle of a frame.";

/// `copies` says that each API has a buffer of its own.
pub fn explanation(stop: Stop, copies: bool) -> &'static str {
    match (stop, copies) {
        (Stop::Acquire, false) => {
            "OpenCL has waited for OpenGL to finish drawing, and taken the buffer over. Nothing \
             was copied: both see the same memory. OpenGL must now leave it alone."
        }
        (Stop::Acquire, true) => {
            "It is OpenCL's turn. On this route each API has its own copy of the buffer. Only \
             kernels change the particles, so OpenCL's copy is up to date and there is little to do."
        }
        (Stop::Kernel, _) => {
            "A kernel is a function that the device runs many times in parallel. Each run, called \
             a work item, has just moved one particle by 0.01 s. The picture is still the old \
             one, since nothing has been drawn."
        }
        (Stop::Release, false) => {
            "OpenCL has handed the buffer back, and OpenGL sees what the kernel wrote. Again \
             nothing was copied, however many particles there are."
        }
        (Stop::Release, true) => {
            "The whole buffer has been copied from OpenCL to OpenGL by way of the host, which is \
             the CPU and its memory. That happens in every frame, and takes longer the more \
             particles there are."
        }
        (Stop::Draw, _) => {
            "OpenGL has drawn each particle as a streak of light, and the picture has moved on by \
             one step. Drawing only reads the buffer. The next frame starts with another acquire."
        }
    }
}

/// What the stop's time covers.
pub fn timing(stop: Stop) -> &'static str {
    match stop {
        Stop::Kernel => "by the device's timer",
        Stop::Draw => "for the whole picture, by the CPU's clock",
        Stop::Acquire | Stop::Release => "by the CPU's clock",
    }
}

/// The APIs that read the particle before and after a stop.
pub fn readers(stop: Stop) -> [&'static str; 2] {
    match stop {
        Stop::Acquire => ["OpenGL", "OpenCL"],
        Stop::Kernel => ["OpenCL", "OpenCL"],
        Stop::Release => ["OpenCL", "OpenGL"],
        Stop::Draw => ["OpenGL", "OpenGL"],
    }
}

pub const ROUTES: &str = "A route is how the buffer gets from one API to the other. The first two \
    share memory, where the drivers allow it. Try each, and step to Release.";

pub const KERNEL: &str = "This is OpenCL C. `get_global_id(0)` tells each work item which particle \
    is its own, and `publish` writes that particle back to the buffer.";

/// Edits to try: a name, and a line to put before the kernel's last statement.
pub const IDEAS: [(&str, &str); 3] = [
    ("Wind", "body.velocity.x += 0.01f;"),
    ("Bounce", "if (body.position.z < -0.3f) body.velocity.z = 2.0f;"),
    ("Colour", "if (body.velocity.z < 0.0f) appearance.tint = (float3)(0.2f, 0.8f, 1.0f);"),
];
