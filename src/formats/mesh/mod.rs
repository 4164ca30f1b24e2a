//! Closed triangle meshes, from OBJ and STL files.

mod built_in;
mod obj;
mod polygon;
#[cfg(test)]
pub mod samples;
mod stl;
#[cfg(test)]
mod tests;
mod topology;
pub(super) mod vertices;

pub(super) use stl::is_binary as is_binary_stl;

use super::text;
use anyhow::{Context, Result, ensure};
use glam::Vec3;
use std::io::Read;
use std::path::Path;

const MAX_TRIANGLES: usize = 2_000_000;
const MAX_BYTES: u64 = 256 << 20;
/// The largest coordinate, and the inverse of the smallest size. Distances to triangles involve
/// fourth powers of lengths, which must fit an `f32`.
const MAX_COORDINATE: f32 = 1e8;

/// A surface without holes. Its triangles run counter-clockwise as seen from outside.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// What the reader repaired. Show these to the user.
    pub notes: Vec<String>,
}

impl Mesh {
    /// Joins separate triangles at their corners, and turns them all outwards.
    pub fn new(triangles: &[[Vec3; 3]]) -> Result<Self> {
        ensure!(!triangles.is_empty(), "it has no faces; export a surface as OBJ or STL");
        check_count(triangles.len())?;
        let is_sound = |corner: &Vec3| corner.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        let unsound = triangles.as_flattened().iter().find(|corner| !is_sound(corner));
        if let Some(corner) = unsound {
            anyhow::bail!("it has a vertex at {corner:?}; coordinates must be within ±1e8");
        }
        topology::close(triangles)
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|index| self.positions[index as usize])
    }

    /// The lowest and highest corners of the box around it.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        let grow = |(low, high): (Vec3, Vec3), &point| (low.min(point), high.max(point));
        self.positions.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), grow)
    }

    /// The volume inside, which is negative if the triangles face inwards.
    pub fn volume(&self) -> f64 {
        let apex = self.bounds().0.as_dvec3();
        let tetrahedron = |&triangle: &[u32; 3]| {
            let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3() - apex);
            a.dot(b.cross(c)) / 6.0
        };
        self.triangles.iter().map(tetrahedron).sum()
    }
}

/// Reads an OBJ file, or an STL file in text or binary, told apart by content.
pub fn read(path: &Path) -> Result<Mesh> {
    Mesh::new(&read_triangles(path)?.0).with_context(|| text::cannot_read(path))
}

/// Each corner's position and colour.
pub type ColoredTriangle = [(Vec3, [u8; 3]); 3];

/// The triangles of such a file as they are, holes and all. Each corner has its sRGB colour, which
/// is white unless it is an OBJ vertex with one of its own.
pub fn read_surface(path: &Path) -> Result<Vec<ColoredTriangle>> {
    let (triangles, text) = read_triangles(path)?;
    let colors = obj::colors(&text);
    let color = |corner: Vec3| colors.get(&corner.to_array().map(f32::to_bits)).copied();
    let colored = |corner| (corner, color(corner).unwrap_or([255; 3]));
    Ok(triangles.into_iter().map(|corners| corners.map(colored)).collect())
}

/// A file's triangles, and its text if it is an OBJ file.
fn read_triangles(path: &Path) -> Result<(Vec<[Vec3; 3]>, String)> {
    if let Some(name) = path.to_str().filter(|name| crate::scene::is_built_in(name)) {
        return Ok((built_in::triangles(name)?, String::new()));
    }
    let context = || text::cannot_read(path);
    let (triangles, text) = match binary_contents(path).with_context(context)? {
        Some(bytes) => (stl::from_binary(bytes), String::new()),
        None => match text::read_to_string(path, MAX_BYTES)? {
            text if stl::is_text(&text) => (stl::from_text(&text), String::new()),
            text => (obj::from_text(&text), text),
        },
    };
    Ok((triangles.with_context(context)?, text))
}

/// The whole of a file, unless it is text.
fn binary_contents(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut file = text::open(path)?;
    let size = file.metadata()?.len();
    ensure!(
        size <= MAX_BYTES,
        "it has {size} bytes, and a mesh's limit is {MAX_BYTES}; simplify it, or save a binary STL"
    );
    let mut bytes = Vec::new();
    file.by_ref().take(stl::HEADER as u64).read_to_end(&mut bytes)?;
    if !stl::is_binary(&bytes) {
        return Ok(None);
    }
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn check_count(triangles: usize) -> Result<()> {
    ensure!(
        triangles <= MAX_TRIANGLES,
        "it has {triangles} triangles, and the limit is {MAX_TRIANGLES}; simplify (decimate) it"
    );
    Ok(())
}
