//! Draws egui's shapes onto a picture in memory, with no window and no OpenGL.

use super::theme;
use egui::epaint::text::{Fonts, FontsView};
use egui::epaint::{TessellationOptions, Tessellator, TextOptions, Vertex};
use egui::{ColorImage, Mesh, Shape};
use glam::{I64Vec2, Vec2, Vec4};
use image::{Rgba, RgbaImage};

/// Vertices snap to this fraction of a pixel, which makes the test for coverage exact.
const SUBPIXELS: i64 = 256;

/// Blends the shapes that `lay_out` gives over the picture, whose alpha is not premultiplied.
pub fn paint(
    picture: &mut RgbaImage,
    pixels_per_point: f32,
    lay_out: impl FnOnce(&mut FontsView) -> Vec<Shape>,
) {
    let mut fonts = Fonts::new(TextOptions::default(), theme::fonts());
    let shapes = lay_out(&mut fonts.with_pixels_per_point(pixels_per_point));
    let (atlas, options) = (fonts.image(), TessellationOptions::default());
    let mut tessellator =
        Tessellator::new(pixels_per_point, options, atlas.resolution(), Vec::new());
    let mut mesh = Mesh::default();
    for shape in shapes {
        tessellator.tessellate_shape(shape, &mut mesh);
    }
    for indices in mesh.indices.as_chunks::<3>().0 {
        let vertices = indices.map(|index| mesh.vertices[index as usize]);
        fill_triangle(picture, vertices, pixels_per_point, &atlas);
    }
}

fn fill_triangle(picture: &mut RgbaImage, vertices: [Vertex; 3], scale: f32, atlas: &ColorImage) {
    let snap = |it: Vertex| Vec2::new(it.pos.x, it.pos.y) * scale * SUBPIXELS as f32;
    let [a, b, c] = vertices.map(|vertex| snap(vertex).round().as_i64vec2());
    let area = (b - a).perp_dot(c - a);
    if area == 0 {
        return;
    }
    // The edge opposite each vertex, as a start and a direction that has the inside on its left.
    let edges = [(b, c), (c, a), (a, b)].map(|(from, to)| (from, (to - from) * area.signum()));
    let colors = vertices.map(|vertex| unit(vertex.color.to_array()));
    let size = I64Vec2::new(picture.width().into(), picture.height().into());
    let first = (a.min(b).min(c) / SUBPIXELS).max(I64Vec2::ZERO);
    let last = (a.max(b).max(c) / SUBPIXELS).min(size - 1);
    for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
        let centre = I64Vec2::new(x, y) * SUBPIXELS + SUBPIXELS / 2;
        let areas = edges.map(|(from, along)| along.perp_dot(centre - from));
        // A centre on an edge goes to one of the two triangles there, by the edge's direction.
        if edges.iter().zip(areas).all(|((_, along), side)| (side, along.y, along.x) > (0, 0, 0)) {
            let (mut color, mut uv) = (Vec4::ZERO, egui::Vec2::ZERO);
            for corner in 0..3 {
                let weight = areas[corner] as f32 / area.abs() as f32;
                color += weight * colors[corner];
                uv += weight * vertices[corner].uv.to_vec2();
            }
            blend(picture.get_pixel_mut(x as u32, y as u32), color * sample(atlas, uv));
        }
    }
}

/// The nearest texel is enough, since egui lines glyphs up with pixels.
fn sample(atlas: &ColorImage, uv: egui::Vec2) -> Vec4 {
    let [width, height] = atlas.resolution();
    let texel = |fraction: f32, side: usize| ((fraction * side as f32) as usize).min(side - 1);
    unit(atlas[(texel(uv.x, width), texel(uv.y, height))].to_array())
}

/// Puts a premultiplied colour over a pixel. Like the window's overlay, it mixes sRGB values.
fn blend(pixel: &mut Rgba<u8>, color: Vec4) {
    let under = unit(pixel.0);
    let sum = color + (1.0 - color.w) * under.w * under.with_w(1.0);
    if sum.w > 0.0 {
        pixel.0 = (sum / sum.w).with_w(sum.w).to_array().map(|it| (255.0 * it).round() as u8);
    }
}

fn unit(bytes: [u8; 4]) -> Vec4 {
    Vec4::from_array(bytes.map(f32::from)) / 255.0
}
