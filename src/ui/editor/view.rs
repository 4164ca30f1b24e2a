//! Editing in the picture: outlines to pick objects by, and the drag of a handle.

use super::handles::{self, Handle};
use super::outline::{Figure, Outline};
use super::viewport::Viewport;
use crate::scene::Scene;
use crate::scene::objects::{Address, Object};
use crate::scene::placement::Placement;
use crate::ui::layout;
use crate::ui::theme::{self, ACCENT, BRIGHT};
use egui::{Align2, Color32, CursorIcon, FontId, Painter, Pos2, Response, Stroke, Ui, vec2};
use glam::Vec3;
use std::collections::BTreeMap;

const IDLE: Color32 = Color32::from_rgba_premultiplied(62, 82, 104, 110);
/// What acts everywhere, such as a wind, has a marker in a row across the top of the view.
const MARKER_TOP: f32 = 90.0;
const MARKER_SPACING: f32 = 130.0;

#[derive(Default)]
pub struct View {
    drag: Option<Drag>,
    /// The button that is down now went down on a handle.
    has_button: bool,
    /// The box around each mesh, picture and text, by its file or its words.
    pub content_bounds: BTreeMap<String, [Vec3; 2]>,
    /// Those of the last frame.
    pub(super) handles: Vec<Handle>,
}

struct Drag {
    handle: Handle,
    from: Pos2,
    /// The object and the scene as they were when it began.
    figure: Figure,
    scene: Scene,
    change: String,
}

impl View {
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// Ends a drag, and gives the scene from before it.
    pub fn cancel(&mut self) -> Option<Scene> {
        self.drag.take().map(|drag| drag.scene)
    }

    /// Says whether it has taken the pointer's click or drag.
    pub fn show(
        &mut self,
        (ui, picture): (&Ui, &Response),
        scene: &mut Scene,
        objects: &[Object],
        selected: &mut Address,
    ) -> bool {
        let view = Viewport { camera: scene.camera, rect: layout::picture(ui) };
        let (pointer, is_down, is_pressed, snaps) = ui.input(|input| {
            let pointer = &input.pointer;
            let is_pressed = pointer.primary_pressed() && !input.modifiers.shift;
            (pointer.latest_pos(), pointer.primary_down(), is_pressed, input.modifiers.command)
        });
        let origin = ui.input(|input| input.pointer.press_origin());
        if let Some(from) = origin.filter(|_| is_pressed && picture.is_pointer_button_down_on())
            && let Some(place) = self.handles.iter().position(|handle| handle.is_under(from))
            && let Some((_, figure)) = self
                .figures(ui, scene, objects, selected)
                .into_iter()
                .find(|it| it.0.address == *selected)
        {
            let (handle, change) = (self.handles.swap_remove(place), String::new());
            self.drag = Some(Drag { handle, from, figure, scene: scene.clone(), change });
            self.has_button = true;
        }
        if let Some((drag, to)) = self.drag.as_mut().zip(pointer) {
            drag.follow(scene, selected, &view, to, snaps);
        }
        let had_button = self.has_button;
        if !is_down {
            (self.drag, self.has_button) = (None, false);
        }

        let figures = self.figures(ui, scene, objects, selected);
        let outlines = Vec::from_iter(figures.iter().map(|(_, figure)| figure.outline(&view)));
        let hover =
            pointer.filter(|_| picture.contains_pointer() && !picture.dragged() && !had_button);
        let lit_handle = hover.and_then(|at| self.handles.iter().find(|it| it.is_under(at)));
        let lit_handle = lit_handle.or(self.drag.as_ref().map(|it| &it.handle)).map(|it| it.effect);
        let hovered = hover.filter(|_| lit_handle.is_none()).and_then(|at| pick(&outlines, at));
        let is_clicked = picture.clicked() && !had_button && lit_handle.is_none();
        if is_clicked {
            *selected = hovered.map(|place| figures[place].0.address.clone()).unwrap_or_default();
        }

        let painter = ui.painter_at(layout::free(ui));
        self.handles.clear();
        for (place, ((object, figure), outline)) in figures.iter().zip(&outlines).enumerate() {
            let (is_selected, is_hovered) = (object.address == *selected, hovered == Some(place));
            let color = if is_selected {
                ACCENT
            } else if is_hovered {
                BRIGHT
            } else {
                IDLE
            };
            outline.paint(&painter, Stroke::new(if is_selected { 1.5 } else { 1.0 }, color));
            if is_selected {
                let can_move = figure.placement.position.is_some() || object.address.is_layer();
                self.handles = handles::of(figure, &view, can_move && figure.centre.is_some());
            } else if let Some(at) =
                outline.marker.filter(|_| is_hovered || figure.placement.position.is_none())
            {
                let (name, font) = (
                    if object.kind.is_empty() || is_hovered { &object.title } else { object.kind },
                    FontId::proportional(12.0),
                );
                let color = if is_hovered { BRIGHT } else { theme::DIM };
                painter.text(at + vec2(0.0, 9.0), Align2::CENTER_TOP, name, font, color);
            }
        }
        for handle in self.handles.iter().rev() {
            handle.paint(&painter, Some(handle.effect) == lit_handle);
        }
        if let Some((drag, at)) = self.drag.as_ref().zip(pointer) {
            ui.set_cursor_icon(CursorIcon::Grabbing);
            caption(&painter, at, &drag.change);
        } else if lit_handle.is_some() {
            ui.set_cursor_icon(CursorIcon::Grab);
        }
        had_button || picture.clicked() && (hovered.is_some() || lit_handle.is_some())
    }

    /// The objects that are not hidden.
    fn figures<'a>(
        &self,
        ui: &Ui,
        scene: &mut Scene,
        objects: &'a [Object],
        selected: &Address,
    ) -> Vec<(&'a Object, Figure)> {
        let (mut figures, mut everywhere) = (Vec::new(), Vec::new());
        for object in objects {
            let placement = scene.with_object(&object.address, Placement::of);
            let Some(placement) = placement.filter(|_| !scene.hides(&object.address)) else {
                continue;
            };
            let content_bounds =
                placement.contents().and_then(|it| self.content_bounds.get(it)).copied();
            if placement.position.is_none()
                && object.address.layer_index().is_none()
                && !object.kind.is_empty()
            {
                everywhere.push(figures.len());
            }
            figures
                .push((object, Figure { centre: placement.position, placement, content_bounds }));
        }
        let view = Viewport { camera: scene.camera, rect: layout::picture(ui) };
        let spacing = MARKER_SPACING.min(layout::free(ui).width() / (everywhere.len() + 1) as f32);
        for (place, &index) in everywhere.iter().enumerate() {
            let across = (place as f32 - 0.5 * (everywhere.len() - 1) as f32) * spacing;
            let at = view.rect.center_top() + vec2(across, MARKER_TOP);
            figures[index].1.centre = Some(view.at_depth_of(scene.camera.target, at));
        }
        // A selected layer is moved by the middle of its first box, or else of its parts.
        let parts = figures.iter().filter(|(object, _)| object.address.is_within(selected));
        let places = Vec::from_iter(parts.filter_map(|(_, figure)| figure.centre));
        if let Some((_, layer)) =
            figures.iter_mut().find(|(it, _)| it.address == *selected && selected.is_layer())
        {
            let of_box = layer.placement.boxes.first().map(|[low, high]| low.1.midpoint(high.1));
            let of_parts =
                (!places.is_empty()).then(|| places.iter().sum::<Vec3>() / places.len() as f32);
            layer.centre = layer.centre.or(of_box).or(of_parts);
        }
        figures
    }
}

impl Drag {
    /// The object stays at the last place where the scene is valid, so a tap stops at its tank's wall.
    fn follow(
        &mut self,
        scene: &mut Scene,
        object: &Address,
        view: &Viewport,
        to: Pos2,
        snaps: bool,
    ) {
        if to == self.from && self.change.is_empty() {
            return;
        }
        let mut changed = Scene { camera: scene.camera, ..self.scene.clone() };
        let change = changed.with_object(object, |object| {
            self.handle.drag((object, &self.figure), view, [self.from, to], snaps)
        });
        if let Some(change) = change.flatten().filter(|_| changed != *scene)
            && (changed.check().is_ok() || self.scene.check().is_err())
        {
            (*scene, self.change) = (changed, change);
        }
    }
}

/// The place in `outlines` of the one that a click there picks.
fn pick(outlines: &[Outline], pointer: Pos2) -> Option<usize> {
    let misses =
        outlines.iter().enumerate().filter_map(|(place, it)| Some((place, it.miss(pointer)?)));
    misses.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}

fn caption(painter: &Painter, pointer: Pos2, text: &str) {
    if !text.is_empty() {
        let text = painter.layout_no_wrap(text.into(), FontId::proportional(13.0), BRIGHT);
        let rect = Align2::LEFT_TOP.anchor_size(pointer + vec2(20.0, 16.0), text.size());
        painter.rect_filled(rect.expand(4.0), 5, theme::TRANSLUCENT);
        painter.galley(rect.min, text, BRIGHT);
    }
}
