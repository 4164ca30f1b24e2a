//! The benchmark. It drives the same engine as the window, and checks what it times.

pub mod bandwidth;
pub mod child;
mod columns;
pub mod compare;
mod context;
pub mod files;
pub mod frames;
pub mod handover;
pub mod html;
mod image;
mod load;
mod progress;
mod ratios;
mod record;
mod sampling;
pub mod score;
pub mod solvers;
mod sort;
pub mod spreadsheet;
pub mod table;
#[cfg(test)]
mod tests;

pub use context::BenchContext;
pub use progress::Progress;
pub use record::{Measurement, Run, WORKLOAD};

use crate::machine::Options;
use crate::scene::schema::nearest;
use crate::{models, styles};
use anyhow::Result;

/// One entry of the suite. It adds its results to the bench.
pub struct Case {
    pub name: &'static str,
    /// Whether `--quick` runs it when it is not named.
    is_quick: bool,
    run: fn(&mut BenchContext) -> Result<()>,
}

impl Case {
    /// One that `--quick` runs too.
    pub const fn quick(name: &'static str, run: fn(&mut BenchContext) -> Result<()>) -> Self {
        Self { name, is_quick: true, run }
    }

    /// One that `--quick` runs only if it is named.
    pub const fn full(name: &'static str, run: fn(&mut BenchContext) -> Result<()>) -> Self {
        Self { name, is_quick: false, run }
    }
}

/// Every case, in the order in which they run. Models and styles list their own.
pub fn suite() -> impl Iterator<Item = &'static Case> {
    const FIRST: &[Case] = &[
        Case::quick("copy", bandwidth::copy),
        Case::full(score::MEMORY.name, bandwidth::score),
        Case::full(score::DRAWING.name, score::drawing::run),
        Case::full(score::SHARING.name, score::sharing::run),
    ];
    const LAST: &[Case] = &[
        Case::full("sort", sort::run),
        Case::full("image", image::image),
        Case::full("load", load::load),
    ];
    let listed = models::BENCHMARKS.iter().chain(styles::BENCHMARKS).copied().flatten();
    FIRST.iter().chain(listed).chain(LAST)
}

/// Checks the name of a case, or of the score.
pub fn parse_name(text: &str) -> Result<&'static str, String> {
    let names = || [score::NAME].into_iter().chain(suite().map(|case| case.name));
    names().find(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| {
        let guess = nearest(text, names()).unwrap_or_default();
        format!(
            "did you mean `{guess}`? The benchmarks are {}",
            names().collect::<Vec<_>>().join(", ")
        )
    })
}

/// Runs the named cases, or the whole suite. What this machine cannot run is left out.
pub fn run(
    names: &[&str],
    options: &Options,
    quick: bool,
    report: impl Fn(Progress),
) -> Result<Run> {
    let is_wanted = |case: &&Case| match names {
        [] => case.is_quick || !quick,
        _ => {
            names.contains(&case.name) || names.contains(&score::NAME) && score::is_part(case.name)
        }
    };
    let cases: Vec<_> = suite().filter(is_wanted).collect();
    let mut bench = BenchContext::new(options, quick)?;
    for (done, case) in cases.iter().enumerate() {
        report(Progress { name: case.name.into(), done, total: cases.len() });
        if let Err(error) = (case.run)(&mut bench) {
            bench.skip(case.name, &format!("{error:#}"));
        }
    }
    let mut run = bench.run;
    run.ratios = ratios::of(&run);
    run.score_version = score::is_in(&run).then_some(score::VERSION);
    run.score = score::of(&run).ok();
    Ok(run)
}
