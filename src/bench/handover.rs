//! The cost of sharing a vertex buffer, by itself.

use super::BenchContext;
use crate::jobs::block_on;
use crate::machine::Backend;
use crate::particles::Vertex;
use anyhow::Result;
use glium::backend::Facade;
use ocl_share::Flow;

/// Times a vertex buffer's trip to OpenCL and back, with no kernel, until both sides are idle.
pub fn idle_handovers(bench: &BenchContext, backend: &Backend, count: u64) -> Result<Vec<f64>> {
    let buffer = block_on(
        backend.create(|share| share.create_buffer::<Vertex>("idle", count as usize, Flow::ToGl)),
    )?;
    let mut share = block_on(backend.share())?;
    bench.time(|| {
        share.acquire(&[buffer.id.into()])?.release()?;
        share.compute().finish()?;
        backend.gl()?.get_context().finish();
        Ok(())
    })
}
