//! The mouse, trackpad and touch screen, where they are on the picture and not on a panel.

use super::theme::ACCENT;
use super::{Command, Move, State, Tool, ToolInput, layout};
use crate::scene::Scene;
use egui::{CursorIcon, Id, PointerButton, Response, Sense, Ui};
use glam::Vec2;

const DEGREES_PER_POINT: f32 = 0.3;
/// The distance grows by a factor of e over this many points of scrolling or dragging.
const ZOOM_POINTS: f32 = 350.0;
/// A click may miss a particle by this many points.
const PICK_POINTS: f32 = 8.0;

pub fn picture(ui: &Ui) -> Response {
    ui.interact(layout::picture(ui), Id::unique("picture"), Sense::CLICK | Sense::DRAG)
}

pub fn read(ui: &Ui, picture: &Response, tool: Tool, state: &State, out: &mut Vec<Command>) {
    let (shift, main_button, touch) = ui
        .input(|input| (input.modifiers.shift, input.pointer.primary_down(), input.multi_touch()));
    let half_height = 0.5 * picture.rect.height().max(1.0);
    let pan = |by: egui::Vec2| Move::Pan(Vec2::new(by.x, -by.y) / half_height);
    let orbit = |by: egui::Vec2| Move::Orbit(Vec2::new(-by.x, by.y) * DEGREES_PER_POINT);
    let mut moves = Vec::new();

    if let Some(touch) = touch.filter(|_| picture.is_pointer_button_down_on()) {
        moves.extend([pan(touch.translation_delta), Move::Zoom(touch.zoom_delta.recip())]);
    } else if picture.dragged_by(PointerButton::Secondary) && !shift {
        ui.set_cursor_icon(CursorIcon::ResizeVertical);
        moves.push(Move::Zoom((picture.drag_delta().y / ZOOM_POINTS).exp()));
    } else if picture.dragged() && (shift || !picture.dragged_by(PointerButton::Primary)) {
        ui.set_cursor_icon(CursorIcon::Move);
        moves.push(pan(picture.drag_delta()));
    } else if tool != Tool::Orbit {
        let pressed = picture.is_pointer_button_down_on() && main_button && !shift;
        out.extend(tool_input(ui, picture, tool, pressed, state.scene).map(Command::UseTool));
    } else if picture.dragged() {
        ui.set_cursor_icon(CursorIcon::Grabbing);
        moves.push(orbit(picture.drag_delta()));
    } else if picture.double_clicked() {
        moves.push(Move::Home);
    } else if let Some(cursor) = picture.interact_pointer_pos().filter(|_| picture.clicked()) {
        out.push(Command::Pick {
            at: from_centre(picture, cursor),
            reach: PICK_POINTS / half_height,
        });
    }

    if picture.contains_pointer() && touch.is_none() {
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        moves.push(orbit(egui::vec2(scroll.x, 0.0)));
        moves.push(Move::Zoom((-scroll.y / ZOOM_POINTS).exp() / pinch));
    }
    let still = [Move::Orbit(Vec2::ZERO), Move::Pan(Vec2::ZERO), Move::Zoom(1.0)];
    out.extend(moves.into_iter().filter(|change| !still.contains(change)).map(Command::Camera));
}

/// Draws the tool's reach round the cursor, and gives its input while the button is down.
fn tool_input(
    ui: &Ui,
    picture: &Response,
    tool: Tool,
    pressed: bool,
    scene: &Scene,
) -> Option<ToolInput> {
    let cursor = picture.interact_pointer_pos().or(picture.hover_pos())?;
    let half_height = 0.5 * picture.rect.height().max(1.0);
    let camera = &scene.camera;
    let reach = (0.15 * scene.widest().look.extent * camera.focal_length() / camera.distance)
        .clamp(0.05, 0.3);
    let ring = ACCENT.gamma_multiply(if pressed { 0.7 } else { 0.3 });
    ui.painter().circle_stroke(cursor, reach * half_height, (1.0, ring));
    ui.set_cursor_icon(CursorIcon::Crosshair);
    pressed.then_some(ToolInput { tool, at: from_centre(picture, cursor), reach })
}

/// In half heights, right and up.
fn from_centre(picture: &Response, cursor: egui::Pos2) -> Vec2 {
    let offset = (cursor - picture.rect.center()) / (0.5 * picture.rect.height().max(1.0));
    Vec2::new(offset.x, -offset.y)
}
