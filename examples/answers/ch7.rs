//! Chapter 7 with a blur. `--break` moves the thumbnail over the right edge.

use ocl_share::glium::{Surface, uniforms::MagnifySamplerFilter};
use ocl_share::{Arg, Flow, Format, ImageCopy, Shape, Share};
use winit::event_loop::EventLoop;

use crate::common::points::{Particle, Points};
use crate::common::window::{SIZE, Window};

const COUNT: usize = 20_000;
const SHRINK: i32 = 4;
const SOURCE: &str = concat!(include_str!("../ch7_textures.cl"), include_str!("ch7.cl"));

pub fn run() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "A blur")?;
    let mut share = Share::auto(&window.gl)?;
    let shape = Shape::D2(SIZE.0, SIZE.1);
    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let drawn = share.create_texture("drawn", shape, Format::Rgba8, Flow::ToCl)?;
    let filtered = share.create_texture("filtered", shape, Format::Rgba8, Flow::ToGl)?;

    let compute = share.compute().clone();
    let fountain = compute.build(crate::FOUNTAIN, "")?.kernel("fountain")?;
    let program = compute.build(SOURCE, "")?;
    let (blur, thumbnail) = (program.kernel("blur")?, program.kernel("thumbnail")?);
    let whole = [SIZE.0 as usize, SIZE.1 as usize];
    let small = whole.map(|side| side / SHRINK as usize);
    let rgb = compute.buffer::<u8>(3 * small[0] * small[1])?;
    let points = Points::new(&window.gl)?;

    let left = if crate::common::broken() { 500 } else { whole[0] - small[0] - 8 };
    let corner = [left, whole[1] - small[1] - 8, 0];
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
        // SAFETY: each kernel has one work item for each pixel that it writes.
        unsafe {
            let _ = compute.launch(&blur, &[Arg::image(from), Arg::image(to)], &whole, None)?;
            let args = [Arg::image(from), Arg::buffer(&rgb), Arg::value(&SHRINK)];
            let _ = compute.launch(&thumbnail, &args, &small, None)?;
        }
        let copy = ImageCopy::new().region(corner, [small[0], small[1], 1]).rgb();
        let _ = compute.copy_to_image(&rgb, to, copy)?;
        guard.release()?;

        window.draw(|frame| {
            share.texture_2d(filtered)?.as_surface().fill(frame, MagnifySamplerFilter::Linear);
            Ok(())
        })?;
    }
    Ok(())
}
