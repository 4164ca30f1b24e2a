//! The host's side of `kernels/models/gravity/push.cl`: the scene's forces.

use super::Gravity;
use crate::gpu::{Gpu, sources};
use crate::physics::scene_code;
use crate::physics::surroundings::{Surroundings, SurroundingsBuffers};
use anyhow::Result;
use ocl_share::{Arg, Kernel};

pub struct Push {
    kernel: Kernel,
    buffers: SurroundingsBuffers,
}

impl Push {
    /// `None` if no force acts on the layer.
    pub fn new(gpu: &Gpu, around: &Surroundings) -> Result<Option<Self>> {
        if !around.has_forces() {
            return Ok(None);
        }
        let files = sources!(
            "gpu/vertex",
            "physics/pointer",
            "physics/forces",
            "models/gravity/leapfrog",
            "models/gravity/push"
        );
        let program = gpu
            .program_with(&files, &around.defines(), &around.code())
            .map_err(|error| scene_code::explain(&around.functions, error))?;
        Ok(Some(Self { kernel: program.kernel("push")?, buffers: around.upload(gpu)? }))
    }
}

impl Gravity {
    /// Half a step of the scene's forces, as they are at this time.
    pub(super) fn push(&self, time: f64, dt: f32) -> Result<()> {
        let Some(Push { kernel, buffers }) = &self.push else { return Ok(()) };
        let (time, half_dt, [forces, ..]) = (time as f32, 0.5 * dt, buffers.arguments());
        let state = [&self.bodies, &self.velocities, &self.residuals].map(Arg::buffer);
        let rest = [Arg::value(&self.count), Arg::value(&time), Arg::value(&half_dt), forces];
        self.for_each_body(kernel, &[&state[..], &rest].concat())
    }
}
