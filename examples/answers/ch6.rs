//! Chapter 6 with fewer particles, no vsync, and a time for the drawing. It prints the table only.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use glium::draw_parameters::TimeElapsedQuery;
use glium::index::{NoIndices, PrimitiveType};
use glium::{DrawParameters, Program, Surface};
use ocl_share::{Arg, Flow, Share, event_time, glium};
use winit::event_loop::EventLoop;

use crate::common::points::Particle;
use crate::common::window::{SIZE, Window};
use crate::times::Times;

const COUNT: usize = 20_000;

pub fn run() -> anyhow::Result<()> {
    let mut window = Window::open(EventLoop::new()?, "Timing the drawing")?;
    window.gl.set_vsync(false);
    let mut share = Share::auto(&window.gl)?;
    let particles = share.create_buffer::<Particle>("particles", COUNT, Flow::ToGl)?;
    let kernel = share.compute().build(crate::FOUNTAIN, "")?.kernel("fountain")?;
    let (vertex, fragment) =
        (include_str!("../common/points.vert"), include_str!("../common/points.frag"));
    let shaders = Program::from_source(&window.gl, vertex, fragment, None)?;
    let uniforms = glium::uniform! { aspect: SIZE.0 as f32 / SIZE.1 as f32 };

    let mut times = Times::default();
    let (mut running, mut drawing) = (VecDeque::new(), VecDeque::new());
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

        while let Some(nanoseconds) = running.front().and_then(event_time) {
            times.add("kernel", Duration::from_nanos(nanoseconds.end - nanoseconds.start));
            running.pop_front();
        }
        while let Some(query) = drawing.pop_front_if(|query| TimeElapsedQuery::is_ready(query)) {
            times.add("drawing", Duration::from_nanos(query.get().into()));
        }

        let query = TimeElapsedQuery::new(&window.gl)?;
        let parameters = DrawParameters {
            time_elapsed_query: Some(&query),
            point_size: Some(2.0),
            ..Default::default()
        };
        window.draw(|frame| {
            let (vertices, points) = (share.vertices(particles)?, NoIndices(PrimitiveType::Points));
            Ok(frame.draw(vertices, points, &shaders, &uniforms, &parameters)?)
        })?;
        // glium ends a query when it is first asked about. End this one before the next frame.
        query.is_ready();
        drawing.push_back(query);
        times.add("whole frame", frame_start.elapsed());
    }
    println!("{}", times.table());
    Ok(())
}
