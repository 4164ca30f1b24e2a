//! The devices whose scores are known. A test makes their list from the runs in `benches/results`.

use super::PARTS;
use crate::bench::record::Run;
use crate::bench::table;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScoredDevice {
    pub name: String,
    pub score: f64,
}

impl ScoredDevice {
    /// Fails with the reason that the run has no score.
    pub fn of(run: &Run) -> Result<Self, String> {
        Ok(Self { name: name(run), score: super::of(run)? })
    }
}

/// A processor's name says nothing of how many of its cores were used.
pub fn name(run: &Run) -> String {
    let machine = &run.machine;
    match machine.is_gpu {
        Some(false) => format!("{}, {} threads", machine.processor, machine.threads),
        _ => machine.device.clone(),
    }
}

/// The fastest comes first.
pub fn known() -> Vec<ScoredDevice> {
    serde_json::from_str(include_str!("../../../assets/score/devices.json")).unwrap_or_default()
}

/// The known devices with a measured one among them, which is marked `true`.
pub fn ranked(measured: Option<ScoredDevice>) -> Vec<(ScoredDevice, bool)> {
    let known = known().into_iter().map(|device| (device, false));
    let mut all: Vec<_> = measured.map(|device| (device, true)).into_iter().chain(known).collect();
    all.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    all
}

/// The title and the rate of each part that the run has.
pub fn rates(run: &Run) -> Vec<(&'static str, String)> {
    PARTS.iter().filter_map(|it| Some((it.title(), table::value(it.result(run)?)))).collect()
}
