//! What explains a picture: legends, axes and a scale bar. The window and saved pictures share it.

use super::legend::{self, Legend, PADDING, SIZE};
use super::theme::{self, BRIGHT, MARGIN};
use super::widgets::figures;
use super::{axes, raster};
use crate::scene::{Camera, Scene};
use egui::epaint::text::FontsView;
use egui::{Pos2, Rect, Shape, Vec2, pos2, vec2};
use glam::Vec3;
use image::RgbaImage;

/// The space between two panels, in points.
const GAP: f32 = 6.0;
const SCALE_BAR_HEIGHT: f32 = 44.0;
/// Captions grow with a picture whose shorter side has more pixels than this.
const REFERENCE_SIDE: f32 = 720.0;
/// With fewer pixels to a point than this, no text can be made out.
const SMALLEST_SCALE: f32 = 0.4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Captions {
    pub legends: Vec<Legend>,
    /// The corners of the box that the axes measure.
    pub bounds: [Vec3; 2],
    /// What is added to positions to give the coordinates of the user's file.
    pub origin: [f64; 3],
    /// The unit of length, or nothing.
    pub unit: String,
}

impl Captions {
    /// Draws them at a size that suits the picture. They shrink to fit a small picture, and are
    /// left out of one that is too small to read them in.
    pub fn draw(&self, picture: &mut RgbaImage, scene: &Scene) {
        let pixels = vec2(picture.width() as f32, picture.height() as f32);
        let height: f32 = self.panel_heights(scene).map(|height| height + GAP).sum();
        let needed = vec2(SIZE.x, height) + Vec2::splat(2.0 * MARGIN);
        let scale = (pixels.min_elem() / REFERENCE_SIDE).max(1.0).min((pixels / needed).min_elem());
        if (height > 0.0 || scene.look.axes) && scale >= SMALLEST_SCALE {
            let rect = Rect::from_min_size(Pos2::ZERO, pixels / scale);
            raster::paint(picture, scale, |fonts| self.shapes(scene, rect, rect.max, fonts));
        }
    }

    /// Those of the legends, and then of the scale bar.
    fn panel_heights(&self, scene: &Scene) -> impl Iterator<Item = f32> {
        let scale_bar = scene.look.scale_bar.then_some(SCALE_BAR_HEIGHT);
        self.legends.iter().map(Legend::height).chain(scale_bar)
    }

    /// The axes over the picture, and the panels one above another, with the last in the corner.
    pub(super) fn shapes(
        &self,
        scene: &Scene,
        picture: Rect,
        corner: Pos2,
        fonts: &mut FontsView,
    ) -> Vec<Shape> {
        let mut shapes = Vec::new();
        if scene.look.axes {
            shapes = axes::shapes(self, &scene.camera, picture, fonts);
        }
        let total: f32 = self.panel_heights(scene).map(|height| height + GAP).sum();
        let mut top_left = corner - vec2(SIZE.x + MARGIN, total - GAP + MARGIN);
        for (index, height) in self.panel_heights(scene).enumerate() {
            let (panel, frame) =
                (Rect::from_min_size(top_left, vec2(SIZE.x, height)), theme::panel_frame());
            shapes.push(frame.paint(panel - frame.total_margin()));
            let inside = panel.shrink2(PADDING);
            match self.legends.get(index) {
                Some(legend) => legend.add_shapes(inside, fonts, &mut shapes),
                None => shapes.extend(self.scale_bar(&scene.camera, picture, inside, fonts)),
            }
            top_left.y += height + GAP;
        }
        shapes
    }

    fn scale_bar(
        &self,
        camera: &Camera,
        picture: Rect,
        room: Rect,
        fonts: &mut FontsView,
    ) -> [Shape; 4] {
        let points_per_unit =
            f64::from(0.5 * picture.height() * camera.focal_length() / camera.distance);
        let length = round_down(f64::from(room.width()) / points_per_unit);
        let mut label = format!("{} {}", figures(length, 1), self.unit).trim().to_owned();
        if !camera.is_orthographic() {
            label += " at the centre of the view";
        }
        let ends = room.left()..=room.left() + (length * points_per_unit) as f32;
        let (bottom, stroke) = (room.bottom() - 1.0, (2.0, BRIGHT));
        [
            legend::line(fonts, &label, (13.0, BRIGHT), room.min, room.width()),
            Shape::hline(ends.clone(), bottom, stroke),
            Shape::vline(ends.start() + 1.0, bottom - 7.0..=bottom, stroke),
            Shape::vline(ends.end() - 1.0, bottom - 7.0..=bottom, stroke),
        ]
    }
}

/// The greatest of 1, 2, 5, 10, 20 and so on that is no more than `value`.
fn round_down(value: f64) -> f64 {
    let decade = 10_f64.powf(value.log10().floor());
    decade * [5.0, 2.0].into_iter().find(|factor| factor * decade <= value).unwrap_or(1.0)
}

/// Where a position is in the picture, unless it is behind the camera.
pub(super) fn project(camera: &Camera, picture: Rect, position: Vec3) -> Option<Pos2> {
    let clip = camera.clip_from_world(picture.aspect_ratio()) * position.extend(1.0);
    let seen = pos2(clip.x, -clip.y).to_vec2() / clip.w * 0.5 * picture.size();
    (clip.z.abs() <= clip.w && seen.is_finite()).then(|| picture.center() + seen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_bar_is_as_long_as_it_says() {
        // The picture is 8 units high, so a unit is 50 pixels, and 2 units fit in the panel.
        let set = ["camera.fov=90", "camera.distance=4", "look.scale_bar=true"].map(String::from);
        let mut picture = RgbaImage::from_pixel(600, 400, image::Rgba([0, 0, 0, 255]));
        Captions::default().draw(&mut picture, &crate::catalog::blank().with(&set).unwrap());
        let lit = |row: u32| (0..600).filter(|&x| picture.get_pixel(x, row)[0] > 200).count();
        let longest = (0..400).map(lit).max().unwrap();
        assert!((99..=101).contains(&longest), "{longest}");
        assert_eq!([0.03, 1.0, 99.0].map(round_down), [0.02, 1.0, 50.0]);
    }
}
