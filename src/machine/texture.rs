//! Shared textures that kernels see as images where they can, and as buffers where they cannot.

use super::Backend;
use super::Costs;
use super::backend::Shared;
use super::is_out_of_memory;
use crate::gpu::texels::{Access, Texels};
use anyhow::Result;
use ocl_share::{CubeFace, Flow, Format, Guard, ObjectId, Shape, TextureId};

pub struct SharedTexture {
    shared: Shared<TextureId>,
    access: Access,
}

impl SharedTexture {
    pub async fn new(
        backend: &Backend,
        name: &str,
        (shape, format): (Shape, Format),
        flow: Flow,
        access: Access,
    ) -> Result<Self> {
        let shared = backend
            .create(|share| match access {
                Access::Image => share.create_texture(name, shape, format, flow),
                Access::Staged => share.create_staged_texture(name, shape, format, flow),
            })
            .await?;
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
pub async fn best_access<T>(
    has_images: bool,
    make: impl AsyncFn(Access) -> Result<T>,
) -> Result<T> {
    if has_images {
        match make(Access::Image).await {
            Err(error) if !is_out_of_memory(&error) => {}
            made => return made,
        }
    }
    make(Access::Staged).await
}

/// Runs `work` while OpenCL holds the textures. The costs are those of the hand-over alone.
pub async fn holding(
    backend: &Backend,
    textures: &[&SharedTexture],
    work: impl FnOnce(&Guard) -> Result<()>,
) -> Result<Costs> {
    let ids: Vec<ObjectId> = textures.iter().map(|texture| texture.id().into()).collect();
    let mut share = backend.share().await?;
    let guard = share.acquire(&ids)?;
    work(&guard)?;
    backend.finish_in_task().await?;
    Ok(guard.release()?.into())
}

/// Like [`holding`], but it waits for the kernels, and counts their time.
pub async fn timed(
    backend: &Backend,
    textures: &[&SharedTexture],
    work: impl FnOnce(&Guard) -> Result<()>,
) -> Result<Costs> {
    backend.take_kernel_time();
    let costs = holding(backend, textures, work).await?;
    backend.finish().await?;
    Ok(Costs { kernel: backend.take_kernel_time(), ..costs })
}
