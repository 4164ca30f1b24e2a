//! "How it works": one frame of the fountain, a stop at a time. It takes the place of all other
//! panels.

mod excerpts;
mod guide;
mod source;
mod state;
mod words;

pub use state::{Reading, RouteState, Stop, TourCommand, TourState};

use super::icons::{self, Icon};
use super::keys::{self, Action};
use super::layout::{self, Side};
use super::theme::{self, BRIGHT, DIM};
use super::{Command, State, Tool, gestures, selection, widgets};
use egui::{Align, Align2, Area, Id, Label, Modal, RichText, ScrollArea, Ui};

pub const NAME: &str = "How it works";

/// It outlasts closing, and so does a kernel that was typed.
pub struct Panels {
    typed: String,
    widths: [u32; 2],
}

impl Default for Panels {
    fn default() -> Self {
        Self { typed: excerpts::KERNEL.text(), widths: [300, 480] }
    }
}

impl Panels {
    /// Gives the actions that are for the window itself. No key or gesture reaches the scene.
    pub(super) fn show(
        &mut self,
        ui: &Ui,
        (state, tour): (&State, &TourState),
        keyboard_free: bool,
        out: &mut Vec<Command>,
    ) -> Vec<Action> {
        let (mut own, mut input) = (Vec::new(), Vec::new());
        layout::begin(ui, tour.failure.is_none().then_some(self.widths));
        gestures::read(ui, &gestures::picture(ui), Tool::Orbit, state, &mut input);
        let is_closed = match &tour.failure {
            Some(reason) => failure(ui, reason),
            None => self.show_docked(ui, tour, &mut own),
        };
        let mut actions = Vec::from_iter(is_closed.then_some(Action::Tour));
        // In a slow frame, the click on the editor comes together with the first letters.
        for action in keys::read(ui, keyboard_free && !ui.egui_wants_keyboard_input(), &mut input) {
            match action {
                Action::Step => own.push(TourCommand::Next),
                Action::Pause => own.push(TourCommand::TogglePlay),
                Action::Home => own.push(TourCommand::Camera(super::Move::Home)),
                Action::Back => actions.push(Action::Tour),
                Action::Tour | Action::Fullscreen | Action::Quit => actions.push(action),
                _ => {}
            }
        }
        own.extend(input.into_iter().filter_map(|command| match command {
            Command::Camera(change) => Some(TourCommand::Camera(change)),
            Command::Pick { at, reach } => Some(TourCommand::Pick { at, reach }),
            _ => None,
        }));
        out.extend(own.into_iter().map(Command::Tour));
        actions
    }

    /// Says whether the user closed it.
    fn show_docked(&mut self, ui: &Ui, tour: &TourState, out: &mut Vec<TourCommand>) -> bool {
        let is_closed = layout::dock(ui, Side::Left, &mut self.widths[0], |ui| {
            let is_closed = ui.horizontal(title).inner;
            scrolled(ui, None, tour, |ui| guide::show(ui, tour, out));
            is_closed
        });
        layout::dock(ui, Side::Right, &mut self.widths[1], |ui| {
            let stop = tour.stop().or(Some(Stop::Kernel));
            scrolled(ui, stop, tour, |ui| source::show(ui, tour, &mut self.typed, out));
        });
        if let Some((camera, marker)) = tour.camera.zip(tour.marker) {
            selection::ring(ui, &camera, marker);
        }
        caption(ui, tour);
        is_closed
    }
}

/// Says whether the user closed it.
fn failure(ui: &Ui, reason: &str) -> bool {
    let shown =
        Modal::new(Id::unique("tour failure")).frame(theme::dialog_frame()).show(ui, |ui| {
            ui.set_width(380.0);
            let is_closed = ui.horizontal(title).inner;
            ui.add(Label::new(format!("This cannot run: {reason}.")).wrap().selectable(true));
            is_closed
        });
    shown.inner || shown.backdrop_response.clicked()
}

/// Says whether its button was clicked.
fn title(ui: &mut Ui) -> bool {
    widgets::cell(ui, ui.available_width() - 28.0, Align::Min, |ui| {
        ui.label(RichText::new(NAME).heading().color(BRIGHT))
    });
    let close = icons::button(ui, Icon::Close, 24.0, "Back to the scene", false);
    close.on_hover_text("Back to the scene (Escape)").clicked()
}

/// Each stop keeps its own place in the scrolling. It is empty until the fountain has started.
fn scrolled(ui: &mut Ui, stop: Option<Stop>, tour: &TourState, add: impl FnOnce(&mut Ui)) {
    if tour.camera.is_some() {
        let area = ScrollArea::vertical().id_salt(stop).auto_shrink(false);
        area.show(ui, |ui| ui.add_enabled_ui(tour.work.is_none(), add));
    }
}

/// A line under the picture, on what it shows and what the mouse can do there.
fn caption(ui: &Ui, tour: &TourState) {
    let text = match tour.work {
        Some(work) => format!("{work}…"),
        None if tour.is_mid_frame() => "This is the last frame's picture. The camera can move \
                                        again after Draw. Click a particle to follow it."
            .into(),
        None => "Drag to orbit. Click a particle to follow it.".into(),
    };
    let offset = [layout::picture_shift(ui), -theme::MARGIN];
    // Each text has an area of its own, since one is placed by its size in the frame before.
    let area = Area::new(Id::unique(("tour caption", &text))).anchor(Align2::CENTER_BOTTOM, offset);
    area.interactable(false).fade_in(false).show(ui, |ui| {
        theme::panel_frame().inner_margin(8).show(ui, |ui| {
            ui.set_max_width((layout::free(ui).width() - 44.0).clamp(80.0, 320.0));
            ui.add(Label::new(RichText::new(text).small().color(DIM)).wrap());
        });
    });
}
