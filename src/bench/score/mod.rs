//! One number for a device: the geometric mean of five rates. `docs/score.md` has the method.

pub mod devices;
pub(super) mod drawing;
mod ladder;
pub(super) mod sharing;
#[cfg(test)]
pub(super) mod tests;

pub use ladder::Trial;

use super::context::BenchContext;
use super::record::{Measurement, Run};
use anyhow::Result;
use std::ops::RangeInclusive;

/// The word that names all the parts on the command line.
pub const NAME: &str = "score";
/// Raise this whenever a part's work, sizes or reference rate change.
pub const VERSION: u32 = 1;
pub const NEEDS_OPENCL: &str = "it needs an OpenCL device, not the built-in engine; choose one \
    with --device, or install your GPU's driver, or PoCL for a processor";
/// What a part earns at its reference rate.
const REFERENCE_POINTS: f64 = 1000.0;

/// One of the score's tests. Its rate is much the same at any size that keeps a device busy.
pub struct Part {
    /// The name of its case in the suite, and of its result.
    pub name: &'static str,
    /// Billions of its units of work a second.
    unit: &'static str,
    reference_rate: f64,
    /// Its work is a power of two with an exponent in this range.
    sizes: RangeInclusive<u32>,
    /// Its rate is taken at the size that lasts this long, where fixed costs hardly matter.
    target_ms: f64,
}

/// Its work is the bytes that are read and written.
pub const MEMORY: Part = Part {
    name: "score-memory",
    unit: "GB/s",
    reference_rate: 100.0,
    sizes: 27..=32,
    target_ms: 100.0,
};
/// From its smallest size on, particles are stored in the same packed form.
pub const DRAWING: Part = Part {
    name: "score-drawing",
    unit: "G particles/s",
    reference_rate: 1.0,
    sizes: 21..=30,
    target_ms: 400.0,
};
pub const GRAVITY: Part = Part {
    name: "score-gravity",
    unit: "G interactions/s",
    reference_rate: 100.0,
    sizes: 22..=38,
    target_ms: 100.0,
};
pub const WATER: Part = Part {
    name: "score-water",
    unit: "G particle steps/s",
    reference_rate: 0.02,
    sizes: 15..=24,
    target_ms: 50.0,
};
pub const SHARING: Part = Part {
    name: "score-sharing",
    unit: "GB/s",
    reference_rate: 10.0,
    sizes: 24..=30,
    target_ms: 50.0,
};
pub const PARTS: [Part; 5] = [MEMORY, DRAWING, GRAVITY, WATER, SHARING];

pub fn is_part(name: &str) -> bool {
    PARTS.iter().any(|part| part.name == name)
}

/// A part's name without the prefix that all have.
pub fn title(name: &str) -> &str {
    name.trim_start_matches("score-")
}

impl Part {
    /// Measures and records the part. `time` times one size, of at most `most` units of work.
    pub fn measure(
        &self,
        bench: &mut BenchContext,
        most: u64,
        time: impl Fn(&BenchContext, Trial) -> Result<Measurement>,
    ) -> Result<()> {
        let rate = ladder::rate(self, most, bench.quick, |trial| time(bench, trial))?;
        let points = self.points(rate.value);
        bench.record(if rate.valid { rate.detail("points", points) } else { rate });
        Ok(())
    }

    pub fn title(&self) -> &'static str {
        title(self.name)
    }

    pub fn result<'a>(&self, run: &'a Run) -> Option<&'a Measurement> {
        run.results.iter().find(|result| result.name == self.name)
    }

    fn points(&self, rate: f64) -> f64 {
        REFERENCE_POINTS * rate / self.reference_rate
    }
}

/// Whether the run has tried any of the parts.
pub fn is_in(run: &Run) -> bool {
    let skipped = run.skipped.iter().map(|it| &it.name);
    run.results.iter().map(|it| &it.name).chain(skipped).any(|name| is_part(name))
}

/// The run's score, or why it has none.
pub fn of(run: &Run) -> Result<f64, String> {
    let mut logarithms = 0.0;
    for part in &PARTS {
        let title = part.title();
        let Some(result) = part.result(run) else {
            return Err(match run.skipped.iter().find(|it| it.name == part.name) {
                Some(skipped) => format!("the {title} part did not run: {}", skipped.reason),
                None => format!("the {title} part was not run"),
            });
        };
        if !(result.valid && result.value > 0.0 && result.value.is_finite()) {
            let problem = result.problem.as_deref().unwrap_or("it has no rate");
            return Err(format!("the {title} part is invalid: {problem}"));
        }
        logarithms += part.points(result.value).ln();
    }
    match run.score_version {
        _ if run.quick => Err("a quick run only tries each part at its smallest size".into()),
        Some(VERSION) => Ok((logarithms / PARTS.len() as f64).exp()),
        other => Err(format!(
            "it was made for version {} of the score, and this is version {VERSION}",
            other.unwrap_or(0)
        )),
    }
}

/// A score or a part's points, as they are shown.
pub fn text(points: f64) -> String {
    if points < 100.0 {
        format!("{points:.1}")
    } else {
        crate::scene::count::grouped(points.round() as u64)
    }
}
