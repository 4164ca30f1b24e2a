//! One shared object: its two halves, and what lies between them on each route.
//!
//! | Object | `gl-sharing` | `external-memory` | `host-copy` |
//! |---|---|---|---|
//! | Buffer | wrapped | imported | a buffer each |
//! | Staged texture | wrapped carrier | imported carrier | buffer and texture |
//! | Texture | wrapped | images, imported carrier | images, buffer and texture |
//!
//! A carrier is an OpenGL pixel buffer, which is copied to and from the texture on the device.

use std::cell::RefCell;

use ocl::ffi;

use super::bridge::Bridge;
use super::meter::Meter;
use crate::error::Bytes;
use crate::gl::{Fence, GlObject, names};
use crate::route::external::Memory;
use crate::route::gl_sharing;
use crate::status::guarded;
use crate::{Compute, Error, Flow, Format, Gl, Result, Route, Shape};

/// glium reads a buffer's size back as a 32-bit integer.
const MAX_GL_BUFFER: u64 = i32::MAX as u64;

/// What to make.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    Buffer { len: usize, stride: usize, create: fn(&Gl, usize, bool) -> Result<GlObject> },
    Texture { shape: Shape, format: Format, staged: bool },
}

/// The fields are in the order in which drivers need them dropped.
pub(super) struct Object {
    /// What kernels see of a texture that is not staged.
    pub images: Vec<ocl::Image<u8>>,
    /// What kernels see if there are no images, and otherwise the images' way to OpenGL.
    pub buffer: Option<ocl::Buffer<u8>>,
    pub carrier: Option<GlObject>,
    /// Follows OpenGL's last copy out of the carrier.
    pub unpacked: RefCell<Option<Fence>>,
    /// What OpenGL draws with.
    pub drawn: GlObject,
    _memory: Option<Memory>,
    pub route: Route,
    pub flow: Flow,
    /// Times the hand-overs in which this object is named first.
    pub meter: RefCell<Meter>,
    compute: Compute,
    gl: Gl,
}

impl Plan {
    pub(super) fn buffer<V: glium::Vertex + 'static>(len: usize) -> Self {
        Self::Buffer { len, stride: size_of::<V>(), create: GlObject::vertex_buffer::<V> }
    }

    pub(super) fn bytes(self) -> u64 {
        match self {
            Self::Buffer { len, stride, .. } => (len as u64).saturating_mul(stride as u64),
            Self::Texture { shape, format, .. } => shape.bytes(format),
        }
    }

    /// Refuses what no route could make.
    pub(super) fn check(self, what: &str, gl: &Gl, compute: &Compute) -> Result<()> {
        if self.bytes() == 0 {
            return Err(Error::Invalid(format!(
                "{what} would be empty; give it a size of 1 or more"
            )));
        }
        if let Self::Texture { shape, staged, .. } = self {
            let name = match shape {
                Shape::D2(..) => names::MAX_TEXTURE_SIZE,
                Shape::D3(..) => names::MAX_3D_TEXTURE_SIZE,
                Shape::Cube(_) => names::MAX_CUBE_MAP_TEXTURE_SIZE,
            };
            // SAFETY: the context is current, and each of these names has one value.
            let mut limits = vec![("OpenGL", [unsafe { gl.current().integer(name) } as usize; 3])];
            if !staged && compute.device().has_images {
                limits
                    .push(("OpenCL", compute.device().max_image(matches!(shape, Shape::D3(..)))?));
            }
            for (api, limit) in limits {
                let mut sides = shape.extent().into_iter().zip(limit);
                if let Some((side, most)) = sides.find(|&(side, most)| side as usize > most) {
                    return Err(Error::Invalid(format!(
                        "{what} has a side of {side}, and {api} allows {most}; make it smaller"
                    )));
                }
            }
        }
        if self.bytes() > MAX_GL_BUFFER {
            return Err(Error::OutOfMemory(format!(
                "{what} needs {}, and one shared object may have {}; split it",
                Bytes(self.bytes()),
                Bytes(MAX_GL_BUFFER)
            )));
        }
        Ok(())
    }
}

impl Object {
    /// Makes the object, with undefined contents.
    pub(super) fn new(bridge: &Bridge, route: Route, plan: Plan, flow: Flow) -> Result<Self> {
        let (gl, compute, bytes) = (&bridge.gl, &bridge.compute, plan.bytes() as usize);
        let imaged = match plan {
            Plan::Texture { shape, format, staged: false } => Some((shape, format)),
            _ => None,
        };
        if imaged.is_some() && !compute.device().has_images {
            return Err(Error::Unsupported(
                "the device has no images; use a staged texture".into(),
            ));
        }
        let wraps_images = imaged.is_some() && route == Route::GlSharing;

        let external = (route == Route::ExternalMemory).then(|| bridge.external()).transpose()?;
        let memory = external.map(|external| external.allocate(gl, bytes)).transpose()?;
        let shared_buffer = |create: &dyn Fn() -> Result<GlObject>| match &memory {
            Some(memory) => memory.place(create),
            None => create(),
        };
        let (drawn, carrier) = gl.checked("making its half of the object", || match plan {
            Plan::Buffer { len, create, .. } => {
                Ok((shared_buffer(&|| create(gl, len, route == Route::HostCopy))?, None))
            }
            Plan::Texture { shape, format, .. } => {
                let carrier = (route != Route::HostCopy && !wraps_images)
                    .then(|| shared_buffer(&|| GlObject::pixel_buffer(gl, bytes)));
                Ok((GlObject::texture(gl, shape, format), carrier.transpose()?))
            }
        })?;
        // OpenCL may only wrap what OpenGL has finished making.
        gl.finish();

        let buffer = match (external.zip(memory.as_ref()), route) {
            _ if wraps_images => None,
            (Some((external, memory)), _) => Some(external.import(compute, memory, bytes)?),
            (None, Route::GlSharing) => {
                let shared = carrier.as_ref().unwrap_or(&drawn);
                Some(gl.keeping_bindings(None, || gl_sharing::wrap_buffer(compute, shared))?)
            }
            (None, _) => Some(compute.untouched_buffer(bytes)?),
        };
        let images = match imaged {
            None => Vec::new(),
            Some((shape, _)) if wraps_images => gl.keeping_bindings(Some(shape), || {
                gl_sharing::wrap_texture(compute, drawn.name, shape)
            })?,
            Some((shape, format)) => own_images(compute, shape, format)?,
        };
        Ok(Self {
            images,
            buffer,
            carrier,
            unpacked: RefCell::default(),
            drawn,
            _memory: memory,
            route,
            flow,
            meter: RefCell::new(Meter::new(gl)),
            compute: compute.clone(),
            gl: gl.clone(),
        })
    }

    /// Whether OpenCL can write its half at once, since no command of OpenGL's still needs that.
    pub(super) fn is_free_of_gl(&self) -> bool {
        let is_unpacked = || self.unpacked.borrow().as_ref().is_some_and(Fence::is_signalled);
        self.flow == Flow::ToGl && (self.route == Route::HostCopy || is_unpacked())
    }

    /// The OpenCL objects that the driver has to be told about at a hand-over.
    pub(super) fn shared_handles(&self) -> Vec<ffi::cl_mem> {
        match &self.buffer {
            Some(buffer) => vec![buffer.as_core().as_ptr()],
            None => self.images.iter().map(|image| image.as_core().as_ptr()).collect(),
        }
    }

    /// Each image that is OpenCL's own, with its buffer and its byte offset there.
    pub(super) fn unshared_images(
        &self,
    ) -> impl Iterator<Item = (&ocl::Image<u8>, &ocl::Buffer<u8>, usize)> {
        self.buffer.iter().flat_map(|buffer| {
            let each = buffer.len() / self.images.len().max(1);
            self.images.iter().zip(0..).map(move |(image, index)| (image, buffer, index * each))
        })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        self.gl.current();
        // Queued commands would keep OpenCL's view alive past OpenGL's object. If the device is
        // lost there are none left.
        let _ = self.compute.finish();
    }
}

fn own_images(compute: &Compute, shape: Shape, format: Format) -> Result<Vec<ocl::Image<u8>>> {
    let create = || {
        let (flags, format) = (ocl::flags::MEM_READ_WRITE, format.facts().cl_format());
        // SAFETY: no host memory is passed.
        let mut image = unsafe {
            ocl::Image::new(compute.context(), flags, format, shape.cl_descriptor(), None)
        }?;
        image.set_default_queue(compute.queue().clone());
        Ok(image)
    };
    shape.image_targets().map(|_| guarded("clCreateImage", create)).collect()
}
