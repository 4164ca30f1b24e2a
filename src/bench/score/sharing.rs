//! The score's `sharing` part: vertices that a kernel writes, until OpenGL has them.

use super::{NEEDS_OPENCL, SHARING, Trial};
use crate::bench::bandwidth::filled;
use crate::bench::{BenchContext, Measurement};
use crate::gpu::sources;
use crate::jobs::block_on;
use crate::particles::Vertex;
use anyhow::{Context, Result};
use glium::backend::Facade;
use ocl_share::{Arg, Flow};
use rayon::prelude::*;

pub fn run(bench: &mut BenchContext) -> Result<()> {
    let device = bench.backend.device().context(NEEDS_OPENCL)?;
    // A copy through the host holds the data up to four times over.
    let most = device.max_allocation.min(bench.backend.memory() / 8);
    SHARING.measure(bench, most, time)
}

fn time(bench: &BenchContext, trial: Trial) -> Result<Measurement> {
    let (backend, gl) = (&bench.backend, bench.gl()?);
    let gpu = backend.gpu.as_ref().context(NEEDS_OPENCL)?;
    let kernel = gpu.program(&sources!("gpu/random", "bench/copy"), &[])?.kernel("copy_fill")?;
    let vertices = trial.size as usize / size_of::<Vertex>();
    let buffer = block_on(
        backend.create(|share| share.create_buffer::<Vertex>("score", vertices, Flow::ToGl)),
    )?;
    let mut share = block_on(backend.share())?;
    let (count, mut round) = ((trial.size / 16) as u32, 0_u32);
    let samples = trial.sampling.time(|| {
        round += 1;
        let guard = share.acquire(&[buffer.id.into()])?;
        let target = Arg::buffer(guard.buffer(buffer.id)?);
        gpu.run(&kernel, count as usize, &[target, Arg::value(&count), Arg::value(&round)])?;
        guard.release()?;
        gpu.finish()?;
        gl.get_context().finish();
        Ok(())
    })?;
    let result = trial.result(samples, || {
        let is_written = |(place, bytes): (usize, &[u8])| {
            bytemuck::pod_read_unaligned::<[u32; 4]>(bytes) == filled(place as u32, round)
        };
        let is_right = share.read(buffer.id)?.par_chunks(16).enumerate().all(is_written);
        is_right.then_some(()).context("OpenGL's buffer is not what the kernel last wrote")
    });
    let route = share.objects().last().map(|object| object.route.to_string());
    Ok(Measurement { route, ..result })
}
