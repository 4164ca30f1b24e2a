//! The host's side of the kernels that turn the field into a picture.

use super::field::{Field, Particles};
use super::grid::Grid;
use super::optics::{Optics, map_texels};
use super::solids::DeviceSolids;
use crate::gpu::{Buffer, Gpu};
use crate::render::solids::to_sun;
use anyhow::Result;
use glam::{IVec2, Vec4};
use ocl_share::{Arg, Kernel};

/// Rays go in square tiles with this side, as in `place_in_tiles`.
const TILE: usize = 8;
/// The step in lightness, from 0 to 1, at which a pixel gets more rays.
const EDGE_CONTRAST: f32 = 0.1;

/// Four half floats.
type Halves = [u16; 4];

/// What the kernels are given in one frame.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub grid: &'a Grid,
    pub optics: &'a Optics,
    pub field: &'a Field,
    pub solids: &'a DeviceSolids,
    pub particles: &'a Particles<'a>,
}

pub struct Picture {
    pub size: (u32, u32),
    pub sky_side: i32,
    /// Empty in a scene that needs none.
    pub backdrop: Buffer<Vec4>,
    sky: Buffer<Halves>,
    sun_sums: Buffer<u32>,
    sunlight: Buffer<Halves>,
    light: Buffer<Vec4>,
    first_depths: Buffer<f32>,
    edges: Buffer<u32>,
    /// These two are zeros between frames.
    spray_sums: Buffer<[u32; 2]>,
    extra_sums: Buffer<[u32; 4]>,
    sun_rays: Kernel,
    soften: Kernel,
    trace: Kernel,
    find_edges: Kernel,
    spray: Kernel,
    resolve: Kernel,
    gpu: Gpu,
}

impl Picture {
    /// It has a pixel for each ray.
    pub fn new(gpu: &Gpu, size: (u32, u32), has_backdrop: bool) -> Result<Self> {
        let (program, pixels) = (super::program(gpu)?, size.0 as usize * size.1 as usize);
        let sky_side = size.1.clamp(8, if gpu.device().is_gpu { 2048 } else { 512 }) as i32;
        let sky = Buffer::zeroed(gpu, (sky_side * sky_side) as usize)?;
        let to_sun = to_sun().extend(0.0);
        let arguments = [Arg::value(&sky_side), Arg::value(&to_sun), sky.argument()];
        gpu.run(&program.kernel("surface_sky")?, sky.len(), &arguments)?;
        Ok(Self {
            size,
            sky_side,
            backdrop: Buffer::zeroed(gpu, if has_backdrop { pixels } else { 0 })?,
            sky,
            sun_sums: Buffer::zeroed(gpu, 8 * map_texels(pixels))?,
            sunlight: Buffer::zeroed(gpu, 2 * map_texels(pixels))?,
            light: Buffer::zeroed(gpu, pixels)?,
            first_depths: Buffer::zeroed(gpu, pixels)?,
            edges: Buffer::zeroed(gpu, 1 + pixels)?,
            spray_sums: Buffer::zeroed(gpu, pixels)?,
            extra_sums: Buffer::zeroed(gpu, pixels)?,
            sun_rays: program.kernel("surface_sun_rays")?,
            soften: program.kernel("surface_soften")?,
            trace: program.kernel("surface_trace")?,
            find_edges: program.kernel("surface_find_edges")?,
            spray: program.kernel("surface_spray")?,
            resolve: program.kernel("surface_resolve")?,
            gpu: gpu.clone(),
        })
    }

    fn dimensions(&self) -> IVec2 {
        IVec2::new(self.size.0 as i32, self.size.1 as i32)
    }

    /// Enqueues a work item for each place of a rectangle, a tile to a group.
    fn run_tiles(&self, kernel: &Kernel, size: IVec2, arguments: &[Arg]) -> Result<()> {
        let items = size.to_array().map(|side| (side as usize).next_multiple_of(TILE));
        let group = self.gpu.group_size(kernel, TILE * TILE);
        self.gpu.run_groups(kernel, items[0] * items[1] / group, group, arguments)
    }

    /// Enqueues the map of shadows and caustics.
    pub fn cast_sunlight(&self, world: World) -> Result<()> {
        let World { grid, optics, field, .. } = world;
        let ([solids, meshes], size) = (world.solids.arguments(), optics.map_size);
        let (shares, sums) = (field.shares.argument(), self.sun_sums.argument());
        field.zero(&self.sun_sums, 8 * size.element_product() as usize)?;
        let [grid, optics] = [Arg::value(grid), Arg::value(optics)];
        let arguments = [grid, optics, shares, field.clearances.argument(), solids, meshes, sums];
        self.run_tiles(&self.sun_rays, size, &arguments)?;
        let texels = 2 * size.element_product() as usize;
        self.gpu.run(&self.soften, texels, &[sums, Arg::value(&size), self.sunlight.argument()])
    }

    /// Enqueues a ray for each pixel or, after that, `extra_rays` more for each one at an edge.
    pub fn trace(&self, world: World, extra_rays: u32) -> Result<()> {
        let (size, [solids, meshes]) = (self.dimensions(), world.solids.arguments());
        let (light, edges) = (self.light.argument(), self.edges.argument());
        if extra_rays > 0 {
            let contrast = EDGE_CONTRAST * (3.0 / extra_rays as f32).sqrt().min(1.0);
            world.field.zero(&self.edges, 1)?;
            let arguments = [light, Arg::value(&size), Arg::value(&contrast), edges];
            self.run_tiles(&self.find_edges, size, &arguments)?;
        }
        let arguments = [
            Arg::value(world.grid),
            Arg::value(world.optics),
            Arg::value(&world.particles.projection),
            world.field.shares.argument(),
            world.field.clearances.argument(),
            solids,
            meshes,
            self.sky.argument(),
            self.sunlight.argument(),
            self.backdrop.argument(),
            edges,
            Arg::value(&extra_rays),
            light,
            self.first_depths.argument(),
            self.extra_sums.argument(),
        ];
        self.run_tiles(&self.trace, size, &arguments)
    }

    /// Enqueues the spray and the bubbles.
    pub fn add_spray(&self, world: World) -> Result<()> {
        let more = [
            Arg::value(world.optics),
            world.field.shares.argument(),
            self.first_depths.argument(),
            self.spray_sums.argument(),
        ];
        world.particles.run(&self.gpu, &self.spray, world.grid, &more)
    }

    /// Enqueues the writing of the finished picture, as RGBA16F.
    pub fn resolve(&self, optics: &Optics, texels: &ocl::Buffer<u8>) -> Result<()> {
        let (count, sums) = (self.light.len() as u32, self.spray_sums.argument());
        let arguments = [
            self.light.argument(),
            self.extra_sums.argument(),
            sums,
            Arg::value(&count),
            Arg::value(optics),
            Arg::buffer(texels),
        ];
        self.gpu.run(&self.resolve, self.light.len(), &arguments)
    }
}
