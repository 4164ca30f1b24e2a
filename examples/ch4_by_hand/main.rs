//! Chapter 4: one buffer for both APIs, with nothing but ocl and ocl-interop on OpenCL's side.

#[path = "../common/mod.rs"]
mod common;
mod device;

use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::glium::{GlObject, VertexBuffer, backend::Facade};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;

fn main() -> anyhow::Result<()> {
    // ocl-interop knows GLX but not EGL, and GLX needs X11 (or XWayland).
    let mut builder = EventLoop::builder();
    #[cfg(target_os = "linux")]
    winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    let mut window = Window::open(builder.build()?, "Sharing by hand")?;

    // OpenGL's buffer must outlive OpenCL's view of it. Rust drops later variables first.
    let vertices = VertexBuffer::<Particle>::empty(&window.gl, COUNT)?;
    window.gl.get_context().finish();

    let (properties, device) = device::device_that_drives_gl()?;
    println!("sharing through {} with {}", window.gl.info().api, device.name()?);
    let context = ocl::Context::new(Some(properties), Some(device.into()), None, None)?;
    let queue = ocl::Queue::new(&context, device, None)?;
    let particles = ocl::Buffer::<u8>::from_gl_buffer(&queue, None, vertices.get_id())?;

    let source = include_str!("../common/fountain.cl");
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
        window.gl.get_context().finish(); // 1. Wait until OpenGL has drawn the last frame.
        if !common::broken() {
            particles.cmd().gl_acquire().enq()?; // 2. Give the buffer to OpenCL.
        }
        kernel.set_arg(1, window.frame)?;
        // SAFETY: there is one work item for each particle.
        unsafe { kernel.enq() }?; // 3. Move the particles, in place.
        particles.cmd().gl_release().enq()?; // 4. Give the buffer back to OpenGL.
        queue.finish()?; // 5. Wait until OpenCL has done steps 2 to 4.
        window.draw(|frame| points.draw(frame, &vertices))?;
    }
    Ok(())
}
