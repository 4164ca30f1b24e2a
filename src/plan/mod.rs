//! A scene boiled down to the numbers that a kernel and its twin both take.
//!
//! Every `#[repr(C)]` struct here has the layout of the one of the same name in `kernels/`.

mod carried;
pub mod cloud;
pub mod emitter;
pub mod flock;
pub mod flow;
pub mod fluid;
pub mod grains;
pub mod gravity;
pub mod grid;
pub mod packing;
pub mod smoke;
pub mod view;

pub use carried::{Carried, tint};

pub use crate::ranges::{overlap, pieces};
use crate::scene::{Model, Scene};

/// A model whose particles never meet, so that each is stepped and drawn in a single pass.
#[derive(Clone, Debug)]
pub enum Stream {
    Emitters(Box<emitter::Plan>),
    Flow(flow::Plan),
}

impl Stream {
    /// `None` for a model that needs a solver.
    pub fn of(scene: &Scene) -> Option<Self> {
        match &scene.model {
            Model::Emitter(model) => {
                Some(Self::Emitters(Box::new(emitter::Plan::new(scene, model))))
            }
            Model::Flow(model) => Some(Self::Flow(flow::Plan::new(scene, model))),
            _ => None,
        }
    }
}
