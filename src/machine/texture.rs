//! Shared textures that kernels see as images where they can, and as buffers where they cannot.

use super::Backend;
use super::Costs;
use super::backend::Shared;
use super::is_out_of_memory;
use crate::gpu::texels::{Access, Texels};
use anyhow::{Context, Result};
use ocl_share::{CubeFace, Flow, Format, Guard, ObjectId, Shape, Share, TextureId};
use std::cell::Ref;

const UNSHARED: &str = "this device is not connected to OpenGL";

pub struct SharedTexture {
    shared: Shared<TextureId>,
    access: Access,
}

impl SharedTexture {
    pub fn new(
        backend: &Backend,
        name: &str,
        (shape, format): (Shape, Format),
        flow: Flow,
        access: Access,
    ) -> Result<Self> {
        let shared = backend.create(|share| match access {
            Access::Image => share.create_texture(name, shape, format, flow),
            Access::Staged => share.create_staged_texture(name, shape, format, flow),
        })?;
        Ok(Self { shared, access })
    }

    pub fn id(&self) -> TextureId {
        self.shared.id
    }

    pub fn texels<'a>(&self, guard: &'a Guard) -> Result<Texels<'a>> {
        Ok(match self.access {
            Access::Image => Texels::Image(guard.image(self.id())?),
            Access::Staged => Texels::Staged(guard.texels(self.id())?),
        })
    }

    pub fn faces<'a>(&self, guard: &'a Guard) -> Result<Vec<Texels<'a>>> {
        let face = |face| match self.access {
            Access::Image => Ok(Texels::Image(guard.face(self.id(), face)?)),
            Access::Staged => self.texels(guard),
        };
        CubeFace::ALL.into_iter().map(face).collect()
    }
}

/// Makes something with images if the device offers them and they work, and otherwise staged.
pub fn best_access<T>(has_images: bool, make: impl Fn(Access) -> Result<T>) -> Result<T> {
    match has_images.then(|| make(Access::Image)) {
        Some(Ok(made)) => Ok(made),
        Some(Err(error)) if is_out_of_memory(&error) => Err(error),
        _ => make(Access::Staged),
    }
}

/// OpenGL's side of the shared textures.
pub fn share(backend: &Backend) -> Result<Ref<'_, Share>> {
    backend.share().context(UNSHARED)
}

/// Runs `work` while OpenCL holds the textures. The costs are those of the hand-over alone.
pub fn holding(
    backend: &Backend,
    textures: &[&SharedTexture],
    work: impl FnOnce(&Guard) -> Result<()>,
) -> Result<Costs> {
    let ids: Vec<ObjectId> = textures.iter().map(|texture| texture.id().into()).collect();
    let mut share = backend.share_mut().context(UNSHARED)?;
    let guard = share.acquire(&ids)?;
    work(&guard)?;
    let handover = guard.release()?;
    Ok(Costs { acquire: handover.acquire, release: handover.release, ..Costs::default() })
}

/// Lets kernels write one texture.
pub fn write(
    backend: &Backend,
    texture: &SharedTexture,
    work: impl FnOnce(Texels) -> Result<()>,
) -> Result<()> {
    holding(backend, &[texture], |guard| work(texture.texels(guard)?)).map(drop)
}

/// Like [`holding`], but it waits for the kernels, and counts their time.
pub fn timed(
    backend: &Backend,
    textures: &[&SharedTexture],
    work: impl FnOnce(&Guard) -> Result<()>,
) -> Result<Costs> {
    let gpu = backend.gpu.as_ref().context(UNSHARED)?;
    gpu.take_launches();
    let costs = holding(backend, textures, work)?;
    gpu.finish()?;
    let kernel = gpu.take_launches().and_then(|launches| launches.duration()).unwrap_or_default();
    Ok(Costs { kernel, ..costs })
}
