//! The scene's solids on a device, for `kernels/styles/surface/solids.cl`.

use super::mesh::{self, Unit};
use crate::gpu::{Buffer, Gpu};
use crate::render::solids::Triangles;
use crate::scene::solid::{Material, Shape};
use crate::styles::StandingSolid;
use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec4};
use ocl_share::Arg;
use std::sync::Arc;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct DrawnSolid {
    pub position: Vec4,
    pub x_axis: Vec4,
    pub y_axis: Vec4,
    pub z_axis: Vec4,
    pub half_size: Vec4,
    pub color: Vec4,
    pub origin: Vec3,
    pub cell: f32,
    pub nodes: UVec3,
    pub first: u32,
    pub shape: u32,
    pub material: u32,
    pub tree: u32,
    pub tree_end: u32,
}

/// What a solid has in the buffer of meshes, and the centre and half sides of its triangles.
#[derive(Clone, Copy)]
struct Stored {
    places: DrawnSolid,
    bounds: Option<(Vec3, Vec3)>,
}

pub struct DeviceSolids {
    solids: Vec<StandingSolid>,
    stored: Vec<Stored>,
    drawn: Vec<DrawnSolid>,
    all: Buffer<DrawnSolid>,
    meshes: Buffer<Unit>,
}

/// Whether two solids have the same triangles and distances, wherever they stand.
fn same_form(a: &StandingSolid, b: &StandingSolid) -> bool {
    a.solid.shape == b.solid.shape
        && a.triangles.as_ref().map(Arc::as_ptr) == b.triangles.as_ref().map(Arc::as_ptr)
        && (&a.solid.profile, a.solid.thickness) == (&b.solid.profile, b.solid.thickness)
}

/// Appends a mesh's or a lathe's triangles, and what its distances are worked out from.
fn store(standing: &StandingSolid, units: &mut Vec<Unit>) -> Stored {
    let (solid, mut places) = (&standing.solid, DrawnSolid::zeroed());
    let lathe =
        (solid.shape == Shape::Lathe).then(|| Triangles::of_lathe(&solid.profile, solid.thickness));
    let Some(triangles) = lathe.as_ref().or(standing.triangles.as_deref()) else {
        return Stored { places, bounds: None };
    };
    places.tree = units.len() as u32;
    units.extend(mesh::hierarchy(triangles));
    (places.tree_end, places.first) = (units.len() as u32, 4 * units.len() as u32);
    let numbers: &[u32] = match &standing.grid {
        Some(grid) => {
            (places.origin, places.cell, places.nodes) = (grid.origin, grid.cell, grid.nodes);
            bytemuck::cast_slice(&grid.distances)
        }
        None => {
            (places.cell, places.nodes.x) = (0.5 * solid.thickness, solid.profile.len() as u32);
            bytemuck::cast_slice(&solid.profile)
        }
    };
    let padded = |some: &[u32]| std::array::from_fn(|index| some.get(index).copied().unwrap_or(0));
    units.extend(numbers.chunks(4).map::<Unit, _>(padded));
    Stored { places, bounds: Some(triangles.bounds()) }
}

impl DeviceSolids {
    /// This is slow for a large mesh. [`DeviceSolids::place`] follows it.
    pub fn new(gpu: &Gpu, solids: Vec<StandingSolid>) -> Result<Self> {
        let (mut units, mut stored) = (Vec::new(), Vec::<Stored>::new());
        for (index, solid) in solids.iter().enumerate() {
            let earlier = solids[..index].iter().position(|other| same_form(solid, other));
            stored.push(earlier.map_or_else(|| store(solid, &mut units), |index| stored[index]));
        }
        let meshes = Buffer::from_slice(gpu, &units);
        Ok(Self {
            all: Buffer::zeroed(gpu, solids.len())?,
            meshes: meshes.context("the device has no room for the meshes; simplify them")?,
            drawn: Vec::new(),
            solids,
            stored,
        })
    }

    /// Whether these solids differ only in what [`DeviceSolids::place`] sets.
    pub fn suits(&self, solids: &[StandingSolid]) -> bool {
        self.solids.len() == solids.len()
            && self.solids.iter().zip(solids).all(|(a, b)| same_form(a, b))
    }

    /// Sets the solids' places, sizes and materials.
    pub fn place(&mut self, gpu: &Gpu, solids: &[StandingSolid]) -> Result<()> {
        let draw = |(StandingSolid { solid, .. }, stored): (&StandingSolid, &Stored)| {
            let axes = solid.orientation();
            let is_glass = solid.material == Material::Glass;
            DrawnSolid {
                position: solid.position.extend(0.0),
                x_axis: axes.x_axis.extend(0.0),
                y_axis: axes.y_axis.extend(0.0),
                z_axis: axes.z_axis.extend(0.0),
                half_size: solid.stretch().extend(0.0),
                color: if is_glass { solid.absorption() } else { solid.color }.extend(0.0),
                shape: solid.shape as u32,
                material: solid.material as u32,
                ..stored.places
            }
        };
        let drawn: Vec<_> = solids.iter().zip(&self.stored).map(draw).collect();
        if drawn != self.drawn {
            gpu.write(self.all.bytes(), 0, &drawn)?;
            self.drawn = drawn;
        }
        Ok(())
    }

    /// The low and high corner of a box around each solid that has an end, and whether it is glass.
    pub fn boxes(&self) -> impl Iterator<Item = ([Vec3; 2], bool)> {
        let bounded =
            self.drawn.iter().zip(&self.stored).filter(|(it, _)| it.shape != Shape::Plane as u32);
        bounded.map(|(it, stored)| {
            let (centre, half) = stored.bounds.unwrap_or((Vec3::ZERO, Vec3::ONE));
            let axes = glam::Mat3::from_cols(
                it.x_axis.truncate(),
                it.y_axis.truncate(),
                it.z_axis.truncate(),
            );
            let centre = it.position.truncate() + axes * (centre * it.half_size.truncate());
            let half = axes.abs() * (half * it.half_size.truncate());
            ([centre - half, centre + half], it.material == Material::Glass as u32)
        })
    }

    pub fn count(&self) -> i32 {
        self.all.len() as i32
    }

    /// The solids, and their meshes.
    pub fn arguments(&self) -> [Arg<'_>; 2] {
        [self.all.argument(), self.meshes.argument()]
    }
}
