//! What a hand-over costs, measured without stalling either API.

use std::time::{Duration, Instant};

use crate::clock::time_in_queue;
use crate::gl::names;
use crate::{Compute, Gl, Result, event_time};

/// The cost of one acquire and release, without the wait for kernels or for earlier drawing.
///
/// Work on the device is read from its timers, and work on the host from the clock. A timer
/// that has not finished yet is not waited for: its last reading for these objects stands in.
/// Where a driver itself waits for earlier drawing inside its acquire call, that wait is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handover {
    /// Giving the objects to OpenCL.
    pub acquire: Duration,
    /// Giving them back to OpenGL.
    pub release: Duration,
}

pub(super) struct Meter {
    pub acquire: Stopwatch,
    pub release: Stopwatch,
}

/// Times one direction.
pub(super) struct Stopwatch {
    /// This hand-over's time on the host.
    pub host: Duration,
    /// This hand-over's OpenCL commands.
    pub events: Vec<ocl::Event>,
    /// The latest command that [`Stopwatch::time_call`] queued.
    pub untimed: Option<ocl::Event>,
    earlier_events: Vec<ocl::Event>,
    cl_time: Duration,
    gl: Gl,
    /// Two timestamp queries, or zeros until they are needed.
    queries: [u32; 2],
    queries_running: bool,
    gl_time: Duration,
    used_gl: bool,
}

impl Meter {
    pub(super) fn new(gl: &Gl) -> Self {
        Self { acquire: Stopwatch::new(gl), release: Stopwatch::new(gl) }
    }

    /// Ends a hand-over.
    pub(super) fn read(&mut self) -> Handover {
        Handover { acquire: self.acquire.read(), release: self.release.read() }
    }
}

impl Stopwatch {
    fn new(gl: &Gl) -> Self {
        Self {
            host: Duration::ZERO,
            events: Vec::new(),
            untimed: None,
            earlier_events: Vec::new(),
            cl_time: Duration::ZERO,
            gl: gl.clone(),
            queries: [0; 2],
            queries_running: false,
            gl_time: Duration::ZERO,
            used_gl: false,
        }
    }

    /// Queues a command that gives the device no work, and counts the host's time. On NVIDIA the
    /// event of such a command reports the start and end of some earlier kernel.
    pub(super) fn time_call(&mut self, call: impl FnOnce() -> Result<ocl::Event>) -> Result<()> {
        let start = Instant::now();
        self.untimed = Some(call()?);
        self.host += start.elapsed();
        Ok(())
    }

    /// Queues an acquire or release of OpenGL's objects, and counts both its event and the call.
    /// Some drivers do all the work inside the call, and their event covers none of it.
    pub(super) fn time_call_and_event(
        &mut self,
        compute: &Compute,
        call: impl FnOnce() -> Result<ocl::Event>,
    ) -> Result<()> {
        let start = Instant::now();
        let earlier_work = compute.marker().ok();
        self.events.push(call()?);
        let elapsed = start.elapsed();
        // Such a call first waits for the kernels, which are not the hand-over's cost.
        let waited = earlier_work.as_ref().and_then(time_in_queue).unwrap_or_default();
        self.host += elapsed.saturating_sub(waited);
        Ok(())
    }

    /// Runs OpenGL commands between timestamps, unless the last pair is still on its way.
    pub(super) fn time_gl(&mut self, commands: impl FnOnce()) {
        self.used_gl = true;
        self.poll_gl();
        if self.queries_running {
            return commands();
        }
        let f = self.gl.current();
        // SAFETY: the context is current, and the array holds two names.
        unsafe {
            if self.queries == [0; 2] {
                f.GenQueries(2, self.queries.as_mut_ptr());
            }
            f.QueryCounter(self.queries[0], names::TIMESTAMP);
            commands();
            f.QueryCounter(self.queries[1], names::TIMESTAMP);
        }
        self.queries_running = true;
    }

    fn poll_gl(&mut self) {
        let get = |query, name| {
            let mut value = 0;
            // SAFETY: the context is current, and the query has been issued.
            unsafe { self.gl.current().GetQueryObjectui64v(query, name, &mut value) };
            value
        };
        if self.queries_running && get(self.queries[1], names::QUERY_RESULT_AVAILABLE) != 0 {
            let [start, end] = self.queries.map(|query| get(query, names::QUERY_RESULT));
            self.gl_time = Duration::from_nanos(end.saturating_sub(start));
            self.queries_running = false;
        }
    }

    fn read(&mut self) -> Duration {
        let total = |events: &[ocl::Event]| {
            let each = |event| event_time(event).map(|time| time.end - time.start);
            events.iter().map(each).sum::<Option<u64>>().map(Duration::from_nanos)
        };
        if let Some(time) = total(&self.events).or_else(|| total(&self.earlier_events)) {
            self.cl_time = time;
        }
        self.earlier_events = std::mem::take(&mut self.events);
        let gl_time = if std::mem::take(&mut self.used_gl) { self.gl_time } else { Duration::ZERO };
        std::mem::take(&mut self.host) + self.cl_time + gl_time
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        // SAFETY: the context is current, and names of zero are ignored.
        unsafe { self.gl.current().DeleteQueries(2, self.queries.as_ptr()) }
    }
}
