//! The progress of slow work, above the row of buttons, with the button that cancels it.

use super::state::JobState;
use super::theme::{self, ACCENT, BRIGHT, DIM, MARGIN};
use egui::{Align, Align2, Id, Label, LayerId, Layout, Order, ProgressBar, RichText, Spinner};
use egui::{Ui, UiBuilder, vec2};

const WIDTH: f32 = 380.0;
const HEIGHT: f32 = 44.0;

/// Says whether Cancel was clicked. `clearance` is the height that is taken below it.
///
/// The panel has a fixed size, since measuring it would hide it in its first frame.
pub fn show(ui: &mut Ui, job: &JobState, clearance: f32) -> bool {
    let window = super::layout::free(ui);
    let size = vec2(WIDTH.min(window.width() - 2.0 * MARGIN).max(160.0), HEIGHT);
    let above_bar = window.center_bottom() - vec2(0.0, clearance + 8.0);
    let panel = Align2::CENTER_BOTTOM.anchor_size(above_bar, size);
    let id = Id::unique("progress");
    let builder = UiBuilder::new()
        .id_salt(id)
        .layer_id(LayerId::new(Order::Foreground, id))
        .max_rect(panel.shrink2(vec2(12.0, 8.0)))
        .layout(Layout::right_to_left(Align::Center));
    let ui = &mut ui.new_child(builder);
    let frame = theme::panel_frame().fill(theme::SOLID);
    ui.painter().add(frame.paint(panel - frame.total_margin()));
    ui.spacing_mut().item_spacing.x = 10.0;

    let cancelled = ui.button("Cancel").on_hover_text("Escape").clicked();
    let label = Label::new(RichText::new(&job.label).color(BRIGHT)).truncate();
    match job.fraction.filter(|fraction| !fraction.is_nan()).map(|it| it.clamp(0.0, 1.0)) {
        Some(fraction) => {
            let percent = format!("{:3}%", (100.0 * fraction) as u32);
            ui.label(RichText::new(percent).monospace().color(DIM));
            ui.vertical(|ui| {
                ui.add(label);
                ui.visuals_mut().extreme_bg_color = theme::white(30);
                ui.add(ProgressBar::new(fraction).desired_height(4.0).fill(ACCENT));
            });
        }
        None => {
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Spinner::new().size(14.0).color(ACCENT));
                ui.add(label);
            });
        }
    }
    cancelled
}
