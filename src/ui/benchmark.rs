//! The dialog that shows the benchmark's progress, and then its score among the known devices.

use super::theme::{self, ACCENT, BRIGHT, DIM, ERROR, TEXT};
use super::widgets;
use egui::{Align, Button, Context, Id, Label, Layout, Modal, ProgressBar, RichText};
use egui::{ScrollArea, Ui, vec2};

const WIDTH: f32 = 380.0;

#[derive(Clone, Debug, PartialEq)]
pub enum BenchmarkDialog {
    Measuring {
        label: String,
        fraction: f32,
    },
    Scored {
        score: String,
        /// Each part's name and rate.
        parts: Vec<(&'static str, String)>,
        /// The fastest comes first.
        devices: Vec<RankedDevice>,
    },
    /// Why there is no score.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RankedDevice {
    pub name: String,
    pub score: String,
    /// Its score as a share of the highest.
    pub share: f32,
    /// It is the one that was just measured.
    pub is_this: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Start,
    Save,
    /// It also stops a measurement.
    Close,
}

/// Nothing in it moves, since each frame that it asked for would disturb the measurement.
/// `takes_escape` is false while a question lies over it.
pub fn show(context: &Context, dialog: &BenchmarkDialog, takes_escape: bool) -> Option<Request> {
    let id = Id::unique("benchmark");
    let modal = Modal::new(id).area(Modal::default_area(id).fade_in(false));
    let shown = modal.frame(theme::dialog_frame()).show(context, |ui| {
        ui.set_width(WIDTH.min(ui.content_rect().width() - 60.0).max(160.0));
        ui.visuals_mut().extreme_bg_color = theme::white(30);
        ui.label(RichText::new("Benchmark").heading().color(BRIGHT));
        let height = (ui.content_rect().height() - 140.0).max(60.0);
        ScrollArea::vertical().max_height(height).show(ui, |ui| contents(ui, dialog));
        ui.add_space(8.0);
        let buttons: &[_] = match dialog {
            BenchmarkDialog::Measuring { .. } => &[("Cancel", Request::Close)],
            BenchmarkDialog::Scored { .. } => {
                &[("Close", Request::Close), ("Save result", Request::Save)]
            }
            BenchmarkDialog::Failed(_) => &[("Close", Request::Close)],
        };
        let mut asked = None;
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
            for &(name, request) in buttons {
                if ui.add(Button::new(name).min_size(vec2(76.0, 26.0))).clicked() {
                    asked = Some(request);
                }
            }
        });
        asked
    });
    let escape = || context.input_mut(|it| it.consume_key(Default::default(), egui::Key::Escape));
    shown.inner.or_else(|| (takes_escape && escape()).then_some(Request::Close))
}

fn contents(ui: &mut Ui, dialog: &BenchmarkDialog) {
    match dialog {
        BenchmarkDialog::Measuring { label, fraction } => {
            ui.label(label);
            ui.add(ProgressBar::new(*fraction).desired_height(4.0).fill(ACCENT));
            widgets::note(ui, "This takes about a minute. Leave the machine idle meanwhile.");
        }
        BenchmarkDialog::Scored { score, parts, devices } => {
            ui.label(RichText::new(score).size(34.0).color(ACCENT));
            widgets::note(ui, "Higher is better: twice the score means twice the speed.");
            widgets::heading(ui, "Parts");
            for (name, rate) in parts {
                ui.horizontal(|ui| {
                    widgets::cell(ui, 84.0, Align::Min, |ui| ui.colored_label(DIM, *name));
                    ui.label(rate);
                });
            }
            widgets::heading(ui, "Among the known devices");
            devices.iter().for_each(|it| device(ui, it));
        }
        BenchmarkDialog::Failed(reason) => {
            ui.add(Label::new(RichText::new(format!("No score: {reason}")).color(ERROR)).wrap());
        }
    }
}

fn device(ui: &mut Ui, device: &RankedDevice) {
    let (text, bar) = if device.is_this { (ACCENT, ACCENT) } else { (TEXT, DIM) };
    let name =
        if device.is_this { format!("This run: {}", device.name) } else { device.name.clone() };
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.colored_label(text, &device.score);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(name).color(text)).truncate());
            });
        });
    });
    ui.add(ProgressBar::new(device.share).desired_height(4.0).fill(bar));
}
