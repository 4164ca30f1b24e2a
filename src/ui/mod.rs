//! The overlay: state in, commands out. It knows scenes, but no engine, OpenCL or OpenGL.

mod axes;
mod bar;
pub mod benchmark;
mod captions;
mod card;
mod command;
mod data;
mod device;
mod editor;
mod files;
mod gallery;
mod gestures;
mod help;
mod icons;
mod keys;
mod layout;
mod legend;
mod notices;
mod plots;
mod progress;
mod range;
mod raster;
mod selection;
pub mod state;
#[cfg(test)]
mod tests;
mod theme;
mod ticks;
mod timeline;
pub mod tour;
mod type_ahead;
mod unsaved;
mod widgets;

pub use captions::Captions;
pub use command::{Command, Move, Tool, ToolInput};
pub use layout::picture_shift;
pub use legend::Legend;
pub use state::{Panel, Preferences, State};
pub use theme::install;

use crate::catalog::builtin;
use crate::formats::extension;
use crate::scene::Scene;
use egui::{Key, Modifiers, Ui};
use keys::Action;
use std::path::PathBuf;
use unsaved::Answer;

/// What the overlay keeps from frame to frame.
#[derive(Default)]
pub struct Overlay {
    pub preferences: Preferences,
    pub notices: notices::Notices,
    pub editor: editor::Editor,
    pub gallery: gallery::Gallery,
    tour: tour::Panels,
    tool: Tool,
    hidden: bool,
    help: bool,
    dialog: Option<files::Dialog>,
    /// The folder in which the dialog was last used.
    folder: Option<PathBuf>,
    /// Edits that are not running yet: refused ones, or ones still under the mouse.
    draft: Option<Scene>,

    /// A command that would lose edits, while the user is asked about it.
    question: Option<Command>,
    /// The same once the user has chosen to save them, until that is done.
    after_saving: Option<Command>,
    type_ahead: type_ahead::TypeAhead,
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
        self.type_ahead.pace(ui, self.dialog.as_ref().is_none_or(files::Dialog::has_keyboard));
        let keyboard_free = !self.keyboard_taken
            && self.dialog.is_none()
            && self.question.is_none()
            && state.benchmark.is_none();
        let mut actions = keys::read(ui, keyboard_free, &mut out);
        let is_editing = self.is_editing();
        let Preferences { card_width, properties_width, .. } = self.preferences;
        layout::begin(ui, is_editing.then_some([card_width, properties_width]));
        let (picture, mut work) =
            (gestures::picture(ui), editor::Work::new(self.draft.as_ref(), state));
        let shows_handles = is_editing && self.tool == Tool::Orbit;
        if !(shows_handles && self.editor.show_view(ui, &picture, &mut work)) {
            gestures::read(ui, &picture, self.tool, state, &mut out);
        }
        if is_editing {
            layout::dock(ui, layout::Side::Right, &mut self.preferences.properties_width, |ui| {
                self.editor.show_properties(ui, &mut work, state, self.notices.error());
            });
        }
        if !self.hidden {
            show_captions(ui, state);
            state.empty_view.iter().for_each(|reason| show_empty_view(ui, reason));
            if let Some(selection) = state.selection {
                selection::show(ui, selection, &state.scene.camera, &mut out);
            }
            actions.extend(card::show(ui, self, &work, state, &mut out));
            actions.extend(bar::show(ui, self.tool, state));
            let lanes = is_editing.then_some((&mut self.editor.lanes, &mut work));
            actions.extend(timeline::show(ui, state, lanes, &mut out));
        }
        if let Some(dialog) = &state.benchmark {
            out.extend(benchmark::show(ui, dialog, !self.is_asking()).map(Command::Benchmark));
        } else if let Some(job) = &state.job {
            // The key is taken after the card has seen it, so that a half-typed number is dropped.
            let escape = ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
            actions.retain(|&action| action != Action::Back);
            if progress::show(ui, job, timeline::clearance(ui, state)) || escape {
                out.push(Command::Cancel);
            }
        }
        if self.help {
            self.help = help::show(ui);
        }
        if self.gallery.is_open {
            self.gallery.show(ui, state.name, &mut out);
        }
        self.show_dialog(ui, &mut out);
        let has_selection = state.selection.is_some() && !self.hidden;
        if self.notices.show(ui, if has_selection { selection::CLEARANCE } else { 0.0 }) {
            self.draft = None;
        }
        for action in actions {
            self.act(action, state, &mut out);
            ui.request_repaint();
        }
        let takes_code = self.is_saving_or_asking() || !is_editing;
        self.editor.finish(ui, work, (&mut self.draft, state.scene), takes_code, &mut out);
        self.guard_edits(ui, state, &mut out);
        self.keyboard_taken = ui.egui_wants_keyboard_input() || ui.any_popup_open();
        out
    }

    /// The same while "How it works" is open. All else that the overlay holds is left as it is.
    pub fn show_tour(&mut self, ui: &Ui, state: &State, tour: &tour::TourState) -> Vec<Command> {
        let mut out = Vec::new();
        let actions = self.tour.show(ui, (state, tour), !self.keyboard_taken, &mut out);
        actions.into_iter().for_each(|action| self.act(action, state, &mut out));
        out = out.into_iter().filter_map(|it| self.ask_first(it, state.is_edited)).collect();
        // A question about unsaved edits is asked in front of the scene that has them.
        if self.is_asking() {
            out = vec![Command::ToggleTour];
        }
        self.keyboard_taken = ui.egui_wants_keyboard_input();
        out
    }

    /// Says that the running scene is as the user wants it, which clears any draft and error.
    pub fn discard_draft(&mut self) {
        self.draft = None;
        self.notices.clear_error();
    }

    /// Edits that are valid, but not running yet.
    pub fn draft(&self) -> Option<&Scene> {
        self.draft.as_ref().filter(|draft| draft.check().is_ok())
    }

    /// Asks the user about a command that opens or quits, if there are edits that it would lose.
    /// Otherwise it gives the command back. `is_edited` is as in [`State`].
    pub fn ask_first(&mut self, command: Command, is_edited: bool) -> Option<Command> {
        let has_edits = is_edited || self.draft.is_some() || self.editor.has_unbuilt_code();
        if !(has_edits && matches!(command, Command::Open(_) | Command::Quit)) {
            return Some(command);
        }
        (self.question, self.after_saving, self.dialog) = (Some(command), None, None);
        self.editor.take_file(None);
        None
    }

    pub fn is_asking(&self) -> bool {
        self.question.is_some()
    }

    fn is_saving_or_asking(&self) -> bool {
        self.is_asking() || self.dialog.as_ref().is_some_and(files::Dialog::saves_scene)
    }

    /// Holds back the commands that would lose edits, until those are saved or given up.
    fn guard_edits(&mut self, ui: &Ui, state: &State, out: &mut Vec<Command>) {
        let answer = self.question.as_ref().and_then(|_| unsaved::ask(ui, state.name));
        let was_asking = self.is_asking();
        *out = out.drain(..).filter_map(|it| self.ask_first(it, state.is_edited)).collect();
        let is_called_off = |command: &Command| match command {
            Command::Save(path) => !["toml", "spark"].contains(&&*extension(path)),
            other => *other == Command::Cancel,
        };
        let is_saving = |command: &Command| matches!(command, Command::Save(_));
        if out.iter().any(is_called_off) || self.dialog.is_none() && self.notices.error().is_some()
        {
            self.after_saving = None;
        } else if self.dialog.is_none() && !state.is_edited && !out.iter().any(is_saving) {
            out.extend(self.after_saving.take());
        }
        match answer {
            Some(Answer::Save) => {
                self.after_saving = self.question.take();
                self.notices.clear_error();
                self.act(Action::Save, state, out);
            }
            Some(Answer::Discard) => out.extend(self.question.take()),
            Some(Answer::Cancel) => self.question = None,
            None => {}
        }
        if was_asking != self.is_asking() {
            ui.memory_mut(egui::Memory::stop_text_input);
            ui.request_repaint();
        }
    }

    fn is_editing(&self) -> bool {
        !self.hidden && self.preferences.panel == Panel::Scene
    }

    /// Says that another scene has been opened. A new one opens with the editor.
    pub fn start_afresh(&mut self, name: &str) {
        self.editor = editor::Editor::default();
        if name == builtin::NEW.0 {
            self.preferences.panel = Panel::Scene;
        }
    }

    pub fn shows_plots(&self) -> bool {
        !self.hidden && self.preferences.panel == Panel::Plots
    }

    fn show_dialog(&mut self, ui: &Ui, out: &mut Vec<Command>) {
        if self.editor.wants_file() && self.dialog.is_none() {
            self.dialog = Some(files::Dialog::for_object(self.folder.clone()));
        }
        let Some(dialog) = &mut self.dialog else { return };
        if !dialog.show(ui, out) {
            if self.editor.wants_file() {
                match out.pop_if(|command| matches!(command, Command::Open(_))) {
                    Some(Command::Open(path)) => self.editor.take_file(Some(&path)),
                    _ => self.editor.take_file(None),
                }
            }
            if !matches!(out.last(), Some(Command::Save(_))) {
                self.after_saving = None;
            }
            self.folder = self.dialog.take().map(files::Dialog::into_folder);
            ui.memory_mut(egui::Memory::stop_text_input);
            ui.request_repaint();
        }
    }

    fn act(&mut self, action: Action, state: &State, out: &mut Vec<Command>) {
        let is_editing = self.is_editing();
        match action {
            Action::Pause => out.push(Command::TogglePause),
            Action::Step => out.push(Command::Step),
            Action::StepBack => out.push(Command::StepBack),
            Action::Loop => out.push(Command::ToggleLoop),
            Action::Projection => out.push(Command::Camera(Move::ToggleProjection)),
            Action::Axes | Action::ScaleBar => {
                let mut scene = self.draft().unwrap_or(state.scene).clone();
                scene.camera = state.scene.camera;
                scene.look.axes ^= action == Action::Axes;
                scene.look.scale_bar ^= action == Action::ScaleBar;
                out.push(Command::Edit(Box::new(self.draft.insert(scene).clone())));
            }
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
            Action::New => out.push(Command::Open(builtin::NEW.0.into())),
            Action::Gallery => self.gallery.is_open = !self.gallery.is_open,
            Action::Edit => {
                self.hidden = false;
                self.preferences.panel = if is_editing { Panel::None } else { Panel::Scene };
            }
            Action::Undo | Action::Redo => self.editor.act(action),
            Action::Duplicate | Action::Delete | Action::HideObject | Action::Keyframe => {
                if is_editing {
                    self.editor.act(action);
                }
            }
            Action::Tour => out.push(Command::ToggleTour),
            Action::Help => self.help = !self.help,
            Action::Hide => {
                self.hidden = !self.hidden;
                if self.hidden {
                    self.notices.show_message("H shows the overlay again");
                }
            }
            Action::Back if self.help => self.help = false,
            Action::Back if self.gallery.is_open => self.gallery.is_open = false,
            Action::Back if self.notices.error().is_some() => self.discard_draft(),
            Action::Back if state.selection.is_some() => out.push(Command::Deselect),
            Action::Back if is_editing && self.editor.back() => {}
            Action::Back if state.fullscreen => out.push(Command::ToggleFullscreen),
            Action::Back if self.tool != Tool::Orbit => self.tool = Tool::Orbit,
            Action::Back => out.push(Command::Quit),
        }
    }
}

/// A note on a picture that has no particle in it. Drags go through it.
fn show_empty_view(ui: &Ui, reason: &str) {
    let note = format!("No particle is in view, since {reason}");
    let text = ui.painter().layout_no_wrap(note, egui::FontId::proportional(13.0), theme::TEXT);
    let centre = layout::picture(ui).lerp_inside(egui::vec2(0.5, 0.35));
    let rect = egui::Rect::from_center_size(centre, text.size());
    ui.painter().add(theme::panel_frame().paint(rect));
    ui.painter().galley(rect.min, text, theme::TEXT);
}

/// The panels stand in the window's bottom right corner. Drags go through them.
fn show_captions(ui: &Ui, state: &State) {
    let window = layout::free(ui);
    let beside_bar = window.width() > bar::WIDTH + 2.0 * (legend::SIZE.x + theme::MARGIN);
    let corner =
        window.max - egui::vec2(0.0, if beside_bar { 0.0 } else { timeline::clearance(ui, state) });
    let picture = layout::picture(ui);
    let shapes = ui.fonts_mut(|fonts| state.captions.shapes(state.scene, picture, corner, fonts));
    ui.painter().extend(shapes);
}
