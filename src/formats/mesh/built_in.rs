//! The meshes that ship inside the program, which a scene names as `builtin:NAME`.

use anyhow::{Result, bail};
use glam::{Vec3, vec3};
use std::f32::consts::TAU;

pub fn triangles(file: &str) -> Result<Vec<[Vec3; 3]>> {
    match file {
        "builtin:umbrella" => Ok(umbrella()),
        _ => bail!("there is no built-in mesh `{file}`; there is builtin:umbrella"),
    }
}

/// The canopy of an umbrella, with a radius of 1 and the tips of its ribs at z = 0.
fn umbrella() -> Vec<[Vec3; 3]> {
    const RIBS: usize = 8;
    /// Faces round the canopy, and from its top to its edge.
    const AROUND: usize = 8 * RIBS;
    const DOWN: usize = 12;
    /// The angle, in radians, by which a rib bends from the top to its tip.
    const BEND: f32 = 1.1;
    const THICKNESS: f32 = 0.045;
    let point = |around: usize, down: usize, depth: f32| {
        let turn = (around % AROUND) as f32 / AROUND as f32;
        // From 0 at a rib to 1 halfway to the next. The cloth sags there, and its edge is cut back.
        let between = 1.0 - (2.0 * (turn * RIBS as f32).fract() - 1.0).powi(2);
        let slope = BEND * down as f32 / DOWN as f32 * (1.0 - 0.07 * between);
        let radius = 1.0 / BEND.sin() - depth;
        let out = radius * slope.sin() * (1.0 - 0.11 * between);
        let height = radius * slope.cos() - 1.0 / BEND.tan();
        // Adding 0 turns -0 into 0, so that all faces meet in the same point at the top.
        vec3(out * (TAU * turn).cos(), out * (TAU * turn).sin(), height) + 0.0
    };
    // The section runs from the top down the outside, and back up the inside.
    let outside = (0..=DOWN).map(|down| (down, 0.0));
    let section = Vec::from_iter(outside.chain((0..=DOWN).rev().map(|down| (down, THICKNESS))));
    let mut triangles = Vec::new();
    for around in 0..AROUND {
        for ends in section.windows(2) {
            let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)]
                .map(|(next, end)| point(around + next, ends[end].0, ends[end].1));
            triangles.extend((b != c).then_some([a, b, c]));
            triangles.extend((a != d).then_some([a, c, d]));
        }
    }
    triangles
}
