//! The host's side of the kernels in `kernels/splat`.

use super::dust::Dust;
use crate::gpu::{Gpu, sources};
use crate::view::{Projection, View};
use anyhow::Result;
use glam::Vec4;
use ocl::Buffer;
use ocl_share::{Arg, Kernel};

/// The most pixels in a work group's cache: 32 KiB.
const MOST_SLOTS: usize = 2048;
const GROUP_SIZE: usize = 256;

/// What the splat's kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    pub spots: usize,
    pub is_occluded: bool,
}

impl Variant {
    pub fn of(view: &View) -> Self {
        Self { spots: view.spots, is_occluded: view.is_occluded }
    }

    /// The macros that `splat.cl` needs.
    pub fn defines(self, gpu: &Gpu) -> [(&'static str, usize); 3] {
        // A slot takes 16 bytes. Drivers keep a little local memory for themselves.
        let room = (gpu.device().local_memory as usize).saturating_sub(256) / 16;
        let slots = 1 << room.clamp(1, MOST_SLOTS).ilog2();
        [("SLOTS", slots), ("SPOTS", self.spots), ("OCCLUDED", self.is_occluded.into())]
    }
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

/// What a kernel needs to add to the image.
#[derive(Clone)]
pub struct Target {
    pub variant: Variant,
    projection: Projection,
    colors: Buffer<u8>,
    pub counters: Buffer<u8>,
    /// Four floats for each pixel, if the variant is occluded.
    pub occlusion: Buffer<u8>,
}

impl Target {
    /// Whether colour follows neither speed nor curves over life.
    pub fn has_plain_colors(&self) -> bool {
        self.projection.tone_per_speed == 0.0 && self.projection.has_life_curves == 0
    }

    /// The arguments that every splatting kernel ends with.
    pub fn arguments(&self) -> [Arg<'_>; 4] {
        let [colors, counters, occlusion] =
            [&self.colors, &self.counters, &self.occlusion].map(Arg::buffer);
        [Arg::value(&self.projection), colors, counters, occlusion]
    }
}

/// An image of counted light.
pub struct Splat {
    gpu: Gpu,
    pub target: Target,
    /// What `target.colors` holds.
    tables: Vec<Vec4>,
    add: Kernel,
    resolve: Kernel,
    dust: Dust,
    /// The dust's sums, and the map that is made of them. Both grow when there is dust.
    dust_maps: [Buffer<u8>; 2],
    gather_dust: Kernel,
    smooth_dust: Kernel,
}

impl Splat {
    pub fn new(gpu: &Gpu, view: &View) -> Result<Self> {
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "gpu/body",
            "gpu/projection",
            "splat/splat",
            "splat/dust",
            "splat/image"
        );
        let variant = Variant::of(view);
        let program = gpu.program(&files, &variant.defines(gpu))?;
        let target = Target {
            variant,
            projection: view.projection,
            colors: gpu.upload(&view.tables())?,
            counters: gpu.buffer::<[u32; 4]>(view.pixels())?,
            occlusion: gpu.buffer::<[f32; 4]>(if view.is_occluded { view.pixels() } else { 0 })?,
        };
        gpu.clear(&target.counters)?;
        let (add, resolve) = (program.kernel("splat_vertices")?, program.kernel("splat_resolve")?);
        Ok(Self {
            gpu: gpu.clone(),
            target,
            tables: view.tables(),
            add,
            resolve,
            dust: Dust::default(),
            dust_maps: [gpu.buffer::<[u32; 4]>(0)?, gpu.buffer::<[f32; 4]>(0)?],
            gather_dust: program.kernel("dust_gather")?,
            smooth_dust: program.kernel("dust_smooth")?,
        })
    }

    /// Whether it can draw this view.
    pub fn suits(&self, view: &View) -> bool {
        let Projection { width, height, .. } = self.target.projection;
        ((width, height), self.target.variant) == (view.size(), Variant::of(view))
    }

    /// Gets ready for a view that it suits.
    pub fn prepare(&mut self, view: &View) -> Result<()> {
        let tables = view.tables();
        if self.tables != tables {
            self.gpu.write(&self.target.colors, 0, &tables)?;
        }
        (self.tables, self.target.projection) = (tables, view.projection);
        Ok(())
    }

    /// Maps the dust among the vertices. It dims those that are added afterwards.
    pub fn map_dust(&mut self, dust: Dust, vertices: &[(&Buffer<u8>, usize)]) -> Result<()> {
        let (gpu, cells) = (&self.gpu, dust.cells());
        self.dust = dust;
        if cells == 0 {
            return Ok(());
        }
        if self.dust_maps[0].len() < cells * size_of::<[u32; 4]>() {
            self.dust_maps = [gpu.buffer::<[u32; 4]>(cells)?, gpu.buffer::<[f32; 4]>(cells)?];
        }
        gpu.clear(&self.dust_maps[0])?;
        let [sums, map] = self.dust_maps.each_ref().map(Arg::buffer);
        let (projection, dust) = (Arg::value(&self.target.projection), Arg::value(&dust));
        for &(buffer, items) in vertices {
            let count = items as u32;
            let arguments = [Arg::buffer(buffer), Arg::value(&count), projection, dust, sums];
            gpu.run(&self.gather_dust, items, &arguments)?;
        }
        gpu.run(&self.smooth_dust, cells, &[sums, dust, map])
    }

    pub fn add_vertices(&self, vertices: &Buffer<u8>, count: usize) -> Result<()> {
        let (shares, count) = (Shares::new(&self.gpu, &self.add, count), count as u32);
        let own = [Arg::buffer(vertices), Arg::value(&count), Arg::value(&shares.rounds)];
        let dust = [Arg::value(&self.dust), Arg::buffer(&self.dust_maps[1])];
        let arguments = [&own[..], &dust, &self.target.arguments()].concat();
        self.gpu.run_groups(&self.add, shares.groups, shares.group_size, &arguments)
    }

    /// Writes the picture so far as RGBA16F. The counters are zeroed for the next.
    pub fn resolve(&self, view: &View, texels: &Buffer<u8>) -> Result<()> {
        let (pixels, scale) = (view.pixels() as u32, view.light_per_count());
        let arguments = [
            Arg::buffer(&self.target.counters),
            Arg::value(&pixels),
            Arg::value(&scale),
            Arg::buffer(texels),
        ];
        self.gpu.run(&self.resolve, view.pixels(), &arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::Dust;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;
    use crate::view::Projection;

    #[test]
    fn the_structs_have_the_kernels_layout() {
        let layouts = [
            layout!(Projection = "Projection" {
                to_x, to_y, to_depth, width, height, near, lead, dt, streak, fade, tone_base,
                tone_per_level, tone_per_speed, ortho_depth, has_life_curves,
            }),
            layout!(Dust = "Dust" { columns, rows, cells_per_pixel, opacity, nearest, levels_per_depth }),
        ];
        let files = sources!(
            "gpu/vertex",
            "gpu/random",
            "physics/pointer",
            "gpu/body",
            "gpu/projection",
            "splat/splat",
            "splat/dust"
        );
        check(&files, &[("SLOTS", 2), ("SPOTS", 1), ("OCCLUDED", 0)], &layouts).unwrap();
    }
}
