//! The stretch of time that a series or the tracks cover, and moving about in it.

use crate::engine::{SeriesPosition, Simulation};
use crate::ui::state;

#[derive(Default)]
pub struct Timeline {
    /// In simulated seconds. A scene with no series and no tracks has no end, and no timeline.
    end: Option<f64>,
    start: f64,
    series: Option<SeriesPosition>,
    /// Any moment can be shown at once, without the steps that lead to it.
    pub can_jump: bool,
    /// The user has turned looping off.
    plays_once: bool,
    /// The time that has been asked for, until the simulation is on its way there.
    pub goal: Option<f64>,
}

/// What happens at the end of the timeline.
#[derive(PartialEq)]
pub enum End {
    NotReached,
    Loops,
    Stops,
}

impl Timeline {
    pub fn read(&mut self, simulation: &Simulation) {
        (self.series, self.can_jump) = (simulation.series(), simulation.can_jump());
        let (start, tracks_end) = (simulation.start_time(), simulation.scene().tracks_end());
        let ends = self.series.iter().map(SeriesPosition::length).chain(tracks_end);
        (self.start, self.end) = (start, ends.reduce(f64::max).map(|end| end.max(start)));
    }

    pub fn toggle_loop(&mut self) {
        self.plays_once = !self.plays_once;
    }

    pub fn exists(&self) -> bool {
        self.end.is_some()
    }

    /// Asks for a time. It may be past the last keyframe, where the next one is to go.
    pub fn seek(&mut self, time: f64) {
        self.goal = Some(time.max(self.start));
    }

    /// The middle of the series' frame that is `by` frames from the one at `time`.
    pub fn frame_beside(&self, time: f64, by: isize) -> Option<f64> {
        let series = self.series.as_ref()?;
        let frame = series.frame_at(time).saturating_add_signed(by).min(series.count - 1);
        Some((frame as f64 + 0.5) / series.rate)
    }

    /// The most steps of this length that skip no frame of the series.
    pub fn most_steps(&self, dt: f32) -> u32 {
        let series = self.series.as_ref();
        series.map_or(u32::MAX, |it| ((1.0001 / (it.rate * f64::from(dt))) as u32).max(1))
    }

    pub fn end(&self, time: f64) -> End {
        match self.end.filter(|&end| end > self.start) {
            Some(end) if time >= end - 1e-9 && !self.plays_once => End::Loops,
            // A simulation runs on after its last keyframe.
            Some(end) if time >= end - 1e-9 && self.series.is_some() => End::Stops,
            _ => End::NotReached,
        }
    }

    /// Why the series' frame cannot be shown.
    pub fn problem(&self) -> Option<&String> {
        self.series.as_ref()?.problem.as_ref()
    }

    /// What the overlay shows, with its handle at `time`.
    pub fn state(&self, time: f64, is_camera_free: bool) -> Option<state::Timeline> {
        let (span, is_looping) = ([self.start, self.end?], !self.plays_once);
        let Some(series) = &self.series else {
            let camera = if is_camera_free { "camera off its track · " } else { "" };
            let label = format!("{camera}{time:.2} s");
            return Some(state::Timeline { span, time, label, is_faulty: false, is_looping });
        };
        let mut label = format!("frame {} of {}", series.frame + 1, series.count);
        if series.problem.is_some() {
            label += " cannot be shown";
        } else {
            label.extend(series.step.map(|step| format!(" · step {step}")));
            label.extend(series.time.map(|time| format!(" · time {:?}", time as f32)));
        }
        let is_faulty = series.problem.is_some();
        Some(state::Timeline { span, time, label, is_faulty, is_looping })
    }

    /// For the window's title.
    pub fn frame_number(&self) -> Option<usize> {
        self.series.as_ref().map(|series| series.frame + 1)
    }
}
