//! Chapter 2: a window, and a vertex buffer of points.

mod common;

use common::points::{Particle, Points};
use common::window::Window;
use ocl_share::glium::{VertexBuffer, vertex::EmptyVertexAttributes};
use winit::event_loop::EventLoop;

const COUNT: usize = 20_000;

fn main() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Points")?;
    println!("OpenGL is on {}", window.gl.info().renderer);

    let vertices = VertexBuffer::new(&window.gl, &(0..COUNT).map(spiral).collect::<Vec<_>>())?;
    let points = Points::new(&window.gl)?;
    while window.is_open() {
        if common::broken() {
            window.draw(|frame| points.draw(frame, EmptyVertexAttributes { len: COUNT }))?;
        }
        window.draw(|frame| points.draw(frame, &vertices))?;
    }
    Ok(())
}

/// A point on a spiral that narrows as it rises.
fn spiral(index: usize) -> Particle {
    let along = index as f32 / COUNT as f32;
    let (sin, cos) = (along * 80.0).sin_cos();
    let radius = 1.5 * (1.0 - along);
    Particle {
        position: [radius * cos, radius * sin, 0.3 + 3.0 * along, along],
        ..Default::default()
    }
}
