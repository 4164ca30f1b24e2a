//! Chapter 5 with no call to `release`: the guard is dropped at the end of a block.

use ocl_share::{Arg, Flow, Share};
use winit::event_loop::EventLoop;

use crate::common::points::{Particle, Points};
use crate::common::window::Window;

const COUNT: usize = 20_000;

pub fn run() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "A guard in a block")?;
    let mut share = Share::auto(&window.gl)?;
    println!("using {}", share.route());
    for skipped in share.skipped() {
        println!("skipped {skipped}");
    }

    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let kernel = share.compute().build(crate::FOUNTAIN, "")?.kernel("fountain")?;
    let points = Points::new(&window.gl)?;
    while window.is_open() {
        {
            let guard = share.acquire(&[particles.into()])?;
            let args = [Arg::buffer(guard.buffer(particles)?), Arg::value(&window.frame)];
            // SAFETY: there is one work item for each particle.
            let _ = unsafe { guard.compute().launch(&kernel, &args, &[COUNT], None) }?;
        }
        window.draw(|frame| points.draw(frame, share.vertices(particles)?))?;
    }
    Ok(())
}
