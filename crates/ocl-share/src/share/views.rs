//! OpenGL's view of the shared objects.

use std::ops::Range;

use glium::texture::{
    Cubemap, Texture2d, Texture3d, UnsignedCubemap, UnsignedTexture2d, UnsignedTexture3d,
};
use glium::vertex::{VertexBuffer, VerticesSource};

use super::{BufferId, Entry, ObjectId, Share, TextureId};
use crate::{Error, Flow, Result};

/// A shared buffer to draw from. Pass it to glium's `draw` as the vertices.
///
/// It offers no writing, mapping or invalidating, since glium would move the buffer's storage from
/// under OpenCL.
#[derive(Clone)]
pub struct Vertices<'a> {
    source: VerticesSource<'a>,
}

impl Vertices<'_> {
    /// The same vertices, advancing once for each instance instead of once for each vertex.
    pub fn per_instance(mut self) -> Self {
        if let VerticesSource::VertexBuffer(_, _, per_instance) = &mut self.source {
            *per_instance = true;
        }
        self
    }
}

impl<'a> From<Vertices<'a>> for VerticesSource<'a> {
    fn from(vertices: Vertices<'a>) -> Self {
        vertices.source
    }
}

impl Share {
    /// All of a buffer's vertices.
    pub fn vertices<V: Copy + 'static>(&self, id: BufferId<V>) -> Result<Vertices<'_>> {
        Ok(Vertices { source: self.glium::<VertexBuffer<V>>(id.into(), "a buffer")?.into() })
    }

    /// Some of a buffer's vertices.
    pub fn vertex_range<V: Copy + 'static>(
        &self,
        id: BufferId<V>,
        range: Range<usize>,
    ) -> Result<Vertices<'_>> {
        let buffer = self.glium::<VertexBuffer<V>>(id.into(), "a buffer")?;
        let slice = (range.start <= range.end).then(|| buffer.slice(range.clone())).flatten();
        slice.map(|slice| Vertices { source: slice.into() }).ok_or_else(|| {
            Error::Invalid(format!(
                "the range {range:?} leaves a buffer of {} vertices",
                buffer.len()
            ))
        })
    }

    /// A 2D texture, to sample or to draw into.
    pub fn texture_2d(&self, id: TextureId) -> Result<&Texture2d> {
        self.glium(id.into(), "a 2D texture of floats")
    }

    /// A 3D texture.
    pub fn texture_3d(&self, id: TextureId) -> Result<&Texture3d> {
        self.glium(id.into(), "a 3D texture of floats")
    }

    /// A cube map.
    pub fn cubemap(&self, id: TextureId) -> Result<&Cubemap> {
        self.glium(id.into(), "a cube map of floats")
    }

    /// A 2D texture in one of the `Ui` formats.
    pub fn unsigned_texture_2d(&self, id: TextureId) -> Result<&UnsignedTexture2d> {
        self.glium(id.into(), "a 2D texture of unsigned integers")
    }

    /// A 3D texture in one of the `Ui` formats.
    pub fn unsigned_texture_3d(&self, id: TextureId) -> Result<&UnsignedTexture3d> {
        self.glium(id.into(), "a 3D texture of unsigned integers")
    }

    /// A cube map in one of the `Ui` formats.
    pub fn unsigned_cubemap(&self, id: TextureId) -> Result<&UnsignedCubemap> {
        self.glium(id.into(), "a cube map of unsigned integers")
    }

    /// The bytes that OpenGL would draw with, laid out as in [`Guard::texels`](super::Guard::texels).
    pub fn read(&self, id: impl Into<ObjectId>) -> Result<Vec<u8>> {
        let (drawn, gl) = (&self.released(id.into())?.object.drawn, &self.bridge.gl);
        let mut bytes = vec![0; drawn.bytes];
        gl.checked("reading a shared object", || {
            drawn.read(gl, &mut bytes);
            Ok(bytes)
        })
    }

    /// Replaces a whole object on OpenGL's side. Kernels see it from the next acquire.
    pub fn write(&self, id: impl Into<ObjectId>, bytes: &[u8]) -> Result<()> {
        let Entry { object, info } = self.released(id.into())?;
        let (name, size, gl) = (&info.name, object.drawn.bytes, &self.bridge.gl);
        if object.flow == Flow::ToGl {
            return Err(Error::Invalid(format!(
                "only kernels write `{name}`; give it `Flow::Both`"
            )));
        }
        if bytes.len() != size {
            let given = bytes.len();
            return Err(Error::Invalid(format!(
                "`{name}` has {size} bytes, but {given} were given"
            )));
        }
        gl.checked("writing a shared object", || object.drawn.write(gl, bytes))
    }

    fn glium<T: 'static>(&self, id: ObjectId, wanted: &str) -> Result<&T> {
        let Entry { object, info } = self.released(id)?;
        let wrong = || Error::Invalid(format!("`{}` is not {wanted}", info.name));
        object.drawn.glium.downcast_ref().ok_or_else(wrong)
    }

    /// The borrow checker rules out a live guard, but not a forgotten one.
    fn released(&self, id: ObjectId) -> Result<&Entry> {
        let entry = self.entry(id)?;
        if self.acquired.contains(&id) {
            let name = &entry.info.name;
            return Err(Error::Invalid(format!("`{name}` is still acquired; release its guard")));
        }
        Ok(entry)
    }
}
