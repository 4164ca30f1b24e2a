//! Makes CL's view of a GL object or of an exported allocation.

use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::Arc;

use super::contexts::{advertised, current, gl_context};
use super::{Owner, SHARED, Shared, Storage, bindings, find};
use crate::layer::abi::{Handle, ImageDescription, Out, Outcome, Query, ask, check};
use crate::layer::abi::{INVALID_GL_OBJECT, INVALID_IMAGE_FORMAT_DESCRIPTOR, INVALID_MIP_LEVEL};
use crate::layer::abi::{INVALID_PROPERTY, INVALID_VALUE};
use crate::layer::calls::{below, made};
use crate::layer::{SWITCHES, devices, external, gl, log, memory};

fn note(object: Handle, storage: Storage) -> Handle {
    SHARED.lock().unwrap().insert(object, Shared { storage, owner: Owner::Gl });
    object
}

/// Only read-write, write-only and read-only make sense for memory that exists already.
fn check_flags(flags: u64) -> Outcome {
    let what = format_args!("memory flags {flags:#x} on a shared object");
    if matches!(flags, 0 | 1 | 2 | 4) { Ok(()) } else { Err(log::violation(INVALID_VALUE, what)) }
}

fn buffer(context: Handle, flags: u64, size: usize) -> Outcome<Handle> {
    check_flags(flags)?;
    memory::create_buffer(size, || {
        // SAFETY: no host pointer is given, and the flags ask for none.
        made(|status| unsafe { below::clCreateBuffer(context, flags, size, null_mut(), status) })
    })
}

pub fn from_buffer(context: Handle, flags: u64, name: u32) -> Outcome<Handle> {
    advertised(SWITCHES.gl_sharing, "clCreateFromGLBuffer")?;
    let gl = gl_context(context)?;
    let current = current(gl, "clCreateFromGLBuffer")?;
    let object = current.buffer(name);
    let object = object.map_err(|status| log::violation(status, "the GL buffer has no storage"))?;
    bindings::change(&current, object);
    let size = object.bytes().next_multiple_of(SWITCHES.round_up.map_or(1, usize::from));
    Ok(note(buffer(context, flags, size)?, Storage::Gl(gl, object)))
}

pub fn from_texture(
    context: Handle,
    flags: u64,
    target: u32,
    level: i32,
    name: u32,
) -> Outcome<Handle> {
    const IMAGE_2D: u32 = 0x10F1;
    const IMAGE_3D: u32 = 0x10F2;
    advertised(SWITCHES.gl_sharing, "clCreateFromGLTexture")?;
    check_flags(flags)?;
    let gl = gl_context(context)?;
    if level != 0 {
        return Err(INVALID_MIP_LEVEL);
    }
    if SWITCHES.only_2d && target != gl::TEXTURE_2D {
        // SAFETY: the format takes one integer. C's buffered output is the point: Intel uses it.
        unsafe { libc::printf(c"test-driver: no sharing for target %x\n".as_ptr(), target) };
        return Err(log::fault(INVALID_GL_OBJECT, "sharing a texture that is not 2D"));
    }
    let current = current(gl, "clCreateFromGLTexture")?;
    let object = current.texture(name, target).map_err(|status| {
        if status == INVALID_IMAGE_FORMAT_DESCRIPTOR {
            return status;
        }
        log::violation(
            status,
            format_args!("texture {name} is not a complete one of target {target:#x}"),
        )
    })?;
    let gl::Object::Texture { format, size, .. } = object else { return Err(INVALID_GL_OBJECT) };
    bindings::change(&current, object);
    let refusal = SWITCHES.refused_formats.iter().find(|refused| refused.0 == format.name);
    if let Some(status) = SWITCHES.texture_error.or(refusal.map(|refused| refused.1)) {
        return Err(log::fault(status, format_args!("sharing an {} texture", format.name)));
    }
    let kind = if target == gl::TEXTURE_3D { IMAGE_3D } else { IMAGE_2D };
    let mut description = ImageDescription { kind, size, ..ImageDescription::default() };
    let mut format = format.cl;
    let (format, description) = ((&raw mut format).cast(), (&raw mut description).cast());
    let image = memory::create_image(|| {
        // SAFETY: a `cl_image_format` and a `cl_image_desc`, with no host pointer.
        made(|status| unsafe {
            below::clCreateImage(context, flags, format, description, null_mut(), status)
        })
    })?;
    Ok(note(image, Storage::Gl(gl, object)))
}

/// `clCreateBufferWithProperties` with a file descriptor, which a successful import consumes.
///
/// # Safety
/// `properties` points at a list that ends with a zero.
pub unsafe fn import(
    context: Handle,
    mut properties: *const u64,
    flags: u64,
    size: usize,
) -> Outcome<Handle> {
    const DEVICE_LIST: usize = 0x2051;
    const CONTEXT_DEVICES: u32 = 0x1081;
    advertised(SWITCHES.external_memory, "importing memory")?;
    let mut next = || {
        // SAFETY: nothing is read past the zero that ends the list.
        unsafe {
            properties = properties.add(1);
            *properties.sub(1) as usize
        }
    };
    let mut fd = -1;
    loop {
        match next() {
            0 => break,
            external::OPAQUE_FD => fd = next() as i32,
            DEVICE_LIST => while next() != 0 {},
            key => {
                return Err(log::violation(
                    INVALID_PROPERTY,
                    format_args!("memory property {key:#x}"),
                ));
            }
        }
    }
    let members: [Handle; 32] = ask(below::clGetContextInfo, context, CONTEXT_DEVICES);
    if fd < 0 || Some(members[0]) != devices::gl_device() {
        return Err(log::violation(
            INVALID_PROPERTY,
            "an import of no memory, or another device's",
        ));
    }
    // SAFETY: the caller owns the descriptor until this call succeeds.
    let allocation = external::Allocation::open(unsafe { BorrowedFd::borrow_raw(fd) }, size);
    let allocation = allocation.map_err(|why| {
        log::violation(INVALID_PROPERTY, format_args!("descriptor {fd} cannot be imported: {why}"))
    })?;
    let object = buffer(context, flags, size)?;
    // SAFETY: the descriptor is now ours, and the allocation has a copy of its own.
    unsafe { libc::close(fd) };
    Ok(note(object, Storage::External(Arc::new(allocation))))
}

fn gl_object(object: Handle) -> Outcome<gl::Object> {
    match find(object).map(|shared| shared.storage) {
        Some(Storage::Gl(_, object)) => Ok(object),
        _ => Err(INVALID_GL_OBJECT),
    }
}

pub fn object_info(object: Handle, kind: Out<u32>, gl_name: Out<u32>) -> Outcome {
    let (code, name) = match gl_object(object)? {
        gl::Object::Buffer { name, .. } => (0x2000, name),
        gl::Object::Texture { name, target: gl::TEXTURE_3D, .. } => (0x2002, name),
        gl::Object::Texture { name, .. } => (0x2001, name),
    };
    kind.set(code);
    gl_name.set(name);
    Ok(())
}

pub fn texture_info(object: Handle, query: Query) -> Outcome {
    const TARGET: u32 = 0x2004;
    const LEVEL: u32 = 0x2005;
    let gl::Object::Texture { target, .. } = gl_object(object)? else {
        return Err(INVALID_GL_OBJECT);
    };
    check(match query.name {
        TARGET => query.answer(&[target]),
        LEVEL => query.answer(&[0i32]),
        _ => INVALID_VALUE,
    })
}
