//! What "How it works" is told, and what it asks for.

use crate::particles::Vertex;
use crate::scene::Camera;
use crate::ui::Move;
use glam::{Vec2, Vec3};
use std::time::Duration;

/// The parts of a frame. At a stop, that part has just been done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stop {
    #[default]
    Acquire,
    Kernel,
    Release,
    Draw,
}

impl Stop {
    pub const ALL: [Self; 4] = [Self::Acquire, Self::Kernel, Self::Release, Self::Draw];

    pub fn name(self) -> &'static str {
        ["Acquire", "Kernel", "Release", "Draw"][self as usize]
    }

    pub fn next(self) -> Option<Self> {
        Self::ALL.get(self as usize + 1).copied()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TourCommand {
    /// The next stop, or the first of a new frame.
    Next,
    /// Runs the frame as far as this stop, or looks back at it.
    Show(Stop),
    TogglePlay,
    Camera(Move),
    /// Follows another particle. The fields are those of `Command::Pick`.
    Pick {
        at: Vec2,
        reach: f32,
    },
    /// A place in [`TourState::routes`].
    Route(usize),
    /// The source of a kernel to run, or none for the original.
    Kernel(Option<String>),
}

/// What one part of the frame did to the particle that is followed, and how long it took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub before: Vertex,
    pub after: Vertex,
    pub time: Duration,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RouteState {
    pub name: String,
    /// The bytes that crossed the host in the last frame that was stepped through on it.
    pub host_bytes: Option<u64>,
    /// Why it could not be used.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TourState {
    /// Why there is nothing to show.
    pub failure: Option<String>,
    /// Slow work that the fountain waits for.
    pub work: Option<&'static str>,
    pub is_playing: bool,
    pub shown: Stop,
    /// One for each stop that this frame has reached.
    pub readings: Vec<Reading>,
    pub device: String,
    pub count: u64,
    pub routes: Vec<RouteState>,
    /// The place in `routes` of the one in use.
    pub route: Option<usize>,
    /// The index of the particle that is followed, and where the picture shows it.
    pub particle: usize,
    pub marker: Option<Vec3>,
    /// That of the picture, once there is one.
    pub camera: Option<Camera>,
    /// The source of the kernel that runs, if it is an edited one.
    pub edit: Option<String>,
    pub is_building: bool,
    pub kernel_error: Option<String>,
}

impl TourState {
    /// Takes in what the frame's next part did, and says which stop that is.
    pub fn add(&mut self, reading: Reading, host_bytes: Option<u64>) -> Stop {
        if let Some(route) = self.route.filter(|_| host_bytes.is_some()) {
            self.routes[route].host_bytes = host_bytes;
        }
        self.readings.push(reading);
        Stop::ALL[self.readings.len() - 1]
    }

    /// Whether OpenCL and OpenGL each have a buffer of their own.
    pub fn copies(&self) -> bool {
        self.route.is_some_and(|route| self.routes[route].name == "host-copy")
    }

    /// Whether the frame has yet to be drawn.
    pub fn is_mid_frame(&self) -> bool {
        !self.is_playing && self.readings.len() < Stop::ALL.len()
    }

    /// For the window.
    pub fn title(&self) -> String {
        match (self.stop(), self.route.filter(|_| self.work.is_none())) {
            (_, None) => super::NAME.into(),
            (stop, Some(route)) => {
                let (stop, route) = (stop.map_or("playing", Stop::name), &self.routes[route].name);
                format!("{} ({stop}, {route})", super::NAME)
            }
        }
    }

    /// The stop that is shown, unless the fountain plays.
    pub fn stop(&self) -> Option<Stop> {
        (!self.is_playing).then_some(self.shown)
    }
}
