//! Meshes for tests.

use glam::Vec3;
use std::f32::consts::TAU;

/// A box, facing outwards.
pub fn cuboid(low: Vec3, high: Vec3) -> Vec<[Vec3; 3]> {
    let corner =
        |i: usize| low + (high - low) * Vec3::from([i & 1, i >> 1 & 1, i >> 2].map(|it| it as f32));
    let faces =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c].map(corner), [a, c, d].map(corner)]).collect()
}

/// Turns a path of radii and heights, which starts and ends on the z axis, about that axis.
pub fn lathe(path: &[(f32, f32)], segments: usize) -> Vec<[Vec3; 3]> {
    let point = |(radius, z): (f32, f32), segment: usize| {
        let (sin, cos) = (TAU * (segment % segments) as f32 / segments as f32).sin_cos();
        Vec3::new(radius * cos, radius * sin, z)
    };
    let quad = |edge: &[(f32, f32)], i: usize| {
        let [a, b, c, d] =
            [point(edge[0], i), point(edge[0], i + 1), point(edge[1], i + 1), point(edge[1], i)];
        [[a, b, c], [a, c, d]]
    };
    path.windows(2).flat_map(|edge| (0..segments).flat_map(move |i| quad(edge, i))).collect()
}

/// A cup that stands on the origin, 1 high and 0.4 in radius.
pub fn cup(wall: f32) -> Vec<[Vec3; 3]> {
    let inner = 0.4 - wall;
    lathe(&[(0.0, 0.0), (0.4, 0.0), (0.4, 1.0), (inner, 1.0), (inner, wall), (0.0, wall)], 48)
}
