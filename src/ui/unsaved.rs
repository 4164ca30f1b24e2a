//! The question that comes before edits to a scene would be lost.

use super::theme::{self, BRIGHT};
use super::widgets;
use egui::{Align, Button, Context, Id, Key, Modal, Modifiers, RichText};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Save,
    Discard,
    Cancel,
}

/// Enter saves, and Escape cancels.
pub fn ask(context: &Context, scene: &str) -> Option<Answer> {
    let mut answer = None;
    let shown =
        Modal::new(Id::unique("unsaved")).frame(theme::dialog_frame()).show(context, |ui| {
            ui.set_width((ui.content_rect().width() - 70.0).clamp(250.0, 340.0));
            ui.label(RichText::new("Save your edits?").heading().color(BRIGHT));
            ui.label(format!("The edits to “{scene}” are not in a file yet."));
            ui.add_space(6.0);
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
                for (label, choice) in [
                    ("Save…", Answer::Save),
                    ("Discard", Answer::Discard),
                    ("Cancel", Answer::Cancel),
                ] {
                    let button = Button::new(label).selected(choice == Answer::Save);
                    if ui.add_sized([76.0, 26.0], button).clicked() {
                        answer = Some(choice);
                    }
                }
            });
        });
    let entered = context.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
    answer.or(entered.then_some(Answer::Save)).or(shown.should_close().then_some(Answer::Cancel))
}
