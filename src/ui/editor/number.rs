//! A field for a number of any size.

use crate::ui::widgets;
use egui::{Response, Ui};
use std::ops::RangeInclusive;

const DIGIT_WIDTH: f32 = 7.5;

/// A field whose drag moves it in proportion to `size`, so that it suits any units.
pub fn number(
    ui: &mut Ui,
    value: &mut f32,
    range: RangeInclusive<f32>,
    size: f32,
    width: f32,
) -> Response {
    // A value that may be zero must be able to leave zero, and to cross it.
    let least = if range.contains(&0.0) { 0.1 } else { 0.0 };
    let speed = (0.01 * size.max(least)).min(0.005 * (range.end() - range.start()));
    let exact = f64::from(*value);
    let fitted = move |value| {
        let forms = (1..=5).rev().map(|count| widgets::figures(value, count));
        forms
            .reduce(|best, next| if best.len() as f32 * DIGIT_WIDTH > width { next } else { best })
            .unwrap_or_default()
    };
    let shown = fitted(exact);
    let field = widgets::field(value, range, width)
        .speed(speed)
        .custom_formatter(move |value, _| fitted(value))
        // Entering and leaving a field must not round its value to what is shown.
        .custom_parser(move |text| if text == shown { Some(exact) } else { parse(text) });
    // Placed, not added, so that no number can widen the card.
    ui.spacing_mut().button_padding.x = 1.0;
    let (_, slot) = ui.allocate_space(egui::vec2(width, widgets::ROW_HEIGHT));
    ui.place(slot, field)
}

/// Reads a finite number, with a decimal point or comma. `1,000` could be either, and is refused.
fn parse(text: &str) -> Option<f64> {
    let text = text.trim().replace('−', "-");
    if let Some((whole, rest)) = text.split_once(',')
        && rest.len() == 3
        && whole.trim_start_matches('-') != "0"
    {
        return None;
    }
    text.replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite())
}
