//! For any solver with a CPU reference: the time of a step at several counts, and a scene as it plays.

use super::{BenchContext, Measurement, frames};
use crate::catalog::{self, builtin};
use crate::engine::{Engine, Frame, Simulation};
use crate::machine::Renderer;
use crate::physics::{Motion, SolverKind, Step};
use crate::ranges::pieces;
use crate::render::Canvas;
use crate::scene::Scene;
use crate::stats::Summary;
use anyhow::{Result, bail, ensure};
use glam::Vec3;
use std::time::Instant;

/// Particles compared at a time. A grain is read with its contacts, which take 200 bytes.
const PIECE: usize = 1 << 16;

/// A built-in scene with this count on any device.
pub fn scene(name: &str, count: u64) -> Result<Scene> {
    let mut scene = builtin::scene(name, &[])?;
    scene.set_count(count);
    Ok(scene)
}

/// Times single steps from one moment of a scene. A particle's reach follows the count, so at
/// that moment it has as many neighbours at every count. A quick run times the very start.
pub fn steps(bench: &mut BenchContext, name: &str, counts: &[u64], moment: f32) -> Result<()> {
    for &count in counts {
        let scene = scene(name, count)?;
        let (kind, dt) = (scene.layers[0].model.kind(), scene.step());
        let mut simulation = Simulation::new(&bench.backend, scene.into())?;
        simulation.advance(if bench.quick { 0 } else { (moment / dt) as u32 })?;
        let samples = bench.time(|| simulation.advance(1).map(drop))?;
        let measurement = Measurement::timed(kind, count, samples).variant(if bench.quick {
            "at the start"
        } else {
            ""
        });
        let rate = f64::from(dt) * 1e3 / measurement.value;
        bench
            .record(measurement.detail("simulated s/s", rate).checked(check_step(&mut simulation)));
    }
    Ok(())
}

/// The next step must change every velocity as the CPU reference does, from the same state.
fn check_step(simulation: &mut Simulation) -> Result<()> {
    simulation.check()?;
    let (scene, all) = (simulation.scene().clone(), 0..simulation.scene().count());
    let step = Step {
        number: simulation.steps(),
        time: simulation.time(),
        dt: scene.step(),
        ..Step::default()
    };
    let mut before = simulation.read(all.clone())?;
    let layer = &scene.layers[0];
    let Motion::Solver(SolverKind { on_cpu: Some(on_cpu), .. }) = catalog::model(layer).motion
    else {
        bail!("the model has no CPU reference to check it against");
    };
    let mut reference = on_cpu(&layer.into(), &before)?;
    before.extra = Vec::new();
    reference.step(&step)?;
    simulation.advance(1)?;
    let (mut wrong, mut change) = (0.0, 0.0);
    for piece in pieces(all, PIECE) {
        let expected = reference.read(piece.clone())?.velocity;
        let squares = |others: &[[f32; 3]]| {
            let square = |(&a, &b)| f64::from(Vec3::from(a).distance_squared(Vec3::from(b)));
            expected.iter().zip(others).map(square).sum::<f64>()
        };
        wrong += squares(&simulation.read(piece.clone())?.velocity);
        change += squares(&before.velocity[piece]);
    }
    let error = (wrong / change).sqrt();
    ensure!(
        error < 0.01,
        "a step's accelerations differ from the CPU reference by {:.1}%",
        100.0 * error
    );
    Ok(())
}

/// A scene that has been played, and its timed frames.
pub struct Played {
    name: String,
    pub engine: Engine,
    pub milliseconds: Vec<f64>,
    /// The simulated time after each.
    pub times: Vec<f64>,
    steps: u32,
}

/// Plays a scene from its start as the window would at 60 frames a second, but with at least one
/// step in every frame. Drawing in software is so slow that only some frames are drawn there.
pub fn play(bench: &BenchContext, name: &str, count: u64, until: f64) -> Result<Played> {
    let canvas = Canvas::new(bench.gl()?, frames::SIZE)?;
    let scene = scene(name, count)?;
    let (name, dt) = (format!("frame-{}", scene.layers[0].model.kind()), f64::from(scene.step()));
    let (pace, last) = (f64::from(scene.speed) / 60.0 / dt, (until / dt).round() as u64);
    let mut engine = frames::engine(&bench.backend, scene, Renderer::Auto, frames::SIZE)?;
    engine.frame_onto(&canvas, &Frame::of_steps(1))?;
    let mut played = Played { name, engine, milliseconds: Vec::new(), times: Vec::new(), steps: 0 };
    for frame in 1_u32.. {
        let engine = &mut played.engine;
        let due = ((f64::from(frame) * pace + 1e-3) as u64).max(engine.steps() + 1).min(last);
        let steps = (due - engine.steps()) as u32;
        if bench.backend.is_gpu() || frame % 64 == 0 || due == last {
            let started = Instant::now();
            engine.frame_onto(&canvas, &Frame::of_steps(steps))?;
            played.milliseconds.push(started.elapsed().as_secs_f64() * 1e3);
            played.times.push(engine.time());
            played.steps += steps;
        } else {
            engine.simulation().advance(steps)?;
        }
        if due == last {
            break;
        }
    }
    Ok(played)
}

impl Played {
    pub fn measurement(&self) -> Measurement {
        let (report, steps) = (self.engine.report(), f64::from(self.steps));
        let simulated = steps * f64::from(self.engine.scene().step());
        let measurement = Measurement {
            route: Some(report.route),
            renderer: Some(report.renderer.into()),
            ..Measurement::timed(&self.name, report.particles, self.milliseconds.clone())
        };
        measurement
            .detail("p99 ms", Summary::of(&self.milliseconds).p99)
            .detail("draw ms", self.engine.timings().draw.into())
            .detail("steps/frame", steps / self.milliseconds.len() as f64)
            .detail("simulated s/s", simulated * 1e3 / self.milliseconds.iter().sum::<f64>())
    }

    /// The last picture must show the particles, and the next step must be right.
    pub fn check(&mut self) -> Result<()> {
        self.check_picture()?;
        check_step(self.engine.simulation())
    }

    pub fn check_picture(&mut self) -> Result<()> {
        let picture = self.engine.picture()?;
        let lit = picture.pixels().filter(|pixel| pixel.0[..3].iter().any(|&value| value > 100));
        let share = lit.count() as f64 / picture.pixels().len() as f64;
        ensure!(share > 0.01, "only {:.2}% of the picture is lit", 100.0 * share);
        Ok(())
    }
}
