//! What the overlay is told.

use super::benchmark::BenchmarkDialog;
use super::captions::Captions;
use crate::physics::Facts;
use crate::scene::Scene;
use crate::styles::channels::Overview;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub struct State<'a> {
    pub scene: &'a Scene,
    /// The built-in scene's name, or the stem of the open file's.
    pub name: &'a str,
    /// The scene has edits that no file has.
    pub is_edited: bool,
    pub machine: &'a MachineState,
    pub plots: &'a Plots,
    /// Given for models that conserve energy.
    pub energy: Option<&'a Drift>,
    pub gauges: &'a [GaugePlot],
    /// What the solver says about itself.
    pub facts: &'a Facts,
    pub steps: u64,
    pub time: f64,
    /// The share of the scene's own speed that the simulation keeps up.
    pub pace: f32,
    pub paused: bool,
    pub fullscreen: bool,
    /// Seconds recorded so far.
    pub recording: Option<f64>,
    pub captions: &'a Captions,
    /// One for each layer.
    pub data: &'a [LayerData],
    pub selection: Option<&'a Selection>,
    /// Why no particle is in view.
    pub empty_view: Option<String>,
    pub timeline: Option<Timeline>,
    /// The columns of the scene's files, which colour and size can follow.
    pub columns: &'a [String],
    /// In the order in which they run.
    pub passes: Vec<PassTime>,
    pub job: Option<JobState>,
    /// In percent. Under 100 while the render scale is lowered to keep the frame rate up.
    pub auto_scale: u32,
    pub benchmark: Option<BenchmarkDialog>,
}

/// What a layer's file holds.
#[derive(Clone, Debug, Default)]
pub struct LayerData {
    pub overview: Arc<Overview>,
    /// What is added to positions to give the file's coordinates.
    pub origin: [f64; 3],
}

/// The particle that was clicked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub title: String,
    /// `None` while it is not in the scene.
    pub position: Option<Vec3>,
    /// Each column's name and value.
    pub values: Vec<(String, String)>,
}

/// A scene has one if it plays a series or has tracks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// In simulated seconds.
    pub span: [f64; 2],
    pub time: f64,
    /// Says which frame or time that is.
    pub label: String,
    /// The frame cannot be read.
    pub is_faulty: bool,
    pub is_looping: bool,
}

/// The time that one pass of a frame takes.
#[derive(Clone, Debug, PartialEq)]
pub struct PassTime {
    pub name: String,
    pub ms: f32,
}

/// Slow work that is under way, and that the user may cancel.
#[derive(Clone, Debug, PartialEq)]
pub struct JobState {
    pub label: String,
    /// How much is done, from 0 to 1, if that is known.
    pub fraction: Option<f32>,
}

/// What there is to run on, and what is in use.
#[derive(Clone, Debug, Default)]
pub struct MachineState {
    pub devices: Vec<Device>,
    /// The place in `devices` of the one in use.
    pub device: usize,
    /// The engine chose that device, not the user.
    pub automatic: bool,
    pub gl_renderer: String,
    pub routes: Picker,
    pub renderers: Picker,
    /// Each shared object and its route.
    pub objects: Vec<(String, String)>,
    /// Each better route and why it was skipped.
    pub skipped_routes: Vec<(String, String)>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Device {
    pub name: String,
    pub platform: String,
    pub drives_display: bool,
}

/// A choice that may be left to the engine.
#[derive(Clone, Debug, Default)]
pub struct Picker {
    pub names: Vec<String>,
    pub asked: usize,
    pub in_use: String,
}

/// The parts of a frame, and the whole, in milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Plots {
    /// In the order of [`Plots::PARTS`].
    pub parts: [Series; 5],
    pub frame: Series,
}

impl Plots {
    /// Each part's name and meaning.
    pub const PARTS: [(&str, &str); 5] = [
        ("acquire", "OpenCL takes the shared memory from OpenGL"),
        ("kernel", "The frame's simulation steps, plus the splat renderer's work if it is in use"),
        ("release", "OpenCL hands the memory back; on the host-copy route this is the copy"),
        ("draw", "OpenGL draws the scene and its bloom"),
        ("overlay", "OpenGL draws this overlay"),
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The oldest comes first.
    pub recent: VecDeque<f64>,
    pub median: f64,
    pub p99: f64,
}

impl Series {
    /// The most frames in a plot.
    pub const LEN: usize = 160;
}

/// What a gauge has read lately.
#[derive(Clone, Debug, Default)]
pub struct GaugePlot {
    pub name: String,
    pub unit: &'static str,
    /// The simulated time and the reading, which is NaN if no layer can be measured.
    pub samples: Vec<[f64; 2]>,
}

/// How far the total energy has strayed.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// The simulated time, and the change as a share of the first measurement.
    pub samples: Vec<[f64; 2]>,
    /// Measuring would stall the window, so it waits to be asked.
    pub on_request: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    None,
    Scene,
    Data,
    Device,
    #[default]
    Plots,
}

/// The choices that the overlay makes itself, and that are remembered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub panel: Panel,
    /// The size at which the scene is drawn, in percent of the window's.
    pub render_scale: u32,
    /// Whether a render scale of 100 may be lowered, to keep the frame rate up.
    pub auto_scale: bool,
    pub vsync: bool,
    /// In points, without their margins.
    pub card_width: u32,
    pub properties_width: u32,
}

impl Preferences {
    pub const RENDER_SCALES: RangeInclusive<u32> = 25..=200;

    pub fn is_scale_automatic(&self) -> bool {
        self.auto_scale && self.render_scale == 100
    }

    /// Fixes the render scale, or with `None` leaves it to the window.
    pub fn set_render_scale(&mut self, percent: Option<u32>) {
        (self.render_scale, self.auto_scale) = (percent.unwrap_or(100), percent.is_none());
    }
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            panel: Panel::default(),
            render_scale: 100,
            auto_scale: true,
            vsync: true,
            card_width: 264,
            properties_width: 300,
        }
    }
}
