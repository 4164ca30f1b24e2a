//! The parameters and the CPU reference of `kernels/physics/solids.cl`, which explains the method.

use super::DistanceGrid;
use crate::scene::solid::{Shape, Solid};
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};
use std::sync::Arc;

const MAX_MOVES: usize = 128;
const SKIN: f32 = 4e-6;

/// The kernel's `Solid`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SolidParameters {
    position: Vec3,
    bounce: f32,
    x_axis: Vec3,
    friction: f32,
    y_axis: Vec3,
    cell: f32,
    z_axis: Vec3,
    reach: f32,
    half_size: Vec3,
    padding: f32,
    nodes: UVec3,
    first: u32,
    shape: [u32; 4],
}

/// The nearest point of a solid.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// A unit vector, out of the solid.
    pub normal: Vec3,
    /// Negative inside.
    pub distance: f32,
}

impl Surface {
    fn towards(direction: Vec3, distance: f32) -> Self {
        Self { normal: direction.normalize_or(Vec3::Z), distance }
    }
}

/// A solid, ready for queries.
#[derive(Clone, Debug, PartialEq)]
struct Placed {
    parameters: SolidParameters,
    shape: Shape,
    grid: Option<Arc<DistanceGrid>>,
}

/// The solids that stop one layer's particles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Solids {
    placed: Vec<Placed>,
    /// Each grid once, in the order that they have on a device.
    pub(super) grids: Vec<Arc<DistanceGrid>>,
}

impl Solids {
    /// Adds a solid. A mesh comes with its grid.
    pub fn push(&mut self, solid: &Solid, grid: Option<Arc<DistanceGrid>>) {
        let axes = solid.orientation();
        let mut it = SolidParameters {
            position: solid.position,
            bounce: solid.bounce,
            x_axis: axes.x_axis,
            friction: solid.friction,
            y_axis: axes.y_axis,
            z_axis: axes.z_axis,
            half_size: solid.stretch(),
            shape: [solid.shape as u32; 4],
            ..Zeroable::zeroed()
        };
        if let Some(grid) = &grid {
            if !self.grids.iter().any(|known| Arc::ptr_eq(known, grid)) {
                self.grids.push(grid.clone());
            }
            let before = self.grids.iter().take_while(|known| !Arc::ptr_eq(known, grid));
            it.first = before.map(|known| known.distances.len() as u32).sum();
            it.position += axes * grid.origin * solid.scale;
            (it.cell, it.nodes) = (grid.cell * solid.scale, grid.nodes);
            it.half_size = 0.5 * it.cell * grid.nodes.as_vec3();
        }
        it.reach = it.position.length() + it.half_size.min_element();
        self.placed.push(Placed { parameters: it, shape: solid.shape, grid });
    }

    pub fn len(&self) -> usize {
        self.placed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.placed.is_empty()
    }

    /// A bit for each shape in use.
    pub(super) fn shapes(&self) -> usize {
        self.placed.iter().fold(0, |bits, solid| bits | 1 << solid.shape as usize)
    }

    pub(super) fn parameters(&self) -> Vec<SolidParameters> {
        self.placed.iter().map(|solid| solid.parameters).collect()
    }

    #[cfg(test)]
    pub fn nearest_surface(&self, position: Vec3) -> Surface {
        let surfaces = self.placed.iter().map(|solid| solid.surface(position));
        surfaces.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap()
    }

    /// Moves a ball, or a point if the radius is 0, at its velocity for a time.
    /// Returns its position and velocity.
    pub fn move_among(&self, mut p: Vec3, mut v: Vec3, radius: f32, mut time: f32) -> (Vec3, Vec3) {
        for _ in 0..MAX_MOVES {
            let speed = v.length();
            let (wanted, direction) = (speed * time, if speed > 0.0 { v / speed } else { v });
            let (mut path, mut is_clear, reach) = (wanted, true, p.length() + wanted);
            for solid in &self.placed {
                let surface = solid.surface(p);
                let (gap, skin) = (surface.distance - radius, solid.skin(reach));
                if 0.8 * gap > wanted + skin {
                    continue;
                }
                is_clear = false;
                let closing = -direction.dot(surface.normal);
                if solid.shape == Shape::Mesh {
                    path = path.min(solid.free_path_by_mesh(p, direction, radius, gap, wanted));
                } else if closing > 0.0 {
                    path = path.min((gap - 0.5 * skin).max(0.25 * skin) / closing);
                }
            }
            let taken = if path < wanted { path / speed } else { time };
            p += v * taken;
            time -= taken;
            if is_clear {
                break;
            }
            for solid in &self.placed {
                let surface = solid.surface(p);
                let depth = solid.skin(reach) + radius - surface.distance;
                if depth > 0.0 {
                    p += surface.normal * depth;
                    v = solid.rebound(v, surface.normal);
                }
            }
            if time <= 0.0 {
                break;
            }
        }
        (p, v)
    }
}

impl Placed {
    fn skin(&self, reach: f32) -> f32 {
        SKIN * (reach + self.parameters.reach)
    }

    fn surface(&self, position: Vec3) -> Surface {
        let it = &self.parameters;
        let offset = position - it.position;
        let p = Vec3::new(offset.dot(it.x_axis), offset.dot(it.y_axis), offset.dot(it.z_axis));
        let Surface { normal, distance } = match (self.shape, &self.grid) {
            (_, Some(grid)) => {
                let in_cells = grid_surface(p / it.cell, grid);
                Surface { distance: in_cells.distance * it.cell, ..in_cells }
            }
            (Shape::Box, _) => box_surface(p, it.half_size),
            (Shape::Sphere, _) => Surface::towards(p, p.length() - it.half_size.x),
            (Shape::Cylinder, _) => cylinder_surface(p, it.half_size.x, it.half_size.z),
            _ => Surface { normal: Vec3::Z, distance: p.z },
        };
        let normal = it.x_axis * normal.x + it.y_axis * normal.y + it.z_axis * normal.z;
        Surface { normal, distance }
    }

    fn rebound(&self, velocity: Vec3, normal: Vec3) -> Vec3 {
        let SolidParameters { bounce, friction, .. } = self.parameters;
        let approach = -velocity.dot(normal);
        if approach <= 0.0 {
            return velocity;
        }
        let sliding = velocity + normal * approach;
        let (speed, braking) = (sliding.length(), friction * (1.0 + bounce) * approach);
        let kept = if speed > braking { 1.0 - braking / speed } else { 0.0 };
        sliding * kept + normal * (bounce * approach)
    }

    fn free_path_by_mesh(
        &self,
        p: Vec3,
        direction: Vec3,
        radius: f32,
        gap: f32,
        wanted: f32,
    ) -> f32 {
        let cell = self.parameters.cell;
        let mut path = cell.min(wanted);
        if 0.8 * gap >= path {
            return 0.8 * gap;
        }
        for _ in 0..3 {
            if self.surface(p + direction * path).distance - radius > -0.15 * cell {
                break;
            }
            path *= 0.5;
        }
        path
    }
}

fn box_surface(p: Vec3, half_size: Vec3) -> Surface {
    let beyond = p.abs() - half_size;
    let most = beyond.max_element();
    if most > 0.0 {
        let outside = beyond.max(Vec3::ZERO);
        return Surface::towards(outside.copysign(p), outside.length());
    }
    let axis = (0..3).rfind(|&axis| beyond[axis] == most).unwrap_or(0);
    Surface { normal: Vec3::AXES[axis].copysign(p), distance: most }
}

fn cylinder_surface(p: Vec3, radius: f32, half_height: f32) -> Surface {
    let in_section = Vec3::new(p.xy().length(), 0.0, p.z);
    let Surface { normal, distance } =
        box_surface(in_section, Vec3::new(radius, f32::MAX, half_height));
    Surface { normal: (p.xy().normalize_or(Vec2::X) * normal.x).extend(normal.z), distance }
}

/// All lengths are in cells.
fn grid_surface(p: Vec3, grid: &DistanceGrid) -> Surface {
    let nodes = grid.nodes;
    let within = p.max(Vec3::ZERO).min((nodes - 1).as_vec3());
    let cell = within.as_uvec3().min(nodes - 2);
    let share = within - cell.as_vec3();
    let (row, slice) = (nodes.x, nodes.x * nodes.y);
    let square_at = |z: u32| {
        let first = z * slice + cell.y * row + cell.x;
        Vec4::from([0, 1, row, row + 1].map(|offset| grid.distances[(first + offset) as usize]))
    };
    let (below, above) = (square_at(cell.z), square_at(cell.z + 1));

    let (square, rise) = (below.lerp(above, share.z), above - below);
    let along_x = square.xy().lerp(square.zw(), share.y);
    let along_y = square.xz().lerp(square.yw(), share.x);
    let across_x = |ends: Vec2| ends.x + (ends.y - ends.x) * share.x;
    let slope_z = across_x(rise.xy().lerp(rise.zw(), share.y));
    let gradient = Vec3::new(along_x.y - along_x.x, along_y.y - along_y.x, slope_z);
    let (distance, outside) = (across_x(along_x), p - within);
    if outside.length_squared() > 0.0 {
        return Surface::towards(outside + gradient * distance, outside.length().hypot(distance));
    }
    Surface::towards(gradient, distance)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};
    use crate::gpu::sources;

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [layout!(SolidParameters = "Solid" {
            position + bounce, x_axis + friction, y_axis + cell, z_axis + reach,
            half_size + padding: "half_size", nodes + first, shape,
        })];
        let defines = ["SOLIDS", "SHAPES"].map(|name| (name, 0));
        check(
            &sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body", "physics/solids"),
            &defines,
            &layouts,
        )
        .unwrap();
    }
}
