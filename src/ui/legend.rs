//! Legends, which say what value each colour stands for.

use super::theme::{self, BRIGHT, DIM, TEXT};
use super::ticks::Axis;
use egui::epaint::text::{FontsView, LayoutJob, TextWrapping};
use egui::{Color32, FontId, Mesh, Pos2, Rect, Shape, Vec2, lerp, pos2, vec2};

/// One legend's panel, and the distances within it, in points.
pub const SIZE: Vec2 = vec2(232.0, 64.0);
pub const PADDING: Vec2 = vec2(12.0, 8.0);
const TITLE_HEIGHT: f32 = 20.0;
const BAR_HEIGHT: f32 = 10.0;
const TICK_LENGTH: f32 = 4.0;
/// The least space between two labels.
const LABEL_GAP: f32 = 8.0;
const ROW_HEIGHT: f32 = 17.0;
/// The most categories that are listed.
const MOST_LISTED: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Legend {
    pub title: String,
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
    /// In sRGB: evenly spaced along the bar from `low` to `high`, or one for each category.
    pub colors: Vec<[u8; 3]>,
    /// If there are any, they are listed in place of the bar.
    pub categories: Vec<String>,
}

impl Legend {
    /// The columns and rows of its list of categories. Short names stand closer together.
    fn grid(&self) -> (usize, usize) {
        let listed = self.categories.iter().take(MOST_LISTED);
        let columns = match listed.map(|name| name.chars().count()).max() {
            Some(0..=4) => 4,
            Some(5..=13) => 2,
            _ => 1,
        };
        (columns, self.categories.len().min(MOST_LISTED).div_ceil(columns))
    }

    pub(super) fn height(&self) -> f32 {
        match self.grid().1 + usize::from(self.categories.len() > MOST_LISTED) {
            0 => SIZE.y,
            rows => 2.0 * PADDING.y + TITLE_HEIGHT + rows as f32 * ROW_HEIGHT,
        }
    }

    /// Draws it in the space within its panel's padding.
    pub(super) fn add_shapes(&self, inside: Rect, fonts: &mut FontsView, shapes: &mut Vec<Shape>) {
        shapes.push(line(fonts, &self.title, (13.0, BRIGHT), inside.min, inside.width()));
        let top_left = inside.min + vec2(0.0, TITLE_HEIGHT);
        if !self.categories.is_empty() {
            return self.add_list(top_left, inside.width(), fonts, shapes);
        }
        let bar = Rect::from_min_size(top_left, vec2(inside.width(), BAR_HEIGHT));
        // The outline shows where a palette that starts in black begins.
        shapes.push(Shape::rect_filled(bar.expand(1.0), 0, theme::white(70)));
        shapes.push(gradient(bar, &self.colors).into());
        shapes.extend(self.tick_shapes(bar, fonts));
    }

    fn add_list(&self, top_left: Pos2, width: f32, fonts: &mut FontsView, shapes: &mut Vec<Shape>) {
        let (columns, rows) = self.grid();
        let cell = vec2(width / columns as f32, ROW_HEIGHT);
        let listed = self.categories.iter().zip(&self.colors).take(MOST_LISTED);
        for (index, (name, &[red, green, blue])) in listed.enumerate() {
            let corner = top_left + vec2((index % columns) as f32, (index / columns) as f32) * cell;
            let color = Color32::from_rgb(red, green, blue);
            shapes.push(Shape::circle_filled(corner + vec2(5.0, 7.0), 5.0, color));
            shapes.push(line(fonts, name, (12.0, TEXT), corner + vec2(14.0, 0.0), cell.x - 16.0));
        }
        if self.categories.len() > MOST_LISTED {
            let rest = format!("and {} more", self.categories.len() - MOST_LISTED);
            let corner = top_left + vec2(0.0, rows as f32 * ROW_HEIGHT);
            shapes.push(line(fonts, &rest, (12.0, DIM), corner, width));
        }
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

/// One line of text, cut short if it is too wide.
pub fn line(
    fonts: &mut FontsView,
    text: &str,
    (size, color): (f32, Color32),
    at: Pos2,
    width: f32,
) -> Shape {
    let mut job = LayoutJob::simple_singleline(text.into(), FontId::proportional(size), color);
    job.wrap = TextWrapping::truncate_at_width(width);
    Shape::galley(at, fonts.layout_job(job), color)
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
    use crate::ui::Captions;
    use crate::ui::theme::MARGIN;
    use image::{Rgba, RgbaImage};

    fn speed() -> Legend {
        let colors = vec![[255, 0, 0], [0, 255, 0], [0, 0, 255]];
        let (title, categories) = ("speed (m/s)".into(), Vec::new());
        Legend { title, low: 0.0, high: 5.0, is_log: false, colors, categories }
    }

    fn drawn(size: [u32; 2], background: [u8; 4], legends: &[Legend]) -> RgbaImage {
        let mut picture = RgbaImage::from_pixel(size[0], size[1], Rgba(background));
        let captions = Captions { legends: legends.into(), ..Captions::default() };
        captions.draw(&mut picture, &crate::catalog::blank());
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
    fn each_category_has_a_dot_of_its_colour() {
        let categories = ["ground", "tree", "roof"].map(String::from).into();
        let picture = drawn([400, 300], [0, 0, 0, 255], &[Legend { categories, ..speed() }]);
        for [red, green, blue] in speed().colors {
            let count = picture.pixels().filter(|it| it.0 == [red, green, blue, 255]).count();
            assert!((50..80).contains(&count), "{count} pixels of {red} {green} {blue}");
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
            Legend { low: f64::NAN, colors: vec![[1, 2, 3]], ..speed() },
            Legend { low: f32::MIN.into(), high: f32::MAX.into(), is_log: true, ..speed() },
        ];
        for (size, is_drawn) in [([0, 0], false), ([900, 20], false), ([160, 120], true)] {
            let picture = drawn(size, [255; 4], &odd);
            assert_eq!(picture.iter().any(|&value| value < 255), is_drawn, "{size:?}");
        }
        assert!(drawn([400, 300], [255; 4], &[]).iter().all(|&value| value == 255));
    }
}
