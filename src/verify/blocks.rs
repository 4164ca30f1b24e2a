//! The scan, the radix sort and the reductions on the device, against the host.

use super::{Check, VerifyContext};
use crate::gpu::{Buffer, Gpu, Key, Operation, RadixSort, Reduction, Scan};
use crate::random::{Random, unit_interval};
use anyhow::{Context, Result};
use glam::{DVec4, Vec4};
use rayon::prelude::*;

pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let gpu = context.0.gpu.as_ref().context("there is no OpenCL device")?;
    // A tile is about 16 values for each item of a work group.
    let tile = 16 * gpu.device().max_group_size.min(256);
    let mut counts = vec![0, 67, 2 * tile + 3];
    // Races between work groups need several compute units, and enough tiles to keep them busy.
    if context.0.is_large_gpu() {
        counts.extend([1_000_003, 20_000_003]);
    } else if gpu.device().compute_units > 1 {
        counts.push(if context.is_gpu() { 2_000_003 } else { 100_003 });
    }
    let check = |name: &str, tolerance, measure: &dyn Fn(usize) -> Result<f64>| {
        let values = counts.iter().map(|&count| measure(count)).collect::<Result<Vec<_>>>()?;
        Ok(Check::worst(name, 0.0, values, tolerance))
    };
    [
        check("scan, wrong sums", 0.0, &|count| wrong_sums(gpu, count)),
        check("sort by 11 of 32 bits, wrong places", 0.0, &|count| {
            wrong_places(gpu, &random(count, |bits| bits as u32), 11)
        }),
        check("sort by 63 of 64 bits, wrong places", 0.0, &|count| {
            wrong_places(gpu, &random(count, |bits| bits), 63)
        }),
        // Without compensation the error would be near 1e-7.
        check("sum, relative error", 1e-11, &|count| sum_error(gpu, count)),
        check("sum, change between runs", 0.0, &|count| sum_change(gpu, count)),
        check("minimum and maximum, wrong results", 0.0, &|count| wrong_extremes(gpu, count)),
    ]
    .into_iter()
    .collect()
}

/// Values that are each made from 64 random bits.
fn random<T>(count: usize, value: impl Fn(u64) -> T) -> Vec<T> {
    let half = |index, which| u64::from(Random::new(1, index, which).bits());
    (0..count as u32).map(|index| value(half(index, 0) << 32 | half(index, 1))).collect()
}

/// Multiples of 2^-24 below 1, whose sum in double precision is exact.
fn fractions(count: usize) -> Vec<f32> {
    random(count, |bits| unit_interval(bits as u32))
}

fn wrong_sums(gpu: &Gpu, count: usize) -> Result<f64> {
    let values = random(count, |bits| bits as u32);
    let (mut input, sums) = (Buffer::from_slice(gpu, &values)?, Buffer::zeroed(gpu, count)?);
    Scan::new(gpu, count)?.run_and_clear(&mut input, &sums, count)?;
    let mut wrong = input.read(gpu, 0..count)?.into_iter().filter(|&left| left != 0).count();
    let mut expected = 0_u32;
    for (found, value) in sums.read(gpu, 0..count)?.into_iter().zip(values) {
        wrong += usize::from(found != expected);
        expected = expected.wrapping_add(value);
    }
    Ok(wrong as f64)
}

/// How many keys or values are not where the host's stable sort puts them.
fn wrong_places<K: Key + Eq + Send>(gpu: &Gpu, keys: &[K], bits: u32) -> Result<f64> {
    let (count, indices) = (keys.len(), (0..keys.len() as u32).collect::<Vec<_>>());
    let mut expected: Vec<_> = keys.iter().copied().zip(0_u32..).collect();
    expected.par_sort_by_key(|&(key, _)| key.into() << (64 - bits));
    let (mut keys, mut values) =
        (Buffer::from_slice(gpu, keys)?, Buffer::from_slice(gpu, &indices)?);
    RadixSort::new(gpu, count)?.run(&mut keys, &mut values, count, bits)?;
    let found = keys.read(gpu, 0..count)?.into_iter().zip(values.read(gpu, 0..count)?);
    Ok(found.zip(expected).filter(|(found, expected)| found != expected).count() as f64)
}

fn sum_error(gpu: &Gpu, count: usize) -> Result<f64> {
    let values = fractions(count);
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    let sum = Reduction::new(gpu, Operation::Sum, count)?;
    Ok((sum.compute(&Buffer::from_slice(gpu, &values)?, count)? - exact) / exact.max(1.0))
}

fn sum_change(gpu: &Gpu, count: usize) -> Result<f64> {
    // With sizes this far apart, even a compensated sum depends on the order.
    let values: Vec<_> = fractions(count).into_iter().map(|it| (it - 0.5).powi(9)).collect();
    let (values, sum) =
        (Buffer::from_slice(gpu, &values)?, Reduction::new(gpu, Operation::Sum, count)?);
    Ok(sum.compute(&values, count)? - sum.compute(&values, count)?)
}

fn wrong_extremes(gpu: &Gpu, count: usize) -> Result<f64> {
    let values: Vec<_> = fractions(4 * count).chunks(4).map(Vec4::from_slice).collect();
    let buffer = Buffer::from_slice(gpu, &values)?;
    let wide = || values.iter().map(|value| value.as_dvec4());
    let mut wrong = 0.0;
    for (operation, expected) in [
        (Operation::Min, wide().fold(DVec4::INFINITY, DVec4::min)),
        (Operation::Max, wide().fold(DVec4::NEG_INFINITY, DVec4::max)),
    ] {
        wrong +=
            f64::from(Reduction::new(gpu, operation, count)?.compute(&buffer, count)? != expected);
    }
    Ok(wrong)
}
