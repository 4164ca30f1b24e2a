//! Chapter 4: one buffer for both APIs, with nothing but ocl and ocl-interop on OpenCL's side.

mod common;

use anyhow::{Result, bail};
use common::points::{Particle, Points};
use common::window::Window;
use ocl::enums::DeviceInfo;
use ocl::{builders::ContextProperties, ffi};
use ocl_share::glium::{GlObject, VertexBuffer, backend::Facade};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;

fn main() -> Result<()> {
    // ocl-interop knows GLX but not EGL, and GLX needs X11 (or XWayland).
    let mut builder = EventLoop::builder();
    #[cfg(target_os = "linux")]
    winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    let mut window = Window::open(builder.build()?, "Sharing by hand")?;

    // OpenGL makes the buffer. Locals are dropped last to first, so it outlives OpenCL's view.
    let vertices = VertexBuffer::<Particle>::empty(&window.gl, COUNT)?;
    window.gl.get_context().finish();

    let (properties, device) = device_that_drives_gl()?;
    println!("sharing through {} with {}", window.gl.info().api, device.name()?);
    let context = ocl::Context::new(Some(properties), Some(device.into()), None, None)?;
    let queue = ocl::Queue::new(&context, device, None)?;
    let particles = ocl::Buffer::<u8>::from_gl_buffer(&queue, None, vertices.get_id())?;

    let source = include_str!("common/fountain.cl");
    let program = ocl::Program::builder().src(source).devices(device).build(&context)?;
    let kernel = ocl::Kernel::builder()
        .program(&program)
        .name("fountain")
        .queue(queue.clone())
        .global_work_size(COUNT)
        .arg(&particles)
        .arg(0_u32)
        .build()?;

    let points = Points::new(&window.gl)?;
    while window.is_open() {
        window.gl.get_context().finish(); // 1. OpenGL is done with the buffer.
        if !common::broken() {
            particles.cmd().gl_acquire().enq()?; // 2. It is OpenCL's.
        }
        kernel.set_arg(1, window.frame)?;
        // SAFETY: there is one work item for each particle.
        unsafe { kernel.enq() }?; // 3. The particles move, in place.
        particles.cmd().gl_release().enq()?; // 4. It is OpenGL's again...
        queue.finish()?; // 5. ...once that has really happened.
        window.draw(|frame| points.draw(frame, &vertices))?;
    }
    Ok(())
}

/// Asks each platform which of its devices drives the current OpenGL context.
fn device_that_drives_gl() -> Result<(ContextProperties, ocl::Device)> {
    // With no platform at all, `Platform::list` would sleep for ten seconds and then panic.
    ocl_share::devices()?;
    for platform in ocl::Platform::list() {
        let devices = ocl::Device::list_all(platform).unwrap_or_default();
        // A driver that does not advertise sharing may crash when asked.
        if devices.iter().any(advertises_sharing) {
            let properties = ocl_interop::get_properties_list().platform(platform);
            let current = current_device(platform, &properties);
            if let Some(&device) = devices.iter().find(|device| device.as_raw() == current) {
                return Ok((properties, device));
            }
        }
    }
    bail!(
        "no OpenCL device offers cl_khr_gl_sharing for this window; \
         follow along on the test driver, as chapter 4 shows, or go on to chapter 5"
    )
}

fn advertises_sharing(device: &ocl::Device) -> bool {
    let extensions = device.info(DeviceInfo::Extensions).map(|list| list.to_string());
    extensions.is_ok_and(|list| list.split(' ').any(|name| name == "cl_khr_gl_sharing"))
}

/// Calls the platform's own `clGetGLContextInfoKHR`. Null means that none of its devices is it.
fn current_device(platform: ocl::Platform, properties: &ContextProperties) -> ffi::cl_device_id {
    type Ask = unsafe extern "system" fn(
        *const isize,
        u32,
        usize,
        *mut ffi::cl_device_id,
        *mut usize,
    ) -> i32;
    let (name, question) = (c"clGetGLContextInfoKHR", ffi::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
    let (list, mut device, mut size) = (properties.to_raw(), std::ptr::null_mut(), 0);
    // SAFETY: `Ask` is that function's signature, and it is given room for one device.
    unsafe {
        let address =
            ffi::clGetExtensionFunctionAddressForPlatform(platform.as_ptr(), name.as_ptr());
        if let Some(ask) = std::mem::transmute::<*mut ffi::c_void, Option<Ask>>(address) {
            ask(list.as_ptr(), question, size_of_val(&device), &mut device, &mut size);
        }
    }
    if size == 0 { std::ptr::null_mut() } else { device }
}
