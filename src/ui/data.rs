//! The panel for looking into a layer: its columns, what they colour and size, and what is hidden.

use super::keys::{self, Action, Binding};
use super::state::LayerData;
use super::theme::DIM;
use super::widgets::{self, figures};
use super::{Command, State, range};
use crate::scene::hiding::Hiding;
use crate::scene::look::Binding as Scale;
use crate::scene::{Layer, Scene};
use crate::styles::channels::{Summary, usual_range};
use egui::{Align, Button, Id, Label, RichText, Ui};
use glam::DVec2;

const AXES: [&str; 3] = ["x", "y", "z"];

/// `draft` is as in the editor of the scene's keys.
pub fn show(
    ui: &mut Ui,
    draft: &mut Option<Scene>,
    state: &State,
    out: &mut Vec<Command>,
) -> Option<Action> {
    let action = view(ui, state.scene, out);
    let mut scene = draft.clone().unwrap_or_else(|| state.scene.clone());
    scene.camera = state.scene.camera;
    let (before, index) = (scene.clone(), choose_layer(ui, &scene));
    if let Some(data) = state.data.get(index) {
        let mut panel = Panel { layer: &mut scene.layers[index], data };
        panel.colors_and_sizes(ui);
        panel.hiding(ui);
        panel.columns(ui);
    }
    if scene != before {
        out.push(Command::Edit(Box::new(scene.clone())));
        *draft = Some(scene);
    }
    action
}

fn view(ui: &mut Ui, scene: &Scene, out: &mut Vec<Command>) -> Option<Action> {
    ui.add_space(4.0);
    let switches = [
        ("Ortho", Action::Projection, scene.camera.is_orthographic()),
        ("Axes", Action::Axes, scene.look.axes),
        ("Scale", Action::ScaleBar, scene.look.scale_bar),
    ];
    let row = ui.horizontal(|ui| {
        let clicked = switches.map(|(name, action, is_on)| {
            let help = Binding::of(action).map(|it| format!("{} ({})", it.name, it.label(ui)));
            let button = ui.add_sized([54.0, 20.0], Button::new(name).selected(is_on));
            button.on_hover_text(help.unwrap_or_default()).clicked().then_some(action)
        });
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let button = ui.add_sized([26.0, 20.0], Button::new(name));
            if button
                .on_hover_text("Look along this axis; with Shift, from the other side")
                .clicked()
            {
                out.push(Command::Camera(keys::along_axis(
                    axis,
                    ui.input(|it| it.modifiers.shift),
                )));
            }
        }
        clicked.into_iter().flatten().next()
    });
    row.inner
}

fn choose_layer(ui: &mut Ui, scene: &Scene) -> usize {
    let id = Id::unique("layer of the data panel");
    let mut index =
        ui.data(|data| data.get_temp(id)).filter(|&it| it < scene.layers.len()).unwrap_or(0);
    if scene.layers.len() > 1 {
        let (names, shown) = (Vec::from_iter(scene.layers.iter().map(|it| &it.name)), index);
        widgets::row(ui, "layer", "The layer that this panel shows and changes", |ui| {
            widgets::choice(ui, &mut index, &names, names[shown])
        });
        ui.data_mut(|data| data.insert_temp(id, index));
    }
    index
}

struct Panel<'a> {
    layer: &'a mut Layer,
    data: &'a LayerData,
}

impl Panel<'_> {
    /// A list of `first`, the file's columns, and what every particle has. It gives a new choice.
    fn choose(
        &self,
        ui: &mut Ui,
        (title, help): (&str, &str),
        first: &[&str],
        chosen: &str,
    ) -> Option<String> {
        let columns = self.data.overview.columns.iter().map(Summary::key);
        let built_in = ["speed", "x", "y", "z", "vx", "vy", "vz", "index"].map(String::from);
        let mut names =
            Vec::from_iter(first.iter().map(|&it| it.into()).chain(columns).chain(built_in));
        let mut place =
            names.iter().position(|it| it.eq_ignore_ascii_case(chosen)).unwrap_or(names.len());
        let has_changed =
            widgets::row(ui, title, help, |ui| widgets::choice(ui, &mut place, &names, chosen));
        has_changed.then(|| names.swap_remove(place))
    }

    /// The least and greatest values of an attribute, in the file's coordinates.
    fn limits(&self, name: &str) -> Option<[f64; 2]> {
        let LayerData { overview, origin } = self.data;
        let index =
            name.eq_ignore_ascii_case("index").then(|| [0.0, (self.layer.count() - 1) as f64]);
        let column = || overview.column(name).map_or(index, |it| it.range);
        usual_range(name, self.layer, overview, *origin).or_else(column)
    }

    /// A scale that is fitted to the data.
    fn scale_for(&self, name: &str) -> Scale {
        // Without a range, speed would have no legend.
        let range = self.limits(name).filter(|_| name == "speed").unwrap_or_default();
        Scale { range: range.into(), ..Scale::new(name) }
    }

    fn colors_and_sizes(&mut self, ui: &mut Ui) {
        widgets::heading(ui, "Colour and size");
        let look = self.layer.look.clone();
        let color = ("colour by", "color_by: The quantity that sets each particle's colour");
        if let Some(name) =
            self.choose(ui, color, &["own", "age", "density"], &look.color_by.attribute)
        {
            self.layer.look.color_by = self.scale_for(&name);
        }
        let column = self.data.overview.column(&look.color_by.attribute);
        if let Some(Summary { range: Some(all), positive_range, categories, .. }) = column
            && (categories.is_none() || look.color_by.has_range())
        {
            let by = &mut self.layer.look.color_by;
            let limits = if by.is_log { positive_range.unwrap_or(*all) } else { *all };
            let before = by.has_range().then(|| by.range.to_array());
            let mut span = before;
            let help = "color_range: The values that get the palette's first and last colours";
            widgets::row(ui, "range", help, |ui| {
                range::show(ui, "colour range", &mut span, limits);
            });
            if span != before {
                let ends = span.map(|[low, high]| [low.max(limits[0]), high.min(limits[1])]);
                by.range = ends.unwrap_or_default().into();
            }
            let help = "color_log: Colour on a logarithmic scale";
            let log = egui::Checkbox::without_text(&mut by.is_log);
            if widgets::row(ui, "log scale", help, |ui| {
                ui.add_enabled(positive_range.is_some(), log)
            })
            .changed()
            {
                by.range = DVec2::ZERO;
            }
        }
        let size = ("size by", "size_by: The quantity that sets the size of each sprite or sphere");
        if let Some(name) = self.choose(ui, size, &["none"], &look.size_by.attribute) {
            self.layer.look.size_by = self.scale_for(&name);
        }
    }

    fn hiding(&mut self, ui: &mut Ui) {
        widgets::heading(ui, "Hide");
        let mut hiding = self.layer.look.hiding.clone();
        let help = ("by value of", "hide_by: The values that decide which particles are drawn");
        if let Some(by) = self.choose(ui, help, &["none"], &hiding.by) {
            hiding = Hiding { by, clip: hiding.clip, ..Hiding::default() };
        }
        let categories =
            self.data.overview.column(&hiding.by).and_then(|it| it.categories.as_ref());
        if let Some(categories) = categories {
            ticked(ui, &mut hiding, &Vec::from_iter(categories.iter().map(ToString::to_string)));
        } else if let Some(limits) = self.limits(&hiding.by) {
            let help = "show_range: Only these values are drawn. Shift-drag to move both ends";
            widgets::row(ui, "show", help, |ui| {
                range::show(ui, "shown", &mut hiding.show_range, limits)
            });
        }
        for (name, span) in AXES.into_iter().zip(&mut hiding.clip) {
            let (title, limits) = (format!("clip {name}"), self.limits(name).unwrap_or_default());
            let help =
                format!("clip_{name}: Only this part is drawn. Shift-drag to move both ends");
            widgets::row(ui, &title, &help, |ui| range::show(ui, &title, span, limits));
        }
        if ui.add_enabled(hiding.is_active(), Button::new("Show all")).clicked() {
            hiding = Hiding { by: hiding.by, ..Hiding::default() };
        }
        self.layer.look.hiding = hiding;
    }

    fn columns(&mut self, ui: &mut Ui) {
        let columns = &self.data.overview.columns;
        if !columns.is_empty() {
            widgets::heading(ui, "Columns");
        }
        for column in columns {
            ui.horizontal(|ui| {
                let key = column.key();
                let button =
                    Button::selectable(self.layer.look.color_by.is(&key), &column.name).truncate();
                let button = widgets::cell(ui, 110.0, Align::Min, |ui| ui.add(button));
                if button.on_hover_text("Colour by this column").clicked() {
                    self.layer.look.color_by = Scale::new(&key);
                }
                let contents = Label::new(RichText::new(contents(column)).small().color(DIM));
                widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
                    ui.add(contents.truncate())
                });
            });
        }
    }
}

/// A box to tick for each category that is drawn.
fn ticked(ui: &mut Ui, hiding: &mut Hiding, categories: &[String]) {
    let is_shown = |name: &String| {
        (hiding.show_values.is_empty() || hiding.show_values.contains(name))
            && !hiding.hide_values.contains(name)
    };
    let before = Vec::from_iter(categories.iter().map(is_shown));
    let mut shown = before.clone();
    ui.horizontal_wrapped(|ui| {
        for (name, is_shown) in categories.iter().zip(&mut shown) {
            ui.checkbox(is_shown, name.chars().take(24).collect::<String>());
        }
    });
    if shown != before {
        let hidden = categories.iter().zip(shown).filter(|(_, is_shown)| !is_shown);
        (hiding.show_values, hiding.hide_values) =
            (Vec::new(), hidden.map(|(name, _)| name.clone()).collect());
    }
}

/// What a column holds, in a few words.
fn contents(column: &Summary) -> String {
    match (column.range, column.categories.as_deref()) {
        (_, Some([])) => "no values".into(),
        (Some([low, high]), _) if low == high => figures(low, 5),
        (Some([low, high]), _)
            if high - low < 0.01 * high.abs() && (1e4..1e10).contains(&high.abs()) =>
        {
            format!("{low:.0} to {high:.0}")
        }
        (Some([low, high]), _) => format!("{} to {}", figures(low, 4), figures(high, 4)),
        (None, Some(names)) => {
            Vec::from_iter(names.iter().take(12).map(ToString::to_string)).join(", ")
        }
        (None, None) => "text".into(),
    }
}
