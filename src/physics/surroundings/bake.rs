//! Bakes a closed mesh into a grid of signed distances.

use super::bvh::{Bounds, Bvh, Triangle};
use crate::formats::mesh::Mesh;
use crate::random::Random;
use glam::{I64Vec2, UVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

/// Cells along the longest side of a mesh that has no thin walls.
const USUAL_CELLS: f32 = 96.0;
/// The most nodes in a grid, which then takes 64 MiB.
pub const MAX_NODES: usize = 1 << 24;
/// Cells across the thinnest wall: what the grid aims for, and the least that collisions need.
const WALL_CELLS: f32 = 2.5;
const LEAST_WALL_CELLS: f32 = 2.0;
/// Cells of empty space around the mesh.
const MARGIN: f32 = 3.0;
/// The spacing, in cells, of the coarsest nodes, all of which are measured exactly.
const COARSEST: u32 = 8;

/// Signed distances to a mesh, negative inside it.
#[derive(Debug)]
pub struct DistanceGrid {
    /// The first node, and the spacing of nodes, in the mesh's units.
    pub origin: Vec3,
    pub cell: f32,
    pub nodes: UVec3,
    /// In cells, with x varying fastest. They are exact within about two cells of the surface.
    pub distances: Vec<f32>,
    /// How far the surface was moved outwards, in the mesh's units, because a wall was too thin
    /// for the finest grid.
    pub thickening: f32,
}

/// Grids are large and never change, so each equals only itself.
impl PartialEq for DistanceGrid {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl DistanceGrid {
    /// The cells are as small as the thinnest wall needs, within a limit on the count of nodes.
    pub fn bake(mesh: &Mesh, max_nodes: usize) -> Self {
        let (low, high) = mesh.bounds();
        let size = high - low;
        // The tree is built in a unit cube, so that no product of lengths overflows.
        let unit = size.max_element();
        let corners = |&it: &[u32; 3]| mesh.corners(it).map(|corner| (corner - low) / unit);
        let tree = Bvh::new(mesh.triangles.iter().map(corners).collect());

        let wall = thinnest_wall(&tree);
        let mut cell = (wall / WALL_CELLS).clamp(1.0 / 4096.0, 1.0 / USUAL_CELLS);
        let nodes_for = |cell: f32| {
            let cells = (size / unit / cell + 2.0 * MARGIN).ceil().as_uvec3();
            cells.map(|cells| cells.next_multiple_of(COARSEST)) + 1
        };
        while nodes_for(cell).as_u64vec3().element_product() > max_nodes as u64 {
            cell *= 1.02;
        }
        let nodes = nodes_for(cell);
        let origin = 0.5 * (size / unit - (nodes - 1).as_vec3() * cell);
        let lattice = Lattice { origin, cell, nodes };

        let mut distances = unsigned_distances(&tree, &lattice, 1);
        let thickening = 0.5 * (LEAST_WALL_CELLS - wall / cell).max(0.0);
        distances.par_chunks_mut(nodes.x as usize).enumerate().for_each(|(row, distances)| {
            negate_inside(&tree, &lattice, row as u32, distances);
            distances.iter_mut().for_each(|distance| *distance -= thickening);
        });
        let cell = cell * unit;
        Self { origin: low + origin * unit, cell, nodes, distances, thickening: thickening * cell }
    }
}

struct Lattice {
    origin: Vec3,
    cell: f32,
    nodes: UVec3,
}

/// The distances, in cells, at every `stride`th node. Far from the surface they are interpolated
/// from a grid that is half as fine, so the work grows with the area and not the volume.
fn unsigned_distances(tree: &Bvh, lattice: &Lattice, stride: u32) -> Vec<f32> {
    let nodes = (lattice.nodes - 1) / stride + 1;
    let coarse = (stride < COARSEST).then(|| unsigned_distances(tree, lattice, 2 * stride));
    let (coarse_nodes, spacing) = (nodes / 2 + 1, stride as f32);
    let mut distances = vec![0.0; nodes.element_product() as usize];
    distances.par_chunks_mut(nodes.x as usize).enumerate().for_each(|(row, distances)| {
        let (y, z) = (row as u32 % nodes.y, row as u32 / nodes.y);
        let coarse_rows = [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(j, k)| (((z + k) / 2 * coarse_nodes.y + (y + j) / 2) * coarse_nodes.x) as usize);
        for (x, distance) in distances.iter_mut().enumerate() {
            let estimate = coarse.as_ref().map(|coarse| {
                let pairs =
                    coarse_rows.map(|row| coarse[row + x / 2] + coarse[row + x.div_ceil(2)]);
                pairs.iter().sum::<f32>() / 8.0
            });
            *distance = match estimate {
                Some(far) if far >= 3.0 * spacing => far,
                _ => {
                    let node = (UVec3::new(x as u32, y, z) * stride).as_vec3();
                    let limit = estimate.map_or(f32::INFINITY, |near| near + 2.0 * spacing);
                    let point = lattice.origin + node * lattice.cell;
                    tree.distance(point, limit * lattice.cell) / lattice.cell
                }
            };
        }
    });
    distances
}

/// Negates the distances of a row's nodes that have a winding number other than zero, so that
/// parts of a mesh may overlap.
fn negate_inside(tree: &Bvh, lattice: &Lattice, row: u32, distances: &mut [f32]) {
    let node = UVec3::new(0, row % lattice.nodes.y, row / lattice.nodes.y);
    let line = (lattice.origin + node.as_vec3() * lattice.cell).yz();
    // In whole numbers the test is exact, so a line through an edge or a vertex crosses just one
    // of the triangles that meet there.
    let whole = |point: glam::Vec2| (point * (1 << 28) as f32).as_i64vec2();
    let side = |from: I64Vec2, to: I64Vec2| {
        let area = from.perp_dot(to);
        // A tie is settled as if the line were moved by a tiny step in y, and a tinier one in z.
        let sign = [area, from.y - to.y, to.x - from.x].into_iter().find(|&it| it != 0);
        (area as f64, sign.unwrap_or(0).signum())
    };
    let mut changes = vec![0; distances.len() + 1];
    let is_on_line = |it: &Bounds| {
        (it.low.yz() - 1e-6).cmple(line).all() && (it.high.yz() + 1e-6).cmpge(line).all()
    };
    tree.visit(&is_on_line, &mut |corners| {
        let [a, b, c] = corners.map(|corner| whole(corner.yz()) - whole(line));
        let [(u, facing), (v, second), (w, third)] = [side(b, c), side(c, a), side(a, b)];
        if facing != 0 && facing == second && facing == third {
            let [ax, bx, cx] = corners.map(|corner| f64::from(corner.x));
            let x = ((u * ax + v * bx + w * cx) / (u + v + w)) as f32;
            let next_node = ((x - lattice.origin.x) / lattice.cell).ceil() as usize;
            changes[next_node.min(distances.len())] += facing;
        }
    });
    let mut winding = 0;
    for (distance, change) in distances.iter_mut().zip(changes) {
        winding += change;
        if winding != 0 {
            *distance = -*distance;
        }
    }
}

/// The thickness of the thinnest wall that has more than about a thousandth of the area.
/// It is measured with rays sent inwards from points spread evenly over the surface.
fn thinnest_wall(tree: &Bvh) -> f32 {
    const RAYS: usize = 4096;
    let area = |&[a, b, c]: &Triangle| f64::from((b - a).cross(c - a).length());
    let running_areas = tree.triangles.iter().scan(0.0, |sum, triangle| {
        *sum += area(triangle);
        Some(*sum)
    });
    let running_areas: Vec<f64> = running_areas.collect();
    let total = running_areas[running_areas.len() - 1];
    let thicknesses = (0..RAYS).into_par_iter().map(|ray| {
        let wanted = total * (ray as f64 + 0.5) / RAYS as f64;
        let [a, b, c] = tree.triangles[running_areas.partition_point(|&sum| sum < wanted)];
        let mut random = Random::new(0, ray as u32, 0);
        let start = a.lerp(b.lerp(c, random.unit()), random.unit().sqrt());
        thickness(tree, start, (c - a).cross(b - a).normalize_or_zero())
    });
    let mut thicknesses: Vec<f32> = thicknesses.collect();
    *thicknesses.select_nth_unstable_by(RAYS / 1000, f32::total_cmp).1
}

/// How far a ray goes before it leaves through a face that is about parallel to the one that it
/// came in by. A wedge does not count as a wall, since it is thin only at its edge.
fn thickness(tree: &Bvh, start: Vec3, inwards: Vec3) -> f32 {
    // Thicker walls need no finer grid than the usual one.
    let longest = WALL_CELLS / USUAL_CELLS;
    let end = start + inwards * longest;
    let is_near =
        |it: &Bounds| it.low.cmple(start.max(end)).all() && it.high.cmpge(start.min(end)).all();
    let mut least = longest;
    tree.visit(&is_near, &mut |&[a, b, c]| {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let along = (a - start).dot(normal) / inwards.dot(normal);
        let hit = start + inwards * along;
        let is_within = |(from, to): (Vec3, Vec3)| (to - from).cross(hit - from).dot(normal) >= 0.0;
        // Where two parts touch, faces coincide.
        if inwards.dot(normal) > 0.9
            && along > 1e-5
            && [(a, b), (b, c), (c, a)].into_iter().all(is_within)
        {
            least = least.min(along);
        }
    });
    least
}
