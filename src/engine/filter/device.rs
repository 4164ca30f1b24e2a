//! The host's side of `kernels/engine/filter.cl`.

use crate::gpu::texels::{Access, Texels};
use crate::gpu::{Gpu, sources};
use crate::scene::Filter;
use anyhow::Result;
use ocl_share::{Arg, Kernel};

pub struct FilterKernel {
    kernel: Kernel,
    gpu: Gpu,
}

impl FilterKernel {
    pub fn new(gpu: &Gpu, filter: Filter, access: Access) -> Result<Self> {
        let defines =
            [("EDGES", Filter::Edges), ("BLUR", Filter::Blur), ("SHARPEN", Filter::Sharpen)]
                .map(|(name, named)| (name, usize::from(named == filter)));
        let [file] = sources!("engine/filter");
        let kernel = gpu.program(&[access.source(), file], &defines)?.kernel("filter_picture")?;
        Ok(Self { kernel, gpu: gpu.clone() })
    }

    /// Both pictures are RGBA8, of this size.
    pub fn run(&self, frame: Texels, filtered: Texels, (width, height): (u32, u32)) -> Result<()> {
        let size = [width, height];
        let arguments = [frame.argument(), filtered.argument(), Arg::value(&size)];
        self.gpu.run(&self.kernel, width as usize * height as usize, &arguments)
    }
}
