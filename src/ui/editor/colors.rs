//! Swatches that open the colour picker, and the editor for a gradient.

use super::picker;
use crate::ui::theme::{BRIGHT, HAIRLINE};
use crate::ui::widgets::{self, ROW_HEIGHT};

use egui::{Button, Color32, Mesh, Popup, PopupCloseBehavior, Rect, Response, Role, Sense};
use egui::{StrokeKind, Ui, WidgetInfo, lerp, vec2};
use glam::Vec3;

/// The display's, which the picture is encoded with too.
const GAMMA: f32 = 2.2;
const MOST_STOPS: usize = 16;

const GRADIENT_HELP: &str = "Click a stop to change or remove it, or click the bar to add one.";

fn encode(linear: Vec3) -> [u8; 3] {
    linear.to_array().map(|part| (255.0 * part.powf(GAMMA.recip())).round() as u8)
}

/// A swatch for a colour in linear light, which opens a picker.
pub fn linear(ui: &mut Ui, name: &str, color: &mut Vec3) -> Response {
    let mut shown = encode(*color);
    let response = encoded(ui, name, &mut shown);
    if shown != encode(*color) {
        let decode = |part: u8| (1e4 * (f32::from(part) / 255.0).powf(GAMMA)).round() / 1e4;
        *color = shown.map(decode).into();
    }
    response
}

/// The same for a colour in sRGB.
pub fn encoded(ui: &mut Ui, name: &str, color: &mut [u8; 3]) -> Response {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    swatch(ui, rect, name, color, |_| {})
}

/// `more` adds to the picker's pop-up.
fn swatch(
    ui: &Ui,
    rect: Rect,
    name: &str,
    color: &mut [u8; 3],
    more: impl FnOnce(&mut Ui),
) -> Response {
    let response = ui.interact(rect, ui.make_persistent_id(name), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::ColorWell, true, name));

    let popup = Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let is_lit = response.hovered() || popup.is_open();
    popup.show(|ui| {
        picker::show(ui, color);
        more(ui);
    });
    let rim = (1.0, if is_lit { BRIGHT } else { HAIRLINE.gamma_multiply(3.0) });
    let [red, green, blue] = *color;
    ui.painter().rect(rect, 4, Color32::from_rgb(red, green, blue), rim, StrokeKind::Inside);
    response
}

/// Fills a rectangle with evenly spaced colours that blend into one another.
pub fn paint(ui: &Ui, rect: Rect, stops: &[[u8; 3]]) {
    let mut mesh = Mesh::default();
    for (index, &[red, green, blue]) in (0..).zip(stops) {
        let x = lerp(rect.x_range(), index as f32 / (stops.len() - 1).max(1) as f32);
        for y in [rect.top(), rect.bottom()] {
            mesh.colored_vertex(egui::pos2(x, y), Color32::from_rgb(red, green, blue));
        }
        if index > 0 {
            mesh.add_triangle(2 * index - 2, 2 * index - 1, 2 * index);
            mesh.add_triangle(2 * index - 1, 2 * index, 2 * index + 1);
        }
    }
    ui.painter().add(mesh);
}

/// A bar of evenly spaced colours, with a swatch under each. It keeps at least two.
pub fn gradient(ui: &mut Ui, name: &str, stops: &mut Vec<[u8; 3]>) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 36.0), Sense::hover());
    let side = (rect.width() / stops.len() as f32 - 2.0).clamp(4.0, 16.0);
    let bar = rect.shrink2(vec2(0.5 * side, 0.0)).with_max_y(rect.top() + 18.0);
    paint(ui, bar, stops);
    let (last, mut removed) = (stops.len().max(2) - 1, None);
    for (index, stop) in stops.iter_mut().enumerate() {
        let x = lerp(bar.x_range(), index as f32 / last as f32);
        let slot = Rect::from_center_size(egui::pos2(x, rect.bottom() - 8.0), vec2(side, 15.0));
        swatch(ui, slot, &format!("{name} stop {}", index + 1), stop, |ui| {
            if ui.add_enabled(last > 1, Button::new("Remove this stop")).clicked() {
                removed = Some(index);
                ui.close();
            }
        });
    }
    let response = ui.interact(bar, ui.make_persistent_id(name), Sense::click());
    response
        .widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Add a stop to {name}")));
    if let Some(index) = removed {
        stops.remove(index);
    } else if response.clicked() && (2..MOST_STOPS).contains(&stops.len()) {
        let x = response.interact_pointer_pos().unwrap_or(bar.center()).x;
        let below = (((x - bar.left()) / bar.width() * last as f32) as usize).min(last - 1);
        let between =
            std::array::from_fn(|part| stops[below][part].midpoint(stops[below + 1][part]));
        stops.insert(below + 1, between);
    }
    response.on_hover_cursor(egui::CursorIcon::Copy).on_hover_text(GRADIENT_HELP);
}

/// A drop-down list of named gradients. Gives the place of the one that was chosen.
pub fn list(
    ui: &mut Ui,
    shown: &str,
    names: &[&str],
    stops: impl Fn(usize) -> Vec<[u8; 3]>,
) -> Option<usize> {
    let (list, mut chosen) = (widgets::drop_down(ui, shown), None);
    list.show_ui(ui, |ui| {
        for (index, name) in names.iter().enumerate() {
            let row = ui.selectable_label(*name == shown, *name);
            paint(ui, row.rect.shrink(5.0).with_min_x(row.rect.center().x - 10.0), &stops(index));
            chosen = chosen.or(row.clicked().then_some(index));
        }
    });
    chosen
}
