//! The dialog that lists the gestures and keys.

use super::keys::BINDINGS;
use super::theme::{self, ACCENT, BRIGHT};
use super::widgets;
use egui::{Align, Context, Id, Modal, RichText, ScrollArea, Ui};

const GESTURES: [(&str, &str); 7] = [
    ("Drag", "Orbit, or use the chosen tool"),
    ("Middle, Shift+drag", "Pan"),
    ("Right drag", "Zoom"),
    ("Scroll, pinch", "Zoom"),
    ("Click", "Show a particle's values"),
    ("Double click", "Camera back to the start"),
    ("Drop a file", "Open it"),
];

const MORE_KEYS: [(&str, &str); 6] = [
    ("1 to 9, 0", "Built-in scenes"),
    ("Arrows", "Orbit"),
    ("Shift+arrows", "Pan"),
    ("+  −", "Zoom"),
    ("X  Y  Z", "Look along an axis; Shift reverses the view"),
    ("Ctrl  +  −", "Size of the overlay"),
];

/// Says whether the dialog stays open.
pub fn show(context: &Context) -> bool {
    let modal = Modal::new(Id::unique("help")).frame(theme::dialog_frame());
    let shown = modal.show(context, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.label(RichText::new("Sparkfield").heading().color(BRIGHT));
        widgets::note(ui, "OpenCL moves the particles in memory that OpenGL draws from");
        ui.add_space(8.0);
        let height = (ui.content_rect().height() - 120.0).max(60.0);
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    list(ui, "Mouse and trackpad", 88.0, GESTURES);
                    ui.add_space(12.0);
                    list(ui, "Scenes and camera", 88.0, MORE_KEYS);
                });
                ui.add_space(24.0);
                let keys = BINDINGS.iter().map(|binding| (binding.label(context), binding.name));
                ui.vertical(|ui| list(ui, "Keys", 56.0, keys));
            });
        });
    });
    !shown.backdrop_response.clicked()
}

fn list<K: Into<String>>(
    ui: &mut Ui,
    title: &str,
    width: f32,
    rows: impl IntoIterator<Item = (K, &'static str)>,
) {
    widgets::heading(ui, title);
    ui.add_space(4.0);
    for (keys, meaning) in rows {
        ui.horizontal(|ui| {
            widgets::cell(ui, width, Align::Min, |ui| ui.label(RichText::new(keys).color(ACCENT)));
            ui.label(meaning);
        });
    }
}
