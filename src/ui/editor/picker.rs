//! The colour picker: saturation and brightness in a square, the hue below it, and the hex code.
//!
//! egui's own has no hex code, and its copy button needs an emoji font that we do not ship.

use super::colors::paint;
use crate::scene::palette;
use crate::ui::widgets::ROW_HEIGHT;
use egui::ecolor::{hsv_from_rgb, rgb_from_hsv};
use egui::{Color32, Pos2, Rect, Role, Sense, TextEdit, Ui, Vec2, WidgetInfo, vec2};

const SQUARE: Vec2 = vec2(200.0, 140.0);
const HUE_BAR: Vec2 = vec2(200.0, 14.0);
const SQUARE_ROWS: u16 = 70;

/// Hue, saturation and value, each from 0 to 1.
type Hsv = (f32, f32, f32);

fn rgb(hsv: Hsv) -> [u8; 3] {
    rgb_from_hsv(hsv).map(|part| (255.0 * part).round() as u8)
}

/// `color` is in sRGB.
pub fn show(ui: &mut Ui, color: &mut [u8; 3]) {
    // A grey has no hue of its own, so the last one is kept.
    let id = ui.make_persistent_id("hsv");
    let kept = ui.data(|data| data.get_temp::<Hsv>(id)).filter(|&it| rgb(it) == *color);
    let (mut hue, mut saturation, mut value) =
        kept.unwrap_or_else(|| hsv_from_rgb(color.map(|part| f32::from(part) / 255.0)));

    let (square, in_square) = area(ui, SQUARE, "Saturation and brightness");
    let (bar, in_bar) = area(ui, HUE_BAR, "Hue");
    if in_square.or(in_bar).is_some() {
        (saturation, value) = in_square.map_or((saturation, value), |at| (at.x, 1.0 - at.y));
        hue = in_bar.map_or(hue, |at| at.x);
        *color = rgb((hue, saturation, value));
    }
    ui.data_mut(|data| data.insert_temp(id, (hue, saturation, value)));

    for row in 0..SQUARE_ROWS {
        let [top, bottom] = [row, row + 1].map(|it| f32::from(it) / f32::from(SQUARE_ROWS));
        let corners = [vec2(0.0, top), vec2(1.0, bottom)].map(|it| square.lerp_inside(it));
        paint(ui, corners.into(), &[0.0, 1.0].map(|it| rgb((hue, it, 1.0 - top))));
    }
    paint(ui, bar, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|it| rgb((it / 6.0, 1.0, 1.0))));
    marker(ui, square.lerp_inside(vec2(saturation, 1.0 - value)));
    marker(ui, bar.lerp_inside(vec2(hue, 0.5)));
    hex_field(ui, color);
}

/// A rectangle, and where in it the button is held, from 0 to 1 along each side.
fn area(ui: &mut Ui, size: Vec2, name: &str) -> (Rect, Option<Vec2>) {
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
    (rect, response.interact_pointer_pos().map(|at| (rect.clamp(at) - rect.min) / size))
}

fn marker(ui: &Ui, at: Pos2) {
    ui.painter().circle_stroke(at, 4.0, (3.0, Color32::BLACK));
    ui.painter().circle_stroke(at, 4.5, (1.5, Color32::WHITE));
}

/// What is typed takes effect when the field is left, if it is a colour.
fn hex_field(ui: &mut Ui, color: &mut [u8; 3]) {
    let id = ui.make_persistent_id("hex");
    let mut text = ui.data_mut(|it| it.remove_temp(id)).unwrap_or_else(|| palette::to_hex(*color));
    let field = ui.add_sized([SQUARE.x, ROW_HEIGHT], TextEdit::singleline(&mut text).code_editor());
    let field = field.accessible_name("Hex code");
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    } else if field.lost_focus() {
        *color = palette::parse_hex(&text).unwrap_or(*color);
    }
}
