//! The panel that edits every key of a scene, built from the scene's own description.

use super::icons::{self, Icon};
use super::theme::{ACCENT, DIM};
use super::{Command, State, widgets};
use crate::scene::schema::{Code, Describe, Key, List, Visitor};
use crate::scene::{Scene, palette};
use egui::collapsing_header::{CollapsingState, paint_default_icon};
use egui::{Align, Checkbox, Label, Response, RichText, Sense, Slider, TextEdit, Ui};
use egui::{Role, WidgetInfo};
use glam::{Vec2, Vec3};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// Keys of the scene itself that the card shows, or that mean nothing while it runs.
const ELSEWHERE: [&str; 4] = ["version", "particles", "cpu_particles", "most_particles"];
const UNIT_WIDTH: f32 = 26.0;
const DIGIT_WIDTH: f32 = 7.5;

/// Says whether code has been typed that is not in the scene yet. `takes_code` puts it there.
pub fn show(
    ui: &mut Ui,
    draft: &mut Option<Scene>,
    takes_code: bool,
    state: &State,
    out: &mut Vec<Command>,
) -> bool {
    let running = state.scene;
    let mut scene = draft.clone().unwrap_or_else(|| running.clone());
    scene.camera = running.camera;
    if let ([own], [live]) = (&mut scene.layers[..], &running.layers[..]) {
        own.particles = live.particles;
    }
    let before = scene.clone();
    ui.add_space(2.0);
    let (columns, restart, has_unbuilt_code) =
        (state.columns, Restart::default(), &Cell::new(false));
    let mut editor = Editor { ui, columns, depth: 0, restart, takes_code, has_unbuilt_code };
    scene.describe(&mut editor);
    let Restart { held, let_go } = editor.restart;
    if scene != before || (let_go && draft.is_some()) {
        if !held {
            out.push(Command::Edit(Box::new(scene.clone())));
        }
        *draft = Some(scene);
    }
    has_unbuilt_code.get()
}

/// A key that restarts the simulation takes effect when the drag ends, not at each pixel of it.
#[derive(Clone, Copy, Default)]
struct Restart {
    held: bool,
    let_go: bool,
}

struct Editor<'a> {
    ui: &'a mut Ui,
    columns: &'a [String],
    depth: usize,
    restart: Restart,
    takes_code: bool,
    has_unbuilt_code: &'a Cell<bool>,
}

impl Editor<'_> {
    /// A key's row. `add` is given the width that the unit leaves.
    fn row(&mut self, key: Key, add: impl FnOnce(&mut Ui, f32) -> Response) {
        if self.depth == 0 && ELSEWHERE.contains(&key.name) {
            return;
        }
        let response = widgets::row(self.ui, &spaced(key), &help(key), |ui| {
            let unit =
                if key.unit.is_empty() { 0.0 } else { UNIT_WIDTH + ui.spacing().item_spacing.x };
            let response = add(ui, ui.available_width() - unit);
            if unit > 0.0 {
                ui.add(Label::new(RichText::new(key.unit).small().color(DIM)).truncate());
            }
            response
        });
        self.restart.held |= key.restarts && response.dragged();
        self.restart.let_go |= key.restarts && response.drag_stopped();
    }

    /// A part that folds away, with an optional button. Says whether the button was clicked.
    fn section(
        &mut self,
        title: &str,
        help: &str,
        open: bool,
        button: Option<(Icon, &str)>,
        body: impl FnOnce(&mut Editor),
    ) -> bool {
        let id = self.ui.make_persistent_id(title.split(" (").next());
        let mut state = CollapsingState::load_with_default_open(self.ui, id, open);
        let header = self.ui.horizontal(|ui| {
            ui.add_space(8.0 * self.depth as f32);
            let arrow = state.show_toggle_button(ui, paint_default_icon);
            arrow.widget_info(|| {
                WidgetInfo::labeled(Role::DisclosureTriangle, true, format!("Fold {title}"))
            });
            let text = match self.depth {
                0 => RichText::new(title).color(ACCENT),
                _ => RichText::new(title),
            };
            if ui.add(Label::new(text).sense(Sense::CLICK)).on_hover_text(help).clicked() {
                state.toggle(ui);
            }
            button.is_some_and(|(icon, name)| {
                widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
                    icons::button(ui, icon, 20.0, name, false).on_hover_text(name).clicked()
                })
            })
        });
        if header.inner && matches!(button, Some((Icon::Add, _))) {
            state.set_open(true);
        }
        state.show_body_unindented(self.ui, |ui| {
            ui.push_id(id, |ui| {
                let mut inner = Editor {
                    ui,
                    columns: self.columns,
                    depth: self.depth + 1,
                    restart: self.restart,
                    takes_code: self.takes_code,
                    has_unbuilt_code: self.has_unbuilt_code,
                };
                body(&mut inner);
                self.restart = inner.restart;
            });
        });
        header.inner
    }
}

impl Visitor for Editor<'_> {
    fn number(&mut self, key: Key, value: &mut f32, range: RangeInclusive<f32>) {
        self.row(key, |ui, width| {
            if *range.start() != 0.0 || *range.end() > 1.0 {
                let size = value.abs();
                return number(ui, value, range, size, width);
            }
            let leave = ui.available_width() - width + 44.0;
            let slider = widgets::slider(ui, Slider::new(value, range.clone()), leave);
            slider | number(ui, value, range, 0.5, 44.0)
        });
    }

    fn integer(&mut self, key: Key, value: &mut u64, range: RangeInclusive<u64>) {
        self.row(key, |ui, width| ui.add(widgets::field(value, range, width).speed(0.1)));
    }

    fn vector(&mut self, key: Key, value: &mut Vec3, range: RangeInclusive<f32>) {
        self.row(key, |ui, width| {
            let width = (width - 2.0 * ui.spacing().item_spacing.x) / 3.0;
            let size = value.abs().max_element();
            let mut field = |part: &mut f32, axis: &str| {
                let field = number(ui, part, range.clone(), size, width);
                field.accessible_name(format!("{} {axis}", spaced(key)))
            };
            field(&mut value.x, "x") | field(&mut value.y, "y") | field(&mut value.z, "z")
        });
    }

    fn pair(&mut self, key: Key, value: &mut Vec2, range: RangeInclusive<f32>) {
        self.row(key, |ui, width| {
            let width = (width - ui.spacing().item_spacing.x) / 2.0;
            let size = value.abs().max_element();
            let mut field = |part: &mut f32, end: &str| {
                let field = number(ui, part, range.clone(), size, width);
                field.accessible_name(format!("{} {end}", spaced(key)))
            };
            field(&mut value.x, "from") | field(&mut value.y, "to")
        });
    }

    fn names(&mut self, key: Key, value: &mut Vec<String>) {
        let mut joined = value.join(", ");
        self.text(key, &mut joined);
        if joined != value.join(", ") {
            let names = joined.split(',').map(str::trim).filter(|name| !name.is_empty());
            *value = names.map(str::to_owned).collect();
        }
    }

    fn flag(&mut self, key: Key, value: &mut bool) {
        self.row(key, |ui, _| ui.add(Checkbox::without_text(value)));
    }

    fn choice(&mut self, key: Key, chosen: &mut usize, names: &[&'static str]) {
        let shown = names[*chosen];
        widgets::row(self.ui, &spaced(key), &help(key), |ui| {
            if names == palette::NAMES {
                palettes(ui, chosen)
            } else {
                _ = widgets::choice(ui, chosen, names, shown)
            }
        });
    }

    fn name(&mut self, key: Key, value: &mut String, usual: &[&'static str]) {
        let names: Vec<&str> =
            usual.iter().copied().chain(self.columns.iter().map(String::as_str)).collect();
        let before =
            names.iter().position(|name| name.eq_ignore_ascii_case(value)).unwrap_or(names.len());
        let mut chosen = before;
        widgets::row(self.ui, &spaced(key), &help(key), |ui| {
            _ = widgets::choice(ui, &mut chosen, &names, value)
        });
        if chosen != before {
            *value = names[chosen].into();
        }
    }

    fn text(&mut self, key: Key, value: &mut String) {
        self.row(key, |ui, width| {
            let id = ui.make_persistent_id("typed");
            let mut typed =
                ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| value.clone());
            let field =
                ui.add_sized([width, widgets::ROW_HEIGHT], TextEdit::singleline(&mut typed));
            if field.has_focus() {
                ui.data_mut(|data| data.insert_temp(id, typed));
            } else if field.lost_focus() && !ui.input(|input| input.key_pressed(egui::Key::Escape))
            {
                *value = typed;
            }
            field
        });
    }

    fn code(&mut self, key: Key, value: &mut Code) {
        // What is typed is kept with the scene's code from before it and since, so that it outlasts
        // a build that fails. Any other code, as from another scene, replaces it.
        let id = self.ui.make_persistent_id("typed code");
        let kept = self.ui.data(|data| data.get_temp::<([String; 2], String)>(id));
        let kept = kept.filter(|(known, _)| known.contains(&value.text));
        let (mut known, mut typed) =
            kept.unwrap_or_else(|| ([value.text.clone(), value.text.clone()], value.text.clone()));
        let apply = widgets::row(self.ui, &spaced(key), &help(key), |ui| {
            ui.add_enabled(typed != value.text, egui::Button::new("Build and run")).clicked()
        });
        let field = TextEdit::multiline(&mut typed).code_editor().desired_rows(3);
        self.ui.add(field.desired_width(f32::INFINITY)).accessible_name(key.name);
        if apply || self.takes_code && typed != value.text {
            known = [value.text.clone(), typed.clone()];
            *value = Code { text: typed.clone(), line: 1 };
        }
        self.has_unbuilt_code.set(self.has_unbuilt_code.get() || typed != value.text);
        self.ui.data_mut(|data| data.insert_temp(id, (known, typed)));
    }

    fn table(&mut self, key: Key, value: &mut dyn Describe) {
        self.section(
            &spaced(key),
            key.help,
            key.name == "model" && self.depth == 0,
            None,
            |inner| value.describe(inner),
        );
    }

    fn list(&mut self, key: Key, value: &mut dyn List, lengths: RangeInclusive<usize>) {
        let (name, count) = (spaced(key), value.count());
        let single = name.strip_suffix('s').unwrap_or(&name);
        let add = format!("Add {single}");
        let add = (count < *lengths.end()).then_some((Icon::Add, add.as_str()));
        let mut removed = None;
        let added = self.section(
            &format!("{name} ({count})"),
            key.help,
            key.name == "layers",
            add,
            |inner| {
                for index in 0..count {
                    let own_name = value
                        .item(index)
                        .title()
                        .map(|name| format!(" ({name})"))
                        .unwrap_or_default();
                    let title = format!("{single} {}{own_name}", index + 1);
                    let remove = format!("Remove {title}");
                    let remove =
                        (count > *lengths.start()).then_some((Icon::Close, remove.as_str()));
                    let body = |item: &mut Editor| value.item(index).describe(item);
                    if inner.section(&title, key.help, index + 1 == count, remove, body) {
                        removed = Some(index);
                    }
                }
            },
        );
        if let Some(index) = removed {
            value.delete(index);
        } else if added {
            value.grow();
        }
    }
}

/// A list that shows each palette's colours beside its name.
fn palettes(ui: &mut Ui, chosen: &mut usize) {
    let list = egui::ComboBox::from_id_salt("choice").width(ui.available_width());
    list.selected_text(palette::NAMES[*chosen]).show_ui(ui, |ui| {
        for (index, name) in palette::NAMES.iter().enumerate() {
            let row = ui.selectable_value(chosen, index, *name).rect.shrink(5.0);
            let colors =
                palette::table(index).map(|it| egui::Rgba::from_rgb(it.x, it.y, it.z).into());
            widgets::swatch(ui, row.with_min_x(row.center().x - 10.0), &colors);
        }
    });
}

fn spaced(key: Key) -> String {
    key.name.replace('_', " ")
}

fn help(key: Key) -> String {
    let restarts = if key.restarts { " Changing it starts the simulation again." } else { "" };
    format!("{}: {}.{restarts}", key.name, key.help)
}

/// A field whose drag moves it in proportion to `size`, so that it suits any units.
fn number(
    ui: &mut Ui,
    value: &mut f32,
    range: RangeInclusive<f32>,
    size: f32,
    width: f32,
) -> Response {
    // A value that may be zero must be able to leave zero, and to cross it.
    let least = if range.contains(&0.0) { 0.1 } else { 0.0 };
    let speed = (0.01 * size.max(least)).min(0.005 * (range.end() - range.start()));
    let exact = f64::from(*value);
    let fitted = move |value| {
        let forms = (1..=5).rev().map(|count| widgets::figures(value, count));
        forms
            .reduce(|best, next| if best.len() as f32 * DIGIT_WIDTH > width { next } else { best })
            .unwrap_or_default()
    };
    let shown = fitted(exact);
    let field = widgets::field(value, range, width)
        .speed(speed)
        .custom_formatter(move |value, _| fitted(value))
        // Entering and leaving a field must not round its value to what is shown.
        .custom_parser(move |text| if text == shown { Some(exact) } else { parse(text) });
    // Placed, not added, so that no number can widen the card.
    ui.spacing_mut().button_padding.x = 1.0;
    let (_, slot) = ui.allocate_space(egui::vec2(width, widgets::ROW_HEIGHT));
    ui.place(slot, field)
}

/// Reads a finite number, with a decimal point or comma. `1,000` could be either, and is refused.
fn parse(text: &str) -> Option<f64> {
    let text = text.trim().replace('−', "-");
    if let Some((whole, rest)) = text.split_once(',')
        && rest.len() == 3
        && whole.trim_start_matches('-') != "0"
    {
        return None;
    }
    text.replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite())
}
