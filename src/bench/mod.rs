//! The benchmark. It drives the same engine as the window, and checks what it times.

mod bandwidth;
pub mod compare;
mod effects;
mod fountain;
mod frames;
mod gravity;
mod grid;
pub mod html;
mod load;
mod ratios;
mod record;
mod rig;
pub mod table;
#[cfg(test)]
mod tests;

pub use record::{Measurement, Run};
pub use rig::Rig;

use crate::engine::Options;
use crate::scene::schema::nearest;
use anyhow::Result;
use indicatif::ProgressBar;
use std::time::{Duration, Instant};

/// A quick run starts nothing new after this, so that it ends within 30 s.
const QUICK_LIMIT: Duration = Duration::from_secs(25);

/// One entry of the suite. It adds its results to the rig.
pub struct Case {
    pub name: &'static str,
    /// Whether `--quick` runs it when it is not named.
    is_quick: bool,
    run: fn(&mut Rig) -> Result<()>,
}

const fn case(name: &'static str, is_quick: bool, run: fn(&mut Rig) -> Result<()>) -> Case {
    Case { name, is_quick, run }
}

pub const SUITE: &[Case] = &[
    case("copy", true, bandwidth::copy),
    case("step", true, bandwidth::step),
    case("handover", true, fountain::handover),
    case("frame-points", true, fountain::frame_points),
    case("frame-splat", true, fountain::frame_splat),
    case("capacity-points", true, fountain::capacity_points),
    case("capacity-splat", true, fountain::capacity_splat),
    case("gravity", true, gravity::run),
    case("zoomed-out", false, fountain::zoomed_out),
    case("lorenz", false, frames::lorenz),
    case("curl", false, frames::curl),
    case("fluid", true, grid::fluid),
    case("grains", true, grid::grains),
    case("flock", true, grid::flock),
    case("image", false, effects::image),
    case("smoke", false, effects::smoke),
    case("cpu", false, bandwidth::cpu_engine),
    case("load", false, load::load),
];

/// Checks the name of a case.
pub fn parse_name(text: &str) -> Result<&'static str, String> {
    let names = || SUITE.iter().map(|case| case.name);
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
    let cases: Vec<_> = SUITE.iter().filter(is_wanted).collect();
    let mut rig = Rig::new(options, quick)?;
    progress.set_length(cases.len() as u64);
    for (done, case) in cases.iter().enumerate() {
        progress.set_message(case.name);
        if quick {
            let left = QUICK_LIMIT.saturating_sub(started.elapsed());
            rig.deadline = Some(Instant::now() + left / (cases.len() - done) as u32);
            if left.is_zero() {
                rig.skip(case.name, "a quick run had no time left; run it alone, by name");
                continue;
            }
        }
        if let Err(error) = (case.run)(&mut rig) {
            rig.skip(case.name, &format!("{error:#}"));
        }
        progress.inc(1);
    }
    let mut run = rig.run;
    run.ratios = ratios::of(&run);
    Ok(run)
}
