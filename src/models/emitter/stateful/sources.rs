//! Text, images, meshes and particle files as patches that particles are born on.

use crate::formats::cache::FileCache;
use crate::formats::{self, ReadOptions, lettering, mesh, picture};
use crate::models::emitter::settings::{Emitter, Shape};
use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, vec3};
use image::RgbaImage;
use std::path::Path;
use std::sync::Arc;

/// An image is scaled down to this many pixels a side.
const LARGEST_IMAGE: u32 = 1024;
/// Of a particle file with more points than this, an even sample is used.
const MOST_POINTS: usize = 1 << 22;

static CACHE: FileCache<(Shape, String, f32), Source> = FileCache::new();

/// A square, a triangle or a point. `stateful/shapes.cl` has the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Patch {
    pub corner: Vec3,
    pub along: Vec3,
    pub across: Vec3,
    pub tints: [[u8; 4]; 3],
}

pub struct Source {
    /// In Z-order.
    pub patches: Vec<Patch>,
    /// Where each one's share of the numbers up to 2³² begins.
    pub starts: Vec<u32>,
    /// The low and the high corner of the box around it.
    pub bounds: [Vec3; 2],
    /// What the reader assumed or left out.
    pub notes: Vec<String>,
}

/// The source of an emitter's shape, if it has one. Each is read once while its file stays the same.
pub fn load(emitter: &Emitter) -> Result<Option<Arc<Source>>> {
    let Some(file) = emitter.source_file() else { return Ok(None) };
    let (shape, path) = (emitter.shape, Path::new(file));
    let (text, bold) =
        if shape == Shape::Text { (&*emitter.text, emitter.bold) } else { ("", 0.0) };
    let read = || match shape {
        Shape::Text => {
            let (image, font_size) = lettering::draw(text, file, bold)?;
            Source::new(of_pixels(&image, font_size), "the text draws nothing")
        }
        Shape::Image => {
            let image = picture::read(path, LARGEST_IMAGE)?;
            let patches = of_pixels(&image, image.width() as f32);
            Source::new(patches, &format!("{file} is fully transparent"))
        }
        Shape::Mesh => Source::new(of_mesh(path)?, &format!("{file} has no faces with an area")),
        _ => of_particles(path),
    };
    CACHE.get(file, (shape, text.to_owned(), bold), read).map(Some)
}

/// A patch, and how likely a particle is to be born on it.
type Weighted = (Patch, f32);

fn tints([red, green, blue]: [u8; 3]) -> [[u8; 4]; 3] {
    [[red, green, blue, 0]; 3]
}

/// An upright picture, centred on the origin. A pixel's weight is its opacity.
fn of_pixels(image: &RgbaImage, pixels_per_unit: f32) -> Vec<Weighted> {
    let side = pixels_per_unit.recip();
    let top_left = vec3(-(image.width() as f32), 0.0, image.height() as f32) * (0.5 * side);
    let (along, across) = (Vec3::X * side, Vec3::NEG_Z * side);
    let pixels = image.as_raw().as_chunks().0.iter().zip(0_u32..).filter(|(pixel, _)| pixel[3] > 0);
    let patch = |(&[red, green, blue, alpha], index): (&[u8; 4], u32)| {
        let (row, column) = (index / image.width(), index % image.width());
        let corner = top_left + along * column as f32 + across * row as f32;
        (Patch { corner, along, across, tints: tints([red, green, blue]) }, alpha.into())
    };
    pixels.map(patch).collect()
}

fn of_mesh(path: &Path) -> Result<Vec<Weighted>> {
    let patch = |corners: [(Vec3, [u8; 3]); 3]| {
        let [corner, second, third] = corners.map(|(position, _)| position);
        let (along, across) = (second - corner, third - corner);
        let tints = corners.map(|(_, color)| tints(color)[0]);
        (Patch { corner, along, across, tints }, along.cross(across).length())
    };
    Ok(mesh::read_surface(path)?.into_iter().map(patch).collect())
}

fn of_particles(path: &Path) -> Result<Source> {
    let loaded = formats::read(path, &ReadOptions::default())?;
    let (particles, mut notes) = (&loaded.particles, loaded.notes.clone());
    let stride = particles.len().div_ceil(MOST_POINTS).max(1);
    if stride > 1 {
        notes
            .push(format!("an emitter takes up to {MOST_POINTS} points, so 1 in {stride} is used"));
    }
    if loaded.origin != [0.0; 3] {
        notes.push(format!(
            "the file's point {:?} is placed at the emitter's position",
            loaded.origin
        ));
    }
    let point = |index: usize| {
        let tints = tints(particles.color.get(index).copied().unwrap_or([255; 3]));
        (Patch { corner: particles.position[index].into(), tints, ..Patch::zeroed() }, 1.0)
    };
    let points = (0..particles.len()).step_by(stride).map(point).collect();
    Ok(Source { notes, ..Source::new(points, &format!("{} has no points", path.display()))? })
}

impl Source {
    /// `if_empty` is the error for patches that have no weight.
    fn new(mut patches: Vec<Weighted>, if_empty: &str) -> Result<Self> {
        patches.retain(|&(_, weight)| weight > 0.0 && weight.is_finite());
        ensure!(!patches.is_empty(), "{if_empty}, so there is nothing to emit from");
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        for (Patch { corner, along, across, .. }, _) in &patches {
            for point in [*corner, corner + along, corner + across] {
                (low, high) = (low.min(point), high.max(point));
            }
        }
        let to_cells = 65_535.0 / (high - low).max_element().max(f32::MIN_POSITIVE);
        patches.sort_by_cached_key(|(patch, _)| z_order((patch.corner - low) * to_cells));

        let total: f64 = patches.iter().map(|&(_, weight)| f64::from(weight)).sum();
        let mut before = 0.0;
        let start = |&(_, weight): &Weighted| {
            let start = (before / total * 4_294_967_296.0) as u32;
            before += f64::from(weight);
            start
        };
        Ok(Self {
            starts: patches.iter().map(start).collect(),
            patches: patches.into_iter().map(|(patch, _)| patch).collect(),
            bounds: [low, high],
            notes: Vec::new(),
        })
    }
}

/// Interleaves the bits of a cell's three 16-bit coordinates.
fn z_order(cell: Vec3) -> u64 {
    let spread = |coordinate: f32| {
        let mut bits = u64::from(coordinate as u16);
        bits = (bits | bits << 16) & 0x0000_ff00_00ff;
        bits = (bits | bits << 8) & 0x00f0_0f00_f00f;
        bits = (bits | bits << 4) & 0x0c30_c30c_30c3;
        (bits | bits << 2) & 0x2492_4924_9249
    };
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}
