//! The tracks on the timeline: a lane for each, with keyframes to add, drag and delete.

use super::Work;
use crate::scene::Scene;
use crate::scene::key_path::KeyPath;
use crate::scene::schema::{Choice, capitalised, widen};
use crate::scene::track::{Easing, Track};
use crate::ui::icons::{self, Icon};
use crate::ui::keys::Action;
use crate::ui::theme::{self, ACCENT, BRIGHT, DIM};
use crate::ui::timeline::{Ruler, SIDE};
use crate::ui::{Command, bar, widgets};
use egui::{Align, Align2, FontId, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};

const HEIGHT: f32 = 18.0;
const MOST_SHOWN: f32 = 4.5;
/// How near a click must be to a keyframe, in points.
const REACH: f32 = 7.0;

/// One track, or all the camera's.
struct Lane {
    title: String,
    /// Places among the scene's tracks.
    tracks: Vec<usize>,
}

impl Lane {
    fn all(Work { scene, objects, .. }: &Work) -> Vec<Self> {
        let mut camera = Self { title: "Camera".into(), tracks: Vec::new() };
        let mut lanes = Vec::new();
        for (index, track) in scene.tracks.iter().enumerate() {
            let title = match KeyPath::new(scene, &track.key) {
                Ok(path) if path.is_camera() => {
                    camera.tracks.push(index);
                    continue;
                }
                Ok(path) => {
                    let key = path.name().replace('_', " ").replace("color", "colour");
                    match objects.iter().find(|object| object.address == path.address()) {
                        Some(object) => format!("{}: {key}", object.title),
                        None => capitalised(&key),
                    }
                }
                Err(_) => track.key.clone(),
            };
            lanes.push(Self { title, tracks: vec![index] });
        }
        [camera].into_iter().filter(|camera| !camera.tracks.is_empty()).chain(lanes).collect()
    }

    fn times<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = f64> {
        self.tracks.iter().flat_map(|&index| scene.tracks[index].times.iter().copied())
    }

    fn change(&self, scene: &mut Scene, mut change: impl FnMut(&mut Track)) {
        self.tracks.iter().for_each(|&index| change(&mut scene.tracks[index]));
    }
}

/// The keyframe that was clicked last.
#[derive(Clone)]
struct Selected {
    /// Its lane's tracks.
    tracks: Vec<usize>,
    time: f64,
}

#[derive(Default)]
pub struct Lanes {
    selected: Option<Selected>,
}

impl Lanes {
    /// The selected keyframe's lane and time, if it is still there.
    fn selection(&self, scene: &Scene) -> Option<(Lane, f64)> {
        let Selected { tracks, time } = self.selected.clone()?;
        let lane = Lane { title: String::new(), tracks };
        let exists = lane.tracks.iter().all(|&index| index < scene.tracks.len());
        (exists && lane.times(scene).any(|it| it == time)).then_some((lane, time))
    }

    pub fn deselect(&mut self) -> bool {
        self.selected.take().is_some()
    }

    /// Says whether a keyframe was selected. A track goes with its last keyframe.
    pub fn delete_selected(&mut self, scene: &mut Scene) -> bool {
        let Some((lane, time)) = self.selection(scene) else { return false };
        lane.change(scene, |track| _ = track.remove_keyframe(time));
        scene.tracks.retain(|track| !track.times.is_empty());
        self.deselect()
    }

    /// The buttons beside those of the timeline.
    pub fn show_buttons(&mut self, ui: &mut Ui, work: &mut Work) -> Option<Action> {
        let adds = bar::button(ui, Icon::Keyframe, SIDE, Action::Keyframe, false);
        let Some((lane, _)) = self.selection(&work.scene) else {
            return adds.then_some(Action::Keyframe);
        };
        let deletes = icons::button(ui, Icon::Delete, SIDE, "Delete the keyframe", false);
        let easing = work.scene.tracks[lane.tracks[0]].easing;
        let mut chosen = easing as usize;
        let list = |ui: &mut Ui| widgets::choice(ui, &mut chosen, Easing::NAMES, easing.name());
        if widgets::cell(ui, 76.0, Align::Min, |ui| ui.name_inputs("Easing", list)) {
            lane.change(&mut work.scene, |track| track.easing = Easing::ALL[chosen]);
        }
        let deletes = deletes.on_hover_text("Delete the keyframe").clicked();
        adds.then_some(Action::Keyframe).or(deletes.then_some(Action::Delete))
    }

    pub fn show(&mut self, ui: &mut Ui, work: &mut Work, ruler: Ruler, out: &mut Vec<Command>) {
        let (lanes, most) = (Lane::all(work), MOST_SHOWN * (HEIGHT + 2.0));
        let height = most.min(lanes.len() as f32 * (HEIGHT + 2.0));
        ScrollArea::vertical().max_height(most).min_scrolled_height(height).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for lane in &lanes {
                let size = vec2(ui.available_width(), HEIGHT);
                let response = ui.allocate_response(size, Sense::click_and_drag());
                let name = format!("Keyframes of {}", lane.title);
                response.widget_info(|| WidgetInfo::labeled(Role::Group, true, &name));
                self.follow_pointer(&response, lane, &mut work.scene, ruler, out);
                self.paint(ui, &response, lane, work, ruler);
            }
        });
    }

    fn follow_pointer(
        &mut self,
        response: &Response,
        lane: &Lane,
        scene: &mut Scene,
        ruler: Ruler,
        out: &mut Vec<Command>,
    ) {
        let Some(pointer) = response.interact_pointer_pos() else { return };
        let (time, tolerance) =
            (on_a_step(ruler.time(pointer.x), scene), scene.keyframe_tolerance());
        let pressed = response
            .ctx
            .input(|it| it.pointer.primary_pressed().then(|| it.pointer.press_origin()));
        if let Some(origin) = pressed {
            let distance = |&time: &f64| (ruler.x(time) - origin.unwrap_or(pointer).x).abs();
            let near = lane.times(scene).filter(|time| distance(time) <= REACH);
            let nearest = near.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            self.selected = nearest.map(|time| Selected { tracks: lane.tracks.clone(), time });
        }
        match &mut self.selected {
            Some(selected) if response.dragged() || response.drag_stopped() => {
                let from = selected.time;
                // It passes over the other keyframes, and never lands on one.
                if lane.times(scene).all(|other| other == from || (other - time).abs() > tolerance)
                {
                    lane.change(scene, |track| {
                        if let Some(value) = track.remove_keyframe(from) {
                            track.set_keyframe(time, 0.0, value);
                        }
                    });
                    selected.time = time;
                }
            }
            Some(selected) if response.clicked() => out.push(Command::Seek(selected.time)),
            None if response.double_clicked() => {
                lane.change(scene, |track| {
                    if let Some(value) = track.value_at(time) {
                        track.set_keyframe(time, 0.0, value);
                    }
                });
                self.selected = Some(Selected { tracks: lane.tracks.clone(), time });
            }
            None if response.clicked() => out.push(Command::Seek(time)),
            _ => {}
        }
    }

    fn paint(&self, ui: &Ui, response: &Response, lane: &Lane, work: &Work, ruler: Ruler) {
        let (painter, rect) = (ui.painter(), response.rect);
        painter.rect_filled(rect, 4, theme::white(if response.hovered() { 22 } else { 12 }));
        let (place, font) = (rect.right_center() - vec2(6.0, 0.0), FontId::proportional(11.5));
        // A tooltip would cover the slider.
        let hint = if response.hovered() { "double-click to add · " } else { "" };
        painter.text(place, Align2::RIGHT_CENTER, format!("{hint}{}", lane.title), font, DIM);
        painter.vline(ruler.x(work.time), rect.y_range(), (1.0, ACCENT));
        let selected = self.selected.as_ref().filter(|it| it.tracks == lane.tracks);
        for time in lane.times(&work.scene).filter(|&time| time >= ruler.span[0]) {
            let color = if selected.is_some_and(|it| it.time == time) { ACCENT } else { BRIGHT };
            painter.add(icons::diamond(pos2(ruler.x(time), rect.center().y), 5.0, color));
        }
    }
}

/// The nearest time at which a step ends, in as few digits as it takes.
fn on_a_step(time: f64, scene: &Scene) -> f64 {
    let dt = widen(scene.step());
    tidy((time / dt).round() * dt)
}

/// 0.3 for 0.30000000000000004.
pub fn tidy(time: f64) -> f64 {
    format!("{time:.11e}").parse().unwrap_or(time)
}
