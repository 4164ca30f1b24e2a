//! Keeps the frames' timings for the plots and the final report.

use crate::stats::Summary;
use crate::ui::state::{PassTime, Plots, Series};
use std::collections::VecDeque;

/// The report covers at most this many of the latest frames.
const MOST_FRAMES: usize = 100_000;
/// Figures change at most this often, so that they can be read.
const REFRESH_MS: f64 = 400.0;

#[derive(Default)]
pub struct Meter {
    pub plots: Plots,
    pub frames: u64,
    /// Running means. A pass that has stopped running fades out.
    pub passes: Vec<PassTime>,
    frame_ms: VecDeque<f64>,
    since_refresh_ms: f64,
    /// The real time since the pace was last worked out, and the scene's time over that span.
    real_ms: f64,
    played_ms: f64,
    pace: Option<f32>,
}

impl Meter {
    /// `played_ms` is how long the frame's steps would last at the scene's own speed.
    pub fn add(&mut self, parts: [f32; 5], frame_ms: f64, played_ms: f64) {
        self.frames += 1;
        push(&mut self.frame_ms, frame_ms, MOST_FRAMES);
        self.since_refresh_ms += frame_ms;
        let refresh = self.since_refresh_ms >= REFRESH_MS || self.plots.frame.recent.len() < 4;
        let all = self.plots.parts.iter_mut().chain([&mut self.plots.frame]);
        for (series, value) in all.zip(parts.map(f64::from).into_iter().chain([frame_ms])) {
            push(&mut series.recent, value, Series::LEN);
            if refresh {
                let summary = Summary::of(series.recent.make_contiguous());
                (series.median, series.p99) = (summary.median, summary.p99);
                self.since_refresh_ms = 0.0;
            }
        }
        self.real_ms += frame_ms;
        self.played_ms += played_ms;
        if self.real_ms >= 1000.0 && played_ms > 0.0 {
            self.pace = Some((self.played_ms / self.real_ms) as f32);
            (self.real_ms, self.played_ms) = (0.0, 0.0);
        }
    }

    /// Takes in one frame's passes.
    pub fn add_passes(&mut self, passes: impl Iterator<Item = PassTime>) {
        const NEW_SHARE: f32 = 0.1;
        self.passes.iter_mut().for_each(|pass| pass.ms *= 1.0 - NEW_SHARE);
        let mut seen = Vec::new();
        for pass in passes {
            match self.passes.iter_mut().find(|known| known.name == pass.name) {
                Some(known) => known.ms += NEW_SHARE * pass.ms,
                None => self.passes.push(pass.clone()),
            }
            seen.push(pass.name);
        }
        self.passes.retain(|pass| pass.ms > 1e-4 || seen.contains(&pass.name));
    }

    /// The share of the scene's own speed that is being kept up.
    pub fn pace(&self) -> f32 {
        self.pace.unwrap_or(1.0)
    }

    /// Empties the plots, for when the work has changed.
    pub fn restart(&mut self) {
        *self = Self {
            frames: self.frames,
            frame_ms: std::mem::take(&mut self.frame_ms),
            ..Self::default()
        };
    }

    pub fn frame_ms(&mut self) -> Summary {
        Summary::of(self.frame_ms.make_contiguous())
    }
}

fn push(values: &mut VecDeque<f64>, value: f64, most: usize) {
    if values.len() == most {
        values.pop_front();
    }
    values.push_back(value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plots_follow_the_latest_frames_and_the_report_covers_all() {
        let mut meter = Meter::default();
        (0..1000).for_each(|_| meter.add([1.0; 5], 10.0, 10.0));
        (0..300).for_each(|_| meter.add([1.0, 2.0, 3.0, 4.0, 5.0], 40.0, 10.0));
        assert_eq!(meter.plots.parts.each_ref().map(|part| part.median), [1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!((meter.plots.frame.median, meter.plots.frame.recent.len()), (40.0, Series::LEN));
        assert_eq!(meter.pace(), 0.25);
        meter.restart();
        let all = meter.frame_ms();
        assert_eq!((meter.frames, all.median, all.p99), (1300, 10.0, 40.0));
    }
}
