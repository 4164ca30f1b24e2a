//! The emitter's benchmarks: its step, the hand-over, each renderer at each count, and their capacity.

use crate::bench::bandwidth::{MEBI, host_copy};
use crate::bench::handover::idle_handovers;
use crate::bench::{BenchContext, Measurement, frames};
use crate::catalog::builtin;
use crate::engine::{Engine, Frame, Simulation};
use crate::machine::{Backend, Renderer};
use crate::physics::stream::packing::TOLERANCE;
use crate::scene::Scene;
use anyhow::{Result, ensure};
use glam::Vec3;
use std::time::Duration;

/// After a whole life, the fountain has its lasting shape.
pub const WARM_UP_STEPS: u32 = 101;
const FRAME_MS: f64 = 1000.0 / 60.0;
const COUNTS: &[u64] =
    &[20_000, 1_000_000, 4_000_000, 1 << 24, 50_000_000, 1 << 28, 500_000_000, 1_000_000_000];
/// The fewest particles at which capacity is tried.
const FEWEST: u64 = 20_000;

pub fn scene(count: u64) -> Result<Scene> {
    let mut scene = builtin::scene("fountain", &[])?;
    scene.set_count(count);
    Ok(scene)
}

/// Checks that particles sampled across the buffer match the closed form and are in view.
pub fn check(simulation: &mut Simulation) -> Result<()> {
    let count = simulation.scene().count();
    let clip_from_world =
        simulation.scene().camera.clip_from_world(frames::SIZE.0 as f32 / frames::SIZE.1 as f32);
    let (mut seen, mut all) = (0, 0);
    for first in (0..=100).map(|part| (count - 1) * part / 100) {
        let sample = simulation.read(first..count.min(first + 16))?;
        for (&position, life) in sample.position.iter().zip(sample.life) {
            let steps = ((1.0 - life) / 0.01).round() + 1.0;
            let (found, expected) =
                (Vec3::from(position), 0.03 * steps - 0.00049 * steps * (steps + 1.0));
            ensure!(
                (found.z - expected).abs() <= TOLERANCE,
                "a particle is at z = {}, not {expected}",
                found.z
            );
            ensure!(
                (0.199..0.501).contains(&found.truncate().length()),
                "a particle has left the ring"
            );
            all += 1;
            seen += usize::from(
                clip_from_world.project_point3(found).truncate().abs().max_element() < 1.0,
            );
        }
    }
    ensure!(seen * 100 >= all * 95, "only {seen} of {all} particles are in view");
    Ok(())
}

fn frame(
    bench: &BenchContext,
    backend: &Backend,
    name: &str,
    scene: Scene,
    renderer: Renderer,
) -> Result<Measurement> {
    let (measurement, mut engine) =
        frames::measure(bench, backend, name, scene, renderer, WARM_UP_STEPS)?;
    Ok(if measurement.valid {
        measurement.checked(check(engine.simulation()))
    } else {
        measurement
    })
}

pub fn handover(bench: &mut BenchContext) -> Result<()> {
    let count = if bench.backend.is_gpu() { 1_000_000 } else { 100_000 };
    for backend in bench.routes("handover")? {
        let mut engine = frames::engine(&backend, scene(count)?, Renderer::Points, (480, 270))?;
        engine.simulation().advance(WARM_UP_STEPS)?;
        let samples = match backend.gpu {
            Some(_) => idle_handovers(bench, &backend, count)?,
            None => bench.sample(|| {
                engine.frame(&Frame::of_steps(1))?;
                Ok(Duration::from_secs_f32(engine.timings().release / 1e3))
            })?,
        };
        let arrived =
            check(engine.simulation()).and_then(|()| frames::check_light(bench, &mut engine));
        let report = engine.report();
        let measurement = Measurement::timed("handover", count, samples).checked(arrived);
        bench.record(Measurement {
            route: Some(report.route),
            renderer: Some(report.renderer.into()),
            ..measurement
        });
    }
    Ok(())
}

pub fn frame_points(bench: &mut BenchContext) -> Result<()> {
    ladder(bench, "frame-points", Renderer::Points)
}

pub fn frame_splat(bench: &mut BenchContext) -> Result<()> {
    ladder(bench, "frame-splat", Renderer::Splat)
}

/// The counts of a quick run. They depend on the kind of device, not on timings, so they repeat.
fn quick_counts(bench: &BenchContext, renderer: Renderer) -> &'static [u64] {
    match (bench.backend.is_gpu(), renderer) {
        (false, _) => &[20_000],
        (true, Renderer::Splat) if bench.is_large_gpu() => &[20_000, 1_000_000, 1 << 24, 1 << 28],
        (true, _) => &[20_000, 1_000_000],
    }
}

/// Ever more particles on each route, until frames are slow or memory is full.
fn ladder(bench: &mut BenchContext, name: &str, renderer: Renderer) -> Result<()> {
    let backends = if bench.quick { vec![bench.backend.clone()] } else { bench.routes("")? };
    for backend in backends {
        let mut first_ms = None;
        for &count in if bench.quick { quick_counts(bench, renderer) } else { COUNTS } {
            let scene = scene(count)?;
            if count > Engine::most_particles(&backend, &scene, renderer) {
                bench.skip(&format!("{name} from {count} particles"), "they do not fit in memory");
                break;
            }
            let measurement = frame(bench, &backend, name, scene, renderer)?;
            let is_slow =
                measurement.value > *first_ms.get_or_insert(measurement.value) + 1.2 * FRAME_MS;
            bench.record(measurement);
            if is_slow && !bench.quick {
                break;
            }
        }
    }
    Ok(())
}

pub fn capacity_points(bench: &mut BenchContext) -> Result<()> {
    capacity(bench, Renderer::Points, |bench, scene| {
        frame(bench, &bench.backend, "capacity-points", scene, Renderer::Points)
    })
}

pub fn capacity_splat(bench: &mut BenchContext) -> Result<()> {
    capacity(bench, Renderer::Splat, |bench, scene| {
        frame(bench, &bench.backend, "capacity-splat", scene, Renderer::Splat)
    })
}

/// Frames take the steps of a sixtieth of a second, so two in every three take two steps.
pub fn capacity_realtime(bench: &mut BenchContext) -> Result<()> {
    capacity(bench, Renderer::Splat, |bench, scene| {
        let steps = FRAME_MS / 1e3 / f64::from(scene.step());
        let mut engine = frames::engine(&bench.backend, scene, Renderer::Splat, frames::SIZE)?;
        engine.simulation().advance(WARM_UP_STEPS)?;
        let measurement = frames::paced(bench, &mut engine, "capacity-realtime", steps)?;
        let moved = check(engine.simulation());
        Ok(measurement.checked(moved.and_then(|()| frames::check_light(bench, &mut engine))))
    })
}

/// The largest count that was seen to hold 60 frames a second, or 0. Nothing is extrapolated.
fn capacity(
    bench: &mut BenchContext,
    renderer: Renderer,
    time: fn(&BenchContext, Scene) -> Result<Measurement>,
) -> Result<()> {
    let backend = bench.backend.clone();
    let most = Engine::most_particles(&backend, &scene(1 << 28)?, renderer);
    let measure = |count| time(bench, scene(count)?);
    let mut best = measure(FEWEST)?;
    if best.value > FRAME_MS {
        let least_ms = best.value;
        bench.record(
            Measurement { value: 0.0, unit: "particles".into(), ..best }
                .detail("frame ms", least_ms),
        );
        return Ok(());
    }
    // The two latest measurements, to draw a line through; and the lowest count that was too many.
    let (mut latest, mut too_many) =
        ([(0.0, 0.9 * best.value), (FEWEST as f64, best.value)], most as f64 + 1.0);
    let precision = if bench.quick { 0.05 } else { 0.01 };
    for _ in 0..10 {
        let (held, [(count_a, ms_a), (count_b, ms_b)]) = (best.particles as f64, latest);
        let aimed = count_b + (0.995 * FRAME_MS - ms_b) * (count_b - count_a) / (ms_b - ms_a);
        let is_far = ms_b < FRAME_MS / 2.0 && count_b == held;
        let wanted = if is_far && (aimed <= held || held < 1e6) {
            50.0 * held
        } else {
            aimed.min(50.0 * held)
        };
        let wanted = wanted.min(most as f64);
        let count =
            if wanted > held && wanted < too_many { wanted } else { (held * too_many).sqrt() };
        if best.value > (1.0 - precision) * FRAME_MS || too_many < (1.0 + precision) * held {
            break;
        }
        let measurement = measure(count as u64)?;
        latest = [latest[1], (measurement.particles as f64, measurement.value)];
        if measurement.value <= FRAME_MS { best = measurement } else { too_many = count }
    }
    let (value, frame_ms) = (best.particles as f64, best.value);
    bench.record(
        Measurement { value, unit: "particles".into(), ..best }.detail("frame ms", frame_ms),
    );
    Ok(())
}

/// The splat where atomics collide most: the whole fountain on a few pixels.
pub fn zoomed_out(bench: &mut BenchContext) -> Result<()> {
    let (backend, count) = (bench.backend.clone(), bench.sized(1 << 28, 1 << 24, 1_000_000));
    for (variant, factor) in [("1x", 1.0), ("10x", 10.0), ("300x", 300.0)] {
        let mut scene = scene(count)?;
        scene.camera.zoom(factor);
        let measurement = frame(bench, &backend, "zoomed-out", scene, Renderer::Splat)?;
        bench.record(measurement.variant(variant));
    }
    Ok(())
}

pub fn curl(bench: &mut BenchContext) -> Result<()> {
    frames::scene_frames(bench, "curl", bench.sized(100_000_000, 10_000_000, 300_000), 320)
}

pub fn step(bench: &mut BenchContext) -> Result<()> {
    let counts: &[u64] = bench.sized(&[16, 64, 256], &[16], if bench.quick { &[2] } else { &[16] });
    for count in counts {
        let measurement = timed_step(bench, &bench.backend, "step", count * MEBI)?;
        bench.record(measurement);
    }
    Ok(())
}

/// The built-in engine, as a baseline for any device.
pub fn cpu_engine(bench: &mut BenchContext) -> Result<()> {
    let backend = Backend::cpu(bench.gl().ok());
    let device = backend.device_name();
    let copy = host_copy(bench, "cpu-copy")?;
    bench.record(Measurement { device: device.clone(), ..copy });
    let step = timed_step(bench, &backend, "cpu-step", if bench.quick { 2 } else { 16 } * MEBI)?;
    bench.record(Measurement { device, ..step });
    bench.gl()?;
    let scene = scene(if bench.quick { MEBI } else { 16 * MEBI })?;
    let (frame, _) =
        frames::measure(bench, &backend, "cpu-frame", scene, Renderer::Splat, WARM_UP_STEPS)?;
    bench.record(frame);
    Ok(())
}

fn timed_step(
    bench: &BenchContext,
    backend: &Backend,
    name: &str,
    count: u64,
) -> Result<Measurement> {
    let mut simulation = Simulation::new(backend, scene(count)?.into())?;
    simulation.advance(WARM_UP_STEPS)?;
    let samples = bench.sample(|| Ok(simulation.advance(1)?.kernel))?;
    // Every byte of the state is read once and written once.
    let bytes = 2 * count * simulation.bytes_per_particle();
    let measurement = Measurement::timed(name, count, samples);
    let rate = count as f64 / measurement.value / 1e6;
    Ok(measurement
        .into_rate(bytes as f64, "GB/s")
        .detail("G particles/s", rate)
        .checked(check(&mut simulation)))
}
