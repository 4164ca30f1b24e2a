//! The tree's error, measured on a sample of the bodies against all pairs.

use crate::gpu::{Buffer, Gpu};
use crate::random::Random;
use crate::ranges::pieces;
use crate::stats::Summary;
use anyhow::Result;
use glam::{DVec3, Vec4};
use ocl_share::{Arg, Program};

const SAMPLES: usize = 1024;
/// The most parts that the sources are cut into. Each has a work item for every few samples.
const PARTS: usize = 512;

/// The size of the error in a body's acceleration, relative to that of the acceleration.
/// `squares` are the squared softening and the least squared distance.
pub fn force_error(
    gpu: &Gpu,
    (program, lanes): (&Program, usize),
    sources: &ocl::Buffer<u8>,
    fields: &ocl::Buffer<u8>,
    count: usize,
    squares: [f32; 2],
) -> Result<Summary> {
    let samples = count.min(SAMPLES).next_multiple_of(lanes);
    // One body from each equal share of them, at random so that no pattern in a file is followed.
    let pick = |share: usize| {
        let (first, end) = (share * count / samples, (share + 1) * count / samples);
        let offset = Random::new(0, 0, share as u32).unit() * (end - first) as f32;
        (first + offset as usize).min(count - 1) as u32
    };
    let sample = Buffer::from_slice(gpu, &(0..samples).map(pick).collect::<Vec<_>>())?;
    let part_size = count.div_ceil(PARTS).max(64);
    let parts = count.div_ceil(part_size);
    let (sums, picked) = (Buffer::zeroed(gpu, parts * samples)?, Buffer::zeroed(gpu, samples)?);

    let numbers = [count, samples, part_size].map(|number| number as u32);
    let [bodies, sampled, size] = numbers.each_ref().map(Arg::value);
    let [softening, least] = squares.each_ref().map(Arg::value);
    let (sources, sample) = (Arg::buffer(sources), sample.argument());
    let kernel = program.kernel("tree_sample")?;
    // A launch is kept short enough for a desktop's watchdog.
    let pairs = gpu.device().compute_units.max(1) << 24;
    for launch in pieces(0..parts, (pairs / (samples * part_size)).max(1)) {
        let numbers = [launch.start as u32, launch.end as u32];
        let [first, end] = numbers.each_ref().map(Arg::value);
        let arguments =
            [sources, bodies, sample, sampled, first, end, size, softening, least, sums.argument()];
        gpu.run(&kernel, launch.len() * samples / lanes, &arguments)?;
    }
    let arguments = [Arg::buffer(fields), sample, sampled, picked.argument()];
    gpu.run(&program.kernel("tree_pick")?, samples, &arguments)?;

    let sums: Vec<Vec4> = sums.read(gpu, 0..sums.len())?;
    let error = |(index, found): (usize, &Vec4)| {
        let parts = sums[index..].iter().step_by(samples);
        let exact: DVec3 = parts.map(|sum| sum.truncate().as_dvec3()).sum();
        let error = found.truncate().as_dvec3().distance(exact);
        (exact != DVec3::ZERO).then(|| error / exact.length())
    };
    let errors: Vec<_> =
        picked.read(gpu, 0..samples)?.iter().enumerate().filter_map(error).collect();
    Ok(Summary::of(&errors))
}
