//! The handles that move, turn and size the selected object.
//!
//! `transform-gizmo` edits one matrix, where these edit keys such as a ring's inner radius, a tank's
//! wall or a velocity.

use super::outline::{self, Figure, REACH};
use super::viewport::{Viewport, distance_to_segment};
use crate::scene::fields::{self, Field};
use crate::scene::placement::{self, rounded, tidy, tidy_sum};
use crate::scene::role::Role;
use crate::scene::schema::Describe;
use crate::ui::theme::{ACCENT, BRIGHT};
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, StrokeKind};
use glam::{Quat, Vec3};

/// In points, from the object's centre.
const ARROW_START: f32 = 14.0;
const ARROW_END: f32 = 92.0;
const RING_RADIUS: f32 = 62.0;
const SNAP_DEGREES: f32 = 15.0;
const AXIS_COLORS: [Color32; 3] = [
    Color32::from_rgb(245, 84, 96),
    Color32::from_rgb(135, 214, 60),
    Color32::from_rgb(70, 150, 255),
];

/// What dragging a handle does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Moves the object in the plane of the picture.
    Slide,
    Move {
        axis: usize,
    },
    Turn {
        axis: usize,
    },
    /// Moves a side of a box or an end of a cylinder. The opposite one stays where it is.
    Side {
        axis: usize,
        outwards: Vec3,
    },
    /// Scales the keys that have a role.
    Stretch(Role),
    /// Moves a wall of a box that is given by its corners. It has the corner's key.
    Wall {
        axis: usize,
        corner: &'static str,
    },
    Velocity,
}

pub struct Handle {
    pub effect: Effect,
    /// The object's centre, and where on the object the handle is.
    centre: Vec3,
    at: Vec3,
    /// A dot has one line of no length.
    lines: Vec<[Pos2; 2]>,
}

/// The handles of an object, in the order in which they take a click.
pub fn of(figure: &Figure, view: &Viewport, can_move: bool) -> Vec<Handle> {
    let (it, centre) = (&figure.placement, figure.centre.unwrap_or_default());
    let handle = |effect, at, lines: Vec<[Vec3; 2]>| {
        let lines = lines.into_iter().filter_map(|ends| view.segment(ends)).collect();
        Handle { effect, centre, at, lines }
    };
    let (unit, sight) = (view.length_per_point(centre), view.sight_to(centre));
    let mut handles = Vec::new();
    if can_move {
        handles.push(handle(Effect::Slide, centre, vec![[centre; 2]]));
        for (axis, way) in
            Vec3::AXES.into_iter().enumerate().filter(|(_, way)| way.dot(sight).abs() < 0.97)
        {
            let ends = [ARROW_START, ARROW_END].map(|points| centre + way * points * unit);
            handles.push(handle(Effect::Move { axis }, centre, vec![ends]));
        }
    }
    let has_way = [it.direction, it.velocity].into_iter().flatten().any(|way| way != Vec3::ZERO);
    if figure.centre.is_some() && (it.rotation.is_some() || has_way) {
        for (axis, way) in
            Vec3::AXES.into_iter().enumerate().filter(|(_, way)| way.dot(sight).abs() > 0.08)
        {
            let [across, along] =
                [1, 2].map(|next| Vec3::AXES[(axis + next) % 3] * RING_RADIUS * unit);
            let mut ring = outline::circle(centre, across, along);
            // Only the near half, unless the ring faces the camera.
            ring.retain(|[from, _]| (*from - centre).dot(sight) < 0.25 * RING_RADIUS * unit);
            handles.push(handle(Effect::Turn { axis }, centre + way, ring));
        }
    }
    // A dot gives way to the centre, an arrow's head, or an earlier dot.
    let heads = handles.iter().filter(|it| it.lines.len() == 1);
    let (mut taken, mut dots) = (Vec::from_iter(heads.map(|it| it.lines[0][1])), Vec::new());
    for (effect, at) in dots_of(figure, view) {
        let is_free = |place: &Pos2| taken.iter().all(|it| it.distance(*place) > 1.6 * REACH);
        if let Some(place) = view.project(at).filter(is_free) {
            taken.push(place);
            dots.push(handle(effect, at, vec![[at; 2]]));
        }
    }
    dots.extend(handles);
    dots
}

/// The handles that size an object, and where they are.
fn dots_of(figure: &Figure, view: &Viewport) -> Vec<(Effect, Vec3)> {
    let (it, mut dots) = (&figure.placement, Vec::new());
    for [low, high] in &it.boxes {
        for (axis, (key, corner)) in (0..3).flat_map(|axis| [(axis, low), (axis, high)]) {
            let mut at = low.1.midpoint(high.1);
            at[axis] = corner[axis];
            dots.push((Effect::Wall { axis, corner: key.name }, at));
        }
    }
    if let Some((centre, velocity)) = figure.centre.zip(it.velocity).filter(|it| it.1 != Vec3::ZERO)
    {
        dots.push((Effect::Velocity, centre + velocity * figure.arrow_seconds(view)));
    }
    if it.position.is_none() {
        return dots;
    }
    let cylinder = it.radius.and(it.height).map(|height| height * Vec3::Z);
    let sides = it.sides.or(cylinder).unwrap_or_default();
    for axis in (0..3).filter(|&axis| it.sides.is_some() || sides[axis] > 0.0) {
        for way in [Vec3::AXES[axis], -Vec3::AXES[axis]] {
            let effect = Effect::Side { axis, outwards: it.orientation() * way };
            dots.push((effect, figure.to_world(0.5 * sides * way)));
        }
    }
    let mut stretch = |role, point| dots.push((Effect::Stretch(role), figure.to_world(point)));
    for (role, radius) in [(Role::Radius, it.radius), (Role::InnerRadius, it.inner_radius)] {
        let Some(radius) = radius.filter(|radius| *radius > 0.0) else { continue };
        let turn = Quat::from_rotation_z(if role == Role::Radius { 0.0 } else { 0.8 });
        for way in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y] {
            stretch(role, turn * way * radius);
        }
    }
    let sized = [(Role::Scale, it.scale), (Role::Length, it.length), (Role::Height, it.height)];
    let role = sized.into_iter().find_map(|(role, value)| value.and(Some(role)));
    let line = it.length.map(|length| [-0.5, 0.5].map(|end| end * length * Vec3::X));
    if let Some((role, corners)) = role.zip(figure.contents().or(line)) {
        corners.into_iter().for_each(|corner| stretch(role, corner));
    }
    if let Some(rim) = it.profile.last() {
        for side in [-1.0, 1.0] {
            stretch(Role::Profile, Vec3::new(side * rim.x, 0.0, rim.y));
        }
    }
    dots
}

impl Handle {
    pub fn is_under(&self, pointer: Pos2) -> bool {
        self.lines.iter().any(|&line| distance_to_segment(pointer, line) < REACH)
    }

    #[cfg(test)]
    pub fn ends(&self) -> impl Iterator<Item = Pos2> {
        self.lines.iter().map(|[_, end]| *end)
    }

    pub fn paint(&self, painter: &Painter, is_lit: bool) {
        let tint = |color| if is_lit { BRIGHT } else { color };
        let Some(&line @ [at, _]) = self.lines.first() else { return };
        let rim = Stroke::new(1.0, Color32::BLACK);
        match self.effect {
            Effect::Move { axis } => {
                painter.extend(outline::arrow(
                    line,
                    Stroke::new(2.5, tint(AXIS_COLORS[axis])),
                    14.0,
                ));
            }
            Effect::Turn { axis } => {
                let stroke = Stroke::new(if is_lit { 2.5 } else { 1.6 }, tint(AXIS_COLORS[axis]));
                painter.extend(self.lines.iter().map(|&line| Shape::line_segment(line, stroke)));
            }
            Effect::Slide => _ = painter.circle_stroke(at, 8.0, (1.6, tint(ACCENT))),
            Effect::Velocity => _ = painter.circle(at, 5.0, tint(ACCENT), rim),
            _ => {
                let square = Rect::from_pos(at).expand(4.0);
                painter.rect(square, 1, tint(ACCENT), rim, StrokeKind::Outside);
            }
        }
    }

    /// Changes the object as it was when the drag began, and says by how much. `snaps` makes the
    /// steps coarse. `None` where the pointer's place says nothing, as beyond the horizon.
    pub fn drag(
        &self,
        (object, figure): (&mut dyn Describe, &Figure),
        view: &Viewport,
        [from, to]: [Pos2; 2],
        snaps: bool,
    ) -> Option<String> {
        // The finest step is under a point on the screen, and a snap is a round number of lengths.
        let per_point = view.length_per_point(self.centre);
        let snap = |length: f32| rounded(length, per_point * if snaps { 7000.0 } else { 100.0 });
        let travel =
            |way| Some(view.along((self.at, way), to)? - view.along((self.at, way), from)?);
        let slide = view.at_depth_of(self.at, to) - view.at_depth_of(self.at, from);
        Some(match self.effect {
            Effect::Slide => {
                placement::translate(object, slide.map(snap));
                format!("{} m", slide.map(snap))
            }
            Effect::Move { axis } => {
                let length = snap(travel(Vec3::AXES[axis])?);
                placement::translate(object, Vec3::AXES[axis] * length);
                format!("{length:+} m")
            }
            Effect::Turn { axis } => {
                let (pivot, way) = (view.project(self.centre)?, Vec3::AXES[axis]);
                // The window's y points down, so its angles run clockwise.
                let clockwise = ((to - pivot).angle() - (from - pivot).angle()).to_degrees();
                let degrees = clockwise * way.dot(view.sight_to(self.centre)).signum();
                let step = if snaps { SNAP_DEGREES } else { 1.0 };
                let degrees = (((degrees + 180.0).rem_euclid(360.0) - 180.0) / step).round() * step;
                placement::turn(object, Quat::from_axis_angle(way, degrees.to_radians()));
                format!("{degrees:+}°")
            }
            Effect::Side { axis, outwards } => {
                let before =
                    figure.placement.sides.map(|it| it[axis]).or(figure.placement.height)?;
                let side = (before + snap(travel(outwards)?)).max(rounded(per_point, per_point));
                let side = rounded(side, 0.01 * side);
                fields::each(object, |key, field| match (key.role(), field) {
                    _ if !key.is_shown => {}
                    (Role::Size, Field::Vector(sides)) => sides[axis] = side,
                    (Role::Height, Field::Number(height)) => *height = side,
                    _ => {}
                });
                let shift = 0.5 * (side - before) * outwards;
                placement::translate(object, shift.map(|it| rounded(it, 10.0 * per_point)));
                format!("{side} m")
            }
            Effect::Stretch(role) => {
                let (way, reach) = (self.at - self.centre).normalize_and_length();
                let factor = (1.0 + travel(way)? / reach).max(0.02);
                let factor = if snaps { (10.0 * factor).ceil() / 10.0 } else { factor };
                stretch(object, role, factor, figure.placement.radius);
                format!("× {factor:.2}")
            }
            Effect::Wall { axis, corner } => {
                let shift = Vec3::AXES[axis] * snap(travel(Vec3::AXES[axis])?);
                fields::each(object, |key, field| match field {
                    Field::Vector(place) if key.name == corner => *place = tidy_sum(*place, shift),
                    _ => {}
                });
                format!("{:+} m", shift[axis])
            }
            Effect::Velocity => {
                let new = tidy(figure.placement.velocity? + slide / figure.arrow_seconds(view));
                fields::each(object, |key, field| match field {
                    Field::Vector(velocity) if key.role() == Role::Velocity => *velocity = new,
                    _ => {}
                });
                format!("{} m/s", rounded(new.length(), new.length()))
            }
        })
    }
}

/// A hole grows and shrinks with the `radius` around it, and never outgrows it.
fn stretch(object: &mut dyn Describe, role: Role, factor: f32, radius: Option<f32>) {
    let scaled = |value: f32| rounded(value * factor, value * factor);
    fields::each(object, |key, field| match (key.role(), field) {
        (Role::InnerRadius, Field::Number(hole)) if role == Role::Radius => *hole = scaled(*hole),
        (own, _) if own != role => {}
        (Role::InnerRadius, Field::Number(hole)) => {
            *hole = scaled(*hole).min(radius.unwrap_or(0.0))
        }
        (_, Field::Number(value)) => *value = scaled(*value),
        (_, Field::Points(points)) => {
            points.iter_mut().for_each(|point| *point = point.map(scaled))
        }
        _ => {}
    });
}
