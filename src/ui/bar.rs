//! The row of buttons along the bottom.

use super::icons::{self, Icon};
use super::keys::{Action, Binding};
use super::theme::{self, ERROR, MARGIN};
use super::{State, Tool};
use egui::{Align2, Area, Context, Id, RichText, Ui};

const SIDE: f32 = 28.0;
/// A little more than the bar's width, while it shows a recording's length.
pub const WIDTH: f32 = 400.0;
/// The height that the bar takes from the bottom of the window.
pub const CLEARANCE: f32 = SIDE + 10.0 + MARGIN;

pub fn show(context: &Context, tool: Tool, state: &State) -> Option<Action> {
    let play = if state.paused { Icon::Play } else { Icon::Pause };
    let record = if state.recording.is_some() { Icon::Stop } else { Icon::Record };
    let groups: [&[(Icon, Action)]; 4] = [
        &[(play, Action::Pause), (Icon::Step, Action::Step), (Icon::Reset, Action::Reset)],
        &[
            (Icon::Orbit, Action::Use(Tool::Orbit)),
            (Icon::Attract, Action::Use(Tool::Attract)),
            (Icon::Repel, Action::Use(Tool::Repel)),
            (Icon::Stir, Action::Use(Tool::Stir)),
        ],
        &[(Icon::Camera, Action::Screenshot), (record, Action::Record)],
        &[(Icon::Fullscreen, Action::Fullscreen), (Icon::Help, Action::Help)],
    ];
    let mut chosen = None;
    let area = Area::new(Id::unique("bar"))
        .anchor(Align2::CENTER_BOTTOM, [super::picture_shift(context), -MARGIN]);
    area.fade_in(false).show(context, |ui| {
        theme::panel_frame().inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().interact_size.y = SIDE;
            ui.horizontal(|ui| {
                for (index, group) in groups.into_iter().enumerate() {
                    if index > 0 {
                        ui.add(egui::Separator::default().shrink(5.0));
                    }
                    for &(icon, action) in group {
                        if button(ui, icon, SIDE, action, action == Action::Use(tool)) {
                            chosen = Some(action);
                        }
                        if let Some(seconds) = state.recording.filter(|_| icon == Icon::Stop) {
                            let clock =
                                format!("{}:{:02} ", seconds as u64 / 60, seconds as u64 % 60);
                            ui.label(RichText::new(clock).monospace().color(ERROR));
                        }
                    }
                }
            });
        });
    });
    chosen
}

/// A button for an action, whose tooltip gives its key. Says whether it was clicked.
pub fn button(ui: &mut Ui, icon: Icon, side: f32, action: Action, selected: bool) -> bool {
    let Some(binding) = Binding::of(action) else { return false };
    let tooltip = |ui: &mut Ui| {
        ui.horizontal(|ui| {
            ui.label(binding.name);
            ui.weak(binding.label(ui));
        });
    };
    icons::button(ui, icon, side, binding.name, selected).on_hover_ui(tooltip).clicked()
}
