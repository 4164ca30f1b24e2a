//! From separate triangles to a closed surface: welding, orienting, and finding holes.

use super::{MAX_COORDINATE, Mesh};
use anyhow::{Result, bail, ensure};
use glam::{IVec3, Vec3};
use rayon::prelude::*;
use std::collections::HashMap;

/// The widest crack that is closed, as a share of the mesh's size. Text with six digits leaves such.
const CRACK: f32 = 1e-5;

pub fn close(triangles: &[[Vec3; 3]]) -> Result<Mesh> {
    let mut mesh = weld(triangles);
    let (low, high) = mesh.bounds();
    let size = (high - low).max_element();
    ensure!(
        size >= 1.0 / MAX_COORDINATE,
        "it is {size:e} wide, and the minimum is 1e-8; export it at a larger scale"
    );

    let mut sides = sorted_sides(&mut mesh);
    if close_cracks(&mut mesh, &sides, CRACK * size) {
        sides = sorted_sides(&mut mesh);
    }
    let turned = orient(&mut mesh, &sides);
    if turned > 0 {
        sides = sorted_sides(&mut mesh);
        mesh.notes.push(format!("turned {turned} triangles to face the way their neighbours do"));
    }
    // On a closed surface, each edge is run along as often in one direction as in the other.
    let is_open = |edge: &&[Side]| 2 * edge.iter().filter(|it| it.ascends).count() != edge.len();
    let mut open = edges(&sides).filter(is_open);
    if let Some(edge) = open.next() {
        bail!(
            "the mesh has holes, so it has no inside: {} edges are open, one of them at {}. \
             Fill the holes in a mesh editor, or give a sheet some thickness (in Blender, the \
             Solidify modifier)",
            1 + open.count(),
            mesh.positions[edge[0].ends[0] as usize]
        );
    }
    let volume = mesh.volume();
    ensure!(
        volume.abs() > 1e-9 * f64::from(size).powi(3),
        "the mesh encloses no volume; give it some thickness (in Blender, the Solidify modifier)"
    );
    if volume < 0.0 {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        mesh.notes.push("the mesh was inside out, so its faces were flipped".into());
    }
    Ok(mesh)
}

/// Gives corners that are at exactly the same place one vertex.
fn weld(triangles: &[[Vec3; 3]]) -> Mesh {
    let (mut positions, mut known) = (Vec::new(), HashMap::new());
    let mut vertex = |corner: Vec3| {
        // Adding zero turns -0 into 0.
        *known.entry((corner + 0.0).to_array().map(f32::to_bits)).or_insert_with(|| {
            positions.push(corner);
            positions.len() as u32 - 1
        })
    };
    let triangles = triangles.iter().map(|corners| corners.map(&mut vertex)).collect();
    Mesh { positions, triangles, notes: Vec::new() }
}

/// One triangle's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// The lower vertex first.
    ends: [u32; 2],
    triangle: u32,
    /// Whether the triangle runs from the lower vertex to the higher.
    ascends: bool,
}

/// Drops triangles that use a vertex twice, and lists the others' sides in the order of edges.
fn sorted_sides(mesh: &mut Mesh) -> Vec<Side> {
    mesh.triangles.retain(|[a, b, c]| a != b && b != c && c != a);
    let sides = mesh.triangles.iter().zip(0..).flat_map(|(&[a, b, c], triangle)| {
        [(a, b), (b, c), (c, a)].map(|(from, to)| Side {
            ends: [from.min(to), from.max(to)],
            triangle,
            ascends: from < to,
        })
    });
    let mut sides: Vec<Side> = sides.collect();
    sides.par_sort_unstable();
    sides
}

fn edges(sides: &[Side]) -> impl Iterator<Item = &[Side]> {
    sides.chunk_by(|a, b| a.ends == b.ends)
}

/// Merges vertices of open edges that are within about `width` of each other. Says whether any were.
fn close_cracks(mesh: &mut Mesh, sides: &[Side], width: f32) -> bool {
    let (low, mut cells, mut merged) = (mesh.bounds().0, HashMap::new(), HashMap::new());
    for vertex in edges(sides).filter(|edge| edge.len() % 2 == 1).flat_map(|edge| edge[0].ends) {
        let cell = ((mesh.positions[vertex as usize] - low) / width).as_ivec3();
        let mut around = (0..27).map(|i| cell + IVec3::new(i % 3, i / 3 % 3, i / 9) - 1);
        match around.find_map(|cell| cells.get(&cell).copied()) {
            Some(other) if other != vertex => _ = merged.entry(vertex).or_insert(other),
            _ => _ = cells.insert(cell, vertex),
        }
    }
    if merged.is_empty() {
        return false;
    }
    for vertex in mesh.triangles.as_flattened_mut() {
        *vertex = merged.get(vertex).copied().unwrap_or(*vertex);
    }
    mesh.notes
        .push(format!("closed cracks by joining {} vertices to close neighbours", merged.len()));
    true
}

/// Makes the triangles of each connected part face the way that most of them do.
/// Returns how many it turned.
fn orient(mesh: &mut Mesh, sides: &[Side]) -> usize {
    // Each triangle's neighbours, and whether they disagree with it.
    let mut neighbours = vec![[None; 3]; mesh.triangles.len()];
    for edge in edges(sides) {
        let [a, b] = edge else { continue };
        for (from, to) in [(a, b), (b, a)] {
            if let Some(slot) =
                neighbours[from.triangle as usize].iter_mut().find(|it| it.is_none())
            {
                *slot = Some((to.triangle, a.ascends == b.ascends));
            }
        }
    }
    let (mut is_seen, mut turned) = (vec![false; neighbours.len()], 0);
    for first in 0..neighbours.len() {
        if std::mem::replace(&mut is_seen[first], true) {
            continue;
        }
        // A breadth-first search, which notes whether each triangle disagrees with the first.
        let (mut part, mut next) = (vec![(first, false)], 0);
        while let Some(&(triangle, differs)) = part.get(next) {
            next += 1;
            for &(other, disagrees) in neighbours[triangle].iter().flatten() {
                if !std::mem::replace(&mut is_seen[other as usize], true) {
                    part.push((other as usize, differs != disagrees));
                }
            }
        }
        let most_differ = 2 * part.iter().filter(|(_, differs)| *differs).count() > part.len();
        for (triangle, _) in part.into_iter().filter(|(_, differs)| *differs != most_differ) {
            mesh.triangles[triangle].swap(1, 2);
            turned += 1;
        }
    }
    turned
}
