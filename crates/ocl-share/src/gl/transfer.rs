//! OpenGL's half of a shared object: making it, and moving its bytes.
//!
//! glium remembers what is bound, so every binding that is changed here is put back.

use std::any::Any;
use std::ops::Range;
use std::ptr;

use glium::GlObject as _;
use glium::buffer::{Buffer, BufferMode, BufferType};
use glium::texture::{
    Cubemap, Dimensions, MipmapsOption, Texture2d, Texture3d, UnsignedCubemap, UnsignedTexture2d,
    UnsignedTexture3d,
};

use super::{Functions, Gl, names};
use crate::texture::GliumFormat;
use crate::{Error, Format, Result, Shape};

impl Gl {
    /// Runs `wrap`, and puts back the bindings that a driver may change as it inspects a buffer,
    /// or a texture of this shape. ROCm does so on EGL.
    pub(crate) fn keeping_bindings<T>(&self, shape: Option<Shape>, wrap: impl FnOnce() -> T) -> T {
        let f = self.current();
        // SAFETY: the context is current, and stays so.
        let _restored = unsafe {
            (
                Restore::buffer(f, names::ARRAY_BUFFER, 0),
                shape.map(|shape| Restore::texture(f, shape, 0)),
            )
        };
        wrap()
    }
}

/// A glium buffer or texture, whose exact type only its user knows.
pub(crate) struct GlObject {
    pub glium: Box<dyn Any>,
    pub name: u32,
    pub bytes: usize,
    pub texture: Option<(Shape, Format)>,
}

/// Where a texture's texels come from or go to, tightly packed.
#[derive(Clone, Copy)]
pub(crate) enum Pixels {
    Host(*mut u8),
    Buffer(u32),
}

impl GlObject {
    /// A buffer that carries a texture's texels.
    pub(crate) fn pixel_buffer(gl: &Gl, bytes: usize) -> Result<Self> {
        let kind = BufferType::PixelUnpackBuffer;
        let buffer =
            Buffer::<[u32]>::empty_array(gl, kind, bytes.div_ceil(4), BufferMode::Immutable)
                .map_err(|_| Self::does_not_fit())?;
        Ok(Self { name: buffer.get_id(), glium: Box::new(buffer), bytes, texture: None })
    }

    /// A vertex buffer. Only a `writable` one takes [`GlObject::overwrite`].
    pub(crate) fn vertex_buffer<V: glium::Vertex + 'static>(
        gl: &Gl,
        len: usize,
        writable: bool,
    ) -> Result<Self> {
        use glium::vertex::{BufferCreationError, VertexBuffer};
        let create =
            if writable { VertexBuffer::<V>::empty } else { VertexBuffer::empty_immutable };
        let buffer = create(gl, len).map_err(|error| match error {
            BufferCreationError::FormatNotSupported => {
                Error::Unsupported("OpenGL does not support this vertex's attribute types".into())
            }
            BufferCreationError::BufferCreationError(_) => Self::does_not_fit(),
        })?;
        let bytes = len * size_of::<V>();
        Ok(Self { name: buffer.get_id(), glium: Box::new(buffer), bytes, texture: None })
    }

    fn does_not_fit() -> Error {
        Error::OutOfMemory("OpenGL has no room for the buffer; ask for less".into())
    }

    /// A complete texture with no mipmaps, which is what OpenCL drivers can share.
    pub(crate) fn texture(gl: &Gl, shape: Shape, format: Format) -> Self {
        let f = gl.current();
        let ([width, height, depth], facts) = (shape.extent(), format.facts());
        let (internal, channels, kind) = (facts.internal, facts.gl_channels(), facts.gl_type());
        let mut name = 0;
        // SAFETY: the context is current, and no texels are read, as the pointer is null.
        unsafe {
            f.GenTextures(1, &mut name);
            let _bound = [
                Restore::texture(f, shape, name),
                Restore::buffer(f, names::PIXEL_UNPACK_BUFFER, 0),
            ];
            let filter = if format.is_unsigned() { names::NEAREST } else { names::LINEAR };
            for (parameter, value) in [
                (names::TEXTURE_MIN_FILTER, filter),
                (names::TEXTURE_MAG_FILTER, filter),
                (names::TEXTURE_WRAP_S, names::CLAMP_TO_EDGE),
                (names::TEXTURE_WRAP_T, names::CLAMP_TO_EDGE),
                (names::TEXTURE_WRAP_R, names::CLAMP_TO_EDGE),
                (names::TEXTURE_MAX_LEVEL, 0),
            ] {
                f.TexParameteri(shape.target(), parameter, value);
            }
            for target in shape.image_targets() {
                let none = ptr::null();
                if let Shape::D3(..) = shape {
                    f.TexImage3D(
                        target, 0, internal, width, height, depth, 0, channels, kind, none,
                    );
                } else {
                    f.TexImage2D(target, 0, internal, width, height, 0, channels, kind, none);
                }
            }
        }
        let dimensions = match shape {
            Shape::D2(..) => Dimensions::Texture2d { width, height },
            Shape::D3(..) => Dimensions::Texture3d { width, height, depth },
            Shape::Cube(dimension) => Dimensions::Cubemap { dimension },
        };
        macro_rules! adopt {
            ($type:ident, $format:ident) => {{
                let flat = MipmapsOption::NoMipmap;
                // SAFETY: the texture was just made with this format and these dimensions.
                Box::new(unsafe { $type::from_id(gl, $format, name, true, flat, dimensions) })
            }};
        }
        let glium: Box<dyn Any> = match (shape, facts.glium) {
            (Shape::D2(..), GliumFormat::Float(format)) => adopt!(Texture2d, format),
            (Shape::D3(..), GliumFormat::Float(format)) => adopt!(Texture3d, format),
            (Shape::Cube(_), GliumFormat::Float(format)) => adopt!(Cubemap, format),
            (Shape::D2(..), GliumFormat::Unsigned(format)) => adopt!(UnsignedTexture2d, format),
            (Shape::D3(..), GliumFormat::Unsigned(format)) => adopt!(UnsignedTexture3d, format),
            (Shape::Cube(_), GliumFormat::Unsigned(format)) => adopt!(UnsignedCubemap, format),
        };
        Self { glium, name, bytes: shape.bytes(format) as usize, texture: Some((shape, format)) }
    }

    /// Copies the whole object to the host.
    pub(crate) fn read(&self, gl: &Gl, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.bytes);
        let f = gl.current();
        // SAFETY: the context is current, and `bytes` has room for the object.
        unsafe {
            if self.texture.is_some() {
                return self.pack(gl, Pixels::Host(bytes.as_mut_ptr()));
            }
            let _bound = Restore::buffer(f, names::COPY_READ_BUFFER, self.name);
            f.GetBufferSubData(names::COPY_READ_BUFFER, 0, self.bytes as isize, bytes.as_mut_ptr());
        }
    }

    /// Replaces the whole of a texture, or of a writable buffer.
    pub(crate) fn overwrite(&self, gl: &Gl, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.bytes);
        let f = gl.current();
        // SAFETY: the context is current, and `bytes`, which is only read, fills the object.
        unsafe {
            if self.texture.is_some() {
                return self.unpack(gl, Pixels::Host(bytes.as_ptr().cast_mut()));
            }
            let _bound = Restore::buffer(f, names::COPY_WRITE_BUFFER, self.name);
            f.BufferSubData(names::COPY_WRITE_BUFFER, 0, self.bytes as isize, bytes.as_ptr());
        }
    }

    /// Replaces the whole of any object. A buffer that OpenCL shares takes only copies.
    pub(crate) fn write(&self, gl: &Gl, bytes: &[u8]) -> Result<()> {
        if self.texture.is_some() {
            self.overwrite(gl, bytes);
            return Ok(());
        }
        let source = Buffer::<[u8]>::new(gl, bytes, BufferType::ArrayBuffer, BufferMode::Immutable)
            .map_err(|_| Self::does_not_fit())?;
        let (f, from, to) = (gl.current(), names::COPY_READ_BUFFER, names::COPY_WRITE_BUFFER);
        // SAFETY: the context is current, and OpenGL checks the range.
        unsafe {
            let _bound =
                [Restore::buffer(f, from, source.get_id()), Restore::buffer(f, to, self.name)];
            f.CopyBufferSubData(from, to, 0, 0, bytes.len() as isize);
        }
        Ok(())
    }

    /// Copies a texture's texels out.
    ///
    /// # Safety
    /// A host pointer has room for them all.
    pub(crate) unsafe fn pack(&self, gl: &Gl, to: Pixels) {
        let Some((shape, format)) = self.texture else { return };
        let (f, facts) = (gl.current(), format.facts());
        // SAFETY: the context is current, and the caller vouches for the room.
        unsafe {
            let _bound = [
                Restore::texture(f, shape, self.name),
                Restore::buffer(f, names::PIXEL_PACK_BUFFER, to.buffer()),
                Restore::tight_rows(f, names::PACK_ALIGNMENT),
            ];
            for (target, at) in self.images(shape, to) {
                f.GetTexImage(target, 0, facts.gl_channels(), facts.gl_type(), at);
            }
        }
    }

    /// Fills a texture with texels.
    ///
    /// # Safety
    /// A host pointer leads to all of them.
    pub(crate) unsafe fn unpack(&self, gl: &Gl, from: Pixels) {
        let Some((shape, format)) = self.texture else { return };
        let (f, facts, [width, height, depth]) = (gl.current(), format.facts(), shape.extent());
        let (channels, kind) = (facts.gl_channels(), facts.gl_type());
        // SAFETY: the context is current, and the caller vouches for the texels.
        unsafe {
            let _bound = [
                Restore::texture(f, shape, self.name),
                Restore::buffer(f, names::PIXEL_UNPACK_BUFFER, from.buffer()),
                Restore::tight_rows(f, names::UNPACK_ALIGNMENT),
            ];
            for (target, at) in self.images(shape, from) {
                if let Shape::D3(..) = shape {
                    f.TexSubImage3D(target, 0, 0, 0, 0, width, height, depth, channels, kind, at);
                } else {
                    f.TexSubImage2D(target, 0, 0, 0, width, height, channels, kind, at);
                }
            }
        }
    }

    /// Each image's target, and where its texels lie. In a buffer the pointer is an offset.
    fn images(&self, shape: Shape, pixels: Pixels) -> impl Iterator<Item = (u32, *mut u8)> {
        let start = if let Pixels::Host(start) = pixels { start } else { ptr::null_mut() };
        let each = self.bytes / shape.image_targets().len();
        shape
            .image_targets()
            .zip(0..)
            .map(move |(target, i)| (target, start.wrapping_add(i * each)))
    }
}

/// A buffer in the host's memory, which OpenGL copies from by itself.
pub(crate) struct UploadBuffer {
    gl: Gl,
    name: u32,
}

impl UploadBuffer {
    pub(crate) fn new(gl: &Gl, bytes: usize) -> Self {
        let (f, mut name) = (gl.current(), 0);
        // SAFETY: the context is current, and no data is read, as the pointer is null.
        unsafe {
            f.GenBuffers(1, &mut name);
            let _bound = Restore::buffer(f, names::COPY_READ_BUFFER, name);
            f.BufferData(names::COPY_READ_BUFFER, bytes as isize, ptr::null(), names::STREAM_DRAW);
        }
        Self { gl: gl.clone(), name }
    }

    /// Replaces a range of a buffer, or the whole of a texture, with the bytes that `fill` writes.
    pub(crate) fn send(
        &mut self,
        to: &GlObject,
        range: Range<usize>,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let (f, source, bytes) = (self.gl.current(), names::COPY_READ_BUFFER, range.len() as isize);
        // SAFETY: the context is current, and OpenGL checks the ranges. A mapping has `bytes`, and
        // is ours alone until it is unmapped.
        unsafe {
            let _bound = Restore::buffer(f, source, self.name);
            let mapped = f.MapBufferRange(source, 0, bytes, names::MAP_WRITE_BIT);
            if mapped.is_null() {
                return Err(GlObject::does_not_fit());
            }
            let filled = fill(std::slice::from_raw_parts_mut(mapped, range.len()));
            f.UnmapBuffer(source);
            filled?;
            if to.texture.is_some() {
                to.unpack(&self.gl, Pixels::Buffer(self.name));
            } else {
                let _bound = Restore::buffer(f, names::COPY_WRITE_BUFFER, to.name);
                f.CopyBufferSubData(
                    source,
                    names::COPY_WRITE_BUFFER,
                    0,
                    range.start as isize,
                    bytes,
                );
            }
        }
        Ok(())
    }
}

impl Drop for UploadBuffer {
    fn drop(&mut self) {
        // SAFETY: the context is current, and the buffer is ours.
        unsafe { self.gl.current().DeleteBuffers(1, &self.name) };
    }
}

impl Pixels {
    fn buffer(self) -> u32 {
        if let Self::Buffer(name) = self { name } else { 0 }
    }
}

/// A piece of OpenGL's state that has been set, and is put back on drop.
///
/// Each constructor is safe to call while the context is current, until the drop.
struct Restore<'a> {
    functions: &'a Functions,
    set: unsafe fn(&Functions, u32, u32),
    key: u32,
    previous: u32,
}

impl<'a> Restore<'a> {
    unsafe fn new(
        functions: &'a Functions,
        set: unsafe fn(&Functions, u32, u32),
        (key, query): (u32, u32),
        value: u32,
    ) -> Self {
        // SAFETY: the context is current, and the query has one value.
        let previous = unsafe { functions.integer(query) };
        // SAFETY: the context is current, and the function takes no pointer.
        unsafe { set(functions, key, value) };
        Self { functions, set, key, previous }
    }

    unsafe fn buffer(functions: &'a Functions, target: u32, name: u32) -> Self {
        let query = match target {
            names::ARRAY_BUFFER => names::ARRAY_BUFFER_BINDING,
            names::PIXEL_PACK_BUFFER => names::PIXEL_PACK_BUFFER_BINDING,
            names::PIXEL_UNPACK_BUFFER => names::PIXEL_UNPACK_BUFFER_BINDING,
            copy_target => copy_target,
        };
        // SAFETY: the context is current.
        unsafe { Self::new(functions, Functions::BindBuffer, (target, query), name) }
    }

    unsafe fn texture(functions: &'a Functions, shape: Shape, name: u32) -> Self {
        let query = match shape {
            Shape::D2(..) => names::TEXTURE_BINDING_2D,
            Shape::D3(..) => names::TEXTURE_BINDING_3D,
            Shape::Cube(_) => names::TEXTURE_BINDING_CUBE_MAP,
        };
        // SAFETY: the context is current.
        unsafe { Self::new(functions, Functions::BindTexture, (shape.target(), query), name) }
    }

    unsafe fn tight_rows(functions: &'a Functions, alignment: u32) -> Self {
        // SAFETY: the context is current.
        unsafe { Self::new(functions, Functions::PixelStorei, (alignment, alignment), 1) }
    }
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is still current.
        unsafe { (self.set)(self.functions, self.key, self.previous) }
    }
}
