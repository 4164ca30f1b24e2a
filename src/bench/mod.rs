//! The benchmark. It drives the same engine as the window, and checks what it times.

pub mod bandwidth;
pub mod compare;
mod context;
pub mod files;
pub mod frames;
pub mod html;
mod image;
mod load;
mod ratios;
mod record;
pub mod score;
pub mod solvers;
mod sort;
pub mod table;
#[cfg(test)]
mod tests;

pub use context::BenchContext;
pub use record::{Measurement, Run};

use crate::machine::Options;
use crate::scene::schema::nearest;
use crate::{models, styles};
use anyhow::Result;
use indicatif::ProgressBar;
use std::time::{Duration, Instant};

/// A quick run starts nothing new after this, so that it ends within 30 s.
const QUICK_LIMIT: Duration = Duration::from_secs(25);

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
    const FIRST: &[Case] = &[Case::quick("copy", bandwidth::copy)];
    const LAST: &[Case] = &[
        Case::full("sort", sort::run),
        Case::full("image", image::image),
        Case::full("load", load::load),
    ];
    let listed = models::BENCHMARKS.iter().chain(styles::BENCHMARKS).copied().flatten();
    FIRST.iter().chain(listed).chain(LAST)
}

/// Checks the name of a case.
pub fn parse_name(text: &str) -> Result<&'static str, String> {
    let names = || suite().map(|case| case.name);
    names().find(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| {
        let guess = nearest(text, names()).unwrap_or_default();
        format!(
            "did you mean `{guess}`? The benchmarks are {}",
            names().collect::<Vec<_>>().join(", ")
        )
    })
}

/// Runs the named cases, or the whole suite. What this machine cannot run is left out.
pub fn run(names: &[&str], options: &Options, quick: bool, progress: &ProgressBar) -> Result<Run> {
    let started = Instant::now();
    let is_wanted = |case: &&Case| {
        if names.is_empty() { case.is_quick || !quick } else { names.contains(&case.name) }
    };
    let cases: Vec<_> = suite().filter(is_wanted).collect();
    let mut bench = BenchContext::new(options, quick)?;
    progress.set_length(cases.len() as u64);
    for (done, case) in cases.iter().enumerate() {
        progress.set_message(case.name);
        if quick {
            let left = QUICK_LIMIT.saturating_sub(started.elapsed());
            bench.deadline = Some(Instant::now() + left / (cases.len() - done) as u32);
            if left.is_zero() {
                bench.skip(case.name, "a quick run had no time left; run it alone, by name");
                continue;
            }
        }
        if let Err(error) = (case.run)(&mut bench) {
            bench.skip(case.name, &format!("{error:#}"));
        }
        progress.inc(1);
    }
    let mut run = bench.run;
    run.ratios = ratios::of(&run);
    Ok(run)
}
