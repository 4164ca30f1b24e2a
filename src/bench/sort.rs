//! The rates of the building blocks: scan, reduction and radix sort.

use super::{BenchContext, Measurement};
use crate::gpu::{Buffer, Gpu, Key, Operation, RadixSort, Reduction, Scan};
use crate::random::{mix_bits, unit_interval};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub fn run(bench: &mut BenchContext) -> Result<()> {
    let gpu = &bench.backend.gpu.clone().context("it needs an OpenCL device")?;
    let small = if bench.quick { 1 << 16 } else { 1 << 20 };
    for &count in bench.sized::<&[usize]>(&[1 << 20, 1 << 24, 200_000_000], &[1 << 22], &[small]) {
        bench.record(scan(bench, gpu, count)?);
        bench.record(reduce(bench, gpu, count)?);
        bench.record(sort(bench, gpu, count, mix_bits)?);
        let wide_key = |index| u64::from(mix_bits(index)) << 32 | u64::from(mix_bits(!index));
        bench.record(sort(bench, gpu, count, wide_key)?);
    }
    Ok(())
}

fn upload<T: bytemuck::Pod + Send>(
    gpu: &Gpu,
    count: usize,
    value: impl Fn(u32) -> T + Send + Sync,
) -> Result<Buffer<T>> {
    Buffer::from_slice(gpu, &(0..count as u32).into_par_iter().map(value).collect::<Vec<_>>())
}

/// Times the launches of `work` by the device's clock, and adds each kernel's time as a detail.
/// `work` may begin with launches that are not timed, if it then calls [`Gpu::take_launches`].
fn measure(
    bench: &BenchContext,
    gpu: &Gpu,
    name: &str,
    count: usize,
    mut work: impl FnMut() -> Result<()>,
) -> Result<Measurement> {
    let mut timed = || {
        gpu.take_launches();
        work()?;
        gpu.finish()?;
        let duration = gpu.take_launches().and_then(|launches| launches.duration());
        duration.context("the device did not report how long the work took")
    };
    let mut measurement = Measurement::timed(name, count as u64, bench.sample(&mut timed)?);
    gpu.time_passes(true);
    let (outcome, passes) = (timed(), gpu.take_passes());
    gpu.time_passes(false);
    for (kernel, time) in passes.into_iter().filter(|(kernel, _)| kernel.starts_with(name)) {
        measurement = measurement.detail(&format!("{kernel} ms"), time.as_secs_f64() * 1e3);
    }
    outcome.map(|_| measurement)
}

fn scan(bench: &BenchContext, gpu: &Gpu, count: usize) -> Result<Measurement> {
    let (values, sums) = (upload(gpu, count, mix_bits)?, Buffer::zeroed(gpu, count)?);
    let scan = Scan::new(gpu, count)?;
    let measurement = measure(bench, gpu, "scan", count, || scan.run(&values, &sums, count))?;
    let check =
        sums.read(gpu, 0..count)?.into_iter().zip(0..).try_fold(0, |sum, (found, index)| {
            ensure!(found == sum, "sum {index} is {found}, not {sum}");
            Ok(found.wrapping_add(mix_bits(index)))
        });
    Ok(measurement.into_rate(count as f64, "G values/s").checked(check.map(drop)))
}

fn reduce(bench: &BenchContext, gpu: &Gpu, count: usize) -> Result<Measurement> {
    let value = |index| unit_interval(mix_bits(index));
    let (values, sum) = (upload(gpu, count, value)?, Reduction::new(gpu, Operation::Sum, count)?);
    let measurement = measure(bench, gpu, "reduce", count, || sum.run(&values, count).map(drop))?;
    let exact: f64 = (0..count as u32).map(|index| f64::from(value(index))).sum();
    let found = sum.compute(&values, count)?;
    let check = ((found - exact).abs() <= 1e-11 * exact).then_some(());
    let check = check.with_context(|| format!("the sum is {found}, not {exact}"));
    Ok(measurement.into_rate(count as f64, "G values/s").checked(check))
}

/// Sorts random keys by all their bits, with their indices as the values.
fn sort<K: Key + Ord + Send + Sync>(
    bench: &BenchContext,
    gpu: &Gpu,
    count: usize,
    key: impl Fn(u32) -> K + Send + Sync,
) -> Result<Measurement> {
    let (unsorted, indices) = (upload(gpu, count, &key)?, upload(gpu, count, |index| index)?);
    let (mut keys, mut values) = (Buffer::<K>::zeroed(gpu, count)?, Buffer::zeroed(gpu, count)?);
    let mut sort = RadixSort::new(gpu, count)?;
    let measurement = measure(bench, gpu, "sort", count, || {
        gpu.copy(unsorted.bytes(), keys.bytes())?;
        gpu.copy(indices.bytes(), values.bytes())?;
        gpu.take_launches();
        sort.run(&mut keys, &mut values, count, K::BITS)
    })?;
    // If each key has its own index and the pairs strictly increase, none is lost or repeated.
    let (keys, values) = (keys.read(gpu, 0..count)?, values.read(gpu, 0..count)?);
    let is_right = |place: usize| {
        let pair = |place: usize| (keys[place], values[place]);
        let (found, index) = pair(place);
        (index as usize) < count
            && found == key(index)
            && (place == 0 || pair(place - 1) < pair(place))
    };
    let check = (0..count)
        .into_par_iter()
        .all(is_right)
        .then_some(())
        .context("the sorted result is in the wrong order");
    Ok(measurement
        .variant(&format!("{}-bit", K::BITS))
        .into_rate(count as f64, "G keys/s")
        .checked(check))
}
