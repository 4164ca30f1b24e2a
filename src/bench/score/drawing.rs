//! The score's `drawing` part: whole frames of a stream of splatted particles.

use super::{DRAWING, NEEDS_OPENCL, Trial};
use crate::bench::{BenchContext, Measurement, frames};
use crate::catalog;
use crate::engine::{Engine, Frame};
use crate::machine::Renderer;
use crate::render::Canvas;
use crate::scene::Scene;
use anyhow::{Context, Result};

/// At 1920x1080, an empty frame in software would take a quarter of the target time.
const SIZE: (u32, u32) = (1280, 720);
/// After a whole life, the stream has its lasting shape.
const WARM_UP_STEPS: u32 = 26;

fn scene(count: u64) -> Result<Scene> {
    let mut scene = catalog::parse(include_str!("../../../assets/score/drawing.toml"), &[])?;
    scene.set_count(count);
    Ok(scene)
}

pub fn run(bench: &mut BenchContext) -> Result<()> {
    bench.backend.device().context(NEEDS_OPENCL)?;
    let most = Engine::most_particles(&bench.backend, &scene(1 << 28)?, Renderer::Splat);
    DRAWING.measure(bench, most / 2, time)
}

fn time(bench: &BenchContext, trial: Trial) -> Result<Measurement> {
    let canvas = Canvas::new(bench.gl()?, SIZE)?;
    let mut engine = frames::engine(&bench.backend, scene(trial.size)?, Renderer::Splat, SIZE)?;
    engine.simulation().advance(if trial.is_rough() { 1 } else { WARM_UP_STEPS })?;
    let samples = trial.sampling.time(|| engine.frame_onto(&canvas, &Frame::of_steps(1)))?;
    let result = trial.result(samples, || frames::check_light(bench, &mut engine));
    let report = engine.report();
    Ok(Measurement { route: Some(report.route), renderer: Some(report.renderer.into()), ..result })
}
