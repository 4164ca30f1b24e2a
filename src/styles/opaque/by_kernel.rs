//! The `raster` renderer: kernels draw the layer, and only its light and depth reach OpenGL.

use super::Kind;
use super::params::Shape;
use super::part::Part;
use super::raster::{Rasterizer, has_wide_atomics};
use super::sorted::SortedCopy;
use crate::gpu::Gpu;
use crate::gpu::texels::Access;
use crate::jobs::{Boxed, Worker, offload};
use crate::machine::texture::{self, SharedTexture};
use crate::machine::{Costs, is_out_of_memory};
use crate::render::pass::{LazyProgram, Pass, exact, glsl};
use crate::styles::{Buffers, Drawer, GlVertices, LayerFrame, Stage, points};
use crate::view::Projection;
use anyhow::{Context, Result, bail};
use glium::uniform;
use ocl_share::{Flow, Format, Share};

const IMAGE: &str = "raster image";
/// The most vertices in one launch, and in one sort.
const SLICE: usize = 1 << 26;
/// Vertices that have stood still for this many frames are worth sorting.
const STILL_FRAMES: u32 = 4;
/// Fewer points than this for each compute unit take no time to draw as they are.
const SORTED_FROM: usize = 2048;

/// The vertices of the last frames, and their sorted copy if they have one.
#[derive(Default)]
struct Still {
    revision: u64,
    frames: u32,
    sorted: Option<SortedCopy>,
    /// The copy has taken all the memory that there is.
    is_full: bool,
}

impl Still {
    /// Sorts one more slice in each frame, so that no frame takes long.
    fn sort(
        &mut self,
        (gpu, rasterizer): (&Gpu, &Rasterizer),
        looks: (&Projection, &Shape),
        slices: &[Part],
        extent: f32,
    ) -> Result<()> {
        self.frames = self.frames.saturating_add(1);
        if self.frames <= STILL_FRAMES || self.is_full {
            return Ok(());
        }
        let sorted = match &mut self.sorted {
            Some(sorted) => sorted,
            none => none.insert(SortedCopy::new(gpu, &rasterizer.program)?),
        };
        // The vertices themselves give the same picture.
        let grown = sorted.grow(looks, slices, extent);
        self.is_full = grown.as_ref().is_err_and(is_out_of_memory);
        if self.is_full { Ok(()) } else { grown }
    }
}

struct Target {
    rasterizer: Worker<Rasterizer>,
    image: SharedTexture,
    size: (u32, u32),
}

impl Target {
    async fn new(gpu: &Gpu, frame: &LayerFrame<'_>) -> Result<Self> {
        let (gpu, size) = (gpu.clone(), frame.view.size());
        let form = (ocl_share::Shape::D2(size.0, size.1), Format::Rgba16Ui);
        let rasterizer = offload(move || Rasterizer::new(&gpu, size, has_wide_atomics(&gpu))).await;
        let advice = "cannot rasterise in a kernel; use --renderer points to draw with OpenGL";
        let image = SharedTexture::new(frame.backend, IMAGE, form, Flow::ToGl, Access::Staged);
        Ok(Self {
            rasterizer: Worker::new(rasterizer.context(advice)?),
            image: image.await.context(advice)?,
            size,
        })
    }
}

pub struct ByKernel {
    kind: &'static Kind,
    target: Option<Target>,
    still: Worker<Still>,
    unpack: LazyProgram,
}

impl ByKernel {
    pub fn new(kind: &'static Kind) -> Self {
        Self {
            kind,
            target: None,
            still: Worker::new(Still::default()),
            unpack: LazyProgram::default(),
        }
    }

    async fn run(&mut self, frame: &LayerFrame<'_>, vertices: Buffers<'_>) -> Result<Costs> {
        let (Buffers::Device(vertices), Some(gpu)) = (vertices, frame.backend.gpu.clone()) else {
            bail!("the raster renderer needs OpenCL; use --renderer points, which does not")
        };
        let target = match self.target.take().filter(|it| it.size == frame.view.size()) {
            Some(target) => target,
            None => Target::new(&gpu, frame).await?,
        };
        let Target { rasterizer, image, .. } = &*self.target.insert(target);
        let (projection, shape) = (self.kind.view(frame).projection, (self.kind.shape)(frame));
        let (palette, extent) = (points::opaque_palette(frame), frame.layer.look.extent);
        let sorts = self.kind.sorts
            && gpu.device().is_gpu
            && vertices.count >= SORTED_FROM * gpu.device().compute_units;

        let mut still = self.still.lock_owned().await;
        if still.revision != vertices.revision {
            *still = Still { revision: vertices.revision, ..Still::default() };
        }
        let slices = Part::split(vertices, SLICE);
        let draw = rasterizer.run(move |rasterizer| {
            let looks = (&projection, &shape);
            if sorts {
                still.sort((&gpu, rasterizer), looks, &slices, extent)?;
            }
            rasterizer.set_palette(palette)?;
            rasterizer.draw(looks, &slices, still.sorted.as_ref())?;
            // The hand-over gives OpenGL a turn, which must not break into a long kernel.
            gpu.finish()
        });
        draw.await?;

        let (rasterizer, buffers) =
            (rasterizer.lock().await, Part::split(vertices, vertices.count));
        texture::holding(frame.backend, &[image], |guard| {
            rasterizer.shade((&projection, &shape), &buffers, guard.texels(image.id())?)
        })
        .await
    }
}

impl Drawer for ByKernel {
    fn names(&self) -> (&'static str, &'static str) {
        ("raster", IMAGE)
    }

    fn stage(&self) -> Stage {
        Stage::Opaque
    }

    fn draws_balls(&self, frame: &LayerFrame) -> bool {
        (self.kind.shape)(frame).is_ball != 0
    }

    fn radius_in_pixels(&self, frame: &LayerFrame, depth: f32) -> f32 {
        (self.kind.shape)(frame).radius_in_pixels(depth)
    }

    fn rasterize<'a>(
        &'a mut self,
        frame: &'a LayerFrame,
        vertices: Buffers<'a>,
    ) -> Boxed<'a, Result<Costs>> {
        Box::pin(self.run(frame, vertices))
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        _: Vec<GlVertices>,
        share: Option<&Share>,
    ) -> Result<()> {
        let (target, share) = self.target.as_ref().zip(share).context("nothing is rasterised")?;
        let image = exact(share.unsigned_texture_2d(target.image.id())?.sampled());
        let program = self.unpack.screen(pass.gl, glsl!("styles/opaque/unpack.frag"), &[])?;
        super::cover_with_depth(pass, frame, program, &uniform! { image: image })
    }
}
