//! The card in the corner: what is running, on what and how fast, and one panel below that.

use super::icons::Icon;
use super::keys::Action;
use super::theme::{self, ACCENT, BRIGHT, DIM, MARGIN};
use super::{
    Command, Overlay, Panel, State, bar, data, device, editor, layout, plots, timeline, widgets,
};
use crate::scene::count;
use egui::{Align, Area, Button, Context, Id, Label, Margin, RichText, ScrollArea};
use egui::{Sides, Slider, Ui, vec2};

const WIDTH: f32 = 264.0;
const COUNT_WIDTH: f32 = 116.0;
/// The width that the card takes from the left of the window.
pub const CLEARANCE: f32 = WIDTH + 26.0 + MARGIN;

pub fn show(
    context: &Context,
    overlay: &mut Overlay,
    work: &editor::Work,
    state: &State,
    out: &mut Vec<Command>,
) -> Option<Action> {
    if overlay.is_editing() {
        let mut width = overlay.preferences.card_width;
        let action = layout::dock(context, layout::Side::Left, &mut width, |ui| {
            let action = header(ui, overlay, state, out);
            overlay.editor.show_list(ui, work);
            action
        });
        overlay.preferences.card_width = width;
        return action;
    }
    let area = Area::new(Id::unique("card")).fixed_pos([MARGIN, MARGIN]).constrain(false);
    let contents = |ui: &mut Ui| {
        ui.set_width(WIDTH);
        let action = header(ui, overlay, state, out);
        let is_open = overlay.preferences.panel != Panel::None;
        is_open.then(|| panel(ui, overlay, state, out)).flatten().or(action)
    };
    area.fade_in(false).show(context, |ui| theme::panel_frame().show(ui, contents).inner).inner
}

/// All that is above the open panel.
fn header(
    ui: &mut Ui,
    overlay: &mut Overlay,
    state: &State,
    out: &mut Vec<Command>,
) -> Option<Action> {
    // The title lines up with the text below it, so its button reaches into the margin.
    let outdent = egui::Frame::new().outer_margin(Margin { left: -5, ..Margin::ZERO });
    let is_edited = state.is_edited || overlay.editor.has_unbuilt_code();
    let action = outdent.show(ui, |ui| ui.horizontal(|ui| title(ui, state, is_edited)).inner).inner;
    status(ui, state);
    let count =
        |ui: &mut Ui| particles(ui, &mut overlay.sliding_count, state.scene.particles(), out);
    ui.add_enabled_ui(state.scene.layers.iter().any(|layer| layer.file.is_empty()), count)
        .response
        .on_disabled_hover_text("The particle count comes from the file");
    ui.add_space(2.0);
    ui.horizontal(|ui| tabs(ui, &mut overlay.preferences.panel));
    action
}

fn title(ui: &mut Ui, state: &State, is_edited: bool) -> Option<Action> {
    let title = if state.scene.title.is_empty() { state.name } else { &state.scene.title };
    let title = RichText::new(format!("{}{title}", if is_edited { "*" } else { "" }));
    let name = widgets::cell(ui, ui.available_width() - 84.0, Align::Min, |ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        ui.spacing_mut().button_padding.x = 5.0;
        ui.add(Button::new(title.heading().color(BRIGHT)).truncate()).accessible_name("Scenes")
    });
    let name = if is_edited { name.on_hover_text("It has edits that are not saved") } else { name };
    let buttons =
        [(Icon::Gallery, Action::Gallery), (Icon::Open, Action::Open), (Icon::Save, Action::Save)];
    let clicked = buttons.map(|(icon, it)| {
        bar::button(ui, icon, 24.0, it, is_edited && it == Action::Save).then_some(it)
    });
    clicked.into_iter().flatten().next().or(name.clicked().then_some(Action::Gallery))
}

fn status(ui: &mut Ui, state: &State) {
    let machine = state.machine;
    let device = machine.devices.get(machine.device).map_or("", |device| &device.name);
    let name = Label::new(RichText::new(device).small().color(DIM)).truncate();
    let lowered = |ui: &mut Ui| {
        if state.auto_scale < 100 {
            let text = RichText::new(format!("{}% scale", state.auto_scale)).small().color(ACCENT);
            let help = "The scene is drawn with fewer pixels, to hold 30 frames a second. \
                        To stop that, set the render scale in the Device tab.";
            ui.label(text).on_hover_text(help);
        }
    };
    let line = ui.text_style_height(&egui::TextStyle::Small);
    Sides::new().height(line).shrink_left().truncate().show(ui, |ui| ui.add(name), lowered);
    ui.add_space(-3.0);
    ui.horizontal(|ui| {
        let path = format!("{} · {}", machine.routes.in_use, machine.renderers.in_use);
        ui.label(RichText::new(path).small().color(DIM));
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| rate(ui, state));
    });
}

fn rate(ui: &mut Ui, state: &State) {
    let frame = state.plots.frame.median;
    if state.paused {
        ui.label(RichText::new("paused").small().color(ACCENT));
    } else if frame > 0.0 {
        let rate = 1000.0 / frame;
        let text = format!("{rate:.*} fps", usize::from(rate < 10.0));
        ui.label(RichText::new(text).small().color(BRIGHT));
        if state.pace < 0.9 {
            let text = format!("{}× speed", widgets::figures(state.pace.into(), 1));
            let help = "The steps take longer than real time, so the simulation runs slower. \
                        Fewer particles or a longer dt would let it keep up.";
            ui.label(RichText::new(text).small().color(ACCENT)).on_hover_text(help);
        }
    }
}

/// The count changes when the handle is let go, since each change allocates.
fn particles(ui: &mut Ui, sliding: &mut Option<u64>, running: u64, out: &mut Vec<Command>) {
    let mut wanted = sliding.unwrap_or(running);
    let held = ui.horizontal(|ui| {
        ui.name_inputs("particles", |ui| {
            let slider = Slider::new(&mut wanted, 1_000..=1_000_000_000).logarithmic(true);
            let slider = widgets::slider(ui, slider, COUNT_WIDTH);
            let speed = 0.01 * wanted as f64;
            let noun = match wanted {
                1 => " particle",
                _ if format_count(wanted).len() > 7 => "",
                _ => " particles",
            };
            let field = widgets::field(&mut wanted, 1..=count::MAX, COUNT_WIDTH)
                .speed(speed)
                .suffix(noun)
                .custom_formatter(|value, _| format_count(value as u64))
                .custom_parser(|text| count::parse(text).ok().map(|count| count as f64));
            let field = ui.add(field).on_hover_text("Drag, or type a count such as 250k or 1.5M");
            slider.is_pointer_button_down_on() || field.dragged()
        })
    });
    *sliding = held.inner.then_some(wanted);
    if !held.inner && wanted != running {
        out.push(Command::Count(wanted));
    }
}

/// The short form of a count where that is exact.
fn format_count(particles: u64) -> String {
    let short = count::short(particles);
    let exact = particles >= 1_000_000 && count::parse(&short) == Ok(particles);
    if exact { short } else { count::grouped(particles) }
}

fn tabs(ui: &mut Ui, open: &mut Panel) {
    let size = vec2((ui.available_width() - 3.0 * ui.spacing().item_spacing.x) / 4.0, 22.0);
    for (panel, name) in [
        (Panel::Scene, "Scene"),
        (Panel::Data, "Data"),
        (Panel::Device, "Device"),
        (Panel::Plots, "Plots"),
    ] {
        if ui.add_sized(size, Button::new(name).selected(*open == panel)).clicked() {
            *open = if *open == panel { Panel::None } else { panel };
        }
    }
}

fn panel(
    ui: &mut Ui,
    overlay: &mut Overlay,
    state: &State,
    out: &mut Vec<Command>,
) -> Option<Action> {
    let window = ui.content_rect();
    let beside_bar = window.width() > 2.0 * CLEARANCE + bar::WIDTH;
    let floor = window.bottom() - if beside_bar { 0.0 } else { timeline::clearance(ui, state) };
    let height = floor - ui.cursor().top() - 2.0 * MARGIN;
    if height < widgets::ROW_HEIGHT {
        return None;
    }
    let mut action = None;
    // The scroll bar lies in the card's margin, clear of the contents.
    let gutter = egui::Frame::new().outer_margin(Margin { right: -8, ..Margin::ZERO });
    let scroll = ScrollArea::vertical().id_salt(overlay.preferences.panel as u8);
    gutter.show(ui, |ui| {
        scroll.max_height(height).min_scrolled_height(height).auto_shrink([false, true]).show(
            ui,
            |ui| {
                ui.set_width(WIDTH);
                match overlay.preferences.panel {
                    Panel::Data => action = data::show(ui, &mut overlay.draft, state, out),
                    Panel::Device => device::show(ui, &mut overlay.preferences, state.machine, out),
                    Panel::Plots => plots::show(ui, state, out),
                    Panel::None | Panel::Scene => {}
                }
            },
        );
    });
    action
}
