//! What running a stream takes, wherever its particles are kept: its program and its launches.

use super::model::{Params, Stream};
use crate::gpu::{Gpu, Source, sources};
use crate::particles::{Particles, Vertex};
use crate::physics::Step;
use crate::physics::surroundings::SurroundingsBuffers;
use crate::ranges::{overlap, pieces};
use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use ocl::Buffer;
use ocl_share::{Arg, Program};
use std::ops::Range;
use std::sync::Arc;

/// The most particles in one launch, for each compute unit. It keeps a launch far shorter than
/// a display's watchdog allows.
pub const LAUNCH_PER_UNIT: usize = 4 << 20;

/// The files that come before every stream's own.
pub(super) const COMMON: [Source; 4] =
    sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body");

/// The particles of one launch. `kernels/gpu/body.cl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Span {
    pub begin: u32,
    pub end: u32,
    pub to_index: u32,
    pub plane: u32,
    pub rounds: u32,
}

/// Particles that are in one buffer and share their parameters.
pub struct Dispatch<'a> {
    /// Their places in the whole layer.
    pub range: Range<usize>,
    pub chunk: usize,
    pub span: Span,
    births: Range<usize>,
    params: Arc<dyn Params + Send + Sync>,
    model: &'a Model,
}

impl Dispatch<'_> {
    /// The part of it that is born in this step, if any is.
    pub fn births(&self) -> Option<Self> {
        let first = self.span.begin.wrapping_add(self.span.to_index) as usize;
        let due = overlap(&self.births, &(first..first + self.range.len()));
        let (skipped, len) = (due.start - first, due.len());
        (len > 0).then(|| {
            let (start, begin) = (self.range.start + skipped, self.span.begin + skipped as u32);
            let span = Span { begin, end: begin + len as u32, ..self.span };
            Self {
                range: start..start + len,
                span,
                births: due,
                params: self.params.clone(),
                ..*self
            }
        })
    }

    pub fn params(&self) -> Arg<'_> {
        self.params.argument()
    }

    /// The arguments that all of a stream's kernels begin with.
    pub fn arguments<'a>(&'a self, state: &'a Buffer<u8>) -> Vec<Arg<'a>> {
        let own = [Arg::buffer(state), Arg::value(&self.span), self.params.argument()];
        own.into_iter().chain(self.model.world_arguments()).collect()
    }
}

/// A stream's model, built together with the kernels that run it.
pub struct Model {
    pub gpu: Gpu,
    pub program: Program,
    pub stream: Arc<dyn Stream>,
    world: Buffer<u8>,
    surroundings: Option<SurroundingsBuffers>,
    restarts: Option<Buffer<u8>>,
}

impl Model {
    pub fn new(
        gpu: &Gpu,
        stream: Arc<dyn Stream>,
        runner: &[Source],
        defines: &[(&str, usize)],
    ) -> Result<Self> {
        let program = stream.program(&|files, own, ending| {
            gpu.program_with(&[&COMMON, files, runner].concat(), &[defines, own].concat(), ending)
        })?;
        let surroundings = stream.surroundings().map(|it| it.upload(gpu)).transpose()?;
        Ok(Self {
            gpu: gpu.clone(),
            program,
            world: gpu.upload(&stream.world())?,
            surroundings,
            restarts: stream.restarts().map(|_| gpu.upload(&[0_u32])).transpose()?,
            stream,
        })
    }

    /// For a kernel's `WORLD_PARAMETERS`.
    pub fn world_arguments(&self) -> impl Iterator<Item = Arg<'_>> {
        let surroundings = self.surroundings.iter().flat_map(|it| it.arguments());
        let restarts = self.restarts.as_ref().map(Arg::buffer);
        [Arg::buffer(&self.world)].into_iter().chain(surroundings).chain(restarts)
    }

    /// How many particles have escaped and been restarted since this was last called.
    pub fn take_restarts(&self) -> Result<u64> {
        let Some(counter) = &self.restarts else { return Ok(0) };
        let count = self.gpu.read::<u32>(counter, 0..1)?[0];
        if count > 0 {
            self.gpu.write(counter, 0, &[0_u32])?;
        }
        Ok(count.into())
    }

    /// Enqueues putting the solids that move where they are in this step.
    pub fn place_solids(&self, step: &Step) -> Result<()> {
        self.surroundings.as_ref().map_or(Ok(()), |it| it.place_solids(step))
    }

    /// The launches that cover `wanted`, for buffers of `chunk_len` particles.
    /// If `moves`, they are for taking the step; otherwise for the state before it.
    pub fn launches(
        &self,
        wanted: &Range<usize>,
        chunk_len: usize,
        step: &Step,
        moves: bool,
    ) -> Vec<Dispatch<'_>> {
        let longest = LAUNCH_PER_UNIT * self.gpu.device().compute_units.max(1);
        let mut launches = Vec::new();
        for batch in self.stream.batches(step.number + u64::from(moves), step) {
            let own = batch.range;
            let todo = overlap(&own, wanted);
            for chunk in todo.start / chunk_len..todo.end.div_ceil(chunk_len) {
                let base = chunk * chunk_len;
                for range in pieces(overlap(&todo, &(base..base + chunk_len)), longest) {
                    let span = Span {
                        begin: (range.start - base) as u32,
                        end: (range.end - base) as u32,
                        to_index: (base as u32).wrapping_sub(own.start as u32),
                        plane: 0,
                        rounds: 1,
                    };
                    let (births, params) = (batch.births.clone(), batch.params.clone());
                    launches.push(Dispatch { range, chunk, span, births, params, model: self });
                }
            }
        }
        launches
    }
}

/// Appends the state that some vertices hold.
pub fn append_state(particles: &mut Particles, vertices: &[Vertex]) {
    particles.position.extend(vertices.iter().map(|vertex| vertex.position));
    particles.velocity.extend(vertices.iter().map(|vertex| vertex.velocity));
}

/// Vertices that hold the state of some of the particles, and no appearance yet.
pub fn bare_vertices(particles: &Particles, range: Range<usize>) -> Vec<Vertex> {
    let vertex = |index: usize| Vertex {
        position: particles.position[index],
        velocity: particles.velocity.get(index).copied().unwrap_or_default(),
        ..Vertex::default()
    };
    range.map(vertex).collect()
}

#[cfg(test)]
mod tests {
    use super::Span;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn a_span_has_the_kernels_layout() {
        let layouts = [layout!(Span = "Span" {
            begin, end, to_index, plane, rounds,
        })];
        let files = sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body");
        check(&files, &[], &layouts).unwrap();
    }
}
