//! Chapter 6: times each part of the frame on the device, and shows the times over the picture.

#[path = "../common/mod.rs"]
mod common;
mod overlay;
mod times;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::{Arg, Flow, Share, event_time, ocl};
use overlay::Overlay;
use times::Times;
use winit::event_loop::EventLoop;

/// Enough particles to give the kernel real work.
const COUNT: usize = 1_000_000;
/// Only this many are drawn, because a CPU driver draws points slowly.
const DRAWN: usize = 20_000;

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Timing")?;
    let mut share = Share::auto(&window.gl)?;
    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let program = share.compute().build(include_str!("../common/fountain.cl"), "")?;
    let (kernel, points) = (program.kernel("fountain")?, Points::new(&window.gl)?);
    let mut overlay = Overlay::new(&window)?;

    if common::broken() {
        let (context, device) = (share.compute().context(), share.compute().device().raw());
        let event = ocl::Queue::new(context, device, None)?.enqueue_marker(None::<&ocl::Event>)?;
        event.wait_for()?;
        event.profiling_info(ocl::enums::ProfilingInfo::End).map_err(ocl_share::Error::from)?;
    }

    let mut times = Times::default();
    let mut running = VecDeque::new();
    while window.is_open() {
        let frame_start = Instant::now();
        let guard = share.acquire(&[particles.into()])?;
        let args = [Arg::buffer(guard.buffer(particles)?), Arg::value(&window.frame)];
        let call_start = Instant::now();
        // SAFETY: there is one work item for each particle.
        running.push_back(unsafe { guard.compute().launch(&kernel, &args, &[COUNT], None) }?);
        times.add("launch call", call_start.elapsed());
        let handover = guard.release()?;
        times.add("hand-over", handover.acquire + handover.release);

        // Read the times of the kernels that have finished, without waiting for the others.
        while let Some(nanoseconds) = running.front().and_then(event_time) {
            times.add("kernel", Duration::from_nanos(nanoseconds.end - nanoseconds.start));
            running.pop_front();
        }

        overlay.lay_out(&window, |ui| {
            ui.label(format!("{COUNT} particles, {}", share.route()));
            ui.monospace(times.table());
        });
        window.draw(|frame| {
            points.draw(frame, share.vertex_range(particles, 0..DRAWN)?)?;
            overlay.paint(frame)
        })?;
        times.add("whole frame", frame_start.elapsed());
    }
    println!("{}", times.table());
    Ok(())
}
