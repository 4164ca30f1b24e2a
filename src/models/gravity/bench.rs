//! Whole steps of gravity by the wall clock.

use super::checks::{TREE_ERROR, force_error, tree_scene};
use crate::bench::score::{GRAVITY, NEEDS_OPENCL};
use crate::bench::{BenchContext, Measurement};
use crate::catalog::{self, builtin};
use crate::engine::Simulation;
use crate::jobs::block_on;
use anyhow::{Context, Result, anyhow, ensure};

/// The most by which forces may differ from sums in `f64`, relative to their RMS.
const TOLERANCE: f64 = 1e-4;

/// A step counts as N² interactions.
pub fn all_pairs(bench: &mut BenchContext) -> Result<()> {
    // A large GPU takes counts at which NVIDIA's CUDA `nbody` sample has been measured.
    let [small, large] = bench.sized([20_480, 540_672], [20_480, 65_536], [2048, 8192]);
    measure(bench, small)?;
    measure(bench, large)
}

fn measure(bench: &mut BenchContext, count: u64) -> Result<()> {
    let mut scene = builtin::scene("galaxy", &["model.method=direct"])?;
    scene.set_count(count);
    let mut simulation = Simulation::new(&bench.backend, scene.clone().into())?;
    let samples = bench.time(|| simulation.advance(1).map(drop))?;

    let error = next_error(&mut simulation)?;
    let timed = Measurement::timed("gravity", count, samples);
    let step_ms = timed.median_ms();
    let measurement = timed
        .into_rate((count as f64).powi(2), "G interactions/s")
        .detail("step ms", step_ms)
        .detail("simulated s/s", f64::from(scene.step()) * 1e3 / step_ms)
        .detail("force error ppm", error * 1e6)
        .checked(check(error));
    bench.record(measurement);
    Ok(())
}

/// The force error of the next step.
fn next_error(simulation: &mut Simulation) -> Result<f64> {
    let scene = simulation.scene().clone();
    let before = simulation.read(0..scene.count())?;
    simulation.advance(1)?;
    Ok(force_error(&scene, &before, &simulation.read(0..scene.count())?))
}

fn check(error: f64) -> Result<()> {
    ensure!(error <= TOLERANCE, "the forces are off by {error:.1e} of their RMS");
    Ok(())
}

/// The score's `gravity` part. It sums all pairs, since a tree's work for each body grows with
/// the count.
pub fn score(bench: &mut BenchContext) -> Result<()> {
    bench.backend.device().context(NEEDS_OPENCL)?;
    GRAVITY.measure(bench, u64::MAX, |bench, trial| {
        let mut scene = catalog::parse(include_str!("../../../assets/score/gravity.toml"), &[])?;
        scene.set_count(trial.size.isqrt());
        let mut simulation = Simulation::new(&bench.backend, scene.into())?;
        let samples = trial.sampling.time(|| simulation.advance(1).map(drop))?;
        Ok(trial.result(samples, || check(next_error(&mut simulation)?)))
    })
}

/// A step is the sort, the build, the forces and the integration.
pub fn tree(bench: &mut BenchContext) -> Result<()> {
    if bench.backend.device().is_none() {
        bench.skip("gravity-tree", "the built-in engine has no tree");
        return Ok(());
    }
    let powers: &[u32] = bench.sized(&[20, 22, 24], &[18, 20, 22], &[15, 17]);
    powers.iter().try_for_each(|power| measure_tree(bench, 1 << power))
}

fn measure_tree(bench: &mut BenchContext, count: u64) -> Result<()> {
    let scene = tree_scene(count, 0.005)?;
    let mut simulation = Simulation::new(&bench.backend, scene.clone().into())?;
    let samples = bench.time(|| simulation.advance(1).map(drop))?;
    block_on(simulation.measure_facts())?;
    let facts = simulation.facts(Some(0));
    let [median, p99] = ["force_error_median", "force_error_p99"]
        .map(|name| facts.number(name).unwrap_or(f64::NAN));
    let is_accurate = median < TREE_ERROR.median && p99 < TREE_ERROR.p99;
    let wrong =
        || anyhow!("the force error's median is {median:.1e}, and its 99th percentile {p99:.1e}");

    let timed = Measurement::timed("gravity-tree", count, samples);
    let step_ms = timed.median_ms();
    let measurement = timed
        .detail("simulated s/s", f64::from(scene.step()) * 1e3 / step_ms)
        .detail("median force error ppm", median * 1e6)
        .detail("p99 force error ppm", p99 * 1e6)
        .checked(is_accurate.then_some(()).ok_or_else(wrong));
    bench.record(measurement);
    Ok(())
}
