//! Chapter 4 without step 5. This is correct only on a device that has `cl_khr_gl_event`.

use ocl::enums::DeviceInfo;
use ocl_share::glium::{GlObject, VertexBuffer, backend::Facade};
use winit::event_loop::EventLoop;

use crate::common::points::{Particle, Points};
use crate::common::window::Window;

const COUNT: usize = 20_000;

pub fn run() -> anyhow::Result<()> {
    let mut builder = EventLoop::builder();
    #[cfg(target_os = "linux")]
    winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    let mut window = Window::open(builder.build()?, "No wait after the release")?;
    let vertices = VertexBuffer::<Particle>::empty(&window.gl, COUNT)?;
    window.gl.get_context().finish();

    let (properties, device) = crate::device::device_that_drives_gl()?;
    let extensions = device.info(DeviceInfo::Extensions)?.to_string();
    println!("cl_khr_gl_event: {}", extensions.split(' ').any(|name| name == "cl_khr_gl_event"));
    let context = ocl::Context::new(Some(properties), Some(device.into()), None, None)?;
    let queue = ocl::Queue::new(&context, device, None)?;
    let particles = ocl::Buffer::<u8>::from_gl_buffer(&queue, None, vertices.get_id())?;
    let program = ocl::Program::builder().src(crate::FOUNTAIN).devices(device).build(&context)?;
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
        window.gl.get_context().finish();
        particles.cmd().gl_acquire().enq()?;
        kernel.set_arg(1, window.frame)?;
        // SAFETY: there is one work item for each particle.
        unsafe { kernel.enq() }?;
        particles.cmd().gl_release().enq()?;
        window.draw(|frame| points.draw(frame, &vertices))?;
    }
    // OpenCL must be done with the buffer before OpenGL deletes it.
    Ok(queue.finish()?)
}
