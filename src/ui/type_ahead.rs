//! Keeps what is typed ahead of a dialog or a field until that can take it.
//!
//! After a slow frame, one batch of input may hold `Ctrl+S`, a name and Enter. Taken together, the
//! name's letters would act as keys, since no dialog is open yet. So would the digits of a number
//! that follows a click on its field.

use super::keys::{self, Action};
use egui::{Context, Event, Key};
use std::collections::VecDeque;

#[derive(Default)]
pub struct TypeAhead(VecDeque<Event>);

impl TypeAhead {
    /// Leaves in this frame's input only the typing that comes before the keyboard changes hands,
    /// and none unless it `is_ready`. The rest follows in later frames.
    pub fn pace(&mut self, context: &Context, is_ready: bool) {
        context.input_mut(|input| {
            let before_click = input.events.iter().take_while(|event| !is_click(event));
            let before_click = self.0.len() + before_click.filter(|event| is_typing(event)).count();
            self.0.extend(input.events.extract_if(.., |event| is_typing(event)));
            let turn = self.0.iter().position(hands_over).map_or(self.0.len(), |last| last + 1);
            input.events.extend(self.0.drain(..if is_ready { turn.min(before_click) } else { 0 }));
        });
        if !self.0.is_empty() {
            context.request_repaint();
        }
    }
}

fn is_click(event: &Event) -> bool {
    matches!(event, Event::PointerButton { pressed: false, .. })
}

fn is_typing(event: &Event) -> bool {
    use Event::{Copy, Cut, Ime, Key, Paste, Text};
    matches!(event, Key { .. } | Text(_) | Paste(_) | Copy | Cut | Ime(_))
}

/// Whether the key may open or close a dialog.
fn hands_over(event: &Event) -> bool {
    let &Event::Key { key, pressed: true, modifiers, .. } = event else { return false };
    let action = keys::bound(key, modifiers);
    key == Key::Enter
        || matches!(action, Some(Action::Open | Action::Save | Action::Back | Action::Quit))
}
