//! The keys of the selected object, laid out from its own description.

use super::code::{self, Typed};
use super::number::number;
use super::{colors, curve};
use crate::scene::objects::{Address, LAYERS};
use crate::scene::role::Role;
use crate::scene::schema::{Code, Describe, Key, List, Visitor, points_as_text};
use crate::scene::{count, palette};
use crate::ui::icons::{self, Icon};
use crate::ui::theme::{self, ACCENT, DIM, HAIRLINE};
use crate::ui::widgets::{self, ROW_HEIGHT};
use egui::collapsing_header::{CollapsingState, paint_default_icon};
use egui::{Align, Button, Checkbox, Label, Popup, PopupCloseBehavior, Response, RichText, Sense};
use egui::{KeyboardShortcut, Modifiers, Slider, TextEdit, Ui, WidgetInfo};
use glam::{Vec2, Vec3};
use std::ops::RangeInclusive;

/// Keys that mean nothing while a scene runs.
const FOR_FILES: [&str; 3] = ["version", "cpu_particles", "most_particles"];
const UNIT_WIDTH: f32 = 26.0;
const SLIDER_FIELD_WIDTH: f32 = 44.0;

pub struct Properties<'a> {
    pub ui: &'a mut Ui,
    pub address: &'a Address,
    /// The names of the scene's layers, and of its files' columns.
    pub layers: &'a [String],
    pub columns: &'a [String],
    /// The titles of the objects that could be this one's parent.
    pub parents: &'a [String],
    /// The names of its keys that have tracks.
    pub animated: &'a [String],
    pub error: Option<&'a str>,
    pub typed: &'a mut Option<Typed>,
    pub outcome: Outcome,
}

/// What the user did besides changing values.
#[derive(Default)]
pub struct Outcome {
    /// A choice's key, the word that it had and the word that it has now.
    pub chosen: Option<[&'static str; 3]>,
    /// The key that a file is wanted for.
    pub browse: Option<&'static str>,
    /// The place of the parent that was chosen, which may have no name yet.
    pub parent: Option<usize>,
    /// The key that a keyframe is wanted for, after the tables that it is in.
    pub keyframe: Option<Vec<&'static str>>,
    /// The tables that the rows are in now.
    tables: Vec<&'static str>,
    /// The rows under the last heading are folded away.
    is_folded: bool,
    /// A heading is drawn with its first row, so one that has no rows is left out.
    heading: Option<(String, bool)>,
}

impl Properties<'_> {
    fn shows(&mut self, key: Key) -> bool {
        if !key.is_shown || FOR_FILES.contains(&key.name) {
            return false;
        }
        if let Some((title, is_open)) = self.outcome.heading.take() {
            self.outcome.is_folded = !fold(self.ui, &title, is_open);
        }
        !self.outcome.is_folded
    }

    /// A key's row. `add` is given the width that the unit leaves.
    fn row<R>(&mut self, key: Key, add: impl FnOnce(&mut Ui, f32) -> R) -> Option<R> {
        let contents = |ui: &mut Ui| {
            let unit =
                if key.unit.is_empty() { 0.0 } else { UNIT_WIDTH + ui.spacing().item_spacing.x };
            let result = add(ui, ui.available_width() - unit);
            if unit > 0.0 {
                ui.add(Label::new(RichText::new(key.unit).small().color(DIM)).truncate());
            }
            result
        };
        self.shows(key).then(|| widgets::row(self.ui, &key.label(), &help(key), contents))
    }

    /// A row with a button in its margin that makes a keyframe, if a track can animate the key.
    fn animated_row<R>(&mut self, key: Key, add: impl FnOnce(&mut Ui, f32) -> R) {
        if self.row(key, add).is_none() || key.restarts || key.name == "dt" {
            return;
        }
        let below = self.ui.cursor().min - egui::vec2(0.0, self.ui.spacing().item_spacing.y);
        let rect = egui::Rect::from_min_max(below - egui::vec2(10.0, ROW_HEIGHT), below);
        let name = format!("Keyframe for {}", key.label().to_lowercase());
        let button = self.ui.interact(rect, self.ui.make_persistent_id(&name), Sense::CLICK);
        button.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, &name));
        let color = match self.animated.iter().any(|name| name == key.name) {
            true => ACCENT,
            false => theme::white(if button.hovered() { 220 } else { 44 }),
        };
        self.ui.painter().add(icons::diamond(rect.center() - egui::vec2(1.5, 0.0), 3.5, color));
        if button.on_hover_text("Make a keyframe of this value").clicked() {
            self.outcome.keyframe = Some([&self.outcome.tables[..], &[key.name]].concat());
        }
    }

    /// One field for each part of a vector.
    fn parts(&mut self, key: Key, parts: &mut [f32], names: &[&str], range: RangeInclusive<f32>) {
        self.animated_row(key, |ui, width| {
            let gaps = (parts.len() - 1) as f32 * ui.spacing().item_spacing.x;
            let width = (width - gaps) / parts.len() as f32;
            let least = if key.unit.starts_with('°') { 50.0 } else { 0.0 };
            let size = parts.iter().map(|part| part.abs()).fold(least, f32::max);
            for (part, name) in parts.iter_mut().zip(names) {
                number(ui, part, range.clone(), size, width)
                    .accessible_name(format!("{} {name}", key.label()));
            }
        });
    }

    /// A list of gradients to start from, each with its `stops_of`, and below it the editor.
    fn gradient(
        &mut self,
        key: Key,
        stops: &mut Vec<[u8; 3]>,
        names: &[&str],
        stops_of: impl Fn(usize) -> Vec<[u8; 3]>,
    ) {
        let shown =
            (0..names.len()).find(|&it| stops_of(it) == *stops).map_or("custom", |it| names[it]);
        let Some(chosen) = self.row(key, |ui, _| colors::list(ui, shown, names, &stops_of)) else {
            return;
        };
        if let Some(chosen) = chosen {
            *stops = stops_of(chosen);
        }
        if !stops.is_empty() {
            colors::gradient(self.ui, &key.label(), stops);
        }
    }

    fn parent_list(&mut self, key: Key, parent: &mut String) {
        let names =
            Vec::from_iter(["none"].into_iter().chain(self.parents.iter().map(String::as_str)));
        let mut chosen = self.parents.iter().position(|name| name == parent).map_or(0, |at| at + 1);
        let shown = if parent.is_empty() { names[0] } else { &parent.clone() };
        if self.row(key, |ui, _| widgets::choice(ui, &mut chosen, &names, shown)) == Some(true) {
            *parent = if chosen == 0 { String::new() } else { names[chosen].into() };
            self.outcome.parent = chosen.checked_sub(1);
        }
    }

    /// The layers that an object acts on.
    fn layer_list(&mut self, key: Key, chosen: &mut Vec<String>) {
        let layers = self.layers;
        self.row(key, |ui, width| {
            let shown = if chosen.is_empty() { "all".into() } else { chosen.join(", ") };
            let button = ui.add_sized([width, ROW_HEIGHT], Button::new(shown).truncate());
            let menu = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            menu.show(|ui| {
                for layer in layers {
                    let mut is_in = chosen.iter().any(|name| name.eq_ignore_ascii_case(layer));
                    if ui.checkbox(&mut is_in, layer).changed() {
                        chosen.retain(|name| !name.eq_ignore_ascii_case(layer));
                        chosen.extend(is_in.then(|| layer.clone()));
                    }
                }
            });
        });
    }
}

impl Visitor for Properties<'_> {
    fn heading(&mut self, title: &'static str, is_open: bool) {
        self.outcome.heading = Some((title.into(), is_open));
    }

    fn wants(&mut self, is_in_use: bool) -> bool {
        is_in_use
    }

    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>) {
        self.animated_row(key, |ui, width| {
            if *range.start() != 0.0 || *range.end() > 1.0 {
                let size = value.abs();
                return number(ui, value, range, size, width);
            }
            let leave = ui.available_width() - width + SLIDER_FIELD_WIDTH;
            let slider = widgets::slider(ui, Slider::new(value, range.clone()), leave);
            slider | number(ui, value, range, 0.5, SLIDER_FIELD_WIDTH)
        });
    }

    fn integer(&mut self, key: Key, value: &mut u64, range: RangeInclusive<u64>) {
        self.animated_row(key, |ui, width| {
            let speed = (0.005 * *value as f64).max(0.1);
            let read = |text: &str| match text.trim() {
                word if Some(word) == key.zero_word => Some(0),
                digits => digits.parse().ok().or_else(|| count::parse(digits).ok()),
            };
            let field = widgets::field(value, range, width)
                .custom_formatter(|value, _| match key.zero_word {
                    Some(word) if value == 0.0 => word.into(),
                    _ => count::grouped(value as u64),
                })
                .custom_parser(|text| read(text).map(|whole| whole as f64));
            ui.add(field.speed(speed))
        });
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>) {
        if key.role() == Role::Color && *range.end() <= 1.0 {
            self.animated_row(key, |ui, _| colors::linear(ui, &key.label(), value));
        } else {
            self.parts(key, value.as_mut(), &["x", "y", "z"], range);
        }
    }

    fn pair(&mut self, key: Key, value: &mut Vec2, range: RangeInclusive<f32>) {
        if key.role() != Role::Grid {
            return self.parts(key, value.as_mut(), &["from", "to"], range);
        }
        self.row(key, |ui, width| {
            let width = 0.5 * (width - ui.spacing().item_spacing.x);
            for (part, name) in value.as_mut().iter_mut().zip(["columns", "rows"]) {
                let field = widgets::field(part, range.clone(), width).fixed_decimals(0);
                ui.add(field.speed(0.05)).accessible_name(format!("{} {name}", key.label()));
                *part = part.round();
            }
        });
    }

    fn points(&mut self, key: Key, value: &mut Vec<Vec2>) {
        let most = match key.role() {
            Role::Curve => curve::MOST_FACTOR,
            Role::FractionCurve => 1.0,
            _ => return points_as_text(self, key, value),
        };
        if self.row(key, |ui, _| curve::shapes(ui, value)).is_some() && !value.is_empty() {
            self.ui.push_id(key.name, |ui| curve::show(ui, &key.label(), value, most));
        }
    }

    /// The palettes to start from run from bright to dark, as a particle cools.
    fn colors(&mut self, key: Key, value: &mut Vec<[u8; 3]>) {
        let names = [&["none"], palette::NAMES].concat();
        let stops = |index: usize| match index.checked_sub(1) {
            Some(named) => palette::stops(named).into_iter().rev().collect(),
            None => Vec::new(),
        };
        self.gradient(key, value, &names, stops);
    }

    fn color_or(&mut self, key: Key, value: &mut Option<[u8; 3]>, other: &'static str) {
        self.animated_row(key, |ui, _| {
            let mut is_other = value.is_none();
            if ui.checkbox(&mut is_other, other).changed() {
                *value = (!is_other).then_some([24, 32, 48]);
            }
            value
                .as_mut()
                .map(|color| colors::encoded(ui, &format!("{} colour", key.label()), color))
        });
    }

    fn palette(&mut self, key: Key, value: &mut usize) {
        let mut stops = palette::stops(*value);
        self.gradient(key, &mut stops, palette::NAMES, palette::stops);
        if stops != palette::stops(*value) {
            let named = (0..palette::NAMES.len()).find(|&it| palette::stops(it) == stops);
            *value = named.unwrap_or_else(|| palette::custom(&stops));
        }
    }

    fn names(&mut self, key: Key, value: &mut Vec<String>) {
        if key.name == LAYERS {
            return self
                .layer_list(key.shown_if(self.layers.len() > 1 || !value.is_empty()), value);
        }
        let mut joined = value.join(", ");
        self.text(key, &mut joined);
        if joined != value.join(", ") {
            let names = joined.split(',').map(str::trim).filter(|name| !name.is_empty());
            *value = names.map(str::to_owned).collect();
        }
    }

    fn flag(&mut self, key: Key, value: &mut bool) {
        self.animated_row(key, |ui, _| ui.add(Checkbox::without_text(value)));
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        let before = names[*chosen];
        if self.row(key, |ui, _| widgets::choice(ui, chosen, names, before)) == Some(true) {
            self.outcome.chosen = Some([key.name, before, names[*chosen]]);
        }
    }

    fn name(&mut self, key: Key, value: &mut String, usual: &[&'static str]) {
        let names: Vec<&str> =
            usual.iter().copied().chain(self.columns.iter().map(String::as_str)).collect();
        let mut chosen =
            names.iter().position(|name| name.eq_ignore_ascii_case(value)).unwrap_or(names.len());
        if self.row(key, |ui, _| widgets::choice(ui, &mut chosen, &names, value)) == Some(true) {
            *value = names[chosen].into();
        }
    }

    fn text(&mut self, key: Key, value: &mut String) {
        if key.role() == Role::Parent {
            return self
                .parent_list(key.shown_if(!self.parents.is_empty() || !value.is_empty()), value);
        }
        let is_file = key.role() == Role::File;
        let browses = self.row(key, |ui, width| {
            let button = if is_file { ROW_HEIGHT + ui.spacing().item_spacing.x } else { 0.0 };
            text_field(ui, value, width - button, key.role() == Role::Text);
            let name = format!("Browse for {}", key.label().to_lowercase());
            is_file && icons::button(ui, Icon::Open, ROW_HEIGHT, &name, false).clicked()
        });
        if browses == Some(true) {
            self.outcome.browse = Some(key.name);
        }
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        let kept = self.typed.take_if(|typed| typed.is_for(self.address, key, value));
        let mut typed = kept.unwrap_or_else(|| Typed::new(self.address, key, value));
        let button = |ui: &mut Ui, width| {
            let button = Button::new("Build and run").shortcut_text(code::shortcut(ui));
            let is_new = typed.text != value.text;
            widgets::cell(ui, width, Align::Max, |ui| ui.add_enabled(is_new, button.truncate()))
        };
        let Some(button) = self.row(key, button) else {
            self.typed.get_or_insert(typed);
            return;
        };
        // A build's errors name a model's key, and that of an object in one of the scene's lists.
        let path = match self.address.split().filter(|_| !self.address.is_layer()) {
            Some((_, list, index)) => format!("{list}.{index}.{}", key.name),
            None => format!("model.{}", key.name),
        };
        let fault = self.error.and_then(|error| code::fault(error, &path, value.line));
        if code::show(self.ui, &key.label(), &mut typed.text, fault) || button.clicked() {
            typed.apply(value);
        }
        *self.typed = Some(typed);
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        self.outcome.heading = Some((key.label(), true));
        self.outcome.tables.push(key.name);
        value.describe(self);
        self.outcome.tables.pop();
    }

    /// Its items are objects of their own.
    fn list(&mut self, _: Key, _: &mut dyn List, _: RangeInclusive<usize>) {}
}

/// A heading that folds away what follows it. Says whether it is open.
fn fold(ui: &mut Ui, title: &str, starts_open: bool) -> bool {
    let id = egui::Id::unique(("heading", title));
    let mut state = CollapsingState::load_with_default_open(ui, id, starts_open);
    ui.add_space(3.0);
    ui.painter().hline(ui.max_rect().x_range(), ui.cursor().top(), (1.0, HAIRLINE));
    ui.add_space(3.0);
    ui.horizontal(|ui| {
        let arrow = state.show_toggle_button(ui, paint_default_icon);
        let name = format!("Fold {title}");
        arrow.widget_info(|| WidgetInfo::labeled(egui::Role::DisclosureTriangle, true, &name));
        if ui.add(Label::new(RichText::new(title).color(ACCENT)).sense(Sense::CLICK)).clicked() {
            state.toggle(ui);
        }
    });
    state.store(ui);
    state.is_open()
}

/// What is typed takes effect when the field is left, unless that is with Escape. If it `has_lines`,
/// Shift and Enter start a new one.
fn text_field(ui: &mut Ui, value: &mut String, width: f32, has_lines: bool) -> Response {
    let id = ui.make_persistent_id("typed");
    let mut typed = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| value.clone());
    let new_line = KeyboardShortcut::new(Modifiers::SHIFT, egui::Key::Enter);
    let field = match has_lines {
        true => TextEdit::multiline(&mut typed).desired_rows(1).return_key(new_line),
        false => TextEdit::singleline(&mut typed),
    };
    let field = ui.add_sized([width, ROW_HEIGHT], field);
    if field.has_focus() && ui.input(|it| it.key_pressed(egui::Key::Enter) && !it.modifiers.shift) {
        field.surrender_focus();
    }
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, typed));
    } else if field.lost_focus() && !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
        *value = typed;
    }
    field
}

fn help(key: Key) -> String {
    let restarts = if key.restarts { " Changing it starts the simulation again." } else { "" };
    format!("{}.{restarts}\nIn a scene file: {}", key.help, key.name)
}
