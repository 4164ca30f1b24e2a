//! Text beside points of the picture. It is part of the frame, so every output has it.

use super::overlay::Painter;
use super::pass::Pass;
use anyhow::Result;
use egui::epaint::text::Fonts;
use egui::epaint::{ClippedShape, FontColorTransferFunction, Tessellator, TextOptions};
use egui::{Align2, Color32, FontData, FontDefinitions, FontFamily, FontId, Pos2, Rect, Shape};
use egui::{TextureId, TexturesDelta, Vec2};
use glam::Vec3;
use glium::Texture2d;
use ocl_share::Gl;
use std::f32::consts::FRAC_PI_4;

/// The size of the text, as a share of the picture's height, and the least in pixels.
const SIZE: (f32, f32) = (1.0 / 44.0, 10.0);

pub struct Label<'a> {
    pub text: &'a str,
    /// The centre of what it names, in pixels from the top left corner, and that thing's radius.
    pub centre: Pos2,
    pub radius: f32,
    /// Linear light, up to 1.
    pub light: Vec3,
}

pub struct Labels {
    painter: Painter,
    fonts: Fonts,
}

/// The text is blended in linear light, where its edges would otherwise look too bright.
fn text_options() -> TextOptions {
    let color_transfer_function = FontColorTransferFunction::Gamma(1.3);
    TextOptions { color_transfer_function, ..TextOptions::default() }
}

impl Labels {
    pub fn new(gl: &Gl) -> Result<Self> {
        let mut fonts = FontDefinitions::empty();
        let face = FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT);
        fonts.font_data.insert("text".into(), face.into());
        fonts.families.insert(FontFamily::Proportional, vec!["text".into()]);
        Ok(Self { painter: Painter::new(gl)?, fonts: Fonts::new(text_options(), fonts) })
    }

    /// Where there is no room for all of them, the earlier ones are drawn.
    pub fn draw(&mut self, pass: Pass, target: &Texture2d, labels: &[Label]) -> Result<()> {
        let size = Vec2::new(target.width() as f32, target.height() as f32);
        let picture = Rect::from_min_size(Pos2::ZERO, size);
        let font = FontId::proportional((SIZE.0 * size.y).clamp(SIZE.1, 200.0).round());
        let outline = (0.1 * font.size).max(1.0);
        self.fonts.begin_pass(text_options(), Default::default());
        let (mut taken, mut shapes) = (Vec::new(), Vec::new());
        for label in labels.iter().filter(|label| picture.contains(label.centre)) {
            let [red, green, blue] = label.light.to_array().map(|it| (255.0 * it) as u8);
            let color = Color32::from_rgb(red, green, blue);
            let mut fonts = self.fonts.with_pixels_per_point(1.0);
            let galley = fonts.layout_no_wrap(label.text.into(), font.clone(), color);
            if let Some(place) = place(label, galley.size(), picture, &taken, labels) {
                taken.push(place);
                let corner = place.min.round();
                // A dark outline keeps the text clear of the lines that run behind it.
                for side in 0..8 {
                    let offset = (Vec2::angled(side as f32 * FRAC_PI_4) * outline).round();
                    let (at, galley) = (corner + offset, galley.clone());
                    let shape = Shape::galley_with_override_text_color(at, galley, Color32::BLACK);
                    shapes.push(ClippedShape::new(picture, shape));
                }
                let shape = Shape::galley(corner, galley, color);
                shapes.push(ClippedShape::new(picture, shape));
            }
        }
        let atlas = self.fonts.font_image_resolution();
        let primitives =
            Tessellator::new(1.0, Default::default(), atlas, Vec::new()).tessellate_shapes(shapes);
        let mut changes = TexturesDelta::default();
        if let Some(delta) = self.fonts.font_image_delta() {
            changes.push(TextureId::default(), delta);
        }
        self.painter.paint(&mut pass.onto(target)?, &primitives, changes, 1.0, pass.query)
    }
}

/// To the right, or else on another side: clear of the labels that are `taken`, inside the picture,
/// and if it can be, clear of all that is named.
fn place(label: &Label, size: Vec2, picture: Rect, taken: &[Rect], all: &[Label]) -> Option<Rect> {
    let sides = [
        (Align2::LEFT_CENTER, Vec2::RIGHT * (label.radius + 0.25 * size.y)),
        (Align2::RIGHT_CENTER, Vec2::LEFT * (label.radius + 0.25 * size.y)),
        (Align2::CENTER_BOTTOM, Vec2::UP * label.radius),
        (Align2::CENTER_TOP, Vec2::DOWN * label.radius),
    ];
    let places = sides.map(|(anchor, offset)| anchor.anchor_size(label.centre + offset, size));
    let mut free = places.into_iter().filter(|place| {
        picture.contains_rect(*place) && !taken.iter().any(|other| other.intersects(*place))
    });
    let covers = |place: &Rect| {
        all.iter()
            .any(|it| it.centre != label.centre && place.distance_to_pos(it.centre) < it.radius)
    };
    free.clone().find(|place| !covers(place)).or_else(|| free.next())
}

#[cfg(test)]
mod tests {
    use super::*;
    use egui::{pos2, vec2};

    #[test]
    fn a_label_keeps_inside_the_picture_and_clear_of_others() {
        let at = |x, y| Label { text: "", centre: pos2(x, y), radius: 5.0, light: Vec3::ONE };
        let picture = Rect::from_min_max(Pos2::ZERO, pos2(200.0, 100.0));
        let centre = |label: &Label, taken: &[Rect], all: &[Label]| {
            place(label, vec2(40.0, 12.0), picture, taken, all).map(|place| place.center())
        };
        assert_eq!(centre(&at(100.0, 50.0), &[], &[]), Some(pos2(128.0, 50.0)));
        assert_eq!(centre(&at(190.0, 50.0), &[], &[]), Some(pos2(162.0, 50.0)));
        let neighbours = [at(130.0, 55.0), at(70.0, 55.0)];
        assert_eq!(centre(&at(100.0, 50.0), &[], &neighbours), Some(pos2(100.0, 39.0)));
        assert_eq!(centre(&at(100.0, 50.0), &[picture], &[]), None);
    }
}
