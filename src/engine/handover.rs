//! A layer's vertices, and their hand-over between OpenCL and OpenGL.
//!
//! The classic loop is here: [`DeviceStore::hold`] acquires the vertex buffer, runs a kernel and
//! releases it, and OpenGL then draws what [`Store::for_gl`] gives it.

use super::memory;
use crate::gpu::Gpu;
use crate::gpu::vertices::Vertices;
use crate::jobs::{Worker, offload};
use crate::machine::{Backend, Costs, Shared};
use crate::particles::Vertex;
use crate::ranges::pieces;
use crate::styles::{GlVertices, HostVertices, Size};
use anyhow::{Context, Result};
use glium::VertexBuffer;
use ocl::Buffer;
use ocl_share::{BufferId, Flow, ObjectId, Share};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// The next revision of any store's vertices.
static REVISION: AtomicU64 = AtomicU64::new(1);

/// The vertices that a layer needs.
#[derive(Clone, Copy, PartialEq)]
pub struct VertexSpec {
    /// 0 if it needs none.
    pub count: usize,
    /// OpenGL draws them.
    pub is_shared: bool,
    pub has_sizes: bool,
}

pub enum Store {
    Device(DeviceStore),
    Host(HostStore),
}

/// Buffers that are either shared with OpenGL or private.
pub struct DeviceStore {
    pub shared: Vec<Shared<BufferId<Vertex>>>,
    sizes: Vec<Shared<BufferId<Size>>>,
    pub private: Vec<Buffer<u8>>,
    private_sizes: Vec<Buffer<u8>>,
    revision: Cell<u64>,
    chunk_len: usize,
    count: usize,
    backend: Backend,
}

/// The built-in engine's vertices, and OpenGL's copy if it draws them.
pub struct HostStore {
    pub vertices: Worker<HostVertices>,
    copies: Vec<(VertexBuffer<Vertex>, Option<VertexBuffer<Size>>)>,
}

impl DeviceStore {
    /// Runs `kernels` while OpenCL holds the vertices and their sizes.
    /// The costs are those of the hand-over alone.
    pub async fn hold<T>(
        &self,
        kernels: impl AsyncFnOnce(Vertices, &[&Buffer<u8>]) -> Result<T>,
    ) -> Result<(T, Costs)> {
        self.revision.set(REVISION.fetch_add(1, Ordering::Relaxed));
        if self.shared.is_empty() {
            let [buffers, sizes] = [&self.private, &self.private_sizes].map(Vec::from_iter);
            let result = kernels(self.vertices(&buffers), &sizes).await?;
            return Ok((result, Costs::default()));
        }
        let sizes = self.sizes.iter().map(|buffer| buffer.id.into());
        let ids: Vec<ObjectId> =
            self.shared.iter().map(|buffer| buffer.id.into()).chain(sizes).collect();
        let mut share = self.backend.share().await?;

        let guard = share.acquire(&ids)?;
        let buffers: Vec<_> =
            self.shared.iter().map(|it| guard.buffer(it.id)).collect::<Result<_, _>>()?;
        let sizes: Vec<_> =
            self.sizes.iter().map(|it| guard.buffer(it.id)).collect::<Result<_, _>>()?;
        let result = kernels(self.vertices(&buffers), &sizes).await?;
        let handover = guard.release()?;

        Ok((result, handover.into()))
    }

    pub fn vertices<'a>(&'a self, buffers: &'a [&'a Buffer<u8>]) -> Vertices<'a> {
        let (sizes, revision) = (&self.private_sizes, self.revision.get());
        Vertices { sizes, revision, ..Vertices::new(buffers, self.chunk_len, self.count) }
    }

    async fn new(backend: &Backend, gpu: &Gpu, need: VertexSpec) -> Result<Self> {
        let (count, chunk_len) = (need.count, memory::vertices_per_buffer(backend, need.is_shared));
        let (mut shared, mut sizes) = (Vec::new(), Vec::new());
        let (mut private, mut private_sizes) = (Vec::new(), Vec::new());
        for len in pieces(0..count, chunk_len).map(|part| part.len()) {
            if need.is_shared {
                shared.push(
                    backend
                        .create(|share| share.create_buffer("particles", len, Flow::ToGl))
                        .await?,
                );
            } else {
                let gpu = gpu.clone();
                private.push(offload(move || gpu.buffer::<Vertex>(len)).await?);
            }
            if need.has_sizes && !need.is_shared {
                let gpu = gpu.clone();
                private_sizes.push(offload(move || gpu.buffer::<Size>(len)).await?);
            } else if need.has_sizes {
                sizes.push(
                    backend.create(|share| share.create_buffer("sizes", len, Flow::ToGl)).await?,
                );
            }
        }
        let (revision, backend) = (Cell::default(), backend.clone());
        Ok(Self { shared, sizes, private, private_sizes, revision, chunk_len, count, backend })
    }
}

impl HostStore {
    fn new(backend: &Backend, need: VertexSpec) -> Result<Self> {
        let advice = "there is not enough memory; lower -n";
        let vertices = bytemuck::try_zeroed_vec(need.count).ok().context(advice)?;
        let sizes = bytemuck::try_zeroed_vec(if need.has_sizes { need.count } else { 0 })
            .ok()
            .context(advice)?;
        let mut copies = Vec::new();
        for part in pieces(0..if need.is_shared { need.count } else { 0 }, memory::MOST_VERTICES) {
            let (gl, len) = (backend.gl()?, part.len());
            let sizes = need.has_sizes.then(|| VertexBuffer::empty_dynamic(gl, len)).transpose()?;
            copies.push((VertexBuffer::empty_dynamic(gl, len)?, sizes));
        }
        Ok(Self { vertices: Worker::new(HostVertices { vertices, sizes }), copies })
    }

    /// Brings OpenGL's copy up to date.
    pub async fn upload(&self) {
        let host = self.vertices.lock().await;
        let parts = pieces(0..host.vertices.len(), memory::MOST_VERTICES);
        for ((vertices, sizes), part) in self.copies.iter().zip(parts) {
            vertices.write(&host.vertices[part.clone()]);
            if let Some(sizes) = sizes {
                sizes.write(&host.sizes[part]);
            }
        }
    }
}

impl Store {
    pub async fn new(backend: &Backend, need: VertexSpec) -> Result<Self> {
        Ok(match &backend.gpu {
            Some(gpu) => Self::Device(DeviceStore::new(backend, gpu, need).await?),
            None => Self::Host(HostStore::new(backend, need)?),
        })
    }

    /// The buffers that OpenGL draws, if there are any.
    pub fn for_gl<'a>(&'a self, share: Option<&'a Share>) -> Result<Vec<GlVertices<'a>>> {
        match (self, share) {
            (Self::Device(store), Some(share)) => {
                let pair = |(index, vertices): (usize, &Shared<BufferId<Vertex>>)| {
                    let sizes =
                        store.sizes.get(index).map(|sizes| share.vertices(sizes.id)).transpose()?;
                    Ok(GlVertices {
                        vertices: share.vertices(vertices.id)?.into(),
                        sizes: sizes.map(Into::into),
                    })
                };
                store.shared.iter().enumerate().map(pair).collect()
            }
            (Self::Device(_), None) => Ok(Vec::new()),
            (Self::Host(store), _) => Ok(store
                .copies
                .iter()
                .map(|(vertices, sizes)| GlVertices::of(vertices, sizes.as_ref()))
                .collect()),
        }
    }
}
