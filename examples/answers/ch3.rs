//! Times the step and the copy of a million particles, with and without `finish`. It draws nothing.

use std::time::{Duration, Instant};

use ocl_share::Arg;
use ocl_share::glium::{VertexBuffer, backend::Facade};
use winit::event_loop::EventLoop;

use crate::common::points::Particle;
use crate::common::window::Window;

const COUNT: usize = 1_000_000;

pub fn run() -> anyhow::Result<()> {
    let window = Window::open(EventLoop::new()?, "Where the time goes")?;
    let compute = crate::open_device()?;
    let kernel = compute.build(crate::FOUNTAIN, "")?.kernel("fountain")?;
    let in_cl = compute.buffer::<u8>(COUNT * size_of::<Particle>())?;
    let mut on_host = vec![Particle::default(); COUNT];
    let in_gl = VertexBuffer::new(&window.gl, &on_host)?;

    for (label, finish) in [("with finish", true), ("without finish", false)] {
        let (mut stepping, mut copying) = (Duration::MAX, Duration::MAX);
        for step in 0..10_u32 {
            let start = Instant::now();
            let args = [Arg::buffer(&in_cl), Arg::value(&step)];
            // SAFETY: there is one work item for each particle.
            let _ = unsafe { compute.launch(&kernel, &args, &[COUNT], None) }?;
            if finish {
                compute.finish()?;
            }
            stepping = stepping.min(start.elapsed());

            let start = Instant::now();
            in_cl.read(bytemuck::cast_slice_mut(&mut on_host)).enq()?;
            in_gl.write(&on_host);
            window.gl.get_context().finish();
            copying = copying.min(start.elapsed());
        }
        println!("{label}: the step took {stepping:.2?} and the copy {copying:.2?}");
    }
    Ok(())
}
