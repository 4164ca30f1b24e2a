//! Chapter 3: OpenCL moves the particles, and the host carries them to OpenGL.

mod common;

use std::time::{Duration, Instant};

use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::glium::{VertexBuffer, backend::Facade};
use ocl_share::{Arg, Compute};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "A host copy")?;
    let devices = ocl_share::devices()?;
    let compute = Compute::new(devices.iter().find(|device| device.is_gpu).unwrap_or(&devices[0]))?;
    let kernel = compute.build(include_str!("common/fountain.cl"), "")?.kernel("fountain")?;

    // The particles are stored three times: for OpenCL, on the host, and for OpenGL.
    let count = if common::broken() { 100_000_000_000 } else { COUNT };
    let in_cl = compute.buffer::<u8>(count * size_of::<Particle>())?;
    let mut on_host = vec![Particle::default(); count];
    let in_gl = VertexBuffer::new(&window.gl, &on_host)?;

    let points = Points::new(&window.gl)?;
    let (mut stepping, mut copying) = (Duration::MAX, Duration::MAX);
    while window.is_open() {
        let start = Instant::now();
        let args = [Arg::buffer(&in_cl), Arg::value(&window.frame)];
        // SAFETY: there is one work item for each particle.
        let _ = unsafe { compute.launch(&kernel, &args, &[count], None) }?;
        compute.finish()?;
        stepping = stepping.min(start.elapsed());

        let start = Instant::now();
        in_cl.read(bytemuck::cast_slice_mut(&mut on_host)).enq()?;
        in_gl.write(&on_host);
        window.gl.get_context().finish();
        copying = copying.min(start.elapsed());

        window.draw(|frame| points.draw(frame, &in_gl))?;
    }
    println!("{} bytes cross the host in each frame", in_cl.len());
    println!("at best, the step took {stepping:.2?} and the copy {copying:.2?}");
    Ok(())
}
