//! The scene's solids and forces, as one layer's model takes them.
//!
//! A model puts [`SOURCES`] before its kernels, builds them with [`Surroundings::defines`] and
//! [`Surroundings::code`], and passes them the buffers of [`Surroundings::upload`]. Before each
//! step it calls [`SurroundingsBuffers::place_solids`].

mod bake;
mod bvh;
pub mod forces;
mod solids;
#[cfg(test)]
mod tests;

pub use bake::{DistanceGrid, MAX_NODES};
pub use solids::Solids;

use super::Step;
use super::scene_code::SceneFunction;
use crate::gpu::{Gpu, Source, sources};
use crate::scene::force::{Force, Kind};
use crate::scene::solid::Solid;
use anyhow::{Result, bail};
use forces::Forces;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};
use std::sync::Arc;

pub const SOURCES: [Source; 2] = sources!("physics/forces", "physics/solids");

#[derive(Clone, Debug, PartialEq)]
pub struct Surroundings {
    pub solids: Solids,
    pub forces: Forces,
    /// The forces that are written as code.
    pub functions: Vec<SceneFunction>,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self::new((&[], &[]), "", 0, |_| None)
    }
}

impl Surroundings {
    /// The solids and forces that act on the layer of this name. `grid_of` finds a mesh's grid.
    pub fn new(
        (solids, forces): (&[Solid], &[Force]),
        layer: &str,
        seed: u32,
        grid_of: impl Fn(&str) -> Option<Arc<DistanceGrid>>,
    ) -> Self {
        let acts = |layers: &[String]| acts_on(layers, layer);
        let mut placed = Solids::default();
        for solid in solids.iter().filter(|solid| solid.collides && acts(&solid.layers)) {
            match solid.mesh_file().map(&grid_of) {
                // The scene is only being sized up, and its files have not been read.
                Some(None) => {}
                grid => placed.push(solid, grid.flatten()),
            }
        }
        let forces = forces.iter().enumerate().filter(|(_, force)| acts(&force.layers));
        let written = forces.clone().filter(|(_, force)| force.kind == Kind::Code);
        let functions = written.map(|(index, force)| SceneFunction {
            key: format!("forces.{index}.code"),
            code: force.code.clone(),
        });
        Self { solids: placed, functions: functions.collect(), forces: Forces::new(forces, seed) }
    }

    pub fn has_forces(&self) -> bool {
        !self.forces.is_empty() || !self.functions.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.solids.is_empty() && !self.has_forces()
    }

    /// Fails if there is a force that only a device can run.
    pub fn check_without_opencl(&self) -> Result<()> {
        if let Some(SceneFunction { key, .. }) = self.functions.first() {
            bail!(
                "`{key}` is OpenCL C, which the built-in engine cannot run; \
                 choose an OpenCL device with --device (`sparkfield doctor` lists them)"
            );
        }
        Ok(())
    }

    pub fn defines(&self) -> [(&'static str, usize); 8] {
        [
            ("SOLIDS", self.solids.len()),
            ("SHAPES", self.solids.shapes()),
            ("SOLIDS_MOVE", self.solids.any_moves().into()),
            ("FORCES", self.has_forces().into()),
            ("WIND", self.forces.has_wind.into()),
            ("SCENE_ATTRACTORS", self.forces.attractors),
            ("SCENE_CURLS", self.forces.curls),
            ("SCENE_CODES", self.functions.len()),
        ]
    }

    /// The text that ends a program: the forces that are written as code.
    pub fn code(&self) -> String {
        if self.functions.is_empty() {
            return String::new();
        }
        let (mut text, mut calls) = (String::new(), Vec::new());
        for (index, function) in self.functions.iter().enumerate() {
            text += &function
                .definition(&format!("float3 code_force_{index}(float3 p, float3 v, float t)"));
            calls.push(format!("code_force_{index}(p, v, t)"));
        }
        let sum = calls.join(" + ");
        format!("{text}float3 code_forces(float3 p, float3 v, float t) {{ return {sum}; }}\n")
    }

    pub fn upload(&self, gpu: &Gpu) -> Result<SurroundingsBuffers> {
        let (len, parts) = self.solids.data();
        let grids = gpu.buffer::<f32>(len)?;
        parts.into_iter().try_for_each(|(first, numbers)| gpu.write(&grids, first, numbers))?;
        let forces = gpu.upload(std::slice::from_ref(&*self.forces.parameters))?;
        let place = || {
            gpu.program(&sources!("physics/place_solid"), &[])?
                .kernel("place_solid")
                .map_err(anyhow::Error::from)
        };
        Ok(SurroundingsBuffers {
            buffers: [forces, gpu.upload(&self.solids.parameters())?, grids],
            gpu: gpu.clone(),
            solids: self.solids.clone(),
            place: self.solids.any_moves().then(place).transpose()?,
        })
    }
}

/// Whether a solid or a force that lists these layers acts on the one of this name.
pub fn acts_on(layers: &[String], layer: &str) -> bool {
    layers.is_empty() || layers.iter().any(|name| name.eq_ignore_ascii_case(layer))
}

/// Surroundings on a device.
pub struct SurroundingsBuffers {
    buffers: [Buffer<u8>; 3],
    gpu: Gpu,
    solids: Solids,
    /// Only if a solid moves.
    place: Option<Kernel>,
}

impl SurroundingsBuffers {
    /// For `constant Forces *forces, constant Solid *solids, global const float *grids`.
    pub fn arguments(&self) -> [Arg<'_>; 3] {
        self.buffers.each_ref().map(Arg::buffer)
    }

    /// Enqueues putting each solid that moves where it is at the start of a step, with its velocity
    /// through that step. It never waits.
    pub fn place_solids(&self, step: &Step) -> Result<()> {
        let Some(kernel) = &self.place else { return Ok(()) };
        let placed = self.solids.during(step);
        for ((index, parameters), solid) in (0_u32..).zip(placed.parameters()).zip(placed.iter()) {
            if solid.moves() {
                let solids = Arg::buffer(&self.buffers[1]);
                self.gpu.run_groups(
                    kernel,
                    1,
                    1,
                    &[solids, Arg::value(&index), Arg::value(&parameters)],
                )?;
            }
        }
        Ok(())
    }
}
