//! How other threads reach the window, and how the window reaches the terminal.

use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

/// News from another thread.
pub enum Wake {
    /// A worker has done its part of a frame.
    Frame,
    /// A worker has done its part of a job.
    Job,
    SceneFileChanged,
    RecordingEnded(Result<PathBuf>),
    Interrupted,
}

pub type Waker = Arc<dyn Fn(Wake) + Send + Sync>;

/// Writes a line on the terminal, if anything is still reading it.
pub fn say(text: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{text}");
}
