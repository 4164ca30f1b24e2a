//! Water's step, pass by pass, and the most water that plays at true speed.

use super::checks::density_under_surface;
use super::settings::Water;
use crate::bench::score::{NEEDS_OPENCL, Trial, WATER};
use crate::bench::solvers::{play, scene};
use crate::bench::{BenchContext, Measurement};
use crate::catalog;
use crate::engine::{Engine, Simulation};
use crate::machine::Renderer;
use crate::scene::Scene;
use anyhow::{Context, Result, ensure};
use std::time::Instant;

const FRAME_MS: f64 = 1000.0 / 60.0;
/// The first seconds of `splash`, which are its most violent.
const SECONDS: f64 = 4.0;
/// The steps of the score's dam break, in which the water reaches the far wall.
const SCORE_STEPS: u32 = 60;
/// The particles in each metre of the width of its channel.
const SCORE_PARTICLES_PER_METRE: f64 = 204_800.0;

fn check(simulation: &mut Simulation) -> Result<()> {
    simulation.check()?;
    let density = density_under_surface(&simulation.read(0..simulation.scene().count())?, 0.1)?;
    ensure!((density - 1.0).abs() < 0.03, "the water has {density:.3} of its proper density");
    Ok(())
}

pub fn water(bench: &mut BenchContext) -> Result<()> {
    let gpu = bench.backend.gpu.clone().context("water needs an OpenCL device")?;
    let counts: &[u64] = bench.sized(&[1_000_000, 4_000_000], &[200_000], &[20_000]);
    for &count in counts {
        let scene = scene("splash", count)?;
        let dt = f64::from(scene.step());
        let steps = (if bench.quick { 0.5 } else { SECONDS } / dt).round() as usize;
        let mut simulation = Simulation::new(&bench.backend, scene.clone().into())?;
        let (mut samples, mut sums) = (Vec::new(), [0.0; 2]);
        simulation.advance(1)?;
        for _ in 0..steps {
            let started = Instant::now();
            simulation.advance(1)?;
            samples.push(started.elapsed().as_secs_f64() * 1e3);
            for (sum, name) in sums.iter_mut().zip(["substeps", "pressure_iterations"]) {
                *sum += simulation.facts(Some(0)).number(name).unwrap_or(f64::NAN);
            }
        }
        let rate = steps as f64 * dt * 1e3 / samples.iter().sum::<f64>();
        let mut measurement = Measurement::timed("water", count, samples)
            .detail("simulated s/s", rate)
            .detail("substeps/step", sums[0] / steps as f64)
            .detail("iterations/solve", sums[1] / steps as f64)
            .detail("bytes/particle", simulation.bytes_per_particle() as f64)
            .checked(check(&mut simulation));

        // Timing each pass slows the host, so that has a run of its own.
        simulation = Simulation::new(&bench.backend, scene.into())?;
        gpu.time_passes(true);
        let (outcome, passes) = (simulation.advance(steps as u32), gpu.take_passes());
        gpu.time_passes(false);
        outcome?;
        for (kernel, time) in passes {
            let mean_ms = time.as_secs_f64() * 1e3 / steps as f64;
            measurement = measurement.detail(&format!("{kernel} ms"), mean_ms);
        }
        bench.record(measurement);
    }
    Ok(())
}

/// Plays the scene, and gives the slower of its median frame and its mean one.
fn frames(bench: &BenchContext, count: u64) -> Result<(f64, Measurement)> {
    let mut played = play(bench, "splash", count, SECONDS)?;
    let checked = played.check_picture().and_then(|()| check(played.engine.simulation()));
    let bytes = played.engine.simulation().bytes_per_particle() as f64;
    let measurement = played.measurement().detail("bytes/particle", bytes).checked(checked);
    let mean = played.milliseconds.iter().sum::<f64>() / played.milliseconds.len() as f64;
    Ok((mean.max(measurement.value), measurement))
}

/// The largest count that was seen to hold 60 frames a second at true speed, or 0.
pub fn capacity(bench: &mut BenchContext) -> Result<()> {
    let most = Engine::most_particles(&bench.backend, &scene("splash", 1_000_000)?, Renderer::Auto);
    let mut count = bench.sized(4_000_000, 250_000, 5000).min(most);
    let (mut best, mut too_many) = (None, f64::INFINITY);
    let mut last = frames(bench, count)?;
    for trials_left in (0..if bench.quick { 1 } else { 6 }).rev() {
        if last.0 <= FRAME_MS {
            best = Some(last.clone())
        } else {
            too_many = count as f64
        }
        // The time goes nearly as the count, but jumps where a frame needs one more step.
        let held = best.as_ref().map_or(0.0, |best| best.1.particles as f64);
        let aimed = count as f64 * (0.98 * FRAME_MS / last.0).clamp(0.25, 4.0);
        let is_between = held < aimed && aimed < too_many;
        count = (if is_between { aimed } else { (held * too_many).sqrt() } as u64).min(most);
        if trials_left == 0 || (count as f64) < (1.02 * held).max(5000.0) {
            break;
        }
        last = frames(bench, count)?;
    }
    let value = best.as_ref().map_or(0.0, |best| best.1.particles as f64);
    let (frame_ms, measurement) = best.unwrap_or(last);
    let (name, unit) = ("capacity-water".into(), "particles".into());
    bench.record(Measurement { name, value, unit, ..measurement }.detail("frame ms", frame_ms));
    Ok(())
}

/// The score's `water` part. More particles make its channel wider, not its cells smaller, so the
/// flow and the work for each particle are the same at every count.
pub fn score(bench: &mut BenchContext) -> Result<()> {
    bench.backend.device().context(NEEDS_OPENCL)?;
    let most = Engine::most_particles(&bench.backend, &channel(1 << 20)?, Renderer::Auto);
    WATER.measure(bench, most / 2, time_channel)
}

fn channel(count: u64) -> Result<Scene> {
    let width = count as f64 / SCORE_PARTICLES_PER_METRE;
    let mut scene = catalog::parse(include_str!("../../../assets/score/water.toml"), &[])?;
    let tank = &mut scene.layers[0].model.get_mut::<Water>().context("it is not water")?.tank;
    (tank.high.y, tank.block_high.y) = (width as f32, width as f32);
    scene.set_count(count);
    Ok(scene)
}

/// Each sample is the mean step of a whole dam break, since its steps differ in cost.
fn time_channel(bench: &BenchContext, trial: Trial) -> Result<Measurement> {
    let (steps, began) = (if trial.is_rough() { 4 } else { SCORE_STEPS }, Instant::now());
    let mut samples = Vec::new();
    loop {
        let mut simulation = Simulation::new(&bench.backend, channel(trial.size)?.into())?;
        // Some drivers build a kernel when it first runs.
        simulation.advance(2)?;
        let started = Instant::now();
        simulation.advance(steps)?;
        samples.push(started.elapsed().as_secs_f64() * 1e3 / f64::from(steps));
        if began.elapsed() >= trial.sampling.duration {
            return Ok(trial.result(samples, || check_channel(&mut simulation)));
        }
    }
}

fn check_channel(simulation: &mut Simulation) -> Result<()> {
    let count = simulation.scene().count();
    let front = simulation.read(0..count)?.position.iter().fold(0.0, |front, it| it[0].max(front));
    ensure!(front > 1.2, "the water has only flowed to {front:.2} m");
    check(simulation)
}
