//! Water, grains and flocks: the time of a step at several counts, and their scenes as they play.

use super::{Measurement, Rig, frames};
use crate::cpu;
use crate::engine::{Engine, Frame, Renderer, Simulation};
use crate::plan::pieces;
use crate::render::Canvas;
use crate::scene::{Scene, builtin};
use crate::stats::Summary;
use crate::step::Step;
use crate::verify::fluid::{EXPERIMENT, front, seconds};
use anyhow::{Result, ensure};
use glam::Vec3;
use std::time::Instant;

/// Particles compared at a time. A grain is read with its contacts, which take 200 bytes.
const PIECE: usize = 1 << 16;

pub fn fluid(rig: &mut Rig) -> Result<()> {
    let counts: &[u64] =
        rig.sized(&[400_000, 1_000_000, 4_000_000], &[20_000, 200_000], &[1000, 10_000]);
    steps(rig, "dam-break", counts, 0.1)?;
    if rig.quick {
        return Ok(());
    }

    // The first point of the experiment that is past T = 3.
    let point = EXPERIMENT[13];
    let count = rig.sized(1_000_000, 100_000, 4000);
    let mut played = play(rig, "dam-break", count, seconds(point.0))?;
    let water = played.engine.simulation().read(0..count as usize)?;
    let front = front(played.engine.scene(), &water, point);
    let check = played.check().and_then(|()| {
        ensure!(front.passed, "the front is at Z = {:.2}, not {}", front.got, front.expected);
        Ok(())
    });
    let frame = played.measurement().checked(check);
    rig.record(frame.clone());

    // Only a run that drew every frame has a wall time.
    let last = played.times.iter().position(|&time| time >= seconds(3.0));
    if let Some(last) = last.filter(|_| rig.backend.is_gpu()) {
        let wall = played.milliseconds[..=last].iter().sum::<f64>();
        let whole = Measurement {
            name: "dam-break".into(),
            value: wall / 1e3,
            unit: "s".into(),
            samples_ms: vec![wall],
            details: Default::default(),
            ..frame
        };
        rig.record(whole.variant("to T = 3").detail("frames", (last + 1) as f64));
    }
    Ok(())
}

pub fn grains(rig: &mut Rig) -> Result<()> {
    let counts: &[u64] =
        rig.sized(&[400_000, 2_000_000, 4_000_000], &[20_000, 200_000], &[1000, 10_000]);
    steps(rig, "grains", counts, 0.6)?;
    if rig.quick {
        return Ok(());
    }
    let mut played = play(rig, "grains", rig.sized(2_000_000, 150_000, 4000), 1.2)?;
    rig.record(played.measurement().checked(played.check()));
    Ok(())
}

pub fn flock(rig: &mut Rig) -> Result<()> {
    let counts: &[u64] = rig.sized(&[400_000, 4_000_000], &[40_000, 400_000], &[1000, 10_000]);
    steps(rig, "flock", counts, 3.0)?;
    if rig.quick {
        return Ok(());
    }
    let mut played = play(rig, "flock", rig.sized(4_000_000, 400_000, 4000), 8.0)?;
    rig.record(played.measurement().checked(played.check()));
    Ok(())
}

fn scene(name: &str, count: u64) -> Result<Scene> {
    let mut scene = builtin::scene(name, &[])?;
    scene.set_count(count);
    Ok(scene)
}

/// Times single steps from one moment of a scene. A particle's reach follows the count, so at
/// that moment it has as many neighbours at every count. A quick run times the very start.
fn steps(rig: &mut Rig, name: &str, counts: &[u64], moment: f32) -> Result<()> {
    for &count in counts {
        let scene = scene(name, count)?;
        let (kind, dt) = (scene.model.kind(), scene.step());
        let mut simulation = Simulation::new(&rig.backend, scene.into())?;
        simulation.advance(if rig.quick { 0 } else { (moment / dt) as u32 })?;
        let samples = rig.time(|| simulation.advance(1).map(drop))?;
        let measurement = Measurement::timed(kind, count, samples).variant(if rig.quick {
            "at the start"
        } else {
            ""
        });
        let rate = f64::from(dt) * 1e3 / measurement.value;
        rig.record(measurement.detail("simulated s/s", rate).checked(check_step(&mut simulation)));
        if !rig.has_time() {
            break;
        }
    }
    Ok(())
}

/// The next step must change every velocity as the CPU's twin does, from the same state.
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
    let mut twin = cpu::solver(&scene, &before)?;
    before.extra = Vec::new();
    twin.step(&step)?;
    simulation.advance(1)?;
    let (mut wrong, mut change) = (0.0, 0.0);
    for piece in pieces(all, PIECE) {
        let expected = twin.read(piece.clone())?.velocity;
        let squares = |others: &[[f32; 3]]| {
            let square = |(&a, &b)| f64::from(Vec3::from(a).distance_squared(Vec3::from(b)));
            expected.iter().zip(others).map(square).sum::<f64>()
        };
        wrong += squares(&simulation.read(piece.clone())?.velocity);
        change += squares(&before.velocity[piece]);
    }
    let error = (wrong / change).sqrt();
    ensure!(error < 0.01, "a step's accelerations are {:.1}% off the CPU's", 100.0 * error);
    Ok(())
}

/// A scene that has been played, and its timed frames.
struct Played {
    name: String,
    engine: Engine,
    milliseconds: Vec<f64>,
    /// The simulated time after each.
    times: Vec<f64>,
    steps: u32,
}

/// Plays a scene from its start as the window would at 60 frames a second, but with at least one
/// step in every frame. Drawing in software is so slow that only some frames are drawn there.
fn play(rig: &Rig, name: &str, count: u64, until: f64) -> Result<Played> {
    let canvas = Canvas::new(rig.gl()?, frames::SIZE)?;
    let scene = scene(name, count)?;
    let (name, dt) = (format!("frame-{}", scene.model.kind()), f64::from(scene.step()));
    let (pace, last) = (f64::from(scene.speed) / 60.0 / dt, (until / dt).round() as u64);
    let mut engine = frames::engine(&rig.backend, scene, Renderer::Auto, frames::SIZE)?;
    engine.frame_onto(&canvas, &Frame::of_steps(1))?;
    let mut played = Played { name, engine, milliseconds: Vec::new(), times: Vec::new(), steps: 0 };
    for frame in 1_u32.. {
        let engine = &mut played.engine;
        let due = ((f64::from(frame) * pace) as u64).max(engine.steps() + 1).min(last);
        let steps = (due - engine.steps()) as u32;
        if rig.backend.is_gpu() || frame % 64 == 0 || due == last {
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
    fn measurement(&self) -> Measurement {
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
    fn check(&mut self) -> Result<()> {
        let picture = self.engine.picture()?;
        let lit = picture.pixels().filter(|pixel| pixel.0[..3].iter().any(|&value| value > 100));
        let share = lit.count() as f64 / picture.pixels().len() as f64;
        ensure!(share > 0.01, "only {:.2}% of the picture is lit", 100.0 * share);
        check_step(self.engine.simulation())
    }
}
