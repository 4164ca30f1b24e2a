//! The host's side of `kernels/engine/sky.cl`.

use crate::gpu::texels::{Access, Texels};
use crate::gpu::{Gpu, sources};
use anyhow::Result;
use ocl_share::{Arg, Kernel};

pub struct SkyKernels {
    nebula: Kernel,
    stars: Kernel,
    gpu: Gpu,
}

impl SkyKernels {
    pub fn new(gpu: &Gpu, access: Access) -> Result<Self> {
        let [random, sky] = sources!("gpu/random", "engine/sky");
        let program = gpu.program(&[access.source(), random, sky], &[])?;
        let (nebula, stars) = (program.kernel("sky_nebula")?, program.kernel("sky_stars")?);
        Ok(Self { nebula, stars, gpu: gpu.clone() })
    }

    /// Writes RGBA16F. A staged cube map is the same buffer for every face.
    pub fn nebula(&self, faces: &[Texels], side: u32, seed: u32) -> Result<()> {
        self.run(&self.nebula, faces, side, seed)
    }

    /// Writes RGBA32F.
    pub fn stars(&self, faces: &[Texels], side: u32, seed: u32) -> Result<()> {
        self.run(&self.stars, faces, side, seed)
    }

    fn run(&self, kernel: &Kernel, faces: &[Texels], side: u32, seed: u32) -> Result<()> {
        faces.iter().zip(0u32..).try_for_each(|(target, face)| {
            let arguments =
                [target.argument(), Arg::value(&face), Arg::value(&side), Arg::value(&seed)];
            self.gpu.run(kernel, (side * side) as usize, &arguments)
        })
    }
}
