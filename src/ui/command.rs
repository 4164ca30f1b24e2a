//! What the overlay asks the application to do.

use super::benchmark;
use super::tour::TourCommand;
use crate::scene::Scene;
use glam::{Vec2, Vec3};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    TogglePause,
    /// Pauses, and takes one step, or shows the next frame of a series.
    Step,
    /// Pauses, and goes back a step, or a frame of a series.
    StepBack,
    /// Pauses, and goes to this time on the timeline.
    Seek(f64),
    ToggleLoop,
    Reset,
    /// Selects the particle at a point of the picture, or within `reach` of it. The lengths are as
    /// in [`ToolInput`].
    Pick {
        at: Vec2,
        reach: f32,
    },
    Deselect,
    Camera(Move),
    /// Sent in every frame in which a tool is held on the picture.
    UseTool(ToolInput),
    Edit(Box<Scene>),
    Count(u64),
    /// The name of a built-in scene, or a file.
    Open(PathBuf),
    /// The extension says what to save: the scene, the particles, a picture or a recording.
    Save(PathBuf),
    /// A place in `MachineState::devices`, or none to leave the choice to the engine.
    Device(Option<usize>),
    /// A place in `MachineState::routes`.
    Route(usize),
    /// A place in `MachineState::renderers`.
    Renderer(usize),
    MeasureEnergy,
    Benchmark(benchmark::Request),
    /// Stops the work in `State::job`.
    Cancel,
    Screenshot,
    ToggleRecording,
    ToggleFullscreen,
    /// Opens or closes "How it works".
    ToggleTour,
    Tour(TourCommand),
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// Degrees of yaw and pitch.
    Orbit(Vec2),
    /// Half picture heights, right and up.
    Pan(Vec2),
    /// A factor on the distance.
    Zoom(f32),
    /// Turns to this yaw and pitch.
    Face(Vec2),
    /// Makes this the target.
    Centre(Vec3),
    ToggleProjection,
    /// Back to where the scene put the camera.
    Home,
}

/// What dragging with the main button does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Orbit,
    Attract,
    Repel,
    Stir,
}

/// A tool held on the picture. Lengths are in half picture heights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolInput {
    pub tool: Tool,
    /// Right and up from the picture's centre.
    pub at: Vec2,
    pub reach: f32,
}
