//! Whole frames by the wall clock: step, hand-over, draw, bloom and tone mapping.

use super::{BenchContext, Measurement};
use crate::catalog::builtin;
use crate::engine::{Engine, Frame};
use crate::machine::{Backend, Options, Renderer};
use crate::render::Canvas;
use crate::scene::Scene;
use crate::stats::Summary;
use anyhow::{Result, ensure};
use image::RgbaImage;
use std::time::Instant;

pub const SIZE: (u32, u32) = (1920, 1080);
/// The most particles in the picture that a result's picture is checked against.
const REFERENCE_COUNT: u64 = 30_000;

pub fn engine(
    backend: &Backend,
    scene: Scene,
    renderer: Renderer,
    size: (u32, u32),
) -> Result<Engine> {
    Engine::on(backend, scene.into(), &Options { renderer, ..Options::default() }, size)
}

/// Times frames of `steps` steps each. The caller checks the output.
pub fn timed(
    bench: &BenchContext,
    engine: &mut Engine,
    name: &str,
    steps: u32,
) -> Result<Measurement> {
    paced(bench, engine, name, steps.into())
}

/// The same with `steps` a frame on average. Each frame takes the whole steps that are due.
pub fn paced(
    bench: &BenchContext,
    engine: &mut Engine,
    name: &str,
    steps: f64,
) -> Result<Measurement> {
    let (canvas, mut due) = (Canvas::new(bench.gl()?, engine.size())?, 0.0);
    let samples = bench.time(|| {
        due = f64::fract(due) + steps;
        engine.frame_onto(&canvas, &Frame::of_steps(due as u32))
    })?;
    let (Summary { median, p99 }, report, parts) =
        (Summary::of(&samples), engine.report(), engine.timings());
    let per_second = steps * 1e3 / median;
    let measurement = Measurement {
        device: report.device,
        route: Some(report.route),
        renderer: Some(report.renderer.into()),
        ..Measurement::timed(name, report.particles, samples)
    };
    Ok(measurement
        .detail("p99 ms", p99)
        .detail("kernel ms", parts.kernel.into())
        .detail("draw ms", parts.draw.into())
        .detail("steps/frame", steps)
        .detail("simulated s/s", per_second * f64::from(engine.scene().step()))
        .detail("G particles/s", per_second * report.particles as f64 / 1e9)
        .detail("bytes/particle", engine.simulation().bytes_per_particle() as f64))
}

/// Starts a stream's scene, warms it up, times frames of one step and checks the picture.
/// It hands back the engine for further checks.
pub fn measure(
    bench: &BenchContext,
    backend: &Backend,
    name: &str,
    scene: Scene,
    renderer: Renderer,
    warm_up_steps: u32,
) -> Result<(Measurement, Engine)> {
    bench.gl()?;
    let started = Instant::now();
    let mut engine = engine(backend, scene, renderer, SIZE)?;
    engine.simulation().advance(warm_up_steps.min(1))?;
    let start_ms = started.elapsed().as_secs_f64() * 1e3;
    engine.simulation().advance(warm_up_steps.saturating_sub(1))?;
    let measurement = timed(bench, &mut engine, name, 1)?.detail("start ms", start_ms);
    Ok((measurement.checked(check_light(bench, &mut engine)), engine))
}

/// Exposure follows the count, so a picture that has every particle in it holds the same light,
/// in the same place, as the CPU engine's picture of a few.
pub fn check_light(bench: &BenchContext, engine: &mut Engine) -> Result<()> {
    let mut scene = engine.scene().clone();
    (scene.look.ground, scene.look.sky) = (0.0, 0.0);
    engine.edit(scene.clone())?;
    engine.frame(&Frame::of_steps(1))?;
    let (light, centre) = engine.light();

    scene.set_count(scene.particles().min(REFERENCE_COUNT));
    let small = (SIZE.0 / 8, SIZE.1 / 8);
    let mut reference =
        self::engine(&Backend::cpu(Some(bench.gl()?)), scene, Renderer::Splat, small)?;
    reference.frame(&Frame::of_steps(engine.steps() as u32))?;
    let (expected, expected_centre) = reference.light();
    // OpenGL adds points up in half floats, which lose some of a crowded pixel's light.
    let tolerance = if engine.report().renderer == "points" { 0.25 } else { 0.04 };
    ensure!(
        (light / expected - 1.0).abs() < tolerance,
        "the picture's total light is {light:.4}, but should be {expected:.4}"
    );
    ensure!(
        centre.distance(expected_centre) < 0.03,
        "the light is centred at {centre:.3}, but should be at {expected_centre:.3}"
    );
    Ok(())
}

/// Splatted frames of a built-in scene.
pub fn scene_frames(
    bench: &mut BenchContext,
    name: &str,
    count: u64,
    warm_up_steps: u32,
) -> Result<()> {
    let mut scene = builtin::scene(name, &[])?;
    scene.set_count(count);
    let (measurement, _) =
        measure(bench, &bench.backend, name, scene, Renderer::Splat, warm_up_steps)?;
    bench.record(measurement);
    Ok(())
}

/// The peak signal-to-noise ratio in decibels, over red, green and blue.
pub fn psnr(a: &RgbaImage, b: &RgbaImage) -> f64 {
    // Alpha is 255 in both.
    let squares = a.iter().zip(b.iter()).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
    10.0 * (255.0 * 255.0 * 0.75 * a.len() as f64 / squares.sum::<f64>()).log10()
}
