//! Chapter 8: the kernel draws the particles itself, and only the picture is shared.

mod common;

use common::points::Particle;
use common::window::{SIZE, Window};
use ocl_share::glium::{Surface, uniforms::MagnifySamplerFilter};
use ocl_share::{Arg, Flow, Format, Shape, Share, event_time};
use winit::event_loop::EventLoop;

const COUNT: usize = 1_000_000;
const SOURCE: &str = concat!(include_str!("common/fountain.cl"), include_str!("ch8_splat.cl"));

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "The splat")?;
    let mut share = Share::auto(&window.gl)?;
    if common::broken() {
        share.create_buffer::<Particle>("particles", 100_000_000, Flow::ToGl)?;
    }
    let shape = Shape::D2(SIZE.0, SIZE.1);
    let picture = share.create_staged_texture("picture", shape, Format::Rgba8, Flow::ToGl)?;

    // OpenGL never sees these two.
    let (compute, pixels) = (share.compute().clone(), (SIZE.0 * SIZE.1) as usize);
    let particles = compute.buffer::<u8>(COUNT * size_of::<Particle>())?;
    let counts = compute.buffer::<u32>(pixels)?;

    let program = compute.build(SOURCE, "")?;
    let (splat, colour) = (program.kernel("step_and_splat")?, program.kernel("colour_pixels")?);
    let (size, exposure) = ([SIZE.0, SIZE.1], 0.4 * pixels as f32 / COUNT as f32);
    let mut last_step = None;
    while window.is_open() {
        let step = Arg::value(&window.frame);
        let args = [Arg::buffer(&particles), step, Arg::buffer(&counts), Arg::value(&size)];
        // SAFETY: there is one work item for each particle, and the kernel checks its pixel.
        last_step = Some(unsafe { compute.launch(&splat, &args, &[COUNT], None) }?);

        let guard = share.acquire(&[picture.into()])?;
        let args =
            [Arg::buffer(&counts), Arg::buffer(guard.texels(picture)?), Arg::value(&exposure)];
        // SAFETY: there is one work item for each pixel.
        let _ = unsafe { compute.launch(&colour, &args, &[pixels], None) }?;
        guard.release()?;

        window.draw(|frame| {
            share.texture_2d(picture)?.as_surface().fill(frame, MagnifySamplerFilter::Linear);
            Ok(())
        })?;
    }

    compute.finish()?;
    println!("{} bytes of particles, {} bytes shared", particles.len(), 4 * pixels);
    if let Some(time) = last_step.as_ref().and_then(event_time) {
        // Each particle is read once and written once. Bytes per nanosecond equal GB/s.
        let rate = 2.0 * particles.len() as f64 / (time.end - time.start) as f64;
        println!("the last step moved {rate:.1} GB/s");
    }
    Ok(())
}
