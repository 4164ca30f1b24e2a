//! Icons drawn from lines, so that they are sharp at any scale and need no font.

use super::theme::{ACCENT, ERROR};
use egui::{Align2, Color32, FontId, Painter, Pos2, Response, Role, Sense, Shape, Stroke, Ui};
use egui::{Vec2, WidgetInfo, vec2};
use std::f32::consts::TAU;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Play,
    Pause,
    Step,
    StepBack,
    Loop,
    Keyframe,
    Reset,
    Orbit,
    Attract,
    Repel,
    Stir,
    Camera,
    Record,
    Stop,
    Fullscreen,
    Open,
    Save,
    Help,
    Close,
    Gallery,
    Duplicate,
    Delete,
    Undo,
    Redo,
    Shown,
    Hidden,
}

/// A square button of this side, which screen readers call `name`.
pub fn button(ui: &mut Ui, icon: Icon, side: f32, name: &str, selected: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
    let visuals = ui.style().interact(&response);
    if selected {
        ui.painter().rect_filled(rect, 6, ui.visuals().selection.bg_fill);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 6, visuals.weak_bg_fill);
    }
    let color = if selected { ACCENT } else { visuals.text_color() };
    IconPainter { painter: ui.painter(), centre: rect.center(), color }.draw(icon);
    response
}

/// The mark of a keyframe.
pub fn diamond(centre: Pos2, radius: f32, color: Color32) -> Shape {
    let corners = [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT].map(|way| centre + way * radius);
    Shape::convex_polygon(corners.into(), color, Stroke::NONE)
}

/// Draws in points from an icon's centre, with y down. An icon reaches about 7 points out.
struct IconPainter<'a> {
    painter: &'a Painter,
    centre: Pos2,
    color: Color32,
}

impl IconPainter<'_> {
    fn draw(&self, icon: Icon) {
        let diagonals = [0.125, 0.375, 0.625, 0.875].map(|turn| Vec2::angled(turn * TAU));
        match icon {
            Icon::Play => self.fill(&[(-4.0, -6.0), (6.0, 0.0), (-4.0, 6.0)]),
            Icon::Pause => {
                self.block(-4.5, -1.5);
                self.block(1.5, 4.5);
            }
            Icon::Step => {
                self.fill(&[(-5.5, -5.5), (2.5, 0.0), (-5.5, 5.5)]);
                self.block(3.0, 5.0);
            }
            Icon::StepBack => {
                self.fill(&[(5.5, 5.5), (-2.5, 0.0), (5.5, -5.5)]);
                self.block(-5.0, -3.0);
            }
            Icon::Loop => {
                for side in [1.0, -1.0] {
                    self.line(&[
                        (-6.5 * side, side),
                        (-6.5 * side, -3.5 * side),
                        (0.0, -3.5 * side),
                    ]);
                    self.arrow(vec2(0.0, -3.5) * side, vec2(6.0, -3.5) * side);
                }
            }
            Icon::Keyframe => _ = self.painter.add(diamond(self.centre, 6.0, self.color)),
            Icon::Reset => {
                self.curve(|t| Vec2::angled((0.42 - 0.84 * t) * TAU) * 5.8);
                self.line(&[(-5.6, -6.6), (-5.6, -2.4), (-1.4, -2.4)]);
            }
            Icon::Orbit => {
                let tilt = egui::emath::Rot2::from_angle(-0.5);
                self.curve(|t| tilt * (Vec2::angled(t * TAU) * vec2(8.0, 4.2)));
                self.painter.circle_filled(self.centre, 2.0, self.color);
            }
            Icon::Attract => diagonals.into_iter().for_each(|way| self.arrow(way * 9.0, way * 2.8)),
            Icon::Repel => diagonals.into_iter().for_each(|way| self.arrow(way * 2.5, way * 8.5)),
            Icon::Stir => self.curve(|t| Vec2::angled(t * 1.9 * TAU) * (0.8 + 6.4 * t)),
            Icon::Camera => {
                let top = [(-7.5, -4.0), (-3.5, -4.0), (-2.5, -6.0), (2.5, -6.0), (3.5, -4.0)];
                self.outline(&[&top[..], &[(7.5, -4.0), (7.5, 5.5), (-7.5, 5.5)]].concat());
                self.painter.circle_stroke(self.centre + vec2(0.0, 0.6), 2.6, self.stroke());
            }
            Icon::Record => {
                self.painter.circle_stroke(self.centre, 6.5, self.stroke());
                self.painter.circle_filled(self.centre, 3.2, self.color);
            }
            Icon::Stop => IconPainter { color: ERROR, ..*self }.block(-5.5, 5.5),
            Icon::Fullscreen => {
                for (x, y) in [(-6.0, -6.0), (6.0, -6.0), (6.0, 6.0), (-6.0, 6.0)] {
                    self.line(&[(x, y / 3.0), (x, y), (x / 3.0, y)]);
                }
            }
            Icon::Open => {
                let tab = [(-7.0, -5.5), (-2.0, -5.5), (-0.5, -3.0)];
                self.outline(&[&tab[..], &[(7.0, -3.0), (7.0, 5.5), (-7.0, 5.5)]].concat());
            }
            Icon::Save => {
                self.arrow(vec2(0.0, -6.5), vec2(0.0, 2.0));
                self.line(&[(-6.0, 1.5), (-6.0, 5.5), (6.0, 5.5), (6.0, 1.5)]);
            }
            Icon::Help => {
                let font = FontId::monospace(16.0);
                self.painter.text(self.centre, Align2::CENTER_CENTER, "?", font, self.color);
            }
            Icon::Close => {
                self.line(&[(-3.5, -3.5), (3.5, 3.5)]);
                self.line(&[(-3.5, 3.5), (3.5, -3.5)]);
            }
            Icon::Gallery => {
                for (x, y) in [(-6.0, -6.0), (1.5, -6.0), (-6.0, 1.5), (1.5, 1.5)] {
                    self.outline(&[(x, y), (x + 4.5, y), (x + 4.5, y + 4.5), (x, y + 4.5)]);
                }
            }
            Icon::Duplicate => {
                self.outline(&[(-6.0, -2.5), (2.5, -2.5), (2.5, 6.0), (-6.0, 6.0)]);
                self.line(&[(-2.5, -6.0), (6.0, -6.0), (6.0, 2.5)]);
            }
            Icon::Delete => {
                self.line(&[(-6.0, -4.0), (6.0, -4.0)]);
                self.line(&[(-2.0, -4.0), (-2.0, -6.5), (2.0, -6.5), (2.0, -4.0)]);
                self.line(&[(-4.5, -4.0), (-3.5, 6.0), (3.5, 6.0), (4.5, -4.0)]);
            }
            Icon::Undo | Icon::Redo => {
                let mirror = vec2(if icon == Icon::Undo { 1.0 } else { -1.0 }, 1.0);
                self.curve(|t| {
                    (Vec2::angled((0.5 * t - 0.25) * TAU) * 4.0 + vec2(2.0, 1.0)) * mirror
                });
                self.line(&[(2.0 * mirror.x, 5.0), (-2.0 * mirror.x, 5.0)]);
                self.arrow(vec2(2.0, -3.0) * mirror, vec2(-6.0, -3.0) * mirror);
            }
            Icon::Shown => {
                self.curve(|t| vec2(12.0 * t - 6.0, 15.0 * t * (1.0 - t)));
                self.curve(|t| vec2(12.0 * t - 6.0, -15.0 * t * (1.0 - t)));
                self.painter.circle_filled(self.centre, 1.7, self.color);
            }
            Icon::Hidden => {
                self.curve(|t| vec2(12.0 * t - 6.0, 12.0 * t * (1.0 - t) - 1.0));
                for x in [-3.5, 0.0, 3.5] {
                    self.line(&[(x, 1.5), (1.4 * x, 4.5 - 0.3 * f32::abs(x))]);
                }
            }
        }
    }

    fn stroke(&self) -> Stroke {
        Stroke::new(1.3, self.color)
    }

    fn place(&self, points: &[(f32, f32)]) -> Vec<Pos2> {
        points.iter().map(|&(x, y)| self.centre + vec2(x, y)).collect()
    }

    fn line(&self, points: &[(f32, f32)]) {
        self.painter.line(self.place(points), self.stroke());
    }

    fn outline(&self, points: &[(f32, f32)]) {
        self.painter.add(Shape::closed_line(self.place(points), self.stroke()));
    }

    fn fill(&self, points: &[(f32, f32)]) {
        self.painter.add(Shape::convex_polygon(self.place(points), self.color, Stroke::NONE));
    }

    fn block(&self, left: f32, right: f32) {
        let corners = self.place(&[(left, -5.5), (right, 5.5)]);
        self.painter.rect_filled(egui::Rect::from_points(&corners), 1, self.color);
    }

    /// The path that `point` traces from 0 to 1.
    fn curve(&self, point: impl Fn(f32) -> Vec2) {
        let points = (0..=40).map(|i| self.centre + point(i as f32 / 40.0)).collect();
        self.painter.line(points, self.stroke());
    }

    fn arrow(&self, tail: Vec2, tip: Vec2) {
        let back = (tail - tip).normalized() * 2.6;
        self.line(&[tail.into(), tip.into()]);
        self.line(&[tip + back + back.rot90(), tip, tip + back - back.rot90()].map(Into::into));
    }
}
