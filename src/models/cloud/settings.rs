//! A file's points, which the pointer scatters and springs bring back.

use crate::scene::schema::{Describe, Visitor, choices, key};
use crate::scene::{Layer, Settings};

choices! {
    /// What to show of a file that has several frames.
    Series {
        Play = "play",
        First = "first",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cloud {
    pub frequency: f32,
    pub damping: f32,
    pub scatter: f32,
    pub series: Series,
    pub frame_rate: f32,
}

impl Default for Cloud {
    fn default() -> Self {
        Self { frequency: 4.0, damping: 0.5, scatter: 1.0, series: Series::Play, frame_rate: 10.0 }
    }
}

impl Describe for Cloud {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let frequency = key("frequency", "rad/s", "How quickly points spring back");
        v.number(frequency, &mut self.frequency, 0.01..=1000.0);
        let damping =
            key("damping", "", "Damps the springing; at 1 or more a point does not overshoot");
        v.number(damping, &mut self.damping, 0.0..=10.0);
        let scatter = key(
            "scatter",
            "",
            "An extra push in a random direction, as a multiple of the pointer's push",
        );
        v.number(scatter, &mut self.scatter, 0.0..=10.0);
        let series =
            "Play a series of frames, or show the first; version 1 scenes default to `first`";
        v.pick(key("series", "", series).restarts(), &mut self.series);
        let rate = key("frame_rate", "1/s", "How many frames of a series play each second");
        v.number(rate, &mut self.frame_rate, 0.01..=100.0);
    }
}

impl Settings for Cloud {
    /// A position and a colour. Velocities and swings are left out, since few large clouds have any.
    fn bytes_per_particle(&self) -> u64 {
        16
    }

    fn spans_buffers(&self) -> bool {
        true
    }

    fn is_static(&self) -> bool {
        true
    }

    fn frame_rate(&self) -> Option<f32> {
        (self.series == Series::Play).then_some(self.frame_rate)
    }

    fn defaults_of_version_1(&self) -> &'static [(&'static str, &'static str)] {
        &[("series", "first")]
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        let advice = "must name the points of a cloud, such as \"scan.ply\"";
        layer.file.is_empty().then(|| ("file", advice.into()))
    }
}
