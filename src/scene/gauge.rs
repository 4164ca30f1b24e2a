//! Gauges: places where a depth or a pressure is measured while the scene runs.

use super::schema::{ANY, Describe, Visitor, choices, key};
use glam::Vec3;

/// The most gauges in a scene.
pub const MAX_GAUGES: usize = 16;
/// The columns that a log has before those of the gauges.
const LOG_COLUMNS: [&str; 10] =
    ["step", "time", "kinetic_energy", "potential_energy", "px", "py", "pz", "lx", "ly", "lz"];

choices! {
    /// What a gauge measures.
    Kind {
        /// The thickness of all the material on the vertical line through the position, in metres.
        Height = "height",
        /// The pressure at the position, in pascals.
        Pressure = "pressure",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gauge {
    /// Empty for a gauge that goes by its number.
    pub name: String,
    pub kind: Kind,
    pub position: Vec3,
    /// The layers that it measures. Empty means all.
    pub layers: Vec<String>,
}

impl Gauge {
    /// What the gauge at this place in the scene's list is called.
    pub fn label(&self, index: usize) -> String {
        if self.name.is_empty() { format!("gauge_{}", index + 1) } else { self.name.clone() }
    }

    pub fn unit(&self) -> &'static str {
        match self.kind {
            Kind::Height => "m",
            Kind::Pressure => "Pa",
        }
    }
}

/// A name that two of the gauges have.
pub fn repeated_name(gauges: &[Gauge]) -> Option<String> {
    let labels: Vec<_> = gauges.iter().enumerate().map(|(index, it)| it.label(index)).collect();
    let is_second = |&index: &usize| labels[..index].contains(&labels[index]);
    (0..labels.len()).find(is_second).map(|index| labels[index].clone())
}

impl Describe for Gauge {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.text(key("name", "", "Its column in the log, and the title of its plot"), &mut self.name);
        let kind =
            "`height` is the vertical depth of water or grains, both above and below the gauge";
        v.pick(key("kind", "", kind), &mut self.kind);
        v.vector(key("position", "m", "Where it measures"), &mut self.position, ANY);
        v.names(key("layers", "", "The layers that it measures; all, if empty"), &mut self.layers);
    }

    fn title(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        if !self.name.chars().all(|it| it.is_alphanumeric() || "-_. ".contains(it)) {
            Some(("name", "may have only letters, digits, spaces, dots, - and _".into()))
        } else if LOG_COLUMNS.contains(&self.name.as_str()) {
            Some(("name", "is already a column of the log; choose another".into()))
        } else {
            None
        }
    }
}
