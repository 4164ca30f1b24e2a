//! The finished picture goes from OpenGL to a kernel, and comes back as another texture.

pub mod cpu;
mod device;

use crate::gpu::texels::Access;
use crate::jobs::offload;
use crate::machine::texture::{self, SharedTexture};
use crate::machine::{Backend, Costs};
use crate::render::pass;
use crate::scene::Filter;
use anyhow::Result;
use device::FilterKernel;

use glium::Rect;
use glium::texture::{ClientFormat, RawImage2d, Texture2d, UncompressedFloatFormat};
use ocl_share::{Flow, Format, Shape};
use std::borrow::Cow;
use std::time::Instant;

pub const OBJECTS: [&str; 2] = ["filter input", "filter output"];

enum Place {
    Device {
        kernel: FilterKernel,
        frame: SharedTexture,
        filtered: SharedTexture,
    },
    /// One texture serves both ways.
    Cpu(Texture2d),
}

pub struct Filtering {
    pub filter: Filter,
    pub size: (u32, u32),
    place: Place,

    backend: Backend,
}

impl Filtering {
    pub async fn new(backend: &Backend, filter: Filter, size: (u32, u32)) -> Result<Self> {
        let has_images = backend.device().is_some_and(|device| device.has_images);
        texture::best_access(has_images, async |access| {
            Self::with_access(backend, filter, size, access).await
        })
        .await
    }

    pub async fn with_access(
        backend: &Backend,
        filter: Filter,
        size: (u32, u32),
        access: Access,
    ) -> Result<Self> {
        let (gl, form) = (backend.gl()?, (Shape::D2(size.0, size.1), Format::Rgba8));
        let place = match backend.gpu.clone() {
            Some(gpu) => Place::Device {
                kernel: offload(move || FilterKernel::new(&gpu, filter, access)).await?,
                frame: SharedTexture::new(backend, OBJECTS[0], form, Flow::ToCl, access).await?,
                filtered: SharedTexture::new(backend, OBJECTS[1], form, Flow::ToGl, access).await?,
            },
            None => Place::Cpu(pass::texture(gl, UncompressedFloatFormat::U8U8U8U8, size)?),
        };
        Ok(Self { filter, size, place, backend: backend.clone() })
    }

    /// Filters what `draw` puts in a texture, and gives the result to `show`.
    pub async fn run(
        &self,
        draw: impl FnOnce(&Texture2d) -> Result<()>,
        show: impl FnOnce(&Texture2d) -> Result<()>,
    ) -> Result<Costs> {
        let (backend, gl, (width, height)) = (&self.backend, self.backend.gl()?, self.size);
        match &self.place {
            Place::Device { kernel, frame, filtered } => {
                draw(backend.share().await?.texture_2d(frame.id())?)?;
                let costs = texture::timed(backend, &[frame, filtered], |guard| {
                    kernel.run(frame.texels(guard)?, filtered.texels(guard)?, self.size)
                })
                .await?;
                show(backend.share().await?.texture_2d(filtered.id())?)?;
                Ok(costs)
            }
            Place::Cpu(picture) => {
                draw(picture)?;
                glium::backend::Facade::get_context(gl).finish();
                let started = Instant::now();
                let frame: RawImage2d<u8> = picture.read();
                let read = started.elapsed();
                let (filter, bytes) = (self.filter, frame.data.into_owned());
                let pixels =
                    offload(move || cpu::filter(filter, bytes.as_chunks().0, (width, height)))
                        .await;
                let filtered = started.elapsed();
                let data = Cow::Borrowed(pixels.as_flattened());
                let raw = RawImage2d { data, width, height, format: ClientFormat::U8U8U8U8 };
                picture.write(Rect { left: 0, bottom: 0, width, height }, raw);
                let release = started.elapsed() - filtered;
                show(picture)?;
                Ok(Costs { acquire: read, kernel: filtered - read, release })
            }
        }
    }
}
