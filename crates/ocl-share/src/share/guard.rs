//! OpenCL's view of the shared objects.

use super::object::Object;
use super::{BufferId, Handover, Share, TextureId};
use crate::{Compute, CubeFace, Error, ObjectId, Result, Shape};

/// OpenCL's turn with some objects, from [`Share::acquire`] until [`Guard::release`] or drop.
///
/// Kernels reach shared memory only through a guard. `ocl` lets a buffer or image be cloned; keep
/// no such clone past the guard. Every other misuse fails to compile. This is the right order:
///
/// ```
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let guard = share.acquire(&[id.into()])?;
/// let image = guard.image(id)?;
/// guard.release()?;
/// let texture = share.texture_2d(id)?;
/// # Ok(()) }
/// ```
///
/// OpenGL cannot draw while OpenCL has its turn:
///
/// ```compile_fail,E0502
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let guard = share.acquire(&[id.into()])?;
/// let texture = share.texture_2d(id)?;
/// guard.release()?;
/// # Ok(()) }
/// ```
///
/// Nor can it keep a texture from before:
///
/// ```compile_fail,E0502
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let texture = share.texture_2d(id)?;
/// let guard = share.acquire(&[id.into()])?;
/// texture.width();
/// # Ok(()) }
/// ```
///
/// A kernel's argument does not outlive the release:
///
/// ```compile_fail,E0505
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let guard = share.acquire(&[id.into()])?;
/// let image = guard.image(id)?;
/// guard.release()?;
/// Arg::image(image);
/// # Ok(()) }
/// ```
///
/// Nothing is acquired twice, or removed while it is acquired:
///
/// ```compile_fail,E0499
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let guard = share.acquire(&[id.into()])?;
/// share.remove(id)?;
/// # Ok(()) }
/// ```
///
/// The release happens on the thread that owns the OpenGL context:
///
/// ```compile_fail,E0277
/// # use ocl_share::*;
/// # fn frame(share: &mut Share, id: TextureId) -> Result<()> {
/// let guard = share.acquire(&[id.into()])?;
/// std::thread::scope(|scope| drop(scope.spawn(|| guard.release())));
/// # Ok(()) }
/// ```
#[must_use = "dropping the guard releases the objects at once"]
pub struct Guard<'a>(pub(super) &'a mut Share);

impl Guard<'_> {
    /// The queue on which to run the kernels.
    pub fn compute(&self) -> &Compute {
        self.0.compute()
    }

    /// A buffer's bytes.
    pub fn buffer<V>(&self, id: BufferId<V>) -> Result<&ocl::Buffer<u8>> {
        self.view(id.into(), "a buffer", |object| object.buffer.as_ref())
    }

    /// A staged texture's texels: rows from the bottom up, tightly packed, then slices or faces.
    pub fn texels(&self, id: TextureId) -> Result<&ocl::Buffer<u8>> {
        self.view(id.into(), "a staged texture; use `image` or `face`", |object| {
            object.buffer.as_ref().filter(|_| object.images.is_empty())
        })
    }

    /// A 2D or 3D texture's image. Its row 0 is OpenGL's, at the bottom.
    pub fn image(&self, id: TextureId) -> Result<&ocl::Image<u8>> {
        self.view(id.into(), "a single image; use `texels` or `face`", |object| {
            object.images.first().filter(|_| !is_cube(object))
        })
    }

    /// The 2D image of one face of a cube map.
    pub fn face(&self, id: TextureId, face: CubeFace) -> Result<&ocl::Image<u8>> {
        self.view(id.into(), "a cube of images; use `texels` or `image`", |object| {
            object.images.get(face as usize).filter(|_| is_cube(object))
        })
    }

    /// Gives the objects back, so that OpenGL sees all that the queued kernels write.
    ///
    /// Dropping the guard does the same, but cannot report a failure.
    pub fn release(self) -> Result<Handover> {
        self.0.release()
    }

    fn view<'s, T>(
        &'s self,
        id: ObjectId,
        wanted: &str,
        pick: impl FnOnce(&'s Object) -> Option<&'s T>,
    ) -> Result<&'s T> {
        let entry = self.0.entry(id)?;
        let name = &entry.info.name;
        if !self.0.acquired.contains(&id) {
            return Err(Error::Invalid(format!("`{name}` is not acquired; name it in `acquire`")));
        }
        pick(&entry.object).ok_or_else(|| Error::Invalid(format!("`{name}` is not {wanted}")))
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        // After `release` there is nothing left to do.
        let _ = self.0.release();
    }
}

fn is_cube(object: &Object) -> bool {
    matches!(object.drawn.texture, Some((Shape::Cube(_), _)))
}
