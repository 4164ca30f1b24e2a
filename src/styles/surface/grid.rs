//! The grid that holds the liquid; `kernels/styles/surface/grid.cl` says how it is used.

use crate::scene::{Layer, Scene};
use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

/// A voxel's side in particle spacings, where memory allows.
const VOXEL: f32 = 1.25;
/// The room over a tank for liquid that is thrown out of its top, as a share of its height.
const HEADROOM: f32 = 0.8;
/// A node is in two buffers of four bytes, and the bricks add less than one byte.
pub const BYTES_PER_PARTICLE: u64 = 8 * NODES_PER_PARTICLE + 1;
/// A tank that would need more nodes than these gets larger voxels.
const NODES_PER_PARTICLE: u64 = 7;
/// The nodes that any count may have, so that a little liquid in a large tank keeps its shape.
const SPARE_NODES_ON_GPU: u64 = 1 << 22;
const SPARE_NODES_ON_CPU: u64 = 1 << 19;
/// Kernels index nodes with an `int`.
const MOST_NODES: u64 = 1 << 30;

// These are as in the kernels.
const BORDER: i32 = 2;
const BRICK: i32 = 4;
const FULL_COUNTS: f32 = 4096.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Grid {
    pub low: Vec3,
    pub voxel: f32,
    pub high: Vec3,
    pub spacing: f32,
    pub scale: Vec3,
    pub counts: f32,
    pub nodes: IVec3,
    pub node_count: i32,
    pub bricks: IVec3,
    pub brick_count: i32,
}

impl Grid {
    /// It fills the layer's tank. Without one it is a cube as wide as the layer, which stands on
    /// the ground or, with none, surrounds the camera's target. `most_bytes` is for one buffer.
    pub fn new(scene: &Scene, layer: &Layer, is_gpu: bool, most_bytes: u64) -> Self {
        let (settings, extent) = (layer.model.settings(), layer.look.extent);
        let standing = Vec3::Z * (scene.look.ground_level + 0.5 * extent);
        let centre = if scene.look.ground > 0.0 { standing } else { scene.camera.target };
        let with_headroom =
            |[low, high]: [Vec3; 2]| [low, high.with_z(high.z + HEADROOM * (high.z - low.z))];
        let corners =
            settings.tank().map_or([centre - 0.5 * extent, centre + 0.5 * extent], with_headroom);
        let unless_solid = || 0.15 * extent / (layer.count() as f32).cbrt();
        let radius = settings.radius(layer.count()).unwrap_or_else(unless_solid);
        let spare = if is_gpu { SPARE_NODES_ON_GPU } else { SPARE_NODES_ON_CPU };
        let most_nodes = (NODES_PER_PARTICLE * layer.particles).max(spare);
        let spacing = 2.0 * radius * layer.look.size.max(0.1);
        Self::filling(corners, spacing, most_nodes.min(MOST_NODES).min(most_bytes / 4))
    }

    fn filling([low, high]: [Vec3; 2], spacing: f32, most_nodes: u64) -> Self {
        let sides = (high - low).max(Vec3::splat(f32::MIN_POSITIVE));
        let voxels_of = |voxel: f32| (sides / voxel).round().clamp(Vec3::ONE, Vec3::splat(1e6));
        let nodes_of =
            |voxel| (voxels_of(voxel).as_dvec3() + f64::from(2 * BORDER)).element_product();
        let mut voxel = (VOXEL * spacing).max(1e-6 * sides.max_element()).max(1e-30);
        while nodes_of(voxel) > most_nodes.max(125) as f64 {
            voxel *= 1.02;
        }
        // Voxels are stretched a little, so that a whole number of them fits along each side.
        let (scale, nodes) = (voxels_of(voxel) / sides, voxels_of(voxel).as_ivec3() + 2 * BORDER);
        let bricks = (nodes + BRICK - 2) / BRICK;
        let counts = FULL_COUNTS * (scale * spacing).element_product();
        Self {
            low,
            voxel,
            high,
            spacing,
            scale,
            counts: counts.clamp(8.0, FULL_COUNTS),
            nodes,
            node_count: nodes.element_product(),
            bricks,
            brick_count: bricks.element_product(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn any_tank_fits_its_memory_and_is_covered_by_bricks() {
        let mut random = Random::new(3, 0, 0);
        for _ in 0..500 {
            let mut length = || 10f32.powf(10.0 * random.unit() - 4.0);
            let (sides, spacing) = (Vec3::new(length(), length(), length()), length());
            let grid = Grid::filling([Vec3::ZERO, sides], spacing, 28_000_000);
            let bytes = 8 * grid.node_count as u64 + 2 * grid.brick_count as u64;
            assert!(bytes <= 4_000_000 * BYTES_PER_PARTICLE, "{grid:?}");
            assert!((grid.bricks * BRICK).cmpge(grid.nodes - 1).all(), "{grid:?}");
            assert!(grid.scale.is_finite() && grid.nodes.min_element() > 2 * BORDER, "{grid:?}");
        }
    }
}
