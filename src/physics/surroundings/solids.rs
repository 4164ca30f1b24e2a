//! The parameters and the CPU reference of `kernels/physics/solids.cl`, which explains the method.

use super::DistanceGrid;
use crate::physics::Step;
use crate::scene::schema::widen;
use crate::scene::solid::{Shape, Solid};
use bytemuck::{Pod, Zeroable};
use glam::{Mat3, UVec3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};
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
    velocity: Vec4,
    spin: Vec3,
    spin_rate: f32,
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
pub struct Placed {
    parameters: SolidParameters,
    solid: Arc<Solid>,
    grid: Option<Arc<DistanceGrid>>,
}

/// The solids that stop one layer's particles. Those that move stand as they do at the time 0, or
/// in the step that was given to [`Solids::during`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Solids {
    placed: Vec<Placed>,
    /// How many numbers the grids and the profiles take on a device.
    data_len: u32,
}

impl Solids {
    /// Adds a solid. A mesh comes with its grid.
    pub fn push(&mut self, solid: &Solid, grid: Option<Arc<DistanceGrid>>) {
        let mut it = SolidParameters {
            bounce: solid.bounce,
            friction: solid.friction,
            half_size: solid.stretch(),
            first: self.data_len,
            shape: [solid.shape as u32; 4],
            ..Zeroable::zeroed()
        };
        if let Some(grid) = &grid {
            match self.placed.iter().find(|known| known.grid.as_ref() == Some(grid)) {
                Some(known) => it.first = known.parameters.first,
                None => self.data_len += grid.distances.len() as u32,
            }
            (it.cell, it.nodes) = (grid.cell * solid.scale, grid.nodes);
            it.half_size = grid.origin * solid.scale;
        } else if solid.shape == Shape::Lathe {
            (it.cell, it.nodes.x) = (0.5 * solid.thickness, solid.profile.len() as u32);
            self.data_len += 2 * it.nodes.x;
        }
        let mut placed = Placed { parameters: it, solid: Arc::new(solid.clone()), grid };
        let start = solid.at(0.0);
        placed.stand(start.position, start.orientation());
        self.placed.push(placed);
    }

    /// The same solids, with no bounce and no friction.
    pub fn slippery(mut self) -> Self {
        for Placed { parameters, .. } in &mut self.placed {
            (parameters.bounce, parameters.friction) = (0.0, 0.0);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.placed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.placed.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Placed> {
        self.placed.iter()
    }

    pub fn any_moves(&self) -> bool {
        self.iter().any(Placed::moves)
    }

    /// The solids as they stand at the start of a step, and with their velocities through it.
    pub fn during(&self, step: &Step) -> Self {
        let mut solids = self.clone();
        for placed in solids.placed.iter_mut().filter(|placed| placed.moves()) {
            let dt = widen(step.dt);
            let (from, to) = (placed.solid.pose(step.time), placed.solid.pose(step.time + dt));
            placed.stand(from.0.as_vec3(), glam::DMat3::from_quat(from.1).as_mat3());
            let turn = to.1 * from.1.inverse();
            let shorter_way = if turn.w < 0.0 { -turn } else { turn };
            // The angle comes from the sine, which stays exact where the turn is tiny.
            let (axis, half_sine) = shorter_way.xyz().normalize_and_length();
            let rate = 2.0 * half_sine.atan2(shorter_way.w) / dt;
            let it = &mut placed.parameters;
            (it.spin, it.spin_rate) = ((axis * rate).as_vec3(), rate as f32);
            it.velocity = ((to.0 - from.0) / dt).as_vec3().extend(0.0);
        }
        solids
    }

    /// A bit for each shape in use.
    pub(super) fn shapes(&self) -> usize {
        self.iter().fold(0, |bits, placed| bits | 1 << placed.solid.shape as usize)
    }

    pub(super) fn parameters(&self) -> Vec<SolidParameters> {
        self.iter().map(|solid| solid.parameters).collect()
    }

    /// The length of the kernels' `grids`, and each of its parts with the place where that begins.
    pub(super) fn data(&self) -> (usize, Vec<(usize, &[f32])>) {
        let parts = self.iter().filter_map(|placed| {
            let numbers = match (&placed.grid, placed.solid.shape) {
                (Some(grid), _) => &grid.distances[..],
                (None, Shape::Lathe) => bytemuck::cast_slice(&placed.solid.profile),
                _ => return None,
            };
            Some((placed.parameters.first as usize, numbers))
        });
        let parts = std::collections::BTreeMap::from_iter(parts);
        (self.data_len as usize, parts.into_iter().collect())
    }

    /// The distance to the nearest solid: negative inside one, and infinite if there are none.
    pub fn distance(&self, position: Vec3) -> f32 {
        self.iter().map(|solid| solid.surface(position).distance).fold(f32::INFINITY, f32::min)
    }

    /// The same, some time into the step.
    pub fn distance_after(&self, position: Vec3, elapsed: f32) -> f32 {
        let to = |solid: &Placed| {
            solid.surface(solid.relative(position, Vec3::ZERO, elapsed).0).distance
        };
        self.iter().map(to).fold(f32::INFINITY, f32::min)
    }

    #[cfg(test)]
    pub fn nearest_surface(&self, position: Vec3) -> Surface {
        let surfaces = self.placed.iter().map(|solid| solid.surface(position));
        surfaces.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap()
    }

    /// Moves a ball, or a point if the radius is 0, at its velocity for a time.
    /// Returns its position and velocity.
    pub fn move_among(&self, mut p: Vec3, mut v: Vec3, radius: f32, mut time: f32) -> (Vec3, Vec3) {
        let (mut elapsed, mut limiting) = (0.0, None);
        for _ in 0..MAX_MOVES {
            let (reach, mut taken, mut is_clear) = (p.length() + v.length() * time, time, true);
            for solid in &self.placed {
                let seen = solid.relative(p, v, elapsed);
                let Some(limit) = solid.free_time(seen, radius, solid.skin(reach), time) else {
                    continue;
                };
                is_clear = false;
                if limit < taken {
                    (taken, limiting) = (limit, Some(solid));
                }
            }
            p += v * taken;
            time -= taken;
            elapsed += taken;
            if is_clear {
                break;
            }
            for solid in &self.placed {
                let (position, velocity) = solid.relative(p, v, elapsed);
                let surface = solid.surface(position);
                let depth = solid.skin(reach) + radius - surface.distance;
                if depth > 0.0 {
                    p += solid.turned(surface.normal * depth, elapsed);
                    let after = solid.rebound(velocity, surface.normal);
                    v = if solid.moves() {
                        v + solid.turned(after - velocity, elapsed)
                    } else {
                        after
                    };
                }
            }
            if time <= 0.0 {
                break;
            }
        }
        if let Some(solid) = limiting.filter(|solid| time > 0.0 && solid.moves()) {
            let velocity = solid.parameters.velocity.truncate();
            let pivot = solid.parameters.position + velocity * elapsed;
            p = pivot + velocity * time + solid.turned(p - pivot, time);
        }
        (p, v)
    }
}

impl Placed {
    pub(super) fn moves(&self) -> bool {
        !self.solid.movement.is_still()
    }

    fn stand(&mut self, position: Vec3, axes: Mat3) {
        let it = &mut self.parameters;
        let size = match self.solid.shape {
            Shape::Mesh => it.half_size.length() + 0.5 * it.cell * it.nodes.min_element() as f32,
            Shape::Lathe => self.solid.profile.iter().map(|it| it.length()).fold(0.0, f32::max),
            _ => it.half_size.min_element(),
        };
        (it.position, it.reach) = (position, position.length() + size);
        (it.x_axis, it.y_axis, it.z_axis) = (axes.x_axis, axes.y_axis, axes.z_axis);
    }

    fn skin(&self, reach: f32) -> f32 {
        SKIN * (reach + self.parameters.reach)
    }

    pub fn surface(&self, position: Vec3) -> Surface {
        let it = &self.parameters;
        let offset = position - it.position;
        let p = Vec3::new(offset.dot(it.x_axis), offset.dot(it.y_axis), offset.dot(it.z_axis));
        let Surface { normal, distance } = match (self.solid.shape, &self.grid) {
            (_, Some(grid)) => {
                let in_cells = grid_surface((p - it.half_size) / it.cell, grid);
                Surface { distance: in_cells.distance * it.cell, ..in_cells }
            }
            (Shape::Box, _) => box_surface(p, it.half_size),
            (Shape::Sphere, _) => Surface::towards(p, p.length() - it.half_size.x),
            (Shape::Cylinder, _) => cylinder_surface(p, it.half_size.x, it.half_size.z),
            (Shape::Lathe, _) => lathe_surface(p, it.cell, &self.solid.profile),
            _ => Surface { normal: Vec3::Z, distance: p.z },
        };
        let normal = it.x_axis * normal.x + it.y_axis * normal.y + it.z_axis * normal.z;
        Surface { normal, distance }
    }

    /// The velocity of its material at a point.
    pub fn velocity(&self, position: Vec3) -> Vec3 {
        let it = &self.parameters;
        it.velocity.truncate() + it.spin.cross(position - it.position)
    }

    /// In radians a second.
    pub fn spin(&self) -> Vec3 {
        self.parameters.spin
    }

    pub fn friction(&self) -> f32 {
        self.parameters.friction
    }

    pub fn is_convex(&self) -> bool {
        !matches!(self.solid.shape, Shape::Mesh | Shape::Lathe)
    }

    /// How far a particle may surely go in a step without meeting it, given its distance now.
    pub fn leeway(&self, position: Vec3, distance: f32, dt: f32) -> f32 {
        0.8 * distance
            - (self.velocity(position).length() + self.parameters.spin_rate * distance.abs()) * dt
    }

    fn turned(&self, vector: Vec3, time: f32) -> Vec3 {
        let SolidParameters { spin, spin_rate, .. } = self.parameters;
        if spin_rate == 0.0 {
            return vector;
        }
        let (axis, angle) = (spin / spin_rate, spin_rate * time);
        let across = axis.cross(vector);
        vector + across * angle.sin() + axis.cross(across) * (2.0 * (0.5 * angle).sin().powi(2))
    }

    /// A particle's position and velocity as the solid sees them.
    fn relative(&self, position: Vec3, velocity: Vec3, elapsed: f32) -> (Vec3, Vec3) {
        if !self.moves() {
            return (position, velocity);
        }
        let pivot = self.parameters.position;
        let shifted = position - self.parameters.velocity.truncate() * elapsed;
        (
            pivot + self.turned(shifted - pivot, -elapsed),
            self.turned(velocity - self.velocity(shifted), -elapsed),
        )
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

    fn traced_path(&self, p: Vec3, direction: Vec3, radius: f32, gap: f32, wanted: f32) -> f32 {
        let stride = self.parameters.cell + radius;
        let mut path = stride.min(wanted);
        if 0.8 * gap >= path {
            return 0.8 * gap;
        }
        for _ in 0..3 {
            if self.surface(p + direction * path).distance - radius > -0.15 * stride {
                break;
            }
            path *= 0.5;
        }
        path
    }

    fn free_time(
        &self,
        (p, v): (Vec3, Vec3),
        radius: f32,
        skin: f32,
        mut time: f32,
    ) -> Option<f32> {
        let (surface, speed, spin) = (self.surface(p), v.length(), self.parameters.spin_rate);
        let (gap, wanted) = (surface.distance - radius, speed * time);
        let bend = spin * (2.0 * speed + spin * (p.distance(self.parameters.position) + wanted));
        if 0.8 * gap > wanted + 0.5 * bend * time * time + skin {
            return None;
        }
        let (mut closing, mut room) = (-v.dot(surface.normal), (gap - 0.5 * skin).max(0.25 * skin));
        if !self.is_convex() {
            if speed > 0.0 {
                let path = self.traced_path(p, v / speed, radius, gap, wanted);
                time = if path < wanted { path / speed } else { time };
            }
            (closing, room) = (0.0, 0.15 * (room + self.parameters.cell));
        } else if closing > 0.0 {
            time = time.min(room / closing);
        }
        if bend > 0.0 {
            room += 0.25 * radius;
            let root = (closing * closing + 2.0 * bend * room).sqrt();
            time = time.min(if closing > 0.0 {
                2.0 * room / (root + closing)
            } else {
                (root - closing) / bend
            });
        }
        Some(time)
    }
}

fn lathe_surface(p: Vec3, half_wall: f32, profile: &[Vec2]) -> Surface {
    let point = Vec2::new(p.xy().length(), p.z);
    let offsets = profile.windows(2).map(|ends| {
        let (along, offset) = (ends[1] - ends[0], point - ends[0]);
        offset - along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0)
    });
    let away = offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let away = away.unwrap_or_default();
    let direction = (p.xy().normalize_or(Vec2::X) * away.x).extend(away.y);
    Surface::towards(direction, away.length() - half_wall)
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
            half_size + padding: "half_size", nodes + first, shape, velocity, spin + spin_rate: "spin",
        })];
        let defines = ["SOLIDS", "SHAPES", "SOLIDS_MOVE"].map(|name| (name, 0));
        check(
            &sources!("gpu/vertex", "gpu/random", "physics/pointer", "gpu/body", "physics/solids"),
            &defines,
            &layouts,
        )
        .unwrap();
    }
}
