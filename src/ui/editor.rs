//! Editing the open scene: its list of objects, their handles in the view, and their keys. All of it
//! is built from the scene's own description, so it names no model.

pub(super) mod code;
mod colors;
mod curve;
mod handles;
mod history;
mod lanes;
mod list;
mod number;
mod outline;
mod picker;
mod properties;

mod view;
mod viewport;
mod work;

#[cfg(test)]
pub use handles::Effect;
pub use lanes::Lanes;
pub use work::Work;

use super::keys::Action;
use super::theme::{BRIGHT, DIM};
use super::{Command, State};
use crate::catalog::presets;
use crate::scene::fields::{self, Field};
use crate::scene::key_path::KeyPath;
use crate::scene::objects::Address;
use crate::scene::placement::Placement;
use crate::scene::role::Role;
use crate::scene::{Camera, Layer, Scene};
use egui::{Context, Label, Response, RichText, ScrollArea, Ui};
use glam::Vec3;
use properties::Properties;
use std::collections::BTreeMap;
use std::path::Path;

/// What the editor keeps for as long as one scene is open.
#[derive(Default)]
pub struct Editor {
    selected: Address,
    history: history::History,
    view: view::View,
    pub lanes: Lanes,
    /// A key to make a keyframe of, at the end of the frame.
    keyframe: Option<KeyPath>,
    typed: Option<code::Typed>,
    /// A layer as it was, with the camera and the speed, when one of its choices last had a word.
    earlier: BTreeMap<(String, [&'static str; 2]), (Layer, Camera, f32)>,
    /// The key of the selected object that a file is being chosen for.
    browsing: Option<&'static str>,
    /// The file that was last chosen, until it has been read.
    new_file: Option<String>,
    /// An edit waits for its file, or if it restarts the simulation, until the button is let go.
    is_holding: bool,
    requests: Vec<Request>,
}

enum Request {
    Select(Address),
    /// With the list's owner, the list, and the kind of object.
    Add(Address, &'static str, &'static str),
    ToggleHidden(Address),
    SetFile(&'static str, String),
    CancelFile,
    CancelDrag,
    Act(Action),
}

impl Editor {
    /// Draws the outlines and handles, and says whether they have taken the click or the drag.
    pub fn show_view(&mut self, ui: &Ui, picture: &Response, work: &mut Work) -> bool {
        let mut picked = self.selected.clone();
        let is_taken = self.view.show((ui, picture), &mut work.scene, &work.objects, &mut picked);
        self.requests.extend((picked != self.selected).then_some(Request::Select(picked)));
        is_taken
    }

    pub fn show_list(&mut self, ui: &mut Ui, work: &Work) {
        let (Work { scene, objects, groups, .. }, selected) = (work, &self.selected);
        self.requests
            .extend(list::List { scene, objects, groups, selected }.show(ui, &self.history));
    }

    pub fn show_properties(
        &mut self,
        ui: &mut Ui,
        work: &mut Work,
        state: &State,
        error: Option<&str>,
    ) {
        let object = work.objects.iter().find(|object| object.address == self.selected);
        if object.is_none() {
            self.selected = Address::default();
        }
        let (address, scene) = (&self.selected.clone(), &mut work.scene);
        ui.horizontal(|ui| {
            let title = object.map_or("Scene and camera", |object| &object.title);
            ui.add(Label::new(RichText::new(title).size(16.0).color(BRIGHT)).truncate());
            if scene.hides(address) {
                ui.label(RichText::new("hidden").small().color(DIM));
            }
        });
        let layers = &Vec::from_iter(scene.layers.iter().map(|layer| layer.name.clone()));
        let earlier = address.earlier();
        let parents = work.objects.iter().filter(|it| earlier.contains(&it.address));
        let parents = &Vec::from_iter(parents.map(|it| it.title.clone()));
        let (name_before, columns, typed) =
            (scene.name_of(address), state.columns, &mut self.typed);
        let paths = scene.track_paths().map(|(_, path)| path).filter(|it| it.address() == *address);
        let animated = &Vec::from_iter(paths.map(|path| path.name().to_owned()));
        // The scroll bar lies in the panel's margin, clear of the contents.
        let (width, gutter) =
            (ui.available_width(), egui::Margin { right: -9, ..Default::default() });
        let rows = |ui: &mut Ui| {
            ui.set_width(width);
            let outcome = Default::default();
            let mut rows = Properties {
                ui,
                address,
                layers,
                columns,
                parents,
                animated,
                error,
                typed,
                outcome,
            };
            scene.with_object(address, |object| object.describe(&mut rows));
            rows.outcome
        };
        let scroll = ScrollArea::vertical().id_salt(address).auto_shrink(false);
        let frame = egui::Frame::new().outer_margin(gutter);
        let outcome =
            frame.show(ui, |ui| ui.push_id(address, |ui| scroll.show(ui, rows).inner).inner).inner;

        let name = scene.name_of(address);
        if name != name_before {
            scene.follow_name(address, &name_before, &name);
        }
        if let Some(parent) = outcome.parent {
            scene.give_name(&earlier[parent]);
        }
        self.keyframe = outcome.keyframe.map(|names| KeyPath::of(address, &names));
        self.browsing = self.browsing.or(outcome.browse);
        if let Some(choice) = outcome.chosen {
            self.follow_choice(work, choice);
        }
    }

    /// Another model or field comes with its own look and camera. Going back brings the old ones back.
    fn follow_choice(
        &mut self,
        Work { scene, before, .. }: &mut Work,
        [key, old, new]: [&'static str; 3],
    ) {
        let changes_layer = self.selected.is_layer() && presets::changes_layer(key);
        if let Some(index) = self.selected.layer_index().filter(|_| changes_layer) {
            let (layer, name) = (before.layers[index].clone(), &before.layers[index].name);
            self.earlier.insert((name.clone(), [key, old]), (layer, before.camera, before.speed));
            if let Some(earlier) = self.earlier.remove(&(name.clone(), [key, new])) {
                return (scene.layers[index], scene.camera, scene.speed) = earlier;
            }
        }
        presets::follow_choice(scene, &self.selected, key, new);
        self.ask_for_missing_file(scene);
    }

    fn ask_for_missing_file(&mut self, scene: &mut Scene) {
        self.browsing = self.missing_file(scene);
    }

    /// The key of the selected object that the scene cannot run without a file for.
    fn missing_file(&self, scene: &mut Scene) -> Option<&'static str> {
        let (error, mut missing) = (scene.check().err()?.to_string(), None);
        scene.with_object(&self.selected, |object| {
            fields::each(object, |key, field| {
                if matches!((key.role(), field), (Role::File, Field::Text(file)) if file.is_empty())
                    && ['.', '`']
                        .iter()
                        .any(|start| error.contains(&format!("{start}{}` ", key.name)))
                {
                    missing = Some(key.name);
                }
            });
        });
        missing
    }

    /// A file's own units are anyone's guess, so it is sized for the scene once it has been read.
    fn fit_new_file(&mut self, scene: &mut Scene) -> bool {
        let placement = scene.with_object(&self.selected, Placement::of).unwrap_or_default();
        let is_read = |file: &mut String| self.view.content_bounds.contains_key(file);
        let file = self.new_file.take_if(is_read).filter(|it| placement.contents() == Some(it));
        file.is_some_and(|file| {
            presets::fit_contents(scene, &self.selected, self.view.content_bounds[&file])
        })
    }

    /// Whether it waits for [`Editor::take_file`].
    pub fn wants_file(&self) -> bool {
        self.browsing.is_some()
    }

    /// `None` if the user chose none.
    pub fn take_file(&mut self, path: Option<&Path>) {
        self.requests.extend(self.browsing.take().map(|key| match path {
            Some(path) => Request::SetFile(key, path.to_string_lossy().into()),
            None => Request::CancelFile,
        }));
    }

    /// Takes one of the actions that edit, for the end of the frame.
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Keyframe => self.keyframe = Some(KeyPath::of(&Address::default(), &["camera"])),
            _ => self.requests.push(Request::Act(action)),
        }
    }

    /// Gives up a drag, or else the selection. Says whether there was either.
    pub fn back(&mut self) -> bool {
        let request = match self.view.is_dragging() {
            true => Request::CancelDrag,
            false if self.lanes.deselect() => return true,
            false if self.selected != Address::default() => Request::Select(Address::default()),
            false => return false,
        };
        self.requests.push(request);
        true
    }

    /// A place on one of the handles, where no other would take the click.
    #[cfg(test)]
    pub fn grip(&self, is_wanted: impl Fn(Effect) -> bool) -> Option<egui::Pos2> {
        let handles = &self.view.handles;
        let takes = |at: &egui::Pos2| {
            handles.iter().find(|it| it.is_under(*at)).is_some_and(|it| is_wanted(it.effect))
        };
        handles.iter().flat_map(handles::Handle::ends).find(takes)
    }

    pub fn has_unbuilt_code(&self) -> bool {
        self.typed.as_ref().is_some_and(code::Typed::is_untried)
    }

    /// Makes a step to undo of a change that comes from outside, such as a file that is read again.
    pub fn record(&mut self, before: &Scene) {
        self.history.record(before, &self.selected, before.camera);
        self.history.end_step();
    }

    /// The box around each mesh, picture and text, by its file or its words.
    pub fn set_content_bounds(&mut self, bounds: impl IntoIterator<Item = (String, [Vec3; 2])>) {
        self.view.content_bounds = bounds.into_iter().collect();
    }

    /// Ends the frame: it carries out what was asked for, and sends any edit off. `takes_code` puts
    /// code that has been typed into the scene.
    pub fn finish(
        &mut self,
        context: &Context,
        mut work: Work,
        (draft, running): (&mut Option<Scene>, &Scene),
        takes_code: bool,
        out: &mut Vec<Command>,
    ) {
        let keyframe = self.keyframe.take();
        keyframe.iter().for_each(|path| work.scene.add_keyframe(path, work.time));
        // The playhead stops at the new keyframe, so that a drag keeps changing the same one.
        if work.keep_animated_edits() || keyframe.is_some() {
            out.push(Command::Seek(work.time));
        }
        let Work { mut scene, mut before, .. } = work;
        for command in &*out {
            match command {
                Command::Edit(new) => self.history.record(&before, &self.selected, new.camera),
                Command::Count(count) => {
                    self.history.record(&before, &self.selected, before.camera);
                    draft.iter_mut().for_each(|draft| draft.set_count(*count));
                }
                _ => {}
            }
        }
        if takes_code || !self.requests.is_empty() {
            self.take_code(&mut scene);
        }
        let mut is_changed = self.note_change(&mut before, &scene, &self.selected.clone());
        for request in std::mem::take(&mut self.requests) {
            let (selected, travels) = (self.selected.clone(), request.is_in_history());
            self.carry_out(request, &mut scene);
            context.request_repaint();
            if travels {
                is_changed |= std::mem::replace(&mut before, scene.clone()) != scene;
            } else {
                // An object and the file that it was waiting for are one step.
                if !self.is_holding {
                    self.history.end_step();
                }
                is_changed |= self.note_change(&mut before, &scene, &selected);
            }
        }
        let is_down = context.input(|input| input.pointer.any_down());
        if !is_down && !self.wants_file() {
            self.history.end_step();
        }
        // It is part of the step that chose the file.
        is_changed |= self.fit_new_file(&mut scene);
        if is_changed || self.is_holding && !is_down {
            self.is_holding = self.wants_file() || is_down && !running.starts_like(&scene);
            out.extend((!self.is_holding).then(|| Command::Edit(Box::new(scene.clone()))));
            *draft = Some(scene);
        }
    }

    /// Records the step from `before` to `scene`, and says whether there is one.
    fn note_change(&mut self, before: &mut Scene, scene: &Scene, selected: &Address) -> bool {
        let is_changed = before != scene;
        if is_changed {
            self.history.record(&std::mem::replace(before, scene.clone()), selected, scene.camera);
        }
        is_changed
    }

    fn take_code(&mut self, scene: &mut Scene) {
        let Some(typed) = self.typed.as_mut().filter(|typed| typed.is_untried()) else { return };
        scene.with_object(&typed.address.clone(), |object| {
            fields::each(object, |key, field| match field {
                Field::Code(code) if key.name == typed.key => typed.apply(code),
                _ => {}
            });
        });
    }

    fn carry_out(&mut self, request: Request, scene: &mut Scene) {
        if !matches!(request, Request::ToggleHidden(_)) {
            self.typed = None;
        }
        let selected = &mut self.selected;
        match request {
            Request::Select(address) => *selected = address,
            Request::Add(owner, list, kind) => {
                if let Some(added) = presets::add(scene, &owner, list, kind) {
                    presets::adopt(scene, &added, selected);
                    *selected = added;
                    self.ask_for_missing_file(scene);
                }
            }
            Request::ToggleHidden(address) => {
                if !address.0.is_empty() && !scene.hidden.remove(&address) {
                    scene.hidden.insert(address);
                }
            }
            Request::CancelFile => {
                if self.missing_file(scene).is_some() {
                    self.history.take_back(scene, &mut self.selected);
                }
            }
            Request::SetFile(name, path) => {
                self.new_file = Some(path.clone());
                scene.with_object(selected, |object| {
                    fields::each(object, |key, field| match field {
                        Field::Text(file) if key.name == name => file.clone_from(&path),
                        _ => {}
                    });
                });
            }
            Request::CancelDrag => {
                if let Some(start) = self.view.cancel() {
                    *scene = Scene { camera: scene.camera, ..start };
                }
            }
            // The drag would put back the scene that it began with.
            Request::Act(_) if self.view.is_dragging() => {}
            Request::Act(Action::Undo) => self.history.undo(scene, selected),
            Request::Act(Action::Redo) => self.history.redo(scene, selected),
            Request::Act(Action::Duplicate) => {
                presets::duplicate(scene, selected).into_iter().for_each(|copy| *selected = copy);
            }
            Request::Act(Action::Delete) if self.lanes.delete_selected(scene) => {}
            Request::Act(Action::Delete) => {
                if scene.remove(selected) {
                    *selected = selected.split().map(|(owner, ..)| owner).unwrap_or_default();
                }
            }
            Request::Act(Action::HideObject) => {
                self.carry_out(Request::ToggleHidden(self.selected.clone()), scene);
            }
            Request::Act(_) => {}
        }
    }
}

impl Request {
    /// Whether it goes to a scene that the history already has.
    fn is_in_history(&self) -> bool {
        matches!(self, Self::Act(Action::Undo | Action::Redo) | Self::CancelDrag | Self::CancelFile)
    }
}
