//! The overlay: state in, commands out. It knows scenes, but no engine, OpenCL or OpenGL.

mod bar;
mod card;
mod command;
mod device;
mod editor;
mod files;
mod gestures;
mod help;
mod icons;
mod keys;
pub mod legend;
mod notices;
mod plots;
mod progress;
mod raster;
pub mod state;
#[cfg(test)]
mod tests;
mod theme;
mod ticks;
mod widgets;

pub use command::{Command, Move, Tool, ToolInput};
pub use legend::{Legend, draw_legends};
pub use state::{Panel, Preferences, State};
pub use theme::install;

use crate::scene::Scene;
use egui::{Key, Modifiers, Ui};
use keys::Action;
use std::path::PathBuf;

/// What the overlay keeps from frame to frame.
#[derive(Default)]
pub struct Overlay {
    pub preferences: Preferences,
    pub notices: notices::Notices,
    tool: Tool,
    hidden: bool,
    help: bool,
    dialog: Option<files::Dialog>,
    /// The folder in which the dialog was last used.
    folder: Option<PathBuf>,
    /// Edits that are not running yet: refused ones, or ones still under the mouse.
    draft: Option<Scene>,
    /// The count under the slider's handle, until it is let go.
    sliding_count: Option<u64>,
    /// A field or a menu had the keyboard in the last frame.
    keyboard_taken: bool,
}

impl Overlay {
    pub fn new(preferences: Preferences) -> Self {
        Self { preferences, ..Self::default() }
    }

    /// Lays the overlay out for one frame, and says what the user asked for.
    pub fn show(&mut self, ui: &mut Ui, state: &State) -> Vec<Command> {
        let mut out = Vec::new();
        let keyboard_free = !self.keyboard_taken && self.dialog.is_none();
        let mut actions = keys::read(ui, keyboard_free, &mut out);
        gestures::read(ui, self.tool, state, &mut out);
        if !self.hidden {
            legend::show(ui, &state.legends);
            actions.extend(card::show(ui, self, state, &mut out));
            actions.extend(bar::show(ui, self.tool, state));
        }
        if let Some(job) = &state.job {
            // The key is taken after the card has seen it, so that a half-typed number is dropped.
            let escape = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
            actions.retain(|&action| action != Action::Back);
            if progress::show(ui, job) || escape {
                out.push(Command::Cancel);
            }
        }
        if self.help {
            self.help = help::show(ui);
        }
        self.show_dialog(ui, &mut out);
        if self.notices.show(ui) {
            self.draft = None;
        }
        for action in actions {
            self.act(action, state, &mut out);
            ui.request_repaint();
        }
        self.keyboard_taken = ui.egui_wants_keyboard_input() || ui.any_popup_open();
        out
    }

    /// Says that the running scene is as the user wants it, which clears any draft and error.
    pub fn discard_draft(&mut self) {
        self.draft = None;
        self.notices.clear_error();
    }

    pub fn shows_plots(&self) -> bool {
        !self.hidden && self.preferences.panel == Panel::Plots
    }

    fn show_dialog(&mut self, ui: &Ui, out: &mut Vec<Command>) {
        let Some(dialog) = &mut self.dialog else { return };
        if !dialog.show(ui, out) {
            self.folder = self.dialog.take().map(files::Dialog::into_folder);
            ui.memory_mut(egui::Memory::stop_text_input);
            ui.request_repaint();
        }
    }

    fn act(&mut self, action: Action, state: &State, out: &mut Vec<Command>) {
        match action {
            Action::Pause => out.push(Command::TogglePause),
            Action::Step => out.push(Command::Step),
            Action::Reset => out.push(Command::Reset),
            Action::Home => out.push(Command::Camera(Move::Home)),
            Action::Screenshot => out.push(Command::Screenshot),
            Action::Record => out.push(Command::ToggleRecording),
            Action::Fullscreen => out.push(Command::ToggleFullscreen),
            Action::Quit => out.push(Command::Quit),
            Action::Use(tool) => self.tool = if self.tool == tool { Tool::Orbit } else { tool },
            Action::Open => self.dialog = Some(files::Dialog::open(self.folder.clone())),
            Action::Save => {
                self.dialog = Some(files::Dialog::save(self.folder.clone(), state.name));
            }
            Action::Help => self.help = !self.help,
            Action::Hide => {
                self.hidden = !self.hidden;
                if self.hidden {
                    self.notices.show_message("H shows the overlay again");
                }
            }
            Action::Back if self.help => self.help = false,
            Action::Back if self.notices.error().is_some() => self.discard_draft(),
            Action::Back if state.fullscreen => out.push(Command::ToggleFullscreen),
            Action::Back if self.tool != Tool::Orbit => self.tool = Tool::Orbit,
            Action::Back => out.push(Command::Quit),
        }
    }
}
