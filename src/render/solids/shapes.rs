//! The triangles that solids are drawn with.

use crate::formats::mesh::Mesh;
use crate::scene::solid::Shape;
use glam::{Vec2, Vec3, vec2};
use std::f32::consts::{PI, TAU};

/// The sides of a sphere's equator and of a cylinder.
const SEGMENTS: usize = 64;
/// The cosine of the angle between two faces past which their edge is a crease: 35°.
const CREASE: f32 = 0.819;
/// The angle between the faces of a rounded edge, in radians.
const ROUNDING: f32 = 0.4;
/// The most faces around a vertex that are compared with one another. More get their own normals.
const MOST_FACES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    position: [f32; 3],
    normal: [f32; 3],
}
glium::implement_vertex!(Corner, position, normal);

/// Triangles, as three corners each.
#[derive(Debug)]
pub struct Triangles(pub(super) Vec<Corner>);

impl Triangles {
    /// A shape other than a mesh or a lathe, reaching from -1 to 1.
    pub(super) fn of_shape(shape: Shape) -> Self {
        let (up, out) = (Vec2::Y, Vec2::X);
        match shape {
            Shape::Box => cube(),
            Shape::Plane | Shape::Mesh | Shape::Lathe => lathe(&[[(out, up), (Vec2::ZERO, up)]]),
            Shape::Cylinder => lathe(&[
                [(-up, -up), (out - up, -up)],
                [(out - up, out), (out + up, out)],
                [(out + up, up), (up, up)],
            ]),
            Shape::Sphere => {
                let bands = SEGMENTS / 2;
                let point = |band: usize| {
                    let (sin, cos) = (PI * band as f32 / bands as f32).sin_cos();
                    (vec2(sin, -cos), vec2(sin, -cos))
                };
                lathe(&(0..bands).map(|band| [point(band), point(band + 1)]).collect::<Vec<_>>())
            }
        }
    }

    /// The wall of a lathe: up one side of its profile, round the end, and back down the other.
    pub fn of_lathe(profile: &[Vec2], thickness: f32) -> Self {
        let path: Vec<Vec2> = profile.iter().chain(profile.iter().rev().skip(1)).copied().collect();
        let edges = path.len() - 1;
        let normal =
            |edge: usize| -(path[edge % edges + 1] - path[edge % edges]).normalize().perp();
        let on_wall =
            |point: Vec2, out: Vec2| (point + out * (0.5 * thickness)).max(vec2(0.0, f32::MIN));
        // At the end of each edge: the positions and normals that lead over to the next edge.
        let joint = |edge: usize| -> Vec<(Vec2, Vec2)> {
            let (point, from, to) = (path[edge % edges + 1], normal(edge), normal(edge + 1));
            let angle = if from.dot(to) < -0.9999 { PI } else { from.angle_to(to) };
            let middle = Vec2::from_angle(0.5 * angle).rotate(from);
            let mitre = on_wall(point, middle / (0.5 * angle).cos().max(0.3));
            if point.x == 0.0 && angle == PI {
                vec![(on_wall(point, from).with_x(0.0), from), (on_wall(point, to).with_x(0.0), to)]
            } else if from.dot(to) > CREASE {
                vec![(mitre, middle)]
            } else if angle < 0.0 {
                vec![(mitre, from), (mitre, to)]
            } else {
                let steps = (angle / ROUNDING).ceil();
                let out = |step: u8| Vec2::from_angle(angle * f32::from(step) / steps).rotate(from);
                (0..=steps as u8).map(|step| (on_wall(point, out(step)), out(step))).collect()
            }
        };
        let outline: Vec<_> = (0..edges).flat_map(joint).collect();
        let sides = outline.iter().zip(outline.iter().cycle().skip(1));
        // Where the profile meets the axis, the wall has no end to draw.
        let sides = sides.filter(|(from, to)| from.0 != to.0 && from.0.x + to.0.x > 0.0);
        lathe(&sides.map(|(&from, &to)| [from, to]).collect::<Vec<_>>())
    }

    /// Each corner's normal is the mean, weighted by angle, of the faces around its vertex that
    /// have no crease with its own.
    pub fn of_mesh(mesh: &Mesh) -> Self {
        let face_normal = |&triangle: &[u32; 3]| {
            let [a, b, c] = mesh.corners(triangle).map(|corner| corner.as_dvec3());
            (b - a).cross(c - a).normalize_or_zero().as_vec3()
        };
        let normals: Vec<Vec3> = mesh.triangles.iter().map(face_normal).collect();
        let vertices = mesh.triangles.as_flattened();
        let position = |corner: usize| mesh.positions[vertices[corner] as usize];
        let angle = |corner: usize| {
            let towards = |step| {
                (position(corner / 3 * 3 + (corner + step) % 3) - position(corner))
                    .normalize_or_zero()
            };
            towards(1).dot(towards(2)).clamp(-1.0, 1.0).acos()
        };
        let angles: Vec<f32> = (0..vertices.len()).map(angle).collect();
        let mut by_vertex: Vec<usize> = (0..vertices.len()).collect();
        by_vertex.sort_by_key(|&corner| vertices[corner]);

        let mut corners = vec![Corner { position: [0.0; 3], normal: [0.0; 3] }; vertices.len()];
        let fans = by_vertex.chunk_by(|&a, &b| vertices[a] == vertices[b]);
        for fan in fans.flat_map(|fan| fan.chunks(MOST_FACES)) {
            for &corner in fan {
                let own = normals[corner / 3];
                let smooth = fan.iter().filter(|&other| normals[other / 3].dot(own) > CREASE);
                let sum: Vec3 = smooth.map(|&other| normals[other / 3] * angles[other]).sum();
                let normal = sum.normalize_or(own).into();
                corners[corner] = Corner { position: position(corner).into(), normal };
            }
        }
        Self(corners)
    }

    /// Each triangle's corners, as a position and a normal.
    pub fn corners(&self) -> impl Iterator<Item = [(Vec3, Vec3); 3]> {
        let triangles = self.0.as_chunks().0.iter();
        triangles.map(|it| it.map(|corner| (corner.position.into(), corner.normal.into())))
    }

    /// The centre and half sides of the box around them.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let points = || self.0.iter().map(|corner| Vec3::from(corner.position));
        let (low, high) =
            (points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max));
        (0.5 * (low + high), 0.5 * (high - low))
    }
}

fn quad([a, b, c, d]: [(Vec3, Vec3); 4]) -> [Corner; 6] {
    [a, b, c, a, c, d]
        .map(|(position, normal)| Corner { position: position.into(), normal: normal.into() })
}

fn cube() -> Triangles {
    let face = |index: usize| {
        let sign = if index < 3 { 1.0 } else { -1.0 };
        let [normal, across, up] = [0, 1, 2].map(|step| Vec3::AXES[(index + step) % 3]);
        let (normal, across) = (normal * sign, across * sign);
        quad([-across - up, across - up, across + up, up - across].map(|it| (normal + it, normal)))
    };
    Triangles((0..6).flat_map(face).collect())
}

/// Turns line segments about z. Each end has a position and a normal, as radius and height.
fn lathe(edges: &[[(Vec2, Vec2); 2]]) -> Triangles {
    let turned = |(position, normal): (Vec2, Vec2), segment: usize| {
        let outwards = Vec2::from_angle(TAU * (segment % SEGMENTS) as f32 / SEGMENTS as f32);
        ((outwards * position.x).extend(position.y), (outwards * normal.x).extend(normal.y))
    };
    let band = |&[from, to]: &[(Vec2, Vec2); 2]| {
        (0..SEGMENTS).flat_map(move |i| {
            quad([turned(from, i), turned(from, i + 1), turned(to, i + 1), turned(to, i)])
        })
    };
    Triangles(edges.iter().flat_map(band).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::mesh::samples;

    #[test]
    fn every_shape_faces_the_way_that_its_normals_point() {
        for shape in [Shape::Box, Shape::Plane, Shape::Sphere, Shape::Cylinder] {
            for corners in Triangles::of_shape(shape).0.chunks(3) {
                let [a, b, c] = [0, 1, 2].map(|index| Vec3::from(corners[index].position));
                let facing = (b - a).cross(c - a);
                assert!(
                    facing.length() < 1e-6
                        || facing.normalize().dot(corners[0].normal.into()) > 0.99
                );
            }
        }
    }

    #[test]
    fn a_lathe_is_closed_and_has_the_volume_of_its_wall() {
        let cup = Triangles::of_lathe(&[Vec2::ZERO, vec2(1.0, 0.0), vec2(1.0, 2.0)], 0.02);
        let tetrahedron = |corners: &[Corner]| {
            let [a, b, c] = [0, 1, 2].map(|index| Vec3::from(corners[index].position) + 0.3);
            f64::from(a.dot(b.cross(c))) / 6.0
        };
        let volume: f64 = cup.0.chunks(3).map(tetrahedron).sum();
        assert!((volume / f64::from(0.02 * 5.0 * PI) - 1.0).abs() < 0.01, "{volume}");
    }

    #[test]
    fn a_mesh_is_smooth_around_its_sides_and_creased_at_its_rims() {
        for corner in Triangles::of_mesh(&Mesh::new(&samples::cup(0.1)).unwrap()).0 {
            let (normal, outwards) =
                (Vec3::from(corner.normal), Vec3::from(corner.position).with_z(0.0));
            let alignment = normal.z.abs().max(normal.dot(outwards.normalize_or_zero()).abs());
            assert!(alignment > 0.9999, "{corner:?}");
        }
    }
}
