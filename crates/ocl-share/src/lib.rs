#![doc = include_str!("../README.md")]

mod clock;
mod compute;
mod device;
mod error;
mod gl;
mod image;
mod kernel;
mod library;
#[cfg(feature = "runtime-loading")]
mod loader;
mod raw;
mod route;
mod share;
mod status;
mod texture;

pub use clock::event_time;
pub use compute::Compute;
pub use device::{Device, devices, platforms};
pub use error::{Error, Result};
pub use gl::{Gl, GlInfo};
pub use image::ImageCopy;
pub use kernel::{Arg, Kernel, Program};
pub use route::{Flow, Route, Skipped};
pub use share::{
    BufferId, Guard, Handover, Kind, ObjectId, ObjectInfo, PendingShare, Share, TextureId, Vertices,
};
pub use texture::{CubeFace, Format, Shape};
pub use {glium, glutin, ocl};
