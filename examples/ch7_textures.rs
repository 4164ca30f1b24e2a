//! Chapter 7: OpenGL's picture goes through a kernel, and comes back as a texture.

mod common;

use common::points::{Particle, Points};
use common::window::{SIZE, Window};
use ocl_share::glium::{Surface, uniforms::MagnifySamplerFilter};
use ocl_share::{Arg, Flow, Format, ImageCopy, Shape, Share};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;
const SHRINK: i32 = 4;

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Textures")?;
    let mut share = Share::auto(&window.gl)?;
    let shape = Shape::D2(SIZE.0, SIZE.1);
    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let drawn = share.create_texture("drawn", shape, Format::Rgba8, Flow::ToCl)?;
    let filtered = share.create_texture("filtered", shape, Format::Rgba8, Flow::ToGl)?;
    for object in share.objects() {
        println!("{}: {}", object.name, object.route);
    }

    let compute = share.compute().clone();
    let fountain = compute.build(include_str!("common/fountain.cl"), "")?.kernel("fountain")?;
    let program = compute.build(include_str!("ch7_textures.cl"), "")?;
    let (edges, thumbnail) = (program.kernel("edges")?, program.kernel("thumbnail")?);
    let whole = [SIZE.0 as usize, SIZE.1 as usize];
    let small = whole.map(|side| side / SHRINK as usize);
    let rgb = compute.buffer::<u8>(3 * small[0] * small[1])?;
    let points = Points::new(&window.gl)?;

    while window.is_open() {
        let guard = share.acquire(&[particles.into()])?;
        let args = [Arg::buffer(guard.buffer(particles)?), Arg::value(&window.frame)];
        // SAFETY: there is one work item for each particle.
        let _ = unsafe { compute.launch(&fountain, &args, &[COUNT], None) }?;
        guard.release()?;

        let mut surface = share.texture_2d(drawn)?.as_surface();
        surface.clear_color(0.0, 0.0, 0.0, 1.0);
        points.draw(&mut surface, share.vertices(particles)?)?;

        let guard = share.acquire(&[drawn.into(), filtered.into()])?;
        let (from, to) = (guard.image(drawn)?, guard.image(filtered)?);
        let bytes = if common::broken() { Arg::image(to) } else { Arg::buffer(&rgb) };
        // SAFETY: each kernel has one work item for each pixel that it writes.
        unsafe {
            let _ = compute.launch(&edges, &[Arg::image(from), Arg::image(to)], &whole, None)?;
            let args = [Arg::image(from), bytes, Arg::value(&SHRINK)];
            let _ = compute.launch(&thumbnail, &args, &small, None)?;
        }
        let top_left = [8, whole[1] - small[1] - 8, 0];
        let copy = ImageCopy::new().region(top_left, [small[0], small[1], 1]).rgb();
        let _ = compute.copy_to_image(&rgb, to, copy)?;
        guard.release()?;

        window.draw(|frame| {
            share.texture_2d(filtered)?.as_surface().fill(frame, MagnifySamplerFilter::Linear);
            Ok(())
        })?;
    }
    Ok(())
}
