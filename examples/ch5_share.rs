//! Chapter 5: the same fountain with ocl-share, on any driver.

mod common;

use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::{Arg, Flow, Share};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Sharing")?;
    let mut share = Share::auto(&window.gl)?;
    println!("using {} on {}", share.route(), share.compute().device().name);
    for skipped in share.skipped() {
        println!("skipped {skipped}");
    }

    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let program = share.compute().build(include_str!("common/fountain.cl"), "")?;
    let (kernel, points) = (program.kernel("fountain")?, Points::new(&window.gl)?);

    let wanted = if common::broken() { vec![] } else { vec![particles.into()] };
    while window.is_open() {
        let guard = share.acquire(&wanted)?;
        let args = [Arg::buffer(guard.buffer(particles)?), Arg::value(&window.frame)];
        // SAFETY: there is one work item for each particle.
        let _ = unsafe { guard.compute().launch(&kernel, &args, &[COUNT], None) }?;
        guard.release()?;

        window.draw(|frame| points.draw(frame, share.vertices(particles)?))?;
    }
    println!("{} bytes crossed the host", share.host_bytes());
    Ok(())
}
