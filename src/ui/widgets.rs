//! Small pieces that several panels use.

use super::theme::DIM;
use egui::emath::Numeric;
use egui::{Align, ComboBox, DragValue, Label, Layout, Response, RichText, Slider, Ui, vec2};
use std::ops::RangeInclusive;

/// The least width of a row's name. In a wide panel it takes a share of the row.
const LABEL_WIDTH: f32 = 84.0;
const LABEL_SHARE: f32 = 0.35;
pub const ROW_HEIGHT: f32 = 20.0;

/// A name with its tooltip, and beside it the widgets that `add` makes.
pub fn row<R>(ui: &mut Ui, name: &str, help: &str, add: impl FnOnce(&mut Ui) -> R) -> R {
    let contents = |ui: &mut Ui| {
        let label = cell(
            ui,
            (LABEL_SHARE * ui.available_width()).clamp(LABEL_WIDTH, 150.0).round(),
            Align::Min,
            |ui| {
                ui.add(
                    Label::new(RichText::new(name).color(DIM))
                        .truncate()
                        .show_tooltip_when_elided(false),
                )
            },
        );
        label.on_hover_text(help);
        ui.name_inputs(name, add)
    };
    ui.push_id(name, |ui| ui.horizontal(contents).inner).inner
}

/// Room of a fixed width in a row, filled from one side.
pub fn cell<R>(ui: &mut Ui, width: f32, side: Align, add: impl FnOnce(&mut Ui) -> R) -> R {
    let layout = match side {
        Align::Max => Layout::right_to_left(Align::Center),
        _ => Layout::left_to_right(Align::Center),
    };
    let contents = |ui: &mut Ui| {
        ui.set_width(width);
        add(ui)
    };
    ui.allocate_ui_with_layout(vec2(width, ROW_HEIGHT), layout, contents).inner
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.label(RichText::new(text.to_uppercase()).size(10.5).extra_letter_spacing(1.0).color(DIM));
}

/// Small print that wraps.
pub fn note(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(RichText::new(text).small().color(DIM)).wrap())
}

pub fn drop_down<'a>(ui: &Ui, shown: &'a str) -> ComboBox<'a> {
    ComboBox::from_id_salt("choice").width(ui.available_width()).truncate().selected_text(shown)
}

/// A drop-down list that fills the row. Says whether the choice changed.
pub fn choice(ui: &mut Ui, chosen: &mut usize, names: &[impl AsRef<str>], shown: &str) -> bool {
    let before = *chosen;
    drop_down(ui, shown).show_ui(ui, |ui| {
        for (index, name) in names.iter().enumerate() {
            ui.selectable_value(chosen, index, name.as_ref());
        }
    });
    *chosen != before
}

/// A field to drag or type in. Typing takes effect on Enter, so that half a number never does.
pub fn field<N: Numeric>(value: &mut N, range: RangeInclusive<N>, width: f32) -> DragValue<'_> {
    DragValue::new(value)
        .range(range)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .clip_text(true)
        .min_size(vec2(width, ROW_HEIGHT))
}

/// A slider that leaves this much of the row free.
pub fn slider(ui: &mut Ui, slider: Slider, leave: f32) -> Response {
    let style = ui.style().clone();
    ui.spacing_mut().slider_width = ui.available_width() - leave - ui.spacing().item_spacing.x;
    ui.spacing_mut().interact_size.y = 12.0;
    let visuals = ui.visuals_mut();
    visuals.selection.bg_fill = super::theme::ACCENT.gamma_multiply(0.8);
    let response = ui.add(slider.show_value(false).clamping(egui::SliderClamping::Edits));
    ui.set_style(style);
    response
}

/// A number to this many significant figures, in the shortest usual form.
pub fn figures(value: f64, count: usize) -> String {
    let scientific = format!("{value:.*e}", count - 1);
    let rounded: f64 = scientific.parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".into()
    } else if (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The number that was typed, for one that has been through an `f32`: 0.1 for 0.10000000149.
pub fn as_typed(value: f64) -> f64 {
    let was_single = f64::from(value as f32) == value && value.abs() < 1e6;
    if was_single { crate::scene::schema::widen(value as f32) } else { value }
}
