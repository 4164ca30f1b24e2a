//! The particle that was clicked: a ring around it, and a card with its values.

use super::captions::project;
use super::icons::{self, Icon};
use super::state::Selection;
use super::theme::{self, ACCENT, BRIGHT, DIM};
use super::{Command, Move, widgets};
use crate::scene::Camera;
use egui::{Align, Align2, Area, Button, Color32, Id, Label, RichText, ScrollArea, Ui};

const WIDTH: f32 = 240.0;
const NAME_WIDTH: f32 = 84.0;
/// The width that the card takes from the right of the window.
pub const CLEARANCE: f32 = WIDTH + 26.0 + 6.0;

pub fn ring(ui: &Ui, camera: &Camera, position: glam::Vec3) {
    if let Some(centre) = project(camera, super::layout::picture(ui), position) {
        ui.painter().circle_stroke(centre, 7.0, (6.0, Color32::from_black_alpha(200)));
        ui.painter().circle_stroke(centre, 9.0, (2.0, ACCENT));
    }
}

pub fn show(ui: &Ui, selection: &Selection, camera: &Camera, out: &mut Vec<Command>) {
    if let Some(position) = selection.position {
        ring(ui, camera, position);
    }
    let height = 0.5 * ui.content_rect().height();
    let contents = |ui: &mut Ui| {
        ui.set_width(WIDTH);
        ui.horizontal(|ui| header(ui, selection, out));
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            for (name, value) in &selection.values {
                ui.horizontal(|ui| {
                    let name = Label::new(RichText::new(name).color(DIM)).truncate();
                    widgets::cell(ui, NAME_WIDTH, Align::Min, |ui| ui.add(name));
                    ui.add(
                        Label::new(RichText::new(value).monospace()).truncate().selectable(true),
                    );
                });
            }
        });
    };
    let area =
        Area::new(Id::unique("selection")).anchor(Align2::RIGHT_TOP, super::layout::top_right(ui));
    area.fade_in(false).show(ui, |ui| theme::panel_frame().show(ui, contents));
}

fn header(ui: &mut Ui, selection: &Selection, out: &mut Vec<Command>) {
    widgets::cell(ui, WIDTH, Align::Max, |ui| {
        if icons::button(ui, Icon::Close, 20.0, "Deselect", false).on_hover_text("Escape").clicked()
        {
            out.push(Command::Deselect);
        }
        if ui.small_button("Copy").on_hover_text("Copy the values as text").clicked() {
            ui.copy_text(
                selection.values.iter().map(|(name, value)| format!("{name}\t{value}\n")).collect(),
            );
        }
        let centre = ui.add_enabled(selection.position.is_some(), Button::new("Centre").small());
        if centre.on_hover_text("Orbit around this point").clicked() {
            out.extend(selection.position.map(|it| Command::Camera(Move::Centre(it))));
        }
        let title = Label::new(RichText::new(&selection.title).color(BRIGHT)).truncate();
        widgets::cell(ui, ui.available_width(), Align::Min, |ui| ui.add(title));
    });
}
