//! What to run on: the devices, their probes, and the connection of the chosen one to OpenGL.

mod advice;
mod backend;
mod cache;
mod child;
mod choice;
mod costs;
mod hardware;
pub mod loading;
mod options;
mod order;
mod privacy;
pub mod probe;
pub mod ram;
pub mod stdout;
mod survey;
pub mod texture;
mod verdicts;

pub use backend::{Backend, Shared, is_out_of_memory};
pub use choice::{connect, connect_in_background, start};
pub use costs::Costs;
pub use loading::{headless_gl, load_drivers};
pub use options::{Options, Renderer};
pub use order::drives;
pub use privacy::without_user;
pub use survey::{Examined, Survey, Verdict};
