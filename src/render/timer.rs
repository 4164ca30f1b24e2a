//! Times OpenGL's work without ever waiting for it.

use glium::draw_parameters::TimeElapsedQuery;
use ocl_share::Gl;
use std::collections::VecDeque;

/// Queries that may be unanswered at once. Past that, frames go untimed.
const IN_FLIGHT: usize = 4;

#[derive(Default)]
pub struct GlTimer {
    waiting: VecDeque<TimeElapsedQuery>,
    milliseconds: f32,
}

impl GlTimer {
    /// Times the draws of `work`, which must all carry the query in their parameters.
    pub fn time<T>(&mut self, gl: &Gl, work: impl FnOnce(Option<&TimeElapsedQuery>) -> T) -> T {
        while let Some(query) = self.waiting.pop_front_if(|query| query.is_ready()) {
            self.milliseconds = query.get() as f32 * 1e-6;
        }
        let query =
            (self.waiting.len() < IN_FLIGHT).then(|| TimeElapsedQuery::new(gl).ok()).flatten();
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
