//! The host's side of `kernels/styles/channels.cl`.

use super::params::{Bound, Channel, Channels};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources};
use anyhow::Result;
use glam::Vec2;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

struct Pass {
    kernel: Kernel,
    channel: Channel,
    column: Buffer<u8>,
}

pub struct DeviceChannels {
    gpu: Gpu,
    color: Option<Pass>,
    size: Option<Pass>,
    palette: Buffer<u8>,
    size_factors: Vec2,
}

impl DeviceChannels {
    pub fn new(gpu: &Gpu, channels: &Channels) -> Result<Self> {
        let program = gpu.program(&sources!("gpu/vertex", "styles/channels"), &[])?;
        let pass = |name, Bound { channel, column }: &Bound| -> Result<_> {
            Ok(Pass {
                kernel: program.kernel(name)?,
                channel: *channel,
                column: gpu.upload(column)?,
            })
        };
        Ok(Self {
            gpu: gpu.clone(),
            color: channels.color.as_ref().map(|bound| pass("bind_color", bound)).transpose()?,
            size: channels.size.as_ref().map(|bound| pass("bind_size", bound)).transpose()?,
            palette: gpu.upload(&channels.palette)?,
            size_factors: channels.size_factors,
        })
    }

    /// Enqueues the passes. If sizes are bound, `sizes` has a buffer for each of the vertices'.
    pub fn bind(&self, vertices: Vertices, sizes: &[&Buffer<u8>]) -> Result<()> {
        for (number, (buffer, first, part)) in vertices.parts(0..vertices.count).enumerate() {
            let (count, first) = (part.len() as u32, first as u32);
            let run = |pass: &Pass, own: &[Arg]| {
                let common = [
                    Arg::buffer(buffer),
                    Arg::value(&count),
                    Arg::value(&first),
                    Arg::value(&pass.channel),
                    Arg::buffer(&pass.column),
                ];
                self.gpu.run(&pass.kernel, part.len(), &[&common, own].concat())
            };
            if let Some(pass) = &self.color {
                run(pass, &[Arg::buffer(&self.palette)])?;
            }
            if let Some(pass) = &self.size {
                run(pass, &[Arg::value(&self.size_factors), Arg::buffer(sizes[number])])?;
            }
        }
        Ok(())
    }
}
