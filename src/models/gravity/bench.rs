//! Whole steps of gravity by the wall clock, counted as N² interactions each.

use super::checks::force_error;
use crate::bench::{BenchContext, Measurement};
use crate::catalog::builtin;
use crate::engine::Simulation;
use anyhow::{Result, anyhow};

/// The most by which forces may differ from sums in `f64`, beside their RMS.
const TOLERANCE: f64 = 1e-4;

pub fn run(bench: &mut BenchContext) -> Result<()> {
    // A large GPU takes counts at which NVIDIA's CUDA `nbody` sample has been measured.
    let [small, large] = bench.sized([20_480, 540_672], [20_480, 65_536], [2048, 8192]);
    measure(bench, small)?;
    if bench.has_time() { measure(bench, large) } else { Ok(()) }
}

fn measure(bench: &mut BenchContext, count: u64) -> Result<()> {
    let mut scene = builtin::scene("galaxy", &[])?;
    scene.set_count(count);
    let mut simulation = Simulation::new(&bench.backend, scene.clone().into())?;
    let samples = bench.time(|| simulation.advance(1).map(drop))?;

    let before = simulation.read(0..scene.count())?;
    simulation.advance(1)?;
    let error = force_error(&scene, &before, &simulation.read(0..scene.count())?);
    let wrong = || anyhow!("the forces are off by {error:.1e} of their RMS");

    let timed = Measurement::timed("gravity", count, samples);
    let step_ms = timed.median_ms();
    let measurement = timed
        .into_rate((count as f64).powi(2), "G interactions/s")
        .detail("step ms", step_ms)
        .detail("simulated s/s", f64::from(scene.step()) * 1e3 / step_ms)
        .detail("force error ppm", error * 1e6)
        .checked((error <= TOLERANCE).then_some(()).ok_or_else(wrong));
    bench.record(measurement);
    Ok(())
}
