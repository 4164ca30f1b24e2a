//! The flow model's numbers; `kernels/models/flow/flow.cl` says how they are used.

use crate::random::mix_bits;
use crate::scene::Scene;
use crate::scene::flow::{Field, Flow};
use crate::scene::schema::Code;
use crate::step::{Pointer, Step};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The flow at one step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Rule {
    pub start: Vec3,
    pub spread: f32,
    pub parameters: Vec3,
    pub dt: f32,
    pub time: f32,
    pub seed: u32,
    /// A flow has no inertia, so the pointer's acceleration over this time gives its velocity.
    pub response: f32,
    pub pointer: Pointer,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub count: usize,
    pub field: Field,
    pub code: Code,
    rule: Rule,
}

impl Plan {
    pub fn new(scene: &Scene, model: &Flow) -> Self {
        let rule = Rule {
            start: model.start,
            spread: model.spread,
            parameters: model.parameters,
            dt: scene.step(),
            time: 0.0,
            seed: mix_bits(scene.seed as u32),
            response: 0.1 * scene.look.extent / scene.look.top_speed,
            pointer: Pointer::default(),
        };
        Self { count: scene.count(), field: model.field, code: model.code.clone(), rule }
    }

    pub fn rule(&self, step: &Step) -> Rule {
        Rule { time: step.time as f32, pointer: step.pointer, ..self.rule }
    }
}
