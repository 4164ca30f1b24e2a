//! The stateful path's benchmarks: frames of `title` and of `rockets`, each one step of 1/60 s.

use crate::bench::{BenchContext, Measurement, frames};
use crate::catalog::builtin;
use crate::engine::{Engine, Frame};
use crate::machine::Renderer;
use crate::particles::WAITING;
use crate::render::Canvas;
use crate::stats::Summary;
use anyhow::{Result, ensure};
use std::ops::Range;
use std::time::Instant;

/// The particles in the picture that a result's picture is checked against.
const REFERENCE_COUNT: u64 = 100_000;
/// The runs of particles that are read back, to see how many are alive and moving.
const SAMPLES: usize = 1000;

/// The steps in which all of the text has been set free, and none of it has died.
const TITLE_IN_FLIGHT: Range<u32> = 290..314;
/// Steps after the first shells have burst and burnt out.
const ROCKETS_STEADY: Range<u32> = 300..390;

pub fn title(bench: &mut BenchContext) -> Result<()> {
    let count = bench.sized(300_000_000, 20_000_000, 200_000);
    measure(bench, ("frame-title", "title"), count, TITLE_IN_FLIGHT, 0.999)
}

/// Some slots are empty at any time, so it takes enough for a round number to be alive.
pub fn rockets(bench: &mut BenchContext) -> Result<()> {
    let count = bench.sized(160_000_000, 16_000_000, 160_000);
    measure(bench, ("frame-rockets", "rockets"), count, ROCKETS_STEADY, 0.625)
}

fn engine(bench: &BenchContext, name: &str, count: u64, size: (u32, u32)) -> Result<Engine> {
    let mut scene = builtin::scene(name, &[])?;
    scene.set_count(count);
    frames::engine(&bench.backend, scene, Renderer::Splat, size)
}

/// Times a frame for each of the steps. At least `least_moving` of the particles must be in motion.
fn measure(
    bench: &mut BenchContext,
    (name, scene): (&str, &str),
    count: u64,
    steps: Range<u32>,
    least_moving: f64,
) -> Result<()> {
    if bench.backend.gpu.is_none() {
        bench.skip(name, "it needs OpenCL");
        return Ok(());
    }
    let canvas = Canvas::new(bench.gl()?, frames::SIZE)?;
    let mut running = engine(bench, scene, count, frames::SIZE)?;
    let mut frame = |steps| {
        let started = Instant::now();
        running.frame_onto(&canvas, &Frame::of_steps(steps))?;
        Ok(started.elapsed().as_secs_f64() * 1e3)
    };
    frame(steps.start - 1)?;
    frame(1)?;
    let samples = steps.map(|_| frame(1)).collect::<Result<Vec<_>>>()?;

    let (Summary { median, p99 }, report, parts) =
        (Summary::of(&samples), running.report(), running.timings());
    let moving = moving_share(&mut running)?;
    let measurement = Measurement {
        route: Some(report.route),
        renderer: Some(report.renderer.into()),
        ..Measurement::timed(name, count, samples)
    };
    let measurement = measurement
        .detail("p99 ms", p99)
        .detail("kernel ms", parts.kernel.into())
        .detail("draw ms", parts.draw.into())
        .detail("simulated s/s", 1e3 / median * f64::from(running.scene().step()))
        .detail("particles moving", (moving * count as f64).round());
    let mut check = || {
        ensure!(moving >= least_moving, "only {:.1}% of the particles move", 100.0 * moving);
        let small = (frames::SIZE.0 / 8, frames::SIZE.1 / 8);
        check_light([&mut running, &mut engine(bench, scene, REFERENCE_COUNT, small)?])
    };
    let outcome = check();
    bench.record(measurement.checked(outcome));
    Ok(())
}

/// The share of particles that are alive, and not held.
fn moving_share(engine: &mut Engine) -> Result<f64> {
    let (count, mut moving) = (engine.scene().count(), 0);
    for sample in 0..SAMPLES {
        let index = (2 * sample + 1) * count / (2 * SAMPLES);
        let particle = engine.simulation().read(index..index + 1)?;
        moving += usize::from(particle.position[0] != WAITING && particle.life[0] < 1.0);
    }
    Ok(moving as f64 / SAMPLES as f64)
}

/// Exposure follows the count, so a picture that has every particle in it holds the same light, in
/// the same place, as a picture of a few.
fn check_light(engines: [&mut Engine; 2]) -> Result<()> {
    let (steps, mut found) = (engines[0].steps() + 1, Vec::new());
    for engine in engines {
        let mut scene = engine.scene().clone();
        (scene.look.ground, scene.look.sky) = (0.0, 0.0);
        engine.edit(scene)?;
        engine.frame(&Frame::of_steps((steps - engine.steps()) as u32))?;
        found.push(engine.light());
    }
    let [(light, centre), (expected, expected_centre)] = [found[0], found[1]];
    ensure!(
        (light / expected - 1.0).abs() < 0.04,
        "the picture's mean brightness is {light:.4}, but should be {expected:.4}"
    );
    ensure!(
        centre.distance(expected_centre) < 0.03,
        "the light is at {centre:.3}, not {expected_centre:.3}"
    );
    Ok(())
}
