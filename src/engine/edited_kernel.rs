//! The fountain's kernel as a learner has edited it, and the trial run that it must pass.
//!
//! An edit can write outside the buffer or never end, and on a CPU device that would take the whole
//! program with it. So it first runs in a child process.

use super::clock::Clock;
use super::layer;
use super::source::Source;
use crate::catalog::builtin;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::machine::probe;
use crate::particles::Vertex;
use crate::physics::Pointer;
use crate::physics::stream::in_place::InPlace;
use crate::styles::Input;
use anyhow::{Context, Result, ensure};

/// The source reaches the child in its environment, which Windows keeps small.
const LONGEST_SOURCE: usize = 8000;
/// More than a particle's life, so that the trial sees every one of them born again.
const TRIAL_STEPS: u64 = 121;
const STEPS_BETWEEN_CHECKS: u64 = 20;
/// Fills the memory past the last particle. As a float it is NaN, so reading it shows too.
const UNTOUCHED: u8 = 0xff;

pub fn fountain() -> Result<Source> {
    Ok(builtin::scene("fountain", &[])?.into())
}

/// The fountain's kernels, with this source for `points_step`, or else the original.
pub fn build(gpu: &Gpu, source: Option<&str>) -> Result<InPlace> {
    let inputs = layer::inputs(fountain()?.setups()?.swap_remove(0), Input::VertexBuffers)?;
    let original = InPlace::new(
        gpu,
        inputs.stream.context("the fountain is not a stream of independent particles")?.0,
    )?;
    match source {
        Some(source) => original.with_step(source),
        None => Ok(original),
    }
}

/// Fails with the compiler's message, or with what went wrong in a trial run.
pub fn check(gpu: &Gpu, source: String) -> Result<()> {
    let length = source.len();
    ensure!(length <= LONGEST_SOURCE, "the kernel has {length} bytes; keep it to {LONGEST_SOURCE}");
    build(gpu, Some(&source))?;
    probe::user_kernel(gpu.device(), source)
}

/// The trial run itself, in a buffer with room to spare. It calls `ready` once the kernel is built.
pub fn try_kernel(gpu: &Gpu, source: &str, ready: &dyn Fn()) -> Result<()> {
    let (stream, scene) = (build(gpu, Some(source))?, fountain()?.scene);
    let (count, mut clock) = (scene.count(), Clock::new(0, 0.0, scene.step()));
    let untouched = vec![UNTOUCHED; 2 * count * size_of::<Vertex>()];
    let buffer = gpu.upload(&untouched)?;
    let buffers = [&buffer];
    let vertices = Vertices::new(&buffers, count, count);
    stream.start(vertices)?;
    gpu.finish()?;
    ready();
    while clock.steps < TRIAL_STEPS {
        stream.step(vertices, &clock.next(Pointer::default()))?;
        if clock.steps % STEPS_BETWEEN_CHECKS == 0 {
            let found = gpu.read::<Vertex>(&buffer, 0..2 * count)?;
            let (particles, past_end) = found.split_at(count);
            ensure!(
                untouched.starts_with(bytemuck::cast_slice(past_end)),
                "in a trial run the kernel wrote past the end of the buffer; there are a few more \
                 work items than particles, so use only indices below `span.end`"
            );
            ensure!(
                !particles.iter().any(|it| it.position.iter().any(|it| it.is_nan())),
                "in a trial run a position became NaN (not a number); look for 0 / 0, the root of \
                 a negative number, or a read past the end of the buffer"
            );
        }
        clock.steps += 1;
    }
    gpu.finish()
}
