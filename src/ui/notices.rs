//! Messages over the picture: ones that time out, and an error that stays.

use super::icons::{self, Icon};
use super::theme::{self, BRIGHT, ERROR, TRANSLUCENT};
use super::{bar, card, layout};
use egui::{Align2, Area, Context, FontId, Id, Label, LayerId, Order, RichText, ScrollArea, Ui};

const MAX_MESSAGES: usize = 4;

#[derive(Default)]
pub struct Notices {
    messages: Vec<Message>,
    error: Option<String>,
}

struct Message {
    text: String,
    /// Set when it is first shown, so that a slow start does not use up its time.
    until: Option<f64>,
}

impl Notices {
    pub fn show_message(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.messages.retain(|message| message.text != text);
        self.messages.push(Message { text, until: None });
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }

    /// Shows an error, in place of any earlier one, until it is fixed or dismissed.
    pub fn show_error(&mut self, text: impl Into<String>) {
        self.error = Some(text.into());
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    pub(super) fn clear_error(&mut self) {
        self.error = None;
    }

    /// Says whether the user dismissed the error. `clearance` is the width that is taken to its right.
    pub(super) fn show(&mut self, context: &Context, clearance: f32) -> bool {
        if context.input(|input| !input.raw.hovered_files.is_empty()) {
            banner(context, "Drop to open");
        }
        let now = context.time();
        self.messages.retain_mut(|message| {
            let reading_time = 2.5 + 0.04 * message.text.len() as f64;
            let until = *message.until.get_or_insert(now + reading_time);
            if until > now {
                context.request_repaint_after_secs((until - now) as f32);
            }
            until > now
        });
        if self.messages.is_empty() && self.error.is_none() {
            return false;
        }
        let free = layout::free(context);
        let width = (free.right() - free.left().max(card::CLEARANCE) - clearance - 70.0)
            .clamp(160.0, 440.0);
        let area = Area::new(Id::unique("notices"))
            .anchor(Align2::RIGHT_TOP, layout::top_right(context) - egui::vec2(clearance, 0.0));
        let shown = area.order(Order::Foreground).fade_in(false).show(context, |ui| {
            ui.set_max_width(width);
            let dismissed = self.error.as_ref().is_some_and(|text| error_panel(ui, text, width));
            for message in &self.messages {
                let frame = theme::panel_frame().inner_margin(egui::Margin::symmetric(12, 8));
                frame.show(ui, |ui| ui.add(Label::new(&message.text).wrap()));
            }
            dismissed
        });
        if shown.inner {
            self.error = None;
        }
        shown.inner
    }
}

fn error_panel(ui: &mut Ui, text: &str, width: f32) -> bool {
    let frame = theme::panel_frame().fill(theme::SOLID).stroke((1.0, ERROR.gamma_multiply(0.7)));
    let contents = |ui: &mut Ui| {
        let height = 0.5 * ui.content_rect().height();
        ui.vertical(|ui| {
            ui.set_max_width(width - 50.0);
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                // The lines after the first are a compiler's.
                let (first, log) = text.split_once('\n').unwrap_or((text, ""));
                ui.add(Label::new(RichText::new(first).color(BRIGHT)).wrap().selectable(true));
                if !log.is_empty() {
                    ui.add(Label::new(RichText::new(log).monospace()).wrap().selectable(true));
                }
            });
        });
        icons::button(ui, Icon::Close, 18.0, "Dismiss", false).clicked()
    };
    frame.show(ui, |ui| ui.horizontal_top(contents).inner).inner
}

/// Painted with no layout, which would take a frame.
fn banner(context: &Context, text: &str) {
    let painter = context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("banner")));
    let text = painter.layout_no_wrap(text.into(), FontId::proportional(14.0), BRIGHT);
    let above_bar = context.content_rect().center_bottom() - egui::vec2(0.0, bar::CLEARANCE + 18.0);
    let rect = Align2::CENTER_BOTTOM.anchor_size(above_bar, text.size());
    painter.rect_filled(rect.expand2(egui::vec2(16.0, 9.0)), 10, TRANSLUCENT);
    painter.galley(rect.min, text, BRIGHT);
}
