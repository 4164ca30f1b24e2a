//! A slider with two handles, and a field for each.

use super::theme::{self, ACCENT, BRIGHT};
use super::widgets::{self, ROW_HEIGHT};
use crate::scene::schema::Span;
use egui::{Role, Sense, Ui, WidgetInfo, emath::remap_clamp, pos2, vec2};

const HANDLE_RADIUS: f32 = 5.5;

/// Edits a range within `limits`. An end that is at its limit is open, and two make no range at all.
pub fn show(ui: &mut Ui, name: &str, span: &mut Span, limits: [f64; 2]) {
    let limits = limits.map(widgets::as_typed);
    let finite = |end: usize| span.map(|ends| ends[end]).filter(|it| it.is_finite());
    let before = [0, 1].map(|end| finite(end).unwrap_or(limits[end]));
    let mut ends = before;
    // Enough decimals to tell one place of the slider from the next.
    let decimals = (2.5 - (limits[1] - limits[0]).log10()).clamp(0.0, 30.0).ceil() as usize;
    let round = |value: f64| format!("{value:.decimals$}").parse().unwrap_or(value);
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        slider(ui, name, &mut ends, limits, round);
        let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
        ui.horizontal(|ui| {
            for (end, word) in ends.iter_mut().zip(["from", "to"]) {
                let field = widgets::field(end, f64::MIN..=f64::MAX, width)
                    .speed(0.003 * (limits[1] - limits[0]))
                    .custom_formatter(|value, _| shown(value, decimals));
                let (_, slot) = ui.allocate_space(vec2(width, ROW_HEIGHT));
                ui.place(slot, field).accessible_name(format!("{name} {word}"));
            }
        });
    });
    if ends != before {
        let low = if ends[0] == limits[0] { f64::NEG_INFINITY } else { ends[0] };
        let high = if ends[1] == limits[1] { f64::INFINITY } else { ends[1] };
        *span = (low.is_finite() || high.is_finite()).then_some([low, high]);
    }
}

fn shown(value: f64, decimals: usize) -> String {
    let plain = format!("{value:.decimals$}");
    if plain.len() <= 11 { plain } else { widgets::figures(value, 5) }
}

/// A drag moves the nearer handle, or with Shift both of them.
fn slider(
    ui: &mut Ui,
    name: &str,
    ends: &mut [f64; 2],
    [least, most]: [f64; 2],
    round: impl Fn(f64) -> f64,
) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Slider, true, name));
    let (left, right) = (rect.left() + HANDLE_RADIUS, rect.right() - HANDLE_RADIUS);
    let rail = f64::from(left)..=f64::from(right);
    if let Some(cursor) = response.interact_pointer_pos().filter(|_| least < most) {
        let value = remap_clamp(cursor.x.into(), rail.clone(), least..=most);
        let settle = |value: f64| {
            if least < value && value < most { round(value) } else { value.clamp(least, most) }
        };
        if response.drag_started() {
            let is_high = value > 0.5 * (ends[0] + ends[1]);
            ui.data_mut(|data| data.insert_temp(response.id, is_high));
        }
        if ui.input(|input| input.modifiers.shift) {
            let width = (ends[1] - ends[0]).clamp(0.0, most - least);
            let low = (value - 0.5 * width).min(most - width).max(least);
            *ends = [settle(low), settle(low + width)];
        } else if ui.data(|data| data.get_temp(response.id)) == Some(true) {
            ends[1] = settle(value).max(ends[0]);
        } else {
            ends[0] = settle(value).min(ends[1]);
        }
    }
    let place = |value| remap_clamp(value, least..=most, rail.clone()) as f32;
    let [low, high] = if least < most { ends.map(place) } else { [left, right] };
    let (painter, y) = (ui.painter(), rect.center().y);
    painter.hline(left..=right, y, (3.0, theme::white(40)));
    painter.hline(low..=high, y, (3.0, ACCENT.gamma_multiply(0.8)));
    for x in [low, high] {
        painter.circle_filled(pos2(x, y), HANDLE_RADIUS, BRIGHT);
    }
}
