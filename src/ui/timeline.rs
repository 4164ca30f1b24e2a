//! The timeline, above the row of buttons.

use super::icons::Icon;
use super::keys::Action;
use super::state::Timeline;
use super::theme::{self, BRIGHT, ERROR, MARGIN};
use super::{Command, State, bar, card, widgets};
use egui::{Align, Align2, Area, Context, Id, Label, RichText, Slider};

const SIDE: f32 = 24.0;
const HEIGHT: f32 = 58.0;
const WIDEST: f32 = 720.0;

/// The height that the buttons and any timeline take from the bottom of the window.
pub fn clearance(state: &State) -> f32 {
    bar::CLEARANCE + if state.timeline.is_some() { HEIGHT + 6.0 } else { 0.0 }
}

pub fn show(context: &Context, timeline: &Timeline, out: &mut Vec<Command>) -> Option<Action> {
    // It is no wider than the buttons unless it clears the card and the legends.
    let window = context.content_rect().width();
    let width = (window - 2.0 * (card::CLEARANCE + 6.0))
        .clamp(bar::WIDTH, WIDEST)
        .min(super::layout::free(context).width() - 2.0 * MARGIN);
    let area = Area::new(Id::unique("timeline"))
        .anchor(Align2::CENTER_BOTTOM, [super::picture_shift(context), -bar::CLEARANCE - 6.0]);
    let contents = |ui: &mut egui::Ui| {
        ui.set_width((width - 22.0).max(4.0 * SIDE));
        let row = ui.horizontal(|ui| {
            let buttons = [
                (Icon::StepBack, Action::StepBack, false),
                (Icon::Loop, Action::Loop, timeline.is_looping),
            ];
            let clicked = buttons.map(|(icon, action, is_on)| {
                bar::button(ui, icon, SIDE, action, is_on).then_some(action)
            });
            let color = if timeline.is_faulty { ERROR } else { BRIGHT };
            let label = Label::new(RichText::new(&timeline.label).monospace().color(color));
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| ui.add(label.truncate()));
            clicked.into_iter().flatten().next()
        });
        let ([start, end], mut time) = (timeline.span, timeline.time.min(timeline.span[1]));
        let slider = Slider::new(&mut time, start..=end).smart_aim(false);
        let slider = widgets::slider(ui, slider, 0.0).accessible_name("Timeline");
        // A handle that is held still asks once, though the time that it gets is a whole step.
        let held = ui.data_mut(|data| data.remove_temp::<f64>(slider.id));
        if slider.is_pointer_button_down_on() {
            ui.data_mut(|data| data.insert_temp(slider.id, time));
        }
        if slider.changed() && held != Some(time) {
            out.push(Command::Seek(time));
        }
        row.inner
    };
    let frame = theme::panel_frame().inner_margin(egui::Margin::symmetric(10, 8));
    area.fade_in(false).show(context, |ui| frame.show(ui, contents).inner).inner
}
