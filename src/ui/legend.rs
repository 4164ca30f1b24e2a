//! Colour bars, which say what value each colour stands for, in the window and in pictures.

use super::theme::{self, BRIGHT, MARGIN, TEXT};
use super::ticks::Axis;
use super::{bar, raster};
use egui::epaint::text::{FontsView, LayoutJob, TextWrapping};
use egui::{Color32, FontId, Mesh, Pos2, Rect, Shape, Ui, Vec2, lerp, pos2, vec2};
use image::RgbaImage;

/// One legend's panel, and the distances within it, in points.
const SIZE: Vec2 = vec2(232.0, 64.0);
const PADDING: Vec2 = vec2(12.0, 8.0);
const TITLE_HEIGHT: f32 = 20.0;
const BAR_HEIGHT: f32 = 10.0;
const TICK_LENGTH: f32 = 4.0;
/// The space between two panels, and the least between two labels.
const GAP: f32 = 6.0;
const LABEL_GAP: f32 = 8.0;
/// Legends grow with a picture whose shorter side has more pixels than this.
const REFERENCE_SIDE: f32 = 720.0;
/// With fewer pixels to a point than this, no text can be made out.
const SMALLEST_SCALE: f32 = 0.4;

#[derive(Clone, Debug, PartialEq)]
pub struct Legend {
    pub title: String,
    pub low: f32,
    pub high: f32,
    pub is_log: bool,
    /// In sRGB, evenly spaced along the bar from `low` to `high`.
    pub colors: Vec<[u8; 3]>,
}

/// Paints the legends in the window's bottom right corner. Drags go through them.
pub(super) fn show(ui: &Ui, legends: &[Legend]) {
    let window = ui.content_rect();
    let beside_bar = window.width() > bar::WIDTH + 2.0 * (SIZE.x + MARGIN);
    let corner = window.right_bottom() - vec2(0.0, if beside_bar { 0.0 } else { bar::CLEARANCE });
    let shapes = ui.fonts_mut(|fonts| stack(legends, corner, fonts));
    ui.painter().extend(shapes);
}

/// Draws the legends in a picture's bottom right corner, at a size that suits the picture.
///
/// They shrink to fit a small picture, and are left out of one that is too small to read them in.
pub fn draw_legends(picture: &mut RgbaImage, legends: &[Legend]) {
    let pixels = vec2(picture.width() as f32, picture.height() as f32);
    let needed = vec2(SIZE.x, legends.len() as f32 * (SIZE.y + GAP)) + Vec2::splat(2.0 * MARGIN);
    let scale = (pixels.min_elem() / REFERENCE_SIDE).max(1.0).min((pixels / needed).min_elem());
    if !legends.is_empty() && scale >= SMALLEST_SCALE {
        raster::paint(picture, scale, |fonts| stack(legends, (pixels / scale).to_pos2(), fonts));
    }
}

/// The legends one above another, with the last in the corner.
fn stack(legends: &[Legend], corner: Pos2, fonts: &mut FontsView) -> Vec<Shape> {
    let mut shapes = Vec::new();
    let mut top_left = corner - Vec2::splat(MARGIN) - SIZE;
    for legend in legends.iter().rev() {
        legend.add_shapes(Rect::from_min_size(top_left, SIZE), fonts, &mut shapes);
        top_left.y -= SIZE.y + GAP;
    }
    shapes
}

impl Legend {
    fn add_shapes(&self, panel: Rect, fonts: &mut FontsView, shapes: &mut Vec<Shape>) {
        let frame = theme::panel_frame();
        shapes.push(frame.paint(panel - frame.total_margin()));
        let inside = panel.shrink2(PADDING);

        let mut title =
            LayoutJob::simple_singleline(self.title.clone(), FontId::proportional(13.0), BRIGHT);
        title.wrap = TextWrapping::truncate_at_width(inside.width());
        shapes.push(Shape::galley(inside.min, fonts.layout_job(title), BRIGHT));

        let top_left = inside.min + vec2(0.0, TITLE_HEIGHT);
        let bar = Rect::from_min_size(top_left, vec2(inside.width(), BAR_HEIGHT));
        // The outline shows where a palette that starts in black begins.
        shapes.push(Shape::rect_filled(bar.expand(1.0), 0, theme::white(70)));
        shapes.push(gradient(bar, &self.colors).into());
        shapes.extend(self.tick_shapes(bar, fonts));
    }

    /// The marks and labels of the densest set of ticks whose labels stay apart.
    fn tick_shapes(&self, bar: Rect, fonts: &mut FontsView) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for ticks in Axis::new(self.low, self.high, self.is_log).tick_sets() {
            shapes.clear();
            let (mut free_from, mut is_crowded) = (f32::NEG_INFINITY, false);
            for tick in ticks {
                let x = lerp(bar.x_range(), tick.position);
                let label = fonts.layout_no_wrap(tick.label, FontId::proportional(11.5), TEXT);
                let width = label.size().x;
                let left = (x - 0.5 * width).min(bar.right() - width + 5.0).max(bar.left() - 5.0);
                is_crowded |= left < free_from;
                free_from = left + width + LABEL_GAP;
                let marks_end = bar.bottom() + TICK_LENGTH;
                shapes.push(Shape::vline(x, bar.bottom()..=marks_end, (1.0, TEXT)));
                shapes.push(Shape::galley(pos2(left, marks_end + 1.0), label, TEXT));
            }
            if !is_crowded {
                break;
            }
        }
        shapes
    }
}

fn gradient(rect: Rect, colors: &[[u8; 3]]) -> Mesh {
    let mut mesh = Mesh::default();
    // A single colour is used at both ends.
    let stops = colors.len().max(2);
    for (stop, &[red, green, blue]) in colors.iter().cycle().take(stops).enumerate() {
        let x = lerp(rect.x_range(), stop as f32 / (stops - 1) as f32);
        let top = mesh.vertices.len() as u32;
        for y in [rect.top(), rect.bottom()] {
            mesh.colored_vertex(pos2(x, y), Color32::from_rgb(red, green, blue));
        }
        if stop > 0 {
            mesh.add_triangle(top - 2, top - 1, top);
            mesh.add_triangle(top - 1, top, top + 1);
        }
    }
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::Rgba;

    fn speed() -> Legend {
        let colors = vec![[255, 0, 0], [0, 255, 0], [0, 0, 255]];
        Legend { title: "speed (m/s)".into(), low: 0.0, high: 5.0, is_log: false, colors }
    }

    fn drawn(size: [u32; 2], background: [u8; 4], legends: &[Legend]) -> RgbaImage {
        let mut picture = RgbaImage::from_pixel(size[0], size[1], Rgba(background));
        draw_legends(&mut picture, legends);
        picture
    }

    /// The pixels of a rectangle that is given in points from the last panel's top left.
    fn pixels_in(picture: &RgbaImage, scale: u32, [x, y, width, height]: [u32; 4]) -> Vec<[u8; 4]> {
        let left = picture.width() - scale * ((SIZE.x + MARGIN) as u32 - x);
        let top = picture.height() - scale * ((SIZE.y + MARGIN) as u32 - y);
        let part = image::imageops::crop_imm(picture, left, top, scale * width, scale * height);
        part.to_image().pixels().map(|pixel| pixel.0).collect()
    }

    #[test]
    fn the_bar_runs_through_its_colours_and_grows_with_the_picture() {
        for scale in [1, 2] {
            let picture = drawn([800 * scale, 720 * scale], [9, 9, 9, 255], &[speed()]);
            for (x, expected) in [(12, [255, 0, 0]), (64, [128, 128, 0]), (219, [0, 0, 255])] {
                let got = pixels_in(&picture, scale, [x, 33, 1, 1])[0];
                let is_close = got.iter().zip(expected).all(|(got, it)| got.abs_diff(it) < 5);
                assert!(is_close, "{got:?} at {x}, scale {scale}");
            }
            let mut changed = picture.enumerate_pixels().filter(|(.., it)| it.0 != [9, 9, 9, 255]);
            assert!(changed.all(|(x, y, _)| x >= 554 * scale && y >= 642 * scale));
        }
    }

    #[test]
    fn text_stands_out_on_dark_bright_and_transparent_pictures() {
        for background in [[0, 0, 0, 255], [255; 4], [255, 255, 255, 0]] {
            let picture = drawn([400, 300], background, &[speed()]);
            let (title, labels) = ([12, 8, 70, 16], [6, 44, 220, 14]);
            for text in [title, labels].map(|rect| pixels_in(&picture, 1, rect)) {
                let count = |test: fn(u8) -> bool| text.iter().filter(|it| test(it[1])).count();
                assert!(count(|green| green > 130) > 20, "no text on {background:?}");
                assert!(count(|green| green < 50) > text.len() / 2, "no panel on {background:?}");
                assert!(text.iter().all(|pixel| pixel[3] > 220));
            }
            // A pixel on the edge between two triangles would be darker if both drew it.
            let empty = pixels_in(&picture, 1, [100, 4, 120, 20]);
            assert!(empty.iter().all(|pixel| *pixel == empty[0]));
        }
    }

    #[test]
    fn odd_legends_and_sizes_are_drawn_or_left_out() {
        let odd = [
            Legend { title: "long\n".repeat(200), colors: Vec::new(), ..speed() },
            Legend { low: f32::NAN, colors: vec![[1, 2, 3]], ..speed() },
            Legend { low: f32::MIN, high: f32::MAX, is_log: true, ..speed() },
        ];
        for (size, is_drawn) in [([0, 0], false), ([900, 20], false), ([160, 120], true)] {
            let picture = drawn(size, [255; 4], &odd);
            assert_eq!(picture.iter().any(|&value| value < 255), is_drawn, "{size:?}");
        }
        assert!(drawn([400, 300], [255; 4], &[]).iter().all(|&value| value == 255));
    }
}
