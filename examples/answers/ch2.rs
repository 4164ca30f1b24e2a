//! A spiral that turns, because the host rewrites the vertex buffer in every frame.

use ocl_share::glium::VertexBuffer;
use winit::event_loop::EventLoop;

use crate::common::points::{Particle, Points};
use crate::common::window::Window;

const COUNT: usize = 20_000;
const RADIANS_PER_FRAME: f32 = 0.1;

pub fn run() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "A turning spiral")?;
    let vertices = VertexBuffer::empty_dynamic(&window.gl, COUNT)?;
    let points = Points::new(&window.gl)?;
    while window.is_open() {
        let angle = window.frame as f32 * RADIANS_PER_FRAME;
        let particles: Vec<_> = (0..COUNT).map(|index| spiral(index, angle)).collect();
        vertices.write(&particles);
        window.draw(|frame| points.draw(frame, &vertices))?;
    }
    println!("the host sent {} bytes in each frame", vertices.get_size());
    Ok(())
}

/// A point on chapter 2's spiral, turned by `angle` about the vertical.
fn spiral(index: usize, angle: f32) -> Particle {
    let along = index as f32 / COUNT as f32;
    let (sin, cos) = (along * 80.0 + angle).sin_cos();
    let radius = 1.5 * (1.0 - along);
    Particle {
        position: [radius * cos, radius * sin, 0.3 + 3.0 * along, along],
        ..Default::default()
    }
}
