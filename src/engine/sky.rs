//! The sky's cube maps, which kernels fill once and OpenGL then draws in every frame.

use super::Backend;
use super::host::Costs;
use crate::compute::sky::SkyKernels;
use crate::cpu;
use crate::gpu::texels::Access;
use crate::machine::texture::{self, SharedTexture};
use crate::render::sky::{SkyMaps, cubemap};
use anyhow::Result;
use glium::texture::Cubemap;
use ocl_share::{Flow, Format, Shape};
use std::time::Instant;

pub const OBJECTS: [&str; 2] = ["sky nebula", "sky stars"];

/// Texels along a face's side, of the nebula and of the stars.
const SIDES_ON_GPU: [u32; 2] = [768, 128];
const SIDES_ON_CPU: [u32; 2] = [128, 128];

/// The nebula, then the stars.
enum Maps {
    Shared([SharedTexture; 2]),
    Own([Cubemap; 2]),
}

pub struct Sky {
    pub seed: u32,
    maps: Maps,
    backend: Backend,
}

impl Sky {
    pub fn new(backend: &Backend, seed: u32) -> Result<(Self, Costs)> {
        let sides = if backend.is_gpu() { SIDES_ON_GPU } else { SIDES_ON_CPU };
        let has_images = backend.device().is_some_and(|device| device.has_images);
        texture::best_access(has_images, |access| Self::sized(backend, seed, sides, access))
    }

    pub fn sized(
        backend: &Backend,
        seed: u32,
        sides: [u32; 2],
        access: Access,
    ) -> Result<(Self, Costs)> {
        let (maps, costs) = match &backend.gpu {
            Some(gpu) => {
                let kernels = SkyKernels::new(gpu, access)?;
                let map = |which: usize, format| {
                    let form = (Shape::Cube(sides[which]), format);
                    SharedTexture::new(backend, OBJECTS[which], form, Flow::ToGl, access)
                };
                let (nebula, stars) = (map(0, Format::Rgba16F)?, map(1, Format::Rgba32F)?);
                let costs = texture::timed(backend, &[&nebula, &stars], |guard| {
                    kernels.nebula(&nebula.faces(guard)?, sides[0], seed)?;
                    kernels.stars(&stars.faces(guard)?, sides[1], seed)
                })?;
                (Maps::Shared([nebula, stars]), costs)
            }
            None => {
                let (gl, started) = (backend.gl()?, Instant::now());
                let (nebula, stars) =
                    (cpu::sky::nebula(sides[0], seed), cpu::sky::stars(sides[1], seed));
                let kernel = started.elapsed();
                let maps = [cubemap(gl, &nebula, sides[0])?, cubemap(gl, &stars, sides[1])?];
                let release = started.elapsed() - kernel;
                (Maps::Own(maps), Costs { kernel, release, ..Costs::default() })
            }
        };
        Ok((Self { seed, maps, backend: backend.clone() }, costs))
    }

    pub fn show<T>(&self, draw: impl FnOnce(SkyMaps) -> Result<T>) -> Result<T> {
        match &self.maps {
            Maps::Shared([nebula, stars]) => {
                let share = texture::share(&self.backend)?;
                draw(SkyMaps {
                    nebula: share.cubemap(nebula.id())?,
                    stars: share.cubemap(stars.id())?,
                })
            }
            Maps::Own([nebula, stars]) => draw(SkyMaps { nebula, stars }),
        }
    }
}
