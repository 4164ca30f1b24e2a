//! Streams: models whose particles never meet, so that one kernel can step and draw each of them.
//!
//! On a device a stream lives either in the vertex buffer ([`in_place`]) or in compact planes
//! ([`fused`]). `kernels/gpu/body.cl` lists the functions that its kernel file supplies.
//! A stream that has more to store than position and velocity runs itself, as a [`Stateful`].

pub mod block;
pub mod cpu;
pub mod dispatch;
pub mod fused;
pub mod in_place;
mod model;
pub mod packing;
mod stateful;

pub use model::{Batch, Build, Storage, Stream};
pub use stateful::Stateful;
