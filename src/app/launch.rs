//! What the command line asks of the window, and what it gets back.

use crate::engine::{Overrides, Report};
use crate::machine::Options;
use crate::stats::Summary;
use std::path::PathBuf;

pub struct WindowOptions {
    /// The name of a built-in scene, or a file.
    pub scene: PathBuf,
    pub overrides: Overrides,
    pub options: Options,
    pub named: Named,
    /// In pixels.
    pub size: Option<(u32, u32)>,
    /// In percent.
    pub render_scale: Option<u32>,
    /// Take one step a frame, quit after this many, and leave the remembered settings aside.
    pub frames: Option<u64>,
    pub screenshot: Option<PathBuf>,
    pub vsync: bool,
    pub prefer_egl: bool,
}

/// Which options the command line gave, even as `auto`. The rest may be remembered ones.
#[derive(Clone, Copy, Default)]
pub struct Named {
    pub device: bool,
    pub route: bool,
    pub renderer: bool,
}

/// What the window had done by the time it closed.
#[derive(serde::Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub report: Report,
    /// Frames in which the simulation was running.
    pub frames: u64,
    pub frame_ms: Summary,
}
