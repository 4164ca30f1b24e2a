//! The Benchmark button's work. The score is measured by another process, while this one stands
//! still, so the result is that of `sparkfield bench score`.

use super::capture::fresh_path;
use super::wake::say;
use crate::bench::child::Process;
use crate::bench::score::{self, devices};
use crate::bench::{Progress, Run};
use crate::formats::atomic;
use crate::machine::Options;
use crate::ui::benchmark::{BenchmarkDialog, RankedDevice};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often the other process is asked how far it has got.
const POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub enum Benchmark {
    #[default]
    Closed,
    /// Waiting for the window's own work to end.
    Waiting,
    Running {
        process: Process,
        progress: Option<Progress>,
        next_poll: Instant,
    },
    Ended(Result<Box<Run>>),
}

impl Benchmark {
    /// Whether the window must leave the device alone.
    pub fn needs_device(&self) -> bool {
        matches!(self, Self::Waiting | Self::Running { .. })
    }

    pub fn is_running(&self) -> bool {
        self.next_poll().is_some()
    }

    pub fn next_poll(&self) -> Option<Instant> {
        if let Self::Running { next_poll, .. } = self { Some(*next_poll) } else { None }
    }

    pub fn start(&mut self, options: &Options) {
        match Process::score(options) {
            Ok(process) => {
                *self = Self::Running { process, progress: None, next_poll: Instant::now() }
            }
            Err(error) => self.end(Err(error)),
        }
    }

    fn end(&mut self, outcome: Result<Run>) {
        *self = Self::Ended(outcome.map(Box::new));
        match self.dialog() {
            Some(BenchmarkDialog::Scored { score, .. }) => say(format_args!("Score {score}")),
            Some(BenchmarkDialog::Failed(reason)) => say(format_args!("No score: {reason}")),
            _ => {}
        }
    }

    /// Looks at how far the measurement has got, and says whether that has changed.
    pub fn poll(&mut self, now: Instant) -> bool {
        let Self::Running { process, progress, next_poll } = self else { return false };
        if now < *next_poll {
            return false;
        }
        *next_poll = now + POLL;
        match process.try_run().transpose() {
            Some(outcome) => self.end(outcome),
            None => match process.progress() {
                Some(latest) if progress.as_ref() != Some(&latest) => *progress = Some(latest),
                _ => return false,
            },
        }
        true
    }

    pub fn dialog(&self) -> Option<BenchmarkDialog> {
        Some(match self {
            Self::Closed => return None,
            Self::Running { progress: Some(Progress { name, done, total }), .. } => {
                BenchmarkDialog::Measuring {
                    label: format!(
                        "Measuring {}, part {} of {total}",
                        score::title(name),
                        done + 1
                    ),
                    fraction: (*done as f32 + 0.5) / *total as f32,
                }
            }
            Self::Waiting | Self::Running { .. } => {
                BenchmarkDialog::Measuring { label: "Starting".into(), fraction: 0.0 }
            }
            Self::Ended(Ok(run)) => result(run),
            Self::Ended(Err(error)) => BenchmarkDialog::Failed(format!("{error:#}")),
        })
    }

    /// Writes the run as `bench score -o` would.
    pub fn save(&self) -> Result<PathBuf> {
        let run = if let Self::Ended(Ok(run)) = self { Some(run) } else { None };
        let text = serde_json::to_string(run.context("there is no result to save")?)?;
        let path = fresh_path(dirs::document_dir(), score::NAME, "json");
        atomic::write(&path, |file| Ok(writeln!(file, "{text}")?))?;
        Ok(path)
    }
}

fn result(run: &Run) -> BenchmarkDialog {
    let measured = match devices::ScoredDevice::of(run) {
        Ok(measured) => measured,
        Err(reason) => return BenchmarkDialog::Failed(reason),
    };
    let (score, ranked) = (score::text(measured.score), devices::ranked(Some(measured)));
    let row = |(device, is_this): &(devices::ScoredDevice, bool)| RankedDevice {
        name: device.name.clone(),
        score: score::text(device.score),
        share: (device.score / ranked[0].0.score) as f32,
        is_this: *is_this,
    };
    BenchmarkDialog::Scored {
        score,
        parts: devices::rates(run),
        devices: ranked.iter().map(row).collect(),
    }
}
