//! How fast memory moves: a plain copy, and the fountain's step beside it.

use super::fountain::{self, WARM_UP_STEPS};
use super::{Measurement, Rig, frames};
use crate::engine::{Backend, Renderer, Simulation};
use crate::gpu::{Gpu, sources};
use crate::random::mix_bits;
use anyhow::{Context, Result, ensure};
use ocl_share::Arg;
use rayon::prelude::*;

const MEBI: u64 = 1 << 20;

pub fn copy(rig: &mut Rig) -> Result<()> {
    let measurement = match &rig.backend.gpu {
        Some(gpu) => device_copy(rig, gpu)?,
        None => host_copy(rig, "copy")?,
    };
    rig.record(measurement);
    Ok(())
}

pub fn step(rig: &mut Rig) -> Result<()> {
    let counts: &[u64] = rig.sized(&[16, 64, 256], &[16], if rig.quick { &[2] } else { &[16] });
    for count in counts {
        let measurement = timed_step(rig, &rig.backend, "step", count * MEBI)?;
        rig.record(measurement);
    }
    Ok(())
}

/// The built-in engine, as a baseline for any device.
pub fn cpu_engine(rig: &mut Rig) -> Result<()> {
    let backend = Backend::cpu(rig.gl().ok());
    let device = backend.device_name();
    let copy = host_copy(rig, "cpu-copy")?;
    rig.record(Measurement { device: device.clone(), ..copy });
    let step = timed_step(rig, &backend, "cpu-step", if rig.quick { 2 } else { 16 } * MEBI)?;
    rig.record(Measurement { device, ..step });
    rig.gl()?;
    let scene = fountain::scene(if rig.quick { MEBI } else { 16 * MEBI })?;
    let frame = frames::measure(rig, &backend, "cpu-frame", scene, Renderer::Splat, WARM_UP_STEPS)?;
    rig.record(frame);
    Ok(())
}

fn timed_step(rig: &Rig, backend: &Backend, name: &str, count: u64) -> Result<Measurement> {
    let mut simulation = Simulation::new(backend, fountain::scene(count)?.into())?;
    simulation.advance(WARM_UP_STEPS)?;
    let samples = rig.sample(|| Ok(simulation.advance(1)?.kernel))?;
    // Every byte of the state is read once and written once.
    let bytes = 2 * count * simulation.bytes_per_particle();
    let measurement = Measurement::timed(name, count, samples);
    let rate = count as f64 / measurement.value / 1e6;
    Ok(measurement
        .into_rate(bytes as f64, "GB/s")
        .detail("G particles/s", rate)
        .checked(fountain::check(&mut simulation)))
}

/// The faster of a copying kernel and the driver's own copy.
fn device_copy(rig: &Rig, gpu: &Gpu) -> Result<Measurement> {
    let device = gpu.device();
    let wanted = rig.sized(1536, 384, if rig.quick { 48 } else { 384 }) * MEBI;
    let bytes = wanted.min(device.max_allocation).min(device.memory / 4) as usize / 16 * 16;
    let count = (bytes / 16) as u32;
    let program = gpu.program(&sources!("gpu/random", "bench/copy"), &[])?;
    let (from, to) = (gpu.buffer::<u8>(bytes)?, gpu.buffer::<u8>(bytes)?);
    gpu.run(
        &program.kernel("copy_fill")?,
        count as usize,
        &[Arg::buffer(&from), Arg::value(&count)],
    )?;
    let kernel = program.kernel("copy")?;
    let by_kernel = || {
        gpu.run(
            &kernel,
            count as usize,
            &[Arg::buffer(&from), Arg::buffer(&to), Arg::value(&count)],
        )
    };
    let by_driver = || gpu.copy(&from, &to);

    let measure = |copy: &dyn Fn() -> Result<()>| -> Result<Measurement> {
        gpu.clear(&to)?;
        let samples = rig.sample(|| {
            gpu.take_launches();
            copy()?;
            gpu.finish()?;
            gpu.take_launches()
                .and_then(|it| it.duration())
                .context("the device's timer gave no answer")
        })?;
        let check = (0..=16).map(|part| (count - 1) / 16 * part).try_for_each(|place| {
            let found: Vec<[u32; 4]> = gpu.read(&to, place as usize..place as usize + 1)?;
            ensure!(
                found == [[1, 3, 5, 7].map(|it| mix_bits(place).wrapping_mul(it))],
                "the copy differs"
            );
            Ok(())
        });
        Ok(Measurement::timed("copy", 0, samples)
            .into_rate(2.0 * bytes as f64, "GB/s")
            .checked(check))
    };
    let (kernel, driver) = (measure(&by_kernel)?, measure(&by_driver)?);
    Ok(if driver.value > kernel.value { driver } else { kernel }.detail("MB", bytes as f64 / 1e6))
}

/// `memcpy` on every core.
fn host_copy(rig: &Rig, name: &str) -> Result<Measurement> {
    let words = if rig.quick { 12 } else { 96 } * MEBI as u32;
    let from: Vec<u32> = (0..words).into_par_iter().map(mix_bits).collect();
    let mut to = vec![0; from.len()];
    let share = from.len().div_ceil(rayon::current_num_threads());
    let samples = rig.time(|| {
        to.par_chunks_mut(share)
            .zip(from.par_chunks(share))
            .for_each(|(to, from)| to.copy_from_slice(from));
        Ok(())
    })?;
    let check = (to == from).then_some(()).context("the copy differs");
    Ok(Measurement::timed(name, 0, samples)
        .into_rate(8.0 * f64::from(words), "GB/s")
        .checked(check))
}
