//! Particles gathered into a 3D texture of smoke, on a device or by the built-in engine.

use super::cpu;
use super::device::{PASSES, SmokeKernels};
use super::march::{self, March};
use super::params::Grid;
use crate::gpu::Gpu;
use crate::gpu::texels::Access;
use crate::gpu::vertices::Vertices;
use crate::jobs::{Boxed, Control, offload};
use crate::machine::texture::{self, SharedTexture};
use crate::machine::{Backend, Costs};
use crate::render::pass::Pass;
use crate::styles::{Buffers, Drawer, GlVertices, LayerFrame, Stage};
use anyhow::{Context, Result};
use glam::IVec3;
use glium::texture::Texture3d;
use ocl_share::{Flow, Format, Shape, Share};
use std::time::Instant;

const OBJECT: &str = "smoke volume";

pub struct DeviceSmoke {
    kernels: SmokeKernels,
    pub volume: SharedTexture,
    size: IVec3,
}

impl DeviceSmoke {
    pub async fn new(backend: &Backend, gpu: &Gpu, grid: Grid, access: Access) -> Result<Self> {
        let [width, depth, height] = grid.size.as_uvec3().to_array();
        let (form, gpu) = ((Shape::D3(width, depth, height), Format::Rgba16F), gpu.clone());
        Ok(Self {
            kernels: offload(move || SmokeKernels::new(&gpu, &grid, access)).await?,
            volume: SharedTexture::new(backend, OBJECT, form, Flow::ToGl, access).await?,
            size: grid.size,
        })
    }

    /// Gives the costs of the hand-over, and the box that holds all the smoke if there is any.
    /// After a failure it must not be used again.
    pub async fn fill(
        &mut self,
        backend: &Backend,
        vertices: Vertices<'_>,
        (grid, palette): (&Grid, Option<usize>),
        control: &Control,
    ) -> Result<(Costs, Option<[IVec3; 2]>)> {
        self.kernels.deposit(vertices, grid, palette)?;
        for pass in 0..PASSES {
            self.kernels.pass(pass, grid)?;
            backend.finish_in_task().await?;
            control.progress(pass as usize + 1, PASSES as usize + 2)?;
        }
        let Self { kernels, volume, .. } = self;
        let costs = texture::holding(backend, &[volume], |guard| {
            kernels.shade(grid, volume.texels(guard)?)
        })
        .await?;
        Ok((costs, kernels.bounds(grid)?))
    }
}

#[derive(Default)]
pub struct Volume {
    device: Option<DeviceSmoke>,
    /// What the built-in engine has gathered.
    uploaded: Option<Texture3d>,
    bounds: Option<[IVec3; 2]>,
    march: March,
}

fn grid_of(frame: &LayerFrame) -> Grid {
    Grid::new(frame.scene, frame.layer, frame.view, frame.backend.is_gpu())
}

impl Volume {
    async fn gather(&mut self, frame: &LayerFrame<'_>, vertices: Buffers<'_>) -> Result<Costs> {
        let (backend, grid, palette) = (frame.backend, grid_of(frame), frame.view.palette);
        match vertices {
            Buffers::Device(vertices) => {
                let mut smoke = match self.device.take().filter(|smoke| smoke.size == grid.size) {
                    Some(smoke) => smoke,
                    None => {
                        let gpu = backend.gpu.as_ref().context("there is no device")?;
                        let writes_volumes = gpu.device().has_images
                            && gpu.device().has_extension("cl_khr_3d_image_writes");
                        let new = async |access| DeviceSmoke::new(backend, gpu, grid, access).await;
                        let advice = || {
                            let cells = grid.size.x;
                            format!("cannot gather smoke with look.smoke_grid = {cells}; lower it")
                        };
                        texture::best_access(writes_volumes, new).await.with_context(advice)?
                    }
                };
                let (costs, bounds) =
                    smoke.fill(backend, vertices, (&grid, palette), frame.control).await?;
                (self.device, self.bounds) = (Some(smoke), bounds);
                Ok(costs)
            }
            Buffers::Host(vertices) => {
                let (started, control) = (Instant::now(), frame.control.clone());
                let gather =
                    vertices.run(move |host| cpu::volume(&host.vertices, &grid, palette, &control));
                let (texels, bounds) = gather.await?;
                let kernel = started.elapsed();
                self.uploaded = None;
                (self.uploaded, self.bounds) =
                    (Some(march::texture(backend.gl()?, &texels, &grid)?), bounds);
                Ok(Costs::of_kernel(kernel) + Costs::of_release(started.elapsed() - kernel))
            }
        }
    }
}

impl Drawer for Volume {
    fn names(&self) -> (&'static str, &'static str) {
        ("smoke", OBJECT)
    }

    fn stage(&self) -> Stage {
        Stage::Volume
    }

    fn rasterize<'a>(
        &'a mut self,
        frame: &'a LayerFrame,
        vertices: Buffers<'a>,
    ) -> Boxed<'a, Result<Costs>> {
        Box::pin(self.gather(frame, vertices))
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        _: Vec<GlVertices>,
        share: Option<&Share>,
    ) -> Result<()> {
        let Some(bounds) = self.bounds else { return Ok(()) };
        let texture = match self.device.as_ref().zip(share) {
            Some((smoke, share)) => share.texture_3d(smoke.volume.id())?,
            None => self.uploaded.as_ref().context("no smoke has been gathered")?,
        };
        self.march.draw(pass, frame, texture, &grid_of(frame), bounds)
    }
}
