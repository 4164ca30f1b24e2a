//! Chapter 10: every body pulls on every other. `--time` compares two kernels, with no window.

mod bodies;
#[path = "../common/mod.rs"]
mod common;
mod measure;

use anyhow::{Context, Result};
use bodies::{Bodies, SOURCE};
use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::{Compute, Flow, Share};
use winit::event_loop::EventLoop;

const COUNT: usize = 4096;

fn main() -> Result<()> {
    if common::broken() {
        compare_kernels(&SOURCE.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""))
    } else if std::env::args().any(|argument| argument == "--time") {
        compare_kernels(SOURCE)
    } else {
        show_disc()
    }
}

fn show_disc() -> Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Gravity")?;
    let mut share = Share::auto(&window.gl)?;
    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let bodies = Bodies::new(share.compute(), &share.compute().build(SOURCE, "")?, COUNT)?;
    bodies.make_disc(COUNT)?;
    println!("{COUNT} bodies on {}", share.compute().device().name);

    let points = Points::new(&window.gl)?;
    while window.is_open() {
        // This kernel touches nothing that is shared, so it needs no guard.
        let _ = bodies.accelerate_tiled()?;
        let guard = share.acquire(&[particles.into()])?;
        bodies.advance(guard.buffer(particles)?)?;
        guard.release()?;
        window.draw(|frame| points.draw(frame, share.vertices(particles)?))?;
    }
    Ok(())
}

/// Times both kernels, doubling the number of bodies until one takes 50 ms.
fn compare_kernels(source: &str) -> Result<()> {
    let devices = ocl_share::devices()?;
    let device = devices.iter().find(|device| device.is_gpu).unwrap_or(&devices[0]);
    let compute = Compute::new(device)?;
    let program = compute.build(source, "")?;
    println!("on {} ({})", device.name, device.platform);
    println!("  bodies  plain ms  tiled ms  speed-up  tiled G pairs/s");
    for count in (10..=20).map(|power| 1 << power) {
        let bodies = Bodies::new(&compute, &program, count)?;
        bodies.make_disc(count)?;
        let plain = measure::milliseconds(&bodies, Bodies::accelerate_plain)
            .context("kernel `plain` failed")?;
        let tiled = measure::milliseconds(&bodies, Bodies::accelerate_tiled)
            .context("kernel `tiled` failed")?;
        let (speed_up, rate) = (plain / tiled, (count as f64).powi(2) / tiled / 1e6);
        println!("{count:8}{plain:10.3}{tiled:10.3}{speed_up:10.2}{rate:17.2}");
        if plain.max(tiled) > 50.0 {
            break;
        }
    }
    println!("both kernels agree with the host");
    Ok(())
}
