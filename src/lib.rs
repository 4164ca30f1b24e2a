//! Real-time particles.

mod formats;
mod particles;
