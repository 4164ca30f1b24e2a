//! The sky's cube maps, which kernels fill once and OpenGL then draws in every frame.

pub mod cpu;
mod device;

use crate::gpu::texels::Access;
use crate::jobs::offload;
use crate::machine::texture::{self, SharedTexture};
use crate::machine::{Backend, Costs};
use crate::render::sky::{SkyMaps, cubemap};
use anyhow::{Context, Result};
use device::SkyKernels;
use glium::texture::Cubemap;
use ocl_share::{Flow, Format, Shape, Share};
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
}

impl Sky {
    pub async fn new(backend: &Backend, seed: u32) -> Result<(Self, Costs)> {
        let sides = if backend.is_gpu() { SIDES_ON_GPU } else { SIDES_ON_CPU };
        let has_images = backend.device().is_some_and(|device| device.has_images);
        texture::best_access(has_images, async |access| {
            Self::sized(backend, seed, sides, access).await
        })
        .await
    }

    pub async fn sized(
        backend: &Backend,
        seed: u32,
        sides: [u32; 2],
        access: Access,
    ) -> Result<(Self, Costs)> {
        let (maps, costs) = match &backend.gpu {
            Some(gpu) => {
                let gpu = gpu.clone();
                let kernels = offload(move || SkyKernels::new(&gpu, access)).await?;
                let map = |which: usize, format| {
                    let form = (Shape::Cube(sides[which]), format);
                    SharedTexture::new(backend, OBJECTS[which], form, Flow::ToGl, access)
                };
                let (nebula, stars) =
                    (map(0, Format::Rgba16F).await?, map(1, Format::Rgba32F).await?);
                let costs = texture::timed(backend, &[&nebula, &stars], |guard| {
                    kernels.nebula(&nebula.faces(guard)?, sides[0], seed)?;
                    kernels.stars(&stars.faces(guard)?, sides[1], seed)
                })
                .await?;
                (Maps::Shared([nebula, stars]), costs)
            }
            None => {
                let (gl, started) = (backend.gl()?, Instant::now());
                let (nebula, stars) =
                    offload(move || (cpu::nebula(sides[0], seed), cpu::stars(sides[1], seed)))
                        .await;
                let kernel = started.elapsed();
                let maps = [cubemap(gl, &nebula, sides[0])?, cubemap(gl, &stars, sides[1])?];
                let release = started.elapsed() - kernel;
                (Maps::Own(maps), Costs { kernel, release, ..Costs::default() })
            }
        };
        Ok((Self { seed, maps }, costs))
    }

    pub fn maps<'a>(&'a self, share: Option<&'a Share>) -> Result<SkyMaps<'a>> {
        Ok(match &self.maps {
            Maps::Shared([nebula, stars]) => {
                let share = share.context("this device is not connected to OpenGL")?;
                SkyMaps { nebula: share.cubemap(nebula.id())?, stars: share.cubemap(stars.id())? }
            }
            Maps::Own([nebula, stars]) => SkyMaps { nebula, stars },
        })
    }
}
