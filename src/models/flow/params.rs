//! The flow model's numbers; `kernels/models/flow/flow.cl` says how they are used.

use super::settings::{Field, Flow};
use crate::physics::{Pointer, Step};
use crate::random::mix_bits;
use crate::scene::Layer;
use crate::scene::schema::Code;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use std::sync::atomic::AtomicU64;

/// The flow at one step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Params {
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

/// All that the kernel and the CPU reference take from a layer.
#[derive(Debug)]
pub struct Inputs {
    pub count: usize,
    pub field: Field,
    pub code: Code,
    /// Those of the CPU reference.
    pub restarts: AtomicU64,
    params: Params,
}

impl Inputs {
    pub fn new(layer: &Layer, model: &Flow) -> Self {
        let params = Params {
            start: model.start,
            spread: model.spread,
            parameters: model.parameters,
            dt: layer.step(),
            time: 0.0,
            seed: mix_bits(layer.seed as u32),
            response: 0.1 * layer.look.extent / layer.look.top_speed,
            pointer: Pointer::default(),
        };
        let (code, restarts) = (model.code.clone(), AtomicU64::new(0));
        Self { count: layer.count(), field: model.field, code, restarts, params }
    }

    pub fn params(&self, step: &Step) -> Params {
        Params { time: step.time as f32, pointer: step.pointer, ..self.params }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [layout!(Params = "Params" {
            start + spread, parameters + dt, time, seed, response, pointer,
        })];
        let files =
            sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body", "models/flow/flow");
        let field =
            "float3 scene_field(float3 p, float a, float b, float c, float t) { return p; }";
        check(&[&files[..], &[("field.cl", field)]].concat(), &[("FIELD", 0)], &layouts).unwrap();
    }
}
