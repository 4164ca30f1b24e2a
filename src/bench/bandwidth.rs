//! How fast memory moves in a plain copy.

use super::sampling::Sampling;
use super::score::{MEMORY, NEEDS_OPENCL};
use super::{BenchContext, Measurement};
use crate::gpu::{Gpu, sources};
use crate::random::mix_bits;
use anyhow::{Context, Result, ensure};
use ocl_share::Arg;
use rayon::prelude::*;

pub const MEBI: u64 = 1 << 20;

pub fn copy(bench: &mut BenchContext) -> Result<()> {
    let measurement = match &bench.backend.gpu {
        Some(gpu) => {
            let wanted = bench.sized(1536, 384, if bench.quick { 48 } else { 384 }) * MEBI;
            let bytes = wanted.min(largest_buffer(bench, gpu)) / 16 * 16;
            let timed = device_copy(gpu, bytes, bench.sampling())?;
            timed.into_rate(2.0 * bytes as f64, "GB/s").detail("MB", bytes as f64 / 1e6)
        }
        None => host_copy(bench, "copy")?,
    };
    bench.record(measurement);
    Ok(())
}

/// The score's `memory` part.
pub fn score(bench: &mut BenchContext) -> Result<()> {
    let gpu = bench.backend.gpu.clone().context(NEEDS_OPENCL)?;
    MEMORY.measure(bench, 2 * largest_buffer(bench, &gpu), |_, trial| {
        // The kernel and the driver share the time.
        let sampling = Sampling::throughout(trial.sampling.duration / 2);
        Ok(Measurement { particles: trial.size, ..device_copy(&gpu, trial.size / 2, sampling)? })
    })
}

fn largest_buffer(bench: &BenchContext, gpu: &Gpu) -> u64 {
    gpu.device().max_allocation.min(bench.backend.memory() / 4)
}

/// What the kernel `copy_fill` writes at a place.
pub fn filled(place: u32, round: u32) -> [u32; 4] {
    [1, 3, 5, 7].map(|factor| mix_bits(place.wrapping_add(round)).wrapping_mul(factor))
}

/// The time of the faster of a copying kernel and the driver's own copy.
fn device_copy(gpu: &Gpu, bytes: u64, sampling: Sampling) -> Result<Measurement> {
    let bytes = bytes as usize;
    let count = (bytes / 16) as u32;
    let program = gpu.program(&sources!("gpu/random", "bench/copy"), &[])?;
    let (from, to) = (gpu.buffer::<u8>(bytes)?, gpu.buffer::<u8>(bytes)?);
    gpu.run(
        &program.kernel("copy_fill")?,
        count as usize,
        &[Arg::buffer(&from), Arg::value(&count), Arg::value(&0_u32)],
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
        let samples = sampling.sample(|| {
            gpu.take_launches();
            copy()?;
            gpu.finish()?;
            gpu.take_launches()
                .and_then(|it| it.duration())
                .context("the device did not report how long the work took")
        })?;
        let check = (0..=16).map(|part| (count - 1) / 16 * part).try_for_each(|place| {
            let found: Vec<[u32; 4]> = gpu.read(&to, place as usize..place as usize + 1)?;
            ensure!(found == [filled(place, 0)], "the copied data differs from the original");
            Ok(())
        });
        Ok(Measurement::timed("copy", 0, samples).checked(check))
    };
    let (kernel, driver) = (measure(&by_kernel)?, measure(&by_driver)?);
    // A wrong copy is reported, even if it was the slower.
    let takes_driver = kernel.valid && (!driver.valid || driver.value < kernel.value);
    Ok(if takes_driver { driver } else { kernel })
}

/// `memcpy` on every core.
pub fn host_copy(bench: &BenchContext, name: &str) -> Result<Measurement> {
    let words = if bench.quick { 12 } else { 96 } * MEBI as u32;
    let from: Vec<u32> = (0..words).into_par_iter().map(mix_bits).collect();
    let mut to = vec![0; from.len()];
    let share = from.len().div_ceil(rayon::current_num_threads());
    let samples = bench.time(|| {
        to.par_chunks_mut(share)
            .zip(from.par_chunks(share))
            .for_each(|(to, from)| to.copy_from_slice(from));
        Ok(())
    })?;
    let check = (to == from).then_some(()).context("the copied data differs from the original");
    Ok(Measurement::timed(name, 0, samples)
        .into_rate(8.0 * f64::from(words), "GB/s")
        .checked(check))
}
