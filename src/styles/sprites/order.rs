//! Vertices in order from far to near, where OpenGL can draw them.

use crate::gpu::vertices::Vertices;
use crate::gpu::{Buffer, Gpu, RadixSort, sources};
use crate::jobs::offload;
use crate::machine::{Backend, Costs, Shared};
use crate::particles::Vertex;
use crate::styles::GlVertices;
use crate::view::Projection;
use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use glium::VertexBuffer;
use ocl_share::{Arg, BufferId, Flow, Gl, Kernel, Share};
use rayon::prelude::*;

pub const OBJECT: &str = "sorted sprites";
/// The most sprites in a layer.
const MOST: usize = 1 << 24;
const KEY_BITS: u32 = 24;

/// A vertex's place before sorting, from which its sprite takes all that is random.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Identity {
    identity: u32,
}

glium::implement_vertex!(Identity, identity);

pub fn check_count(count: usize) -> Result<()> {
    ensure!(count <= MOST, "the sprites style draws up to {MOST} particles; lower -n, or use glow");
    Ok(())
}

/// The host's side of `kernels/styles/sprites/order.cl`.
pub struct OnDevice {
    gpu: Gpu,
    kernels: [Kernel; 2],
    sort: RadixSort<u32>,
    keys: Buffer<u32>,
    indices: Buffer<u32>,
    sorted: Shared<BufferId<Vertex>>,
    identities: Shared<BufferId<Identity>>,
}

impl OnDevice {
    pub async fn new(backend: &Backend, gpu: &Gpu, count: usize) -> Result<Self> {
        let own = gpu.clone();
        let build = offload(move || -> Result<_> {
            let files = sources!("gpu/vertex", "gpu/projection", "styles/sprites/order");
            let program = own.program(&files, &[])?;
            let kernels = [program.kernel("depth_keys")?, program.kernel("gather_sprites")?];
            let buffers = (Buffer::zeroed(&own, count)?, Buffer::zeroed(&own, count)?);
            Ok((kernels, RadixSort::new(&own, count)?, buffers))
        });
        let (kernels, sort, (keys, indices)) = build.await?;
        let sorted = backend.create(|it| it.create_buffer(OBJECT, count, Flow::ToGl)).await?;
        let identities =
            backend.create(|it| it.create_buffer("sprite ids", count, Flow::ToGl)).await?;
        Ok(Self { gpu: gpu.clone(), kernels, sort, keys, indices, sorted, identities })
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// Gives the costs of the hand-over.
    pub async fn sort(
        &mut self,
        backend: &Backend,
        vertices: Vertices<'_>,
        projection: &Projection,
    ) -> Result<Costs> {
        ensure!(
            vertices.buffers.len() == 1,
            "there are too many sprites for one of this device's buffers; lower -n"
        );
        let Self { gpu, kernels: [depth_keys, gather], sort, keys, indices, .. } = self;
        let (count, number) = (vertices.count, vertices.count as u32);
        let first = [Arg::buffer(vertices.buffers[0]), Arg::value(&number)];
        let rest = [Arg::value(projection), keys.argument(), indices.argument()];
        gpu.run(depth_keys, count, &[&first[..], &rest].concat())?;
        sort.run(keys, indices, count, KEY_BITS)?;
        // The hand-over gives OpenGL a turn, which must not break into a long kernel.
        backend.finish().await?;

        let mut share = backend.share().await?;
        let guard = share.acquire(&[self.sorted.id.into(), self.identities.id.into()])?;
        let (sorted, identities) =
            (guard.buffer(self.sorted.id)?, guard.buffer(self.identities.id)?);
        let rest = [indices.argument(), Arg::buffer(sorted), Arg::buffer(identities)];
        gpu.run(gather, count, &[&first[..], &rest].concat())?;
        backend.finish_in_task().await?;
        Ok(guard.release()?.into())
    }

    pub fn for_gl<'a>(&self, share: &'a Share) -> Result<GlVertices<'a>> {
        let identities = Some(share.vertices(self.identities.id)?.into());
        Ok(GlVertices { vertices: share.vertices(self.sorted.id)?.into(), sizes: identities })
    }
}

fn depth_key(vertex: &Vertex, projection: &Projection) -> u32 {
    let past_near =
        projection.to_depth.dot(Vec3::from(vertex.position).extend(1.0)) - projection.near;
    (0x7fff_ffff - if past_near > 0.0 { past_near.to_bits() } else { 0 }) >> 7
}

/// The same order on the built-in engine.
pub fn sort_on_cpu(vertices: &[Vertex], projection: &Projection) -> (Vec<Vertex>, Vec<Identity>) {
    let mut order =
        Vec::from_iter(vertices.iter().map(|it| depth_key(it, projection)).zip(0_u32..));
    order.par_sort_unstable();
    order
        .into_iter()
        .map(|(_, identity)| (vertices[identity as usize], Identity { identity }))
        .unzip()
}

/// What the built-in engine has sorted.
pub struct Uploaded(VertexBuffer<Vertex>, VertexBuffer<Identity>);

impl Uploaded {
    pub fn new(gl: &Gl, (vertices, identities): &(Vec<Vertex>, Vec<Identity>)) -> Result<Self> {
        Ok(Self(VertexBuffer::new(gl, vertices)?, VertexBuffer::new(gl, identities)?))
    }

    pub fn for_gl(&self) -> GlVertices<'_> {
        GlVertices { vertices: (&self.0).into(), sizes: Some((&self.1).into()) }
    }
}
