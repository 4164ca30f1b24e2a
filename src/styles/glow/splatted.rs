//! The `splat` renderer: a kernel adds up the light, and only its image reaches OpenGL.

use super::image::LightImage;
use super::settings::Glow;
use crate::gpu::Gpu;
use crate::gpu::texels::Access;
use crate::jobs::{Boxed, Worker, offload};
use crate::machine::Costs;
use crate::machine::texture::{self, SharedTexture};
use crate::render::LazyTexture;
use crate::render::pass::Pass;
use crate::splat::dust::{Dust, DustMap};
use crate::splat::{self, Target};
use crate::styles::{Buffers, Drawer, GlVertices, LayerFrame, Stage};
use anyhow::{Context, Result};
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{ClientFormat, RawImage2d};
use glium::uniforms::MagnifySamplerFilter;
use glium::{Rect, Surface};
use ocl_share::{Flow, Format, Shape, Share};
use std::borrow::Cow;
use std::time::Instant;

const IMAGE: &str = "splat image";

struct OnDevice {
    splat: splat::device::Splat,
    image: SharedTexture,
    /// Brings the occlusion texture to the kernel, if there is one.
    occlusion: Option<SharedTexture>,
}

#[derive(Default)]
pub struct Splatted {
    device: Option<OnDevice>,
    cpu: Option<((u32, u32), Worker<splat::cpu::Splat>)>,
    /// What the built-in engine has splatted.
    uploaded: LazyTexture,
    image: LightImage,
    /// Those of handing over this frame's occlusion.
    costs: Costs,
}

impl OnDevice {
    async fn new(gpu: &Gpu, frame: &LayerFrame<'_>) -> Result<Self> {
        let (gpu, view) = (gpu.clone(), frame.view.clone());
        let shape = Shape::D2(view.size().0, view.size().1);
        let staged = |name, format, flow| {
            SharedTexture::new(frame.backend, name, (shape, format), flow, Access::Staged)
        };
        Ok(Self {
            image: staged(IMAGE, Format::Rgba16F, Flow::ToGl).await?,
            occlusion: match view.is_occluded {
                true => Some(staged("occlusion", Format::Rgba32F, Flow::ToCl).await?),
                false => None,
            },
            splat: offload(move || splat::device::Splat::new(&gpu, &view)).await?,
        })
    }

    /// Copies the occlusion texture to the splat's own memory, so that no long kernel runs while
    /// OpenCL holds it.
    async fn fetch_occlusion(&self, gpu: &Gpu, frame: &LayerFrame<'_>) -> Result<Costs> {
        let Some((shared, drawn)) = self.occlusion.as_ref().zip(frame.targets.occlusion) else {
            return Ok(Costs::default());
        };
        let (backend, gl) = (frame.backend, frame.backend.gl()?);
        {
            let share = backend.share().await?;
            let copy = SimpleFrameBuffer::new(gl, share.texture_2d(shared.id())?)?;
            SimpleFrameBuffer::new(gl, drawn)?.fill(&copy, MagnifySamplerFilter::Nearest);
        }
        let own = &self.splat.target.occlusion;
        texture::holding(backend, &[shared], |guard| gpu.copy(guard.texels(shared.id())?, own))
            .await
    }
}

impl Splatted {
    async fn prepare_device(&mut self, gpu: &Gpu, frame: &LayerFrame<'_>) -> Result<Target> {
        let device = match self.device.take().filter(|device| device.splat.suits(frame.view)) {
            Some(device) => device,
            None => OnDevice::new(gpu, frame).await?,
        };
        let device = self.device.insert(device);
        device.splat.prepare(frame.view)?;
        self.costs = device.fetch_occlusion(gpu, frame).await?;
        Ok(Target::Device(device.splat.target.clone()))
    }

    async fn prepare_cpu(&mut self, frame: &LayerFrame<'_>) -> Target {
        let view = frame.view;
        self.cpu.take_if(|(size, _)| *size != view.size());
        let new = || (view.size(), Worker::new(splat::cpu::Splat::new(view)));
        let (_, worker) = self.cpu.get_or_insert_with(new);
        let mut splat = worker.lock().await;
        splat.prepare(view);
        splat.occlusion = frame.targets.occlusion.map_or_else(Vec::new, |texture| {
            // SAFETY: desktop OpenGL can read any float texture as RGBA floats.
            let raw: RawImage2d<f32> =
                unsafe { texture.unchecked_read::<_, (f32, f32, f32, f32)>() };
            bytemuck::pod_collect_to_vec(&raw.data)
        });
        Target::Cpu(worker.clone())
    }

    async fn resolve(&mut self, frame: &LayerFrame<'_>, vertices: Buffers<'_>) -> Result<Costs> {
        let (backend, view) = (frame.backend, frame.view);
        let thickness = frame.layer.look.settings::<Glow>().dust;
        let dust = Dust::new(frame.layer, &frame.scene.camera, view, thickness);
        match vertices {
            Buffers::Device(vertices) => {
                let OnDevice { splat, image, .. } =
                    self.device.as_mut().context("the splat is not ready")?;
                let parts = vertices.parts(0..vertices.count);
                let parts: Vec<_> = parts.map(|(buffer, _, part)| (buffer, part.len())).collect();
                splat.map_dust(dust, &parts)?;
                for (buffer, count) in parts {
                    splat.add_vertices(buffer, count)?;
                }
                let image = &*image;
                // The hand-over gives OpenGL a turn, which must not break into a long kernel.
                backend.finish().await?;
                let textures = [image];
                let costs = texture::holding(backend, &textures, |guard| {
                    splat.resolve(view, guard.texels(image.id())?)
                });
                Ok(costs.await? + self.costs)
            }
            Buffers::Host(vertices) => {
                let (_, splat) = self.cpu.as_ref().context("the splat is not ready")?;
                let (started, host, own_view) =
                    (Instant::now(), vertices.lock_owned().await, view.clone());
                let resolve = splat.run(move |splat| {
                    splat.dust = DustMap::new(dust, &host.vertices, &own_view.projection);
                    splat.add_vertices(&host.vertices, &own_view);
                    splat.resolve(&own_view);
                });
                resolve.await;
                let (kernel, (width, height), splat) =
                    (started.elapsed(), view.size(), splat.lock().await);
                let data = Cow::Borrowed(bytemuck::cast_slice::<_, u16>(splat.texels()));
                let raw = RawImage2d { data, width, height, format: ClientFormat::F16F16F16F16 };
                let whole = Rect { left: 0, bottom: 0, width, height };
                self.uploaded.sized(backend.gl()?, view.size())?.write(whole, raw);
                Ok(Costs::of_kernel(kernel) + Costs::of_release(started.elapsed() - kernel))
            }
        }
    }
}

impl Drawer for Splatted {
    fn names(&self) -> (&'static str, &'static str) {
        ("splat", IMAGE)
    }

    fn stage(&self) -> Stage {
        Stage::Additive
    }

    fn prepare<'a>(&'a mut self, frame: &'a LayerFrame) -> Boxed<'a, Result<Option<Target>>> {
        Box::pin(async move {
            Ok(Some(match &frame.backend.gpu {
                Some(gpu) => self.prepare_device(gpu, frame).await?,
                None => self.prepare_cpu(frame).await,
            }))
        })
    }

    fn rasterize<'a>(
        &'a mut self,
        frame: &'a LayerFrame,
        vertices: Buffers<'a>,
    ) -> Boxed<'a, Result<Costs>> {
        Box::pin(self.resolve(frame, vertices))
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        _: Vec<GlVertices>,
        share: Option<&Share>,
    ) -> Result<()> {
        let image = match self.device.as_ref().zip(share) {
            Some((device, share)) => share.texture_2d(device.image.id())?,
            None => self.uploaded.get().context("nothing has been splatted")?,
        };
        self.image.draw(pass, frame, image, frame.view.sprite)
    }
}
