//! The fountain's frames: the hand-over, each renderer at each count, and their capacity.

use super::{Measurement, Rig, frames};
use crate::engine::{Backend, Engine, Frame, Renderer, Simulation};
use crate::particles::Vertex;
use crate::plan::{packing::TOLERANCE, view::View};
use crate::scene::{Scene, builtin};
use anyhow::{Context, Result, ensure};
use glam::Vec3;
use glium::backend::Facade;
use ocl_share::Flow;
use std::time::Duration;

/// After a whole life, the fountain has its lasting shape.
pub const WARM_UP_STEPS: u32 = 101;
const FRAME_MS: f64 = 1000.0 / 60.0;
const COUNTS: &[u64] =
    &[20_000, 1_000_000, 4_000_000, 1 << 24, 50_000_000, 1 << 28, 500_000_000, 1_000_000_000];
const QUICK_COUNTS: &[u64] = &[20_000, 1_000_000, 1 << 24, 1 << 28];
/// The fewest particles at which capacity is tried.
const FEWEST: u64 = 20_000;

pub fn scene(count: u64) -> Result<Scene> {
    let mut scene = builtin::scene("fountain", &[])?;
    scene.set_count(count);
    Ok(scene)
}

/// Holds particles from all through the buffer to the closed form, and to being in view.
pub fn check(simulation: &mut Simulation) -> Result<()> {
    let count = simulation.scene().count();
    let clip_from_world = View::new(simulation.scene(), frames::SIZE, 0.0).clip_from_world;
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
    rig: &Rig,
    backend: &Backend,
    name: &str,
    scene: Scene,
    renderer: Renderer,
) -> Result<Measurement> {
    let (measurement, mut engine) =
        frames::measure_and_keep(rig, backend, name, scene, renderer, WARM_UP_STEPS)?;
    Ok(if measurement.valid {
        measurement.checked(check(engine.simulation()))
    } else {
        measurement
    })
}

pub fn handover(rig: &mut Rig) -> Result<()> {
    let count = if rig.backend.is_gpu() { 1_000_000 } else { 100_000 };
    for backend in rig.routes("handover")? {
        let mut engine = frames::engine(&backend, scene(count)?, Renderer::Points, (480, 270))?;
        engine.simulation().advance(WARM_UP_STEPS)?;
        let samples = match backend.gpu {
            Some(_) => idle_handovers(rig, &backend, count)?,
            None => rig.sample(|| {
                engine.frame(&Frame::of_steps(1), &mut || true)?;
                Ok(Duration::from_secs_f32(engine.timings().release / 1e3))
            })?,
        };
        let arrived =
            check(engine.simulation()).and_then(|()| frames::check_light(rig, &mut engine));
        let report = engine.report();
        let measurement = Measurement::timed("handover", count, samples).checked(arrived);
        rig.record(Measurement {
            route: Some(report.route),
            renderer: Some(report.renderer.into()),
            ..measurement
        });
    }
    Ok(())
}

/// Times a vertex buffer's trip to OpenCL and back, with no kernel, until both sides are idle.
fn idle_handovers(rig: &Rig, backend: &Backend, count: u64) -> Result<Vec<f64>> {
    let buffer = backend
        .create(|share| share.create_buffer::<Vertex>("idle", count as usize, Flow::ToGl))?;
    let mut share = backend.share_mut().context("this device is not connected to OpenGL")?;
    rig.time(|| {
        share.acquire(&[buffer.id.into()])?.release()?;
        share.compute().finish()?;
        backend.gl()?.get_context().finish();
        Ok(())
    })
}

pub fn frame_points(rig: &mut Rig) -> Result<()> {
    ladder(rig, "frame-points", Renderer::Points)
}

pub fn frame_splat(rig: &mut Rig) -> Result<()> {
    ladder(rig, "frame-splat", Renderer::Splat)
}

/// Ever more particles on each route, until frames are slow or memory is full.
fn ladder(rig: &mut Rig, name: &str, renderer: Renderer) -> Result<()> {
    let backends = if rig.quick { vec![rig.backend.clone()] } else { rig.routes("")? };
    for backend in backends {
        let mut first_ms = None;
        for &count in if rig.quick { QUICK_COUNTS } else { COUNTS } {
            let scene = scene(count)?;
            if count > Engine::most_particles(&backend, &scene, renderer) {
                rig.skip(&format!("{name} from {count} particles"), "they do not fit in memory");
                break;
            }
            let measurement = frame(rig, &backend, name, scene, renderer)?;
            let is_slow =
                measurement.value > *first_ms.get_or_insert(measurement.value) + 1.2 * FRAME_MS;
            rig.record(measurement);
            if is_slow || !rig.has_time() {
                break;
            }
        }
    }
    Ok(())
}

pub fn capacity_points(rig: &mut Rig) -> Result<()> {
    capacity(rig, "capacity-points", Renderer::Points)
}

pub fn capacity_splat(rig: &mut Rig) -> Result<()> {
    capacity(rig, "capacity-splat", Renderer::Splat)
}

/// The largest count that was seen to hold 60 frames a second, or 0. Nothing is extrapolated.
fn capacity(rig: &mut Rig, name: &str, renderer: Renderer) -> Result<()> {
    let backend = rig.backend.clone();
    let most = Engine::most_particles(&backend, &scene(1 << 28)?, renderer);
    let measure = |count| frame(rig, &backend, name, scene(count)?, renderer);
    let mut best = measure(FEWEST)?;
    if best.value > FRAME_MS {
        let least_ms = best.value;
        rig.record(
            Measurement { value: 0.0, unit: "particles".into(), ..best }
                .detail("frame ms", least_ms),
        );
        return Ok(());
    }
    // The two latest measurements, to draw a line through; and the lowest count that was too many.
    let (mut latest, mut too_many) =
        ([(0.0, 0.9 * best.value), (FEWEST as f64, best.value)], most as f64 + 1.0);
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
        if best.value > 0.99 * FRAME_MS || too_many < 1.01 * held || (!rig.has_time() && !is_far) {
            break;
        }
        let measurement = measure(count as u64)?;
        latest = [latest[1], (measurement.particles as f64, measurement.value)];
        if measurement.value <= FRAME_MS { best = measurement } else { too_many = count }
    }
    let (value, frame_ms) = (best.particles as f64, best.value);
    rig.record(
        Measurement { value, unit: "particles".into(), ..best }.detail("frame ms", frame_ms),
    );
    Ok(())
}

/// The splat where atomics collide most: the whole fountain on a few pixels.
pub fn zoomed_out(rig: &mut Rig) -> Result<()> {
    let (backend, count) = (rig.backend.clone(), rig.sized(1 << 28, 1 << 24, 1_000_000));
    for (variant, factor) in [("1x", 1.0), ("10x", 10.0), ("300x", 300.0)] {
        let mut scene = scene(count)?;
        scene.camera.zoom(factor);
        let measurement = frame(rig, &backend, "zoomed-out", scene, Renderer::Splat)?;
        rig.record(measurement.variant(variant));
    }
    Ok(())
}
