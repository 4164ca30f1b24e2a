//! The timeline, above the row of buttons.

use super::editor::{Lanes, Work};
use super::icons::Icon;
use super::keys::Action;
use super::state::Timeline;
use super::theme::{self, BRIGHT, DIM, ERROR, MARGIN};
use super::{Command, State, bar, card, widgets};
use egui::{Align, Align2, Area, Context, FontId, Id, Label, Rangef, RichText, Sense, Slider, Ui};

/// Of a button.
pub const SIDE: f32 = 24.0;
const WIDEST: f32 = 720.0;
/// How far the middle of the slider's handle stays from its ends.
const INSET: f32 = 4.8;

/// Where each time is in the window.
#[derive(Clone, Copy)]
pub struct Ruler {
    pub span: [f64; 2],
    across: Rangef,
}

impl Ruler {
    pub fn x(self, time: f64) -> f32 {
        let [start, end] = self.span;
        egui::lerp(self.across, ((time - start) / (end - start)).clamp(0.0, 1.0) as f32)
    }

    /// It is never before the start, but may be past the end.
    pub fn time(self, x: f32) -> f64 {
        let [start, end] = self.span;
        start + (end - start) * f64::from((x - self.across.min).max(0.0) / self.across.span())
    }

    fn show_numbers(self, ui: &mut Ui) {
        let (rect, _) =
            ui.allocate_exact_size(egui::vec2(ui.available_width(), 10.0), Sense::hover());
        let [start, end] = self.span;
        let step = round_up((end - start) * 45.0 / f64::from(self.across.span()));
        let times = (0..50).map(|count| ((start / step).ceil() + f64::from(count)) * step);
        for time in times.take_while(|&time| time < end - 0.3 * step) {
            let (place, text) =
                (egui::pos2(self.x(time), rect.center().y), widgets::figures(time, 6));
            ui.painter().text(place, Align2::CENTER_CENTER, text, FontId::monospace(9.5), DIM);
        }
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that is no less than `value`.
fn round_up(value: f64) -> f64 {
    let decade = 10_f64.powf(value.log10().floor());
    decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= value).unwrap_or(10.0)
}

fn id() -> Id {
    Id::unique("timeline")
}

/// The height that the buttons and any timeline take from the bottom of the window.
pub fn clearance(context: &Context, state: &State) -> f32 {
    let area = context.memory(|memory| memory.area_rect(id())).filter(|_| state.timeline.is_some());
    bar::CLEARANCE + area.map_or(0.0, |area| area.height() + 6.0)
}

/// The times to show beside lanes. They leave room for more keyframes, and stay put in a drag.
fn span_for_editing(ui: &Ui, timeline: &Timeline, speed: f32) -> [f64; 2] {
    let [start, end] = timeline.span;
    let length = (1.25 * (end - start)).max(timeline.time - start).max(10.0 * f64::from(speed));
    let is_held = ui.input(|input| input.pointer.any_down() || input.pointer.any_released());
    let held = ui.data(|data| data.get_temp(id())).filter(|_| is_held);
    let span = held.unwrap_or([start, start + round_up(length)]);
    ui.data_mut(|data| data.insert_temp(id(), span));
    span
}

/// While the scene is being edited, it has `lanes` for the tracks.
pub fn show(
    context: &Context,
    state: &State,
    mut lanes: Option<(&mut Lanes, &mut Work)>,
    out: &mut Vec<Command>,
) -> Option<Action> {
    let timeline =
        state.timeline.as_ref().filter(|it| lanes.is_some() || it.span[0] < it.span[1])?;
    // It is no wider than the buttons unless it clears the card and the legends.
    let window = context.content_rect().width();
    let width = (window - 2.0 * (card::CLEARANCE + 6.0))
        .clamp(bar::WIDTH, WIDEST)
        .min(super::layout::free(context).width() - 2.0 * MARGIN);
    let area = Area::new(id())
        .anchor(Align2::CENTER_BOTTOM, [super::picture_shift(context), -bar::CLEARANCE - 6.0]);
    let contents = |ui: &mut Ui| {
        ui.set_width((width - 22.0).max(4.0 * SIDE));
        let row = ui.horizontal(|ui| {
            let buttons = [
                (Icon::StepBack, Action::StepBack, false),
                (Icon::Loop, Action::Loop, timeline.is_looping),
            ];
            let clicked = buttons.map(|(icon, action, is_on)| {
                bar::button(ui, icon, SIDE, action, is_on).then_some(action)
            });
            let edits = match &mut lanes {
                Some((lanes, work)) => lanes.show_buttons(ui, work),
                None if state.scene.tracks.is_empty() => None,
                None => bar::button(ui, Icon::Keyframe, SIDE, Action::Edit, false)
                    .then_some(Action::Edit),
            };
            let color = if timeline.is_faulty { ERROR } else { BRIGHT };
            let label = Label::new(RichText::new(&timeline.label).monospace().color(color));
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| ui.add(label.truncate()));
            clicked.into_iter().flatten().next().or(edits)
        });
        let mut span = timeline.span;
        if let Some((lanes, work)) = lanes.as_mut().filter(|_| !state.scene.tracks.is_empty()) {
            span = span_for_editing(ui, timeline, state.scene.speed);
            let ruler = Ruler { span, across: ui.max_rect().x_range().shrink(INSET) };
            lanes.show(ui, work, ruler, out);
            ruler.show_numbers(ui);
        }
        show_slider(ui, span, timeline.time, out);
        row.inner
    };
    let frame = theme::panel_frame().inner_margin(egui::Margin::symmetric(10, 8));
    let shown = area.fade_in(false).show(context, |ui| frame.show(ui, contents).inner);
    // Delete then means the selected object again.
    if let Some((lanes, _)) =
        lanes.filter(|_| shown.response.clicked_elsewhere() && !context.any_popup_open())
    {
        lanes.deselect();
    }
    shown.inner
}

fn show_slider(ui: &mut Ui, [start, end]: [f64; 2], time: f64, out: &mut Vec<Command>) {
    let mut time = time.min(end);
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
}
