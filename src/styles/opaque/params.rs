//! What the kernels in `kernels/styles/opaque` take. Their files have the layouts' meanings.

use crate::gpu::{Source, sources};
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

/// The side, in pixels, of the squares in which large discs are drawn and hidden.
pub const TILE: usize = 8;
/// The radius in pixels up to which one work item draws a disc.
pub const LARGEST_SMALL: usize = 8;
/// The work items that share one of the largest discs.
pub const LARGE_TEAM: usize = 1024;
/// The work items that share a sorted batch. Each takes four points in each round.
pub const BATCH_ITEMS: usize = 256;
const ROUNDS: usize = 4;
pub const BATCH: usize = BATCH_ITEMS * ROUNDS * 4;

pub const FILES: [Source; 7] = sources!(
    "gpu/random",
    "gpu/vertex",
    "gpu/projection",
    "styles/opaque/disc",
    "styles/opaque/raster",
    "styles/opaque/sorted",
    "styles/opaque/shade"
);

pub fn defines(has_wide_atomics: bool) -> [(&'static str, usize); 6] {
    [
        ("WIDE_ATOMICS", has_wide_atomics.into()),
        ("TILE", TILE),
        ("LARGEST_SMALL", LARGEST_SMALL),
        ("LARGE_TEAM", LARGE_TEAM),
        ("BATCH_ITEMS", BATCH_ITEMS),
        ("ROUNDS", ROUNDS),
    ]
}

/// The size and the lighting of a layer's particles in one frame.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Shape {
    pub to_sun: Vec4,
    pub halfway: Vec4,
    pub to_sky: Vec4,
    pub radius: f32,
    pub least_pixels: f32,
    pub most_pixels: f32,
    pub scale: f32,
    pub focal_pixels: f32,
    pub brightness: f32,
    pub occlusion: f32,
    pub occlusion_reach: f32,
    pub eye_dome: f32,
    pub is_ball: u32,
    pub has_sizes: u32,
    /// The largest factor on a particle's size. Only the host reads it.
    pub largest_size: f32,
}

impl Shape {
    /// The radius of a particle of the usual size, at an apparent depth.
    pub fn radius_in_pixels(&self, depth: f32) -> f32 {
        let pixels = self.radius * self.focal_pixels / depth;
        pixels.max(self.least_pixels).min(self.most_pixels) * self.scale
    }

    /// A radius that no particle exceeds in the picture.
    pub fn largest_in_pixels(&self) -> f32 {
        // The margin covers a kernel's other rounding.
        (1.001 * self.most_pixels * self.scale * self.largest_size).max(1.0)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Slice {
    pub base: u32,
    pub first: u32,
    pub count: u32,
    pub is_second_pass: u32,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};

    #[test]
    fn the_parameters_have_the_kernels_layouts() {
        let layouts = [
            layout!(Shape = "Shape" {
                to_sun, halfway, to_sky, radius, least_pixels, most_pixels, scale, focal_pixels,
                brightness, occlusion, occlusion_reach, eye_dome, is_ball, has_sizes,
                largest_size: "",
            }),
            layout!(Slice = "Slice" { base, first, count, is_second_pass }),
        ];
        check(&FILES[..5], &defines(false), &layouts).unwrap();
    }
}
