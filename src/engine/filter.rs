//! The finished picture goes from OpenGL to a kernel, and comes back as another texture.

use super::Backend;
use super::host::Costs;
use crate::compute::filter::FilterKernel;
use crate::cpu;
use crate::gpu::texels::Access;
use crate::machine::texture::{self, SharedTexture};
use crate::render::{Painter, filter::Display, pass};
use crate::scene::look::Filter;
use anyhow::Result;
use glium::framebuffer::SimpleFrameBuffer;
use glium::texture::{ClientFormat, RawImage2d, Texture2d, UncompressedFloatFormat};
use glium::{Rect, Surface};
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
    display: Display,
    backend: Backend,
}

impl Filtering {
    pub fn new(backend: &Backend, filter: Filter, size: (u32, u32)) -> Result<Self> {
        let has_images = backend.device().is_some_and(|device| device.has_images);
        texture::best_access(has_images, |access| Self::with_access(backend, filter, size, access))
    }

    pub fn with_access(
        backend: &Backend,
        filter: Filter,
        size: (u32, u32),
        access: Access,
    ) -> Result<Self> {
        let (gl, form) = (backend.gl()?, (Shape::D2(size.0, size.1), Format::Rgba8));
        let place = match &backend.gpu {
            Some(gpu) => Place::Device {
                kernel: FilterKernel::new(gpu, filter, access)?,
                frame: SharedTexture::new(backend, OBJECTS[0], form, Flow::ToCl, access)?,
                filtered: SharedTexture::new(backend, OBJECTS[1], form, Flow::ToGl, access)?,
            },
            None => Place::Cpu(pass::texture(gl, UncompressedFloatFormat::U8U8U8U8, size)?),
        };
        Ok(Self { filter, size, place, display: Display::new(gl)?, backend: backend.clone() })
    }

    /// Presents the painter's last frame, filtered.
    pub fn present(&mut self, painter: &mut Painter, surface: &mut impl Surface) -> Result<Costs> {
        let gl = self.backend.gl()?.clone();
        self.run(|frame| painter.present(&mut SimpleFrameBuffer::new(&gl, frame)?), surface)
    }

    /// Filters what `draw` puts in a texture, onto the surface.
    pub fn run(
        &mut self,
        draw: impl FnOnce(&Texture2d) -> Result<()>,
        surface: &mut impl Surface,
    ) -> Result<Costs> {
        let (backend, gl, (width, height)) = (&self.backend, self.backend.gl()?, self.size);
        match &self.place {
            Place::Device { kernel, frame, filtered } => {
                draw(texture::share(backend)?.texture_2d(frame.id())?)?;
                let costs = texture::timed(backend, &[frame, filtered], |guard| {
                    kernel.run(frame.texels(guard)?, filtered.texels(guard)?, self.size)
                })?;
                self.display.show(
                    gl,
                    texture::share(backend)?.texture_2d(filtered.id())?,
                    surface,
                )?;
                Ok(costs)
            }
            Place::Cpu(picture) => {
                draw(picture)?;
                glium::backend::Facade::get_context(gl).finish();
                let started = Instant::now();
                let frame: RawImage2d<u8> = picture.read();
                let read = started.elapsed();
                let pixels = cpu::filter::filter(self.filter, frame.data.as_chunks().0, self.size);
                let filtered = started.elapsed();
                let data = Cow::Borrowed(pixels.as_flattened());
                let raw = RawImage2d { data, width, height, format: ClientFormat::U8U8U8U8 };
                picture.write(Rect { left: 0, bottom: 0, width, height }, raw);
                let release = started.elapsed() - filtered;
                self.display.show(gl, picture, surface)?;
                Ok(Costs { acquire: read, kernel: filtered - read, release })
            }
        }
    }

    /// OpenGL's time for showing a recent picture.
    pub fn milliseconds(&self) -> f32 {
        self.display.milliseconds()
    }
}
