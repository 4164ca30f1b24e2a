//! The host's side of `kernels/splat/splat.cl` and `kernels/splat/image.cl`.

use crate::gpu::{Gpu, sources};
use crate::plan::view::{self, View};
use anyhow::Result;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

/// The most pixels in a work group's cache: 32 KiB.
const MOST_SLOTS: usize = 2048;
const GROUP_SIZE: usize = 256;

/// The macros that `splat.cl` needs.
pub fn defines(gpu: &Gpu, spots: usize) -> [(&'static str, usize); 2] {
    // A slot takes 16 bytes. Drivers keep a little local memory for themselves.
    let room = (gpu.device().local_memory as usize).saturating_sub(256) / 16;
    [("SLOTS", 1 << room.clamp(1, MOST_SLOTS).ilog2()), ("SPOTS", spots)]
}

/// How a splatting kernel's items are shared out.
pub struct Shares {
    pub groups: usize,
    pub group_size: usize,
    /// Items for each work item.
    pub rounds: u32,
}

impl Shares {
    /// The more items a group takes, the better its cache pays, so long as the device stays full.
    pub fn new(gpu: &Gpu, kernel: &Kernel, items: usize) -> Self {
        let group_size = gpu.group_size(kernel, GROUP_SIZE);
        let to_fill_device = group_size * gpu.device().compute_units.max(1) * 16;
        let rounds = (items / to_fill_device).clamp(4, 16);
        Self { groups: items.div_ceil(group_size * rounds), group_size, rounds: rounds as u32 }
    }
}

/// An image of counted light.
pub struct Splat {
    gpu: Gpu,
    pub counters: Buffer<u8>,
    pub colors: Buffer<u8>,
    palette: Option<usize>,
    spots: usize,
    add: Kernel,
    resolve: Kernel,
}

impl Splat {
    pub fn new(gpu: &Gpu, view: &View) -> Result<Self> {
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "physics/stream/body",
            "splat/splat",
            "splat/image"
        );
        let program = gpu.program(&files, &defines(gpu, view.spots))?;
        let counters = gpu.buffer::<[u32; 4]>(view.pixels())?;
        gpu.clear(&counters)?;
        Ok(Self {
            gpu: gpu.clone(),
            counters,
            colors: gpu.upload(&view::colors(view.palette))?,
            palette: view.palette,
            spots: view.spots,
            add: program.kernel("splat_vertices")?,
            resolve: program.kernel("splat_resolve")?,
        })
    }

    /// Gets ready for a frame of the same size.
    pub fn prepare(&mut self, view: &View) -> Result<()> {
        if (self.palette, self.spots) != (view.palette, view.spots) {
            *self = Self::new(&self.gpu, view)?;
        }
        Ok(())
    }

    pub fn add_vertices(&self, vertices: &Buffer<u8>, count: usize, view: &View) -> Result<()> {
        let (shares, count) = (Shares::new(&self.gpu, &self.add, count), count as u32);
        let arguments = [
            Arg::buffer(vertices),
            Arg::value(&count),
            Arg::value(&shares.rounds),
            Arg::value(&view.lens),
            Arg::buffer(&self.colors),
            Arg::buffer(&self.counters),
        ];
        self.gpu.run_groups(&self.add, shares.groups, shares.group_size, &arguments)
    }

    /// Writes the picture so far as RGBA16F. The counters are zeroed for the next.
    pub fn resolve(&self, view: &View, texels: &Buffer<u8>) -> Result<()> {
        let (pixels, scale) = (view.pixels() as u32, view.light_per_count());
        let arguments = [
            Arg::buffer(&self.counters),
            Arg::value(&pixels),
            Arg::value(&scale),
            Arg::buffer(texels),
        ];
        self.gpu.run(&self.resolve, view.pixels(), &arguments)
    }
}
