//! Messages over the picture: news that goes by itself, and a problem that stays.

use super::icons::{self, Icon};
use super::theme::{self, ALARM, BRIGHT, GLASS, MARGIN};
use super::{bar, card};
use egui::{Align2, Area, Context, FontId, Id, Label, LayerId, Order, RichText, ScrollArea, Ui};

const MOST_NEWS: usize = 4;

#[derive(Default)]
pub struct Notices {
    news: Vec<News>,
    problem: Option<String>,
}

struct News {
    text: String,
    /// Set when it is first shown, so that a slow start does not use up its time.
    until: Option<f64>,
}

impl Notices {
    pub fn tell(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.news.retain(|news| news.text != text);
        self.news.push(News { text, until: None });
        self.news.drain(..self.news.len().saturating_sub(MOST_NEWS));
    }

    /// Shows a problem, in place of any earlier one, until it is mended or dismissed.
    pub fn complain(&mut self, text: impl Into<String>) {
        self.problem = Some(text.into());
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub(super) fn clear_problem(&mut self) {
        self.problem = None;
    }

    /// Says whether the user dismissed the problem.
    pub(super) fn show(&mut self, context: &Context, busy: Option<&str>) -> bool {
        let hovering = context.input(|input| !input.raw.hovered_files.is_empty());
        if let Some(text) = busy.or(hovering.then_some("Drop to open")) {
            banner(context, text);
        }
        let now = context.time();
        self.news.retain_mut(|news| {
            let reading_time = 2.5 + 0.04 * news.text.len() as f64;
            let until = *news.until.get_or_insert(now + reading_time);
            if until > now {
                context.request_repaint_after_secs((until - now) as f32);
            }
            until > now
        });
        if self.news.is_empty() && self.problem.is_none() {
            return false;
        }
        let width = (context.content_rect().width() - card::ROOM - 70.0).clamp(160.0, 440.0);
        let area = Area::new(Id::unique("notices")).anchor(Align2::RIGHT_TOP, [-MARGIN, MARGIN]);
        let shown = area.order(Order::Foreground).fade_in(false).show(context, |ui| {
            ui.set_max_width(width);
            let dismissed = self.problem.as_ref().is_some_and(|text| problem(ui, text, width));
            for news in &self.news {
                let frame = theme::glass().inner_margin(egui::Margin::symmetric(12, 8));
                frame.show(ui, |ui| ui.add(Label::new(&news.text).wrap()));
            }
            dismissed
        });
        if shown.inner {
            self.problem = None;
        }
        shown.inner
    }
}

fn problem(ui: &mut Ui, text: &str, width: f32) -> bool {
    let frame = theme::glass().fill(theme::SOLID).stroke((1.0, ALARM.gamma_multiply(0.7)));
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

/// Painted with no layout, which would take a frame: this may be the last frame for a while.
fn banner(context: &Context, text: &str) {
    let painter = context.layer_painter(LayerId::new(Order::Tooltip, Id::unique("banner")));
    let text = painter.layout_no_wrap(text.into(), FontId::proportional(14.0), BRIGHT);
    let above_bar = context.content_rect().center_bottom() - egui::vec2(0.0, bar::ROOM + 18.0);
    let rect = Align2::CENTER_BOTTOM.anchor_size(above_bar, text.size());
    painter.rect_filled(rect.expand2(egui::vec2(16.0, 9.0)), 10, GLASS);
    painter.galley(rect.min, text, BRIGHT);
}
