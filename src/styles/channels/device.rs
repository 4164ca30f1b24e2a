//! The host's side of `kernels/styles/channels.cl`.

use super::params::{Bound, Channel, Channels, Hidden, Hiding};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources};
use anyhow::Result;
use glam::Vec2;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

struct Pass<P> {
    kernel: Kernel,
    params: P,
    column: Buffer<u8>,
}

pub struct DeviceChannels {
    gpu: Gpu,
    color: Option<Pass<Channel>>,
    size: Option<Pass<Channel>>,
    hiding: Option<Pass<Hiding>>,
    palette: Buffer<u8>,
    size_factors: Vec2,
}

impl DeviceChannels {
    pub fn new(gpu: &Gpu, channels: &Channels) -> Result<Self> {
        let program = gpu.program(&sources!("gpu/vertex", "styles/channels"), &[])?;
        let pass = |name, Bound { channel, column }: &Bound| -> Result<_> {
            Ok(Pass {
                kernel: program.kernel(name)?,
                params: *channel,
                column: gpu.upload(column)?,
            })
        };
        let hide = |Hidden { hiding, bits }: &Hidden| -> Result<_> {
            Ok(Pass {
                kernel: program.kernel("bind_hiding")?,
                params: *hiding,
                column: gpu.upload(bits)?,
            })
        };
        Ok(Self {
            gpu: gpu.clone(),
            color: channels.color.as_ref().map(|bound| pass("bind_color", bound)).transpose()?,
            size: channels.size.as_ref().map(|bound| pass("bind_size", bound)).transpose()?,
            hiding: channels.hidden.as_ref().map(hide).transpose()?,
            palette: gpu.upload(&channels.palette)?,
            size_factors: channels.size_factors,
        })
    }

    /// Enqueues the passes. If sizes are bound, `sizes` has a buffer for each of the vertices'.
    pub fn bind(&self, vertices: Vertices, sizes: &[&Buffer<u8>]) -> Result<()> {
        for (number, (buffer, first, part)) in vertices.parts(0..vertices.count).enumerate() {
            let (count, first) = (part.len() as u32, first as u32);
            let run = |kernel: &Kernel, own: &[Arg]| {
                let common = [Arg::buffer(buffer), Arg::value(&count), Arg::value(&first)];
                self.gpu.run(kernel, part.len(), &[&common, own].concat())
            };
            if let Some(Pass { kernel, params, column }) = &self.color {
                run(
                    kernel,
                    &[Arg::value(params), Arg::buffer(column), Arg::buffer(&self.palette)],
                )?;
            }
            if let Some(Pass { kernel, params, column }) = &self.size {
                let (factors, sizes) = (Arg::value(&self.size_factors), Arg::buffer(sizes[number]));
                run(kernel, &[Arg::value(params), Arg::buffer(column), factors, sizes])?;
            }
            // It comes last, since the others may read the level.
            if let Some(Pass { kernel, params, column }) = &self.hiding {
                run(kernel, &[Arg::value(params), Arg::buffer(column)])?;
            }
        }
        Ok(())
    }
}
