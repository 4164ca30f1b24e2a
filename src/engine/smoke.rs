//! Particles gathered into a 3D texture of smoke, on a device or by the built-in engine.

use super::Backend;
use super::host::Costs;
use crate::compute::smoke::SmokeKernels;
use crate::compute::stream_points::Vertices;
use crate::cpu;
use crate::gpu::Gpu;
use crate::gpu::texels::Access;
use crate::machine::texture::{self, SharedTexture};
use crate::particles::Vertex;
use crate::plan::{smoke::Grid, view::View};
use crate::render::Subject;
use crate::render::smoke::{self, Volume};
use anyhow::{Context, Result};
use glam::IVec3;
use glium::texture::Texture3d;
use ocl_share::{Flow, Format, Gl, Shape};
use std::time::{Duration, Instant};

pub const OBJECT: &str = "smoke volume";

pub struct DeviceSmoke {
    kernels: SmokeKernels,
    pub(super) volume: SharedTexture,
    grid: Grid,
    pub(super) bounds: Option<[IVec3; 2]>,
    backend: Backend,
}

impl DeviceSmoke {
    pub fn new(backend: &Backend, gpu: &Gpu, grid: Grid, access: Access) -> Result<Self> {
        let [width, depth, height] = grid.size.as_uvec3().to_array();
        let form = (Shape::D3(width, depth, height), Format::Rgba16F);
        Ok(Self {
            kernels: SmokeKernels::new(gpu, &grid, access)?,
            volume: SharedTexture::new(backend, OBJECT, form, Flow::ToGl, access)?,
            grid,
            bounds: None,
            backend: backend.clone(),
        })
    }

    /// Keeps what is in `slot` if it suits the view, and otherwise makes it anew.
    pub fn prepare(
        slot: &mut Option<Self>,
        backend: &Backend,
        gpu: &Gpu,
        view: &View,
    ) -> Result<()> {
        let grid = Grid::new(view, backend.is_gpu());
        slot.take_if(|smoke| smoke.grid.size != grid.size);
        if let Some(smoke) = slot {
            smoke.grid = grid;
            return Ok(());
        }
        let device = gpu.device();
        let writes_volumes = device.has_images && device.has_extension("cl_khr_3d_image_writes");
        let made =
            texture::best_access(writes_volumes, |access| Self::new(backend, gpu, grid, access));
        let advice = || format!("cannot gather smoke with look.smoke_grid = {}", grid.size.x);
        *slot = Some(made.with_context(advice)?);
        Ok(())
    }

    /// Returns the costs of the hand-over.
    pub fn fill(&mut self, vertices: Vertices, palette: Option<usize>) -> Result<Costs> {
        self.kernels.gather(vertices, &self.grid, palette)?;
        let costs = texture::holding(&self.backend, &[&self.volume], |guard| {
            self.kernels.shade(&self.grid, self.volume.texels(guard)?)
        })?;
        self.bounds = self.kernels.bounds(&self.grid)?;
        Ok(costs)
    }

    pub fn show(&self, draw: &mut dyn FnMut(Subject) -> Result<()>) -> Result<()> {
        let share = texture::share(&self.backend)?;
        let texture = share.texture_3d(self.volume.id())?;
        draw(Subject::Smoke(Volume { texture, grid: &self.grid, bounds: self.bounds }))
    }
}

pub struct CpuSmoke {
    texture: Texture3d,
    grid: Grid,
    bounds: Option<[IVec3; 2]>,
}

impl CpuSmoke {
    /// Also returns the time that gathering took, without the copy to OpenGL.
    pub fn new(gl: &Gl, vertices: &[Vertex], view: &View) -> Result<(Self, Duration)> {
        let (grid, started) = (Grid::new(view, false), Instant::now());
        let (texels, bounds) = cpu::smoke::volume(vertices, &grid, view.palette);
        let gathering = started.elapsed();
        Ok((Self { texture: smoke::texture(gl, &texels, &grid)?, grid, bounds }, gathering))
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject::Smoke(Volume { texture: &self.texture, grid: &self.grid, bounds: self.bounds })
    }
}
