//! `cl_khr_gl_sharing` and `cl_APPLE_gl_sharing`: OpenCL wraps OpenGL's objects.

use std::ffi::c_void;
use std::ptr;

use num_traits::FromPrimitive;
use ocl::core::GlTextureTarget;
use ocl::ffi;
use ocl::flags::MEM_READ_WRITE;

use super::choice::{Handles, Role};
use crate::gl::GlObject;
use crate::status::{check, guarded};
use crate::{Compute, Device, Error, Gl, Result, Shape, library, raw};

const CURRENT_DEVICE: u32 = 0x2006;
const CAPABLE_DEVICES: u32 = 0x2007;
const CURRENT_DEVICE_APPLE: u32 = 0x1000_0002;
const CAPABLE_DEVICES_APPLE: u32 = 0x1000_0003;

type AskKhr = unsafe extern "system" fn(*const isize, u32, usize, *mut c_void, *mut usize) -> i32;
type AskApple = unsafe extern "system" fn(
    ffi::cl_context,
    *mut c_void,
    u32,
    usize,
    *mut c_void,
    *mut usize,
) -> i32;

/// Opens a context on `device` that can wrap the objects of `gl`.
pub(crate) fn open(gl: &Gl, device: &Device) -> Result<Compute> {
    let api = &gl.info().api;
    let on_api = |error| match error {
        Error::Cl { .. } => Error::Unsupported(format!("with this {api} context, {error}")),
        other => other,
    };
    if role(gl, device).map_err(on_api)? == Role::Apart {
        return Err(Error::Unsupported(format!(
            "the driver says that this device does not drive this {api} context, which is on {}",
            gl.info().renderer
        )));
    }
    sharing_context(handles(gl, device)?, device).map_err(on_api)
}

/// Asks the driver how `device` stands to `gl`.
pub(crate) fn role(gl: &Gl, device: &Device) -> Result<Role> {
    let handles = handles(gl, device)?;
    let (current, capable) = if let Handles::Cgl { .. } = handles {
        const CALL: &str = "clGetGLContextInfoAPPLE";
        // SAFETY: the type is that of the function with this name.
        let ask = unsafe { library::function::<AskApple>(CALL) }?;
        let compute = sharing_context(handles, device)?;
        let devices = |name| {
            // SAFETY: both contexts are alive, and `device_list` passes room for `size` bytes.
            device_list(CALL, |size, value, written| unsafe {
                ask(compute.raw_context(), current_cgl_context(), name, size, value, written)
            })
        };
        (devices(CURRENT_DEVICE_APPLE)?, devices(CAPABLE_DEVICES_APPLE))
    } else {
        const CALL: &str = "clGetGLContextInfoKHR";
        // SAFETY: the type is that of the function with this name.
        let ask = unsafe { library::extension::<AskKhr>(device, CALL) }?;
        let properties = handles.properties(device.platform_id.as_ptr() as isize);
        let devices = |name| {
            // SAFETY: the list ends in zero, and `device_list` passes room for `size` bytes.
            device_list(CALL, |size, value, written| unsafe {
                ask(properties.as_ptr(), name, size, value, written)
            })
        };
        (devices(CURRENT_DEVICE)?, devices(CAPABLE_DEVICES))
    };
    Ok(Role::of(&device.handle(), &current, &capable.unwrap_or_default()))
}

/// The context's handles, if the device advertises sharing. Drivers that do not may still export
/// the functions, and crash or exit in them.
fn handles(gl: &Gl, device: &Device) -> Result<Handles> {
    gl.current();
    let handles = match gl.egl_handles() {
        Some((context, display)) => Handles::Egl { context, display },
        None => Handles::from_list(&ocl_interop::get_properties_list().to_raw())
            .ok_or_else(|| Error::Gl("the OpenGL context is not current; it may be lost".into()))?,
    };
    if !device.has_extension(handles.extension()) {
        return Err(Error::Unsupported(format!("the device lacks {}", handles.extension())));
    }
    #[cfg(all(unix, not(target_os = "macos")))]
    publish_gl_symbols();
    Ok(handles)
}

fn sharing_context(handles: Handles, device: &Device) -> Result<Compute> {
    let properties = handles.properties(device.platform_id.as_ptr() as isize);
    // SAFETY: the list ends in zero, and a `Share` drops this context before its `Gl`.
    unsafe { Compute::with_properties(device, &properties, &handles.members(device.handle())) }
}

/// A list of devices, where success with a size of zero means none.
fn device_list(
    call: &str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> i32,
) -> Result<Vec<ffi::cl_device_id>> {
    let mut devices: [ffi::cl_device_id; 64] = [ptr::null_mut(); 64];
    let mut written = 0;
    check(call, query(size_of_val(&devices), devices.as_mut_ptr().cast(), &mut written))?;
    Ok(devices.into_iter().take(written / size_of::<ffi::cl_device_id>()).collect())
}

/// rusticl and ROCm look for OpenGL among the process's global symbols, where glutin puts none.
#[cfg(all(unix, not(target_os = "macos")))]
fn publish_gl_symbols() {
    use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for name in ["libGL.so.1", "libEGL.so.1"] {
            // SAFETY: these are the system's own libraries, and they stay loaded.
            std::mem::forget(unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL) });
        }
    });
    // Some releases of ROCm want `MesaGLInterop...`, which only Mesa's own libraries export. These
    // come second, so that OpenGL's functions are still found in the libraries above.
    for name in ["libGLX_mesa.so.0", "libEGL_mesa.so.0"] {
        // SAFETY: this opens only a library that is already loaded, so it runs no code.
        drop(unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL | libc::RTLD_NOLOAD) });
    }
}

fn current_cgl_context() -> *mut c_void {
    #[cfg(target_os = "macos")]
    {
        #[link(name = "OpenGL", kind = "framework")]
        unsafe extern "C" {
            safe fn CGLGetCurrentContext() -> *mut c_void;
        }
        CGLGetCurrentContext()
    }
    #[cfg(not(target_os = "macos"))]
    ptr::null_mut()
}

/// OpenCL's view of a buffer.
pub(crate) fn wrap_buffer(compute: &Compute, buffer: &GlObject) -> Result<ocl::Buffer<u8>> {
    let view = guarded("clCreateFromGLBuffer", || {
        let mut view = ocl::Buffer::from_gl_buffer(compute.context(), None, buffer.name)?;
        view.set_default_queue(compute.queue().clone());
        Ok(view)
    })?;
    if view.len() == buffer.bytes {
        return Ok(view);
    }
    // Intel's driver reports its rounded-up allocation. A sub-buffer is the one way to get an `ocl`
    // buffer of the true length without allocating; its memory is then swapped for the whole.
    let mut exact =
        guarded("clCreateSubBuffer", || view.create_sub_buffer(None, 0_usize, buffer.bytes))?;
    *exact = view.as_core().clone();
    Ok(exact)
}

/// OpenCL's view of each image of a texture.
pub(crate) fn wrap_texture(
    compute: &Compute,
    name: u32,
    shape: Shape,
) -> Result<Vec<ocl::Image<u8>>> {
    let wrap = |target| {
        // ocl lists the cube's faces in another order than OpenGL, so they go by number.
        let target = GlTextureTarget::from_u32(target).ok_or("ocl lacks this texture target")?;
        let (context, descriptor) = (compute.context(), shape.cl_descriptor());
        let mut image =
            ocl::Image::from_gl_texture(context, MEM_READ_WRITE, descriptor, target, 0, name)?;
        image.set_default_queue(compute.queue().clone());
        Ok(image)
    };
    shape.image_targets().map(|target| guarded("clCreateFromGLTexture", || wrap(target))).collect()
}

pub(crate) fn acquire(compute: &Compute, objects: &[ffi::cl_mem]) -> Result<ocl::Event> {
    let (queue, (count, objects)) = (compute.raw_queue(), raw::counted(objects));
    // SAFETY: there are `count` live objects, and the wait list is empty.
    raw::enqueue("clEnqueueAcquireGLObjects", |event| unsafe {
        ffi::clEnqueueAcquireGLObjects(queue, count, objects, 0, ptr::null(), event)
    })
}

pub(crate) fn release(compute: &Compute, objects: &[ffi::cl_mem]) -> Result<ocl::Event> {
    let (queue, (count, objects)) = (compute.raw_queue(), raw::counted(objects));
    // SAFETY: there are `count` live objects, and the wait list is empty.
    raw::enqueue("clEnqueueReleaseGLObjects", |event| unsafe {
        ffi::clEnqueueReleaseGLObjects(queue, count, objects, 0, ptr::null(), event)
    })
}
