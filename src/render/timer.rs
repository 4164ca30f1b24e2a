//! Times OpenGL's work without ever waiting for it.

use super::PostProcessing;
use super::pass::{self, Pass, glsl};
use anyhow::Result;
use glium::draw_parameters::TimeElapsedQuery;
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::Texture2d;
use glium::uniforms::EmptyUniforms;
use glium::vertex::EmptyVertexAttributes;
use glium::{Blend, Program, Surface};
use ocl_share::Gl;
use std::collections::VecDeque;

/// Queries that may be unanswered at once. Past that, the oldest is given up.
const IN_FLIGHT: usize = 8;

#[derive(Default)]
pub struct GlTimer {
    waiting: VecDeque<TimeElapsedQuery>,
    milliseconds: f32,
}

/// Starts a query by drawing nothing. glium starts one only for a draw, and not for a compute shader.
struct Starter(Program, Texture2d);

impl Starter {
    fn new(gl: &Gl) -> Result<Option<Self>> {
        if PostProcessing::of(gl)? != PostProcessing::Compute {
            return Ok(None);
        }
        let program = pass::screen_program(gl, glsl!("render/clear.glsl", "render/screen.frag"))?;
        Ok(Some(Self(program, pass::hdr_texture(gl, (1, 1))?)))
    }

    fn start(&self, pass: Pass) -> Result<()> {
        let (nothing, kind) =
            (EmptyVertexAttributes { len: 0 }, NoIndices(PrimitiveType::TrianglesList));
        let parameters = pass.parameters(Blend::default());
        Ok(pass.onto(&self.1)?.draw(nothing, kind, &self.0, &EmptyUniforms, &parameters)?)
    }
}

impl GlTimer {
    /// Times the draws of `work`, which must all carry the query in their parameters.
    pub fn time<T>(&mut self, gl: &Gl, work: impl FnOnce(Option<&TimeElapsedQuery>) -> T) -> T {
        while let Some(query) = self.waiting.pop_front_if(|query| query.is_ready()) {
            self.milliseconds = query.get() as f32 * 1e-6;
        }
        if self.waiting.len() == IN_FLIGHT {
            // A query that no draw has used is never answered.
            self.waiting.pop_front();
            self.milliseconds = 0.0;
        }
        let query = TimeElapsedQuery::new(gl).ok();
        let result = work(query.as_ref());
        // Asking is what makes glium end the query.
        self.waiting.extend(query.inspect(|query| _ = query.is_ready()));
        result
    }

    /// The latest time that is known.
    pub fn milliseconds(&self) -> f32 {
        self.milliseconds
    }
}

/// A timer for each pass of a frame.
#[derive(Default)]
pub struct PassTimers {
    timers: Vec<(String, GlTimer)>,
    /// How many of them this frame has used.
    used: usize,
    /// Made at first use, if there are compute shaders to time.
    starter: Option<Option<Starter>>,
}

impl PassTimers {
    pub fn begin_frame(&mut self) {
        self.used = 0;
    }

    /// Times the frame's next pass.
    pub fn time<T>(&mut self, gl: &Gl, name: &str, work: impl FnOnce(Pass) -> T) -> T {
        if self.timers.get(self.used).is_none_or(|(known, _)| known != name) {
            self.timers.truncate(self.used);
            self.timers.push((name.into(), GlTimer::default()));
        }
        self.used += 1;
        // A failure only leaves some work out of the time.
        let starter = self.starter.get_or_insert_with(|| Starter::new(gl).ok().flatten());
        self.timers[self.used - 1].1.time(gl, |query| {
            if let Some(starter) = starter {
                _ = starter.start(Pass { gl, query });
            }
            work(Pass { gl, query })
        })
    }

    /// The last frame's passes, each with its latest known time in milliseconds.
    pub fn passes(&self) -> impl Iterator<Item = (&str, f32)> {
        self.timers[..self.used].iter().map(|(name, timer)| (&**name, timer.milliseconds()))
    }
}
