//! The keys. One table serves the keyboard, the buttons' tooltips and the help.

use super::{Command, Move, Tool};
use crate::catalog::builtin;
use egui::{Context, Event, Key, Modifiers};
use glam::Vec2;

/// What a key or a button does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pause,
    Step,
    StepBack,
    Loop,
    Reset,
    Home,
    Projection,
    Axes,
    ScaleBar,
    Use(Tool),
    New,
    Gallery,
    Edit,
    Undo,
    Redo,
    Duplicate,
    Delete,
    HideObject,
    Keyframe,
    Open,
    Save,
    Screenshot,
    Record,
    Fullscreen,
    Hide,
    Help,
    Tour,
    Back,
    Quit,
}

pub struct Binding {
    pub action: Action,
    pub name: &'static str,
    /// With Ctrl, or Cmd on a Mac.
    command: bool,
    /// The help names the first.
    keys: &'static [Key],
}

const fn plain(action: Action, name: &'static str, keys: &'static [Key]) -> Binding {
    Binding { action, name, command: false, keys }
}

const fn command(action: Action, name: &'static str, keys: &'static [Key]) -> Binding {
    Binding { action, name, command: true, keys }
}

pub const BINDINGS: &[Binding] = &[
    plain(Action::Pause, "Pause or play", &[Key::Space]),
    plain(Action::Step, "Single step", &[Key::N, Key::Period]),
    plain(Action::StepBack, "Step back on the timeline", &[Key::Comma]),
    plain(Action::Loop, "Loop the timeline", &[Key::L]),
    plain(Action::Reset, "Reset", &[Key::R]),
    plain(Action::Home, "Camera back to the start", &[Key::C, Key::Home]),
    plain(Action::Projection, "Orthographic or perspective", &[Key::P]),
    plain(Action::Axes, "Axes", &[Key::G]),
    plain(Action::ScaleBar, "Scale bar", &[Key::B]),
    plain(Action::Use(Tool::Orbit), "Orbit", &[Key::O]),
    plain(Action::Use(Tool::Attract), "Attract", &[Key::A]),
    plain(Action::Use(Tool::Repel), "Repel", &[Key::D]),
    plain(Action::Use(Tool::Stir), "Stir", &[Key::W]),
    plain(Action::Edit, "Edit the scene", &[Key::E]),
    command(Action::Undo, "Undo", &[Key::Z]),
    command(Action::Redo, "Redo", &[Key::Y]),
    command(Action::Duplicate, "Duplicate", &[Key::D]),
    plain(Action::Delete, "Delete", &[Key::Delete, Key::Backspace]),
    plain(Action::HideObject, "Hide or show the selection", &[Key::M]),
    plain(Action::Keyframe, "Keyframe for the camera", &[Key::K]),
    command(Action::New, "New scene", &[Key::N]),
    command(Action::Gallery, "Gallery of scenes", &[Key::G]),
    command(Action::Open, "Open a file", &[Key::O]),
    command(Action::Save, "Save or export", &[Key::S]),
    plain(Action::Screenshot, "Screenshot", &[Key::S, Key::F12]),
    plain(Action::Record, "Record", &[Key::V]),
    plain(Action::Fullscreen, "Fullscreen", &[Key::F, Key::F11]),
    plain(Action::Hide, "Hide the overlay", &[Key::H]),
    plain(Action::Help, "Help", &[Key::F1, Key::Questionmark]),
    plain(Action::Tour, super::tour::NAME, &[Key::F2]),
    plain(Action::Back, "Cancel, close or quit", &[Key::Escape]),
    command(Action::Quit, "Quit", &[Key::Q, Key::W]),
];

impl Binding {
    pub fn of(action: Action) -> Option<&'static Self> {
        BINDINGS.iter().find(|binding| binding.action == action)
    }

    /// The keys as they are written on this system.
    pub fn label(&self, context: &Context) -> String {
        let modifier = match self.command {
            true if context.os().is_mac() => "Cmd+",
            true => "Ctrl+",
            false => "",
        };
        let key = if self.keys[0] == Key::Comma { "," } else { self.keys[0].name() };
        format!("{modifier}{key}")
    }
}

/// The digit keys in their order on the keyboard, which is that of the built-in scenes.
pub const DIGITS: [Key; 10] = {
    use Key::*;
    [Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9, Num0]
};

/// This frame's key presses. Unless the keyboard is `free`, only the one that quits counts.
pub fn read(context: &Context, free: bool, out: &mut Vec<Command>) -> Vec<Action> {
    let mut actions = Vec::new();
    for event in context.input(|input| input.events.clone()) {
        let Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { continue };
        actions.extend(bound(key, modifiers).filter(|&action| {
            (free || action == Action::Quit)
                && (!repeat
                    || matches!(
                        action,
                        Action::Step | Action::StepBack | Action::Undo | Action::Redo
                    ))
        }));
        if free && !modifiers.command && !modifiers.alt {
            out.extend(camera_move(key, modifiers).map(Command::Camera));
            let scene =
                DIGITS.iter().zip(builtin::ALL).find(|(digit, _)| **digit == key && !repeat);
            out.extend(scene.map(|(_, (name, _))| Command::Open(name.into())));
        }
    }
    actions
}

pub fn bound(key: Key, modifiers: Modifiers) -> Option<Action> {
    let fits = |binding: &&Binding| {
        binding.keys.contains(&key) && binding.command == modifiers.command && !modifiers.alt
    };
    let action = BINDINGS.iter().find(fits)?.action;
    Some(if action == Action::Undo && modifiers.shift { Action::Redo } else { action })
}

/// The view along an axis, with the other two axes running right and up. If
/// `is_opposite`, it is the view from the other side.
pub fn along_axis(axis: usize, is_opposite: bool) -> Move {
    let views =
        [[(90.0, 0.0), (270.0, 0.0)], [(0.0, 0.0), (180.0, 0.0)], [(0.0, 90.0), (0.0, -90.0)]];
    Move::Face(views[axis][usize::from(is_opposite)].into())
}

fn camera_move(key: Key, modifiers: Modifiers) -> Option<Move> {
    let way = match key {
        Key::ArrowLeft => Vec2::NEG_X,
        Key::ArrowRight => Vec2::X,
        Key::ArrowUp => Vec2::Y,
        Key::ArrowDown => Vec2::NEG_Y,
        Key::Plus | Key::Equals => return Some(Move::Zoom(1.0 / 1.1)),
        Key::X => return Some(along_axis(0, modifiers.shift)),
        Key::Y => return Some(along_axis(1, modifiers.shift)),
        Key::Z => return Some(along_axis(2, modifiers.shift)),
        Key::Minus => return Some(Move::Zoom(1.1)),
        _ => return None,
    };
    Some(if modifiers.shift { Move::Pan(way * 0.05) } else { Move::Orbit(way * 3.0) })
}
