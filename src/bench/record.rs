//! A run of the benchmark as it is saved.

use crate::formats::text;
use crate::stats::quantiles;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// The version of this file format.
pub const FORMAT: u32 = 1;
/// Raise this whenever a measurement's work changes, so that old runs are not compared with new.
pub const WORKLOAD: u32 = 1;
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    pub workload: u32,
    pub quick: bool,
    /// There is one only if all of its parts were measured in full, and were valid.
    pub score: Option<f64>,
    /// Given if the run tried any part of the score.
    pub score_version: Option<u32>,
    pub machine: MachineInfo,
    pub results: Vec<Measurement>,
    pub ratios: Vec<Ratio>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MachineInfo {
    pub device: String,
    /// Older runs do not say.
    pub is_gpu: Option<bool>,
    pub driver: Option<String>,
    pub gl_renderer: Option<String>,
    pub gl_version: Option<String>,
    pub processor: String,
    pub threads: usize,
    pub system: String,
    /// The program's version and profile.
    pub build: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub name: String,
    /// What sets it apart from others of the same name and count, if anything.
    pub variant: String,
    pub particles: u64,
    pub value: f64,
    pub unit: String,
    /// Whether the output of the timed work was right.
    pub valid: bool,
    /// What was wrong with it.
    pub problem: Option<String>,
    pub device: String,
    pub route: Option<String>,
    pub renderer: Option<String>,
    /// Further figures, by names that end in their units.
    pub details: BTreeMap<String, f64>,
    /// The timings that the value comes from. A saved run may have been stripped of them.
    #[serde(default)]
    pub samples_ms: Vec<f64>,
}

/// One result set against a baseline from the same run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ratio {
    pub what: String,
    pub value: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

impl Measurement {
    /// The median of some timings. It is not valid until it has been [`Measurement::checked`].
    pub fn timed(name: &str, particles: u64, samples_ms: Vec<f64>) -> Self {
        let [value] = quantiles(&samples_ms, [0.5]);
        Self {
            name: name.into(),
            particles,
            value,
            unit: "ms".into(),
            samples_ms,
            ..Self::default()
        }
    }

    /// Gives it as billions of something a second, where each timing covered `amount` of it.
    pub fn into_rate(self, amount: f64, unit: &str) -> Self {
        Self { value: amount / self.median_ms().max(1e-9) / 1e6, unit: unit.into(), ..self }
    }

    pub fn variant(self, variant: &str) -> Self {
        Self { variant: variant.into(), ..self }
    }

    pub fn detail(mut self, name: &str, value: f64) -> Self {
        if value.is_finite() {
            self.details.insert(name.into(), value);
        }
        self
    }

    /// Takes the outcome of checking the timed work's output.
    pub fn checked(self, check: Result<()>) -> Self {
        let problem = check.err().map(|error| format!("{error:#}"));
        Self { valid: problem.is_none(), problem, ..self }
    }

    /// Whether it is a time, of which less is better.
    pub fn is_time(&self) -> bool {
        ["ms", "s"].contains(&self.unit.as_str())
    }

    pub fn is_capacity(&self) -> bool {
        self.unit == "particles"
    }

    /// Whether it is a capacity below `particles`, the fewest that were tried.
    pub fn is_too_small(&self) -> bool {
        self.is_capacity() && self.value == 0.0
    }

    pub fn median_ms(&self) -> f64 {
        quantiles(&self.samples_ms, [0.5])[0]
    }

    /// The distance between the quartiles of the timings, as a share of their median.
    pub fn spread(&self) -> f64 {
        let [low, median, high] = quantiles(&self.samples_ms, [0.25, 0.5, 0.75]);
        if median > 0.0 { (high - low) / median } else { 0.0 }
    }

    /// The name with its variant.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.variant).trim_end().to_owned()
    }
}

impl Run {
    pub fn load(path: &Path) -> Result<Self> {
        let unreadable =
            || format!("{} is not a saved run; make one with `bench -o run.json`", path.display());
        let text = text::read_to_string(path, LARGEST_FILE)?;
        let value: serde_json::Value = serde_json::from_str(&text).with_context(unreadable)?;
        let format = value["format"].as_u64().with_context(unreadable)?;
        ensure!(
            format <= FORMAT.into(),
            "{} has format {format}, not {FORMAT}; update Sparkfield",
            path.display()
        );
        serde_json::from_value(value).with_context(unreadable)
    }
}
