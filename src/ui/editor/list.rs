//! The list of the scene's objects, and the buttons that add, copy, hide and delete them.

use super::Request;
use super::history::History;
use crate::catalog::presets;
use crate::scene::Scene;
use crate::scene::objects::{Address, Group, Object, singular};
use crate::scene::schema::capitalised;
use crate::ui::icons::{self, Icon};
use crate::ui::keys::Action;
use crate::ui::theme::{ACCENT, DIM, TEXT};
use crate::ui::{bar, widgets};
use egui::{Align, Align2, Button, FontId, Popup, Role, ScrollArea, Sense, Ui, UiBuilder};
use egui::{WidgetInfo, vec2};

const ROW_HEIGHT: f32 = 22.0;
const INDENT: f32 = 14.0;

pub struct List<'a> {
    pub scene: &'a Scene,
    pub objects: &'a [Object],
    pub groups: &'a [Group],
    pub selected: &'a Address,
}

impl List<'_> {
    pub fn show(&self, ui: &mut Ui, history: &History) -> Option<Request> {
        ui.add_space(2.0);
        let mut request = ui.horizontal(|ui| self.buttons(ui, history)).inner;
        let height = ui.available_height().max(ROW_HEIGHT);
        ScrollArea::vertical().max_height(height).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let scene = Object {
                address: Address::default(),
                title: "Scene and camera".into(),
                kind: "",
                can_be_copied: false,
                can_be_removed: false,
            };
            for object in [&scene].into_iter().chain(self.objects) {
                let asked = ui.push_id(&object.address, |ui| self.row(ui, object)).inner;
                request = request.take().or(asked);
            }
        });
        request
    }

    fn buttons(&self, ui: &mut Ui, history: &History) -> Option<Request> {
        let add = ui.add(Button::new("+  Add").min_size(vec2(64.0, 24.0))).accessible_name("Add");
        let mut request = Popup::menu(&add).show(|ui| self.add_menu(ui)).and_then(|it| it.inner);
        let object = self.objects.iter().find(|object| object.address == *self.selected);
        let mut button = |ui: &mut Ui, icon, action, is_enabled| {
            if ui.add_enabled_ui(is_enabled, |ui| bar::button(ui, icon, 24.0, action, false)).inner
            {
                request = Some(Request::Act(action));
            }
        };
        button(ui, Icon::Duplicate, Action::Duplicate, object.is_some_and(|it| it.can_be_copied));
        button(ui, Icon::Delete, Action::Delete, object.is_some_and(|it| it.can_be_removed));
        widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
            button(ui, Icon::Redo, Action::Redo, history.can_redo());
            button(ui, Icon::Undo, Action::Undo, history.can_undo());
        });
        request
    }

    /// What the selected layer can hold, or else the first, and then what the scene can.
    fn add_menu(&self, ui: &mut Ui) -> Option<Request> {
        ui.set_width(150.0);
        let layer = Address::layer(self.selected.layer_index().unwrap_or(0));
        let (mut request, root) = (None, Address::default());
        let own = |it: &&Group| it.owner == layer || it.owner == *self.selected && it.owner != root;
        let of_scene = self.groups.iter().filter(|it| it.owner == root);
        for group in self.groups.iter().filter(own).chain(of_scene) {
            let (name, list) = (singular(group.key), group.key.name);
            let mut entry = |ui: &mut Ui, text: &str, kind| {
                let entry = ui.button(text);
                if entry.clicked() {
                    request = Some(Request::Add(group.owner.clone(), list, kind));
                }
                entry
            };
            ui.add_enabled_ui(group.has_room, |ui| {
                match &presets::kinds(self.scene, &group.owner, list)[..] {
                    [""] => entry(ui, &name, "").on_hover_text(group.key.help),
                    kinds => {
                        let entries = |ui: &mut Ui| {
                            kinds.iter().for_each(|kind| _ = entry(ui, &capitalised(kind), kind));
                        };
                        ui.menu_button(&name, entries).response
                    }
                }
                .on_disabled_hover_text("This list is at its limit; remove an item to add another")
            });
        }
        request
    }

    fn row(&self, ui: &mut Ui, object: &Object) -> Option<Request> {
        let address = &object.address;
        let (rect, row) =
            ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
        let (is_selected, is_hidden) = (address == self.selected, self.scene.hides(address));
        row.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, &object.title));
        if is_selected {
            ui.painter().rect_filled(rect, 5, ui.visuals().selection.bg_fill);
            let last = egui::Id::unique("last selected");
            if ui.data(|data| data.get_temp::<Address>(last)).as_ref() != Some(address) {
                ui.data_mut(|data| data.insert_temp(last, address.clone()));
                row.scroll_to_me(None);
            }
        } else if row.contains_pointer() {
            ui.painter().rect_filled(rect, 5, ui.visuals().widgets.inactive.weak_bg_fill);
        }
        let painter = ui.painter_at(rect.with_max_x(rect.right() - ROW_HEIGHT - 4.0));
        let indent = 6.0 + INDENT * address.0.len().saturating_sub(1) as f32;
        let color = (if is_selected { ACCENT } else { TEXT }).gamma_multiply(if is_hidden {
            0.45
        } else {
            1.0
        });
        let (start, font) = (rect.left_center() + vec2(indent, 0.0), FontId::proportional(13.0));
        let title = painter.text(start, Align2::LEFT_CENTER, &object.title, font, color);
        let (after, font) = (title.right_center() + vec2(7.0, 0.5), FontId::proportional(11.5));
        painter.text(after, Align2::LEFT_CENTER, object.kind, font, DIM.gamma_multiply(0.8));

        if !address.0.is_empty() {
            let (icon, verb) = match self.scene.hidden.contains(address) {
                true => (Icon::Hidden, "Show"),
                false => (Icon::Shown, "Hide"),
            };
            let slot = rect.with_min_x(rect.right() - ROW_HEIGHT - 4.0);
            let mut ui = ui.new_child(UiBuilder::new().max_rect(slot));
            ui.set_opacity(if row.contains_pointer() || is_selected { 1.0 } else { 0.45 });
            let name = format!("{verb} {}", object.title);
            if icons::button(&mut ui, icon, ROW_HEIGHT, &name, false).on_hover_text(&name).clicked()
            {
                return Some(Request::ToggleHidden(address.clone()));
            }
        }
        row.clicked().then(|| Request::Select(address.clone()))
    }
}
