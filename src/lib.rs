//! Real-time particles.

mod particles;
