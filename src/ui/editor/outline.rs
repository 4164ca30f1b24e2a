//! The lines that show an object in the view, and that a click picks it by.

use super::viewport::{Viewport, distance_to_segment};
use crate::scene::placement::Placement;
use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, vec2};
use glam::{BVec3, Vec3};
use std::f32::consts::TAU;

/// How near to a line or a handle the pointer must be, in points.
pub const REACH: f32 = 7.0;
const CIRCLE_SEGMENTS: usize = 48;
const DIRECTION_POINTS: f32 = 48.0;
/// Half the side of the square that stands for a plane.
const PLANE_POINTS: f32 = 130.0;

/// An object as the view shows it.
pub struct Figure {
    pub placement: Placement,
    /// Its position, or for an object that has none the place of its marker.
    pub centre: Option<Vec3>,
    /// The corners of the box around its mesh, picture or text before that is scaled, once it is read.
    pub content_bounds: Option<[Vec3; 2]>,
}

impl Figure {
    /// A velocity's arrow reaches as far as a particle would go in this time.
    pub fn arrow_seconds(&self, view: &Viewport) -> f32 {
        let seconds = 0.2 * (view.camera.distance / view.camera.focal_length()).sqrt();
        if self.placement.position.is_some() { seconds } else { 0.5 * seconds }
    }

    /// A point that is given along the object's own axes.
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.centre.unwrap_or_default() + self.placement.orientation() * point
    }

    /// The box around a mesh, a text or a picture, along the object's own axes.
    pub fn contents(&self) -> Option<[Vec3; 2]> {
        let it = &self.placement;
        let scale = it.contents().and(it.scale.or(it.length).or(it.height))?;
        let bounds = self.content_bounds.unwrap_or([Vec3::splat(-0.5), Vec3::splat(0.5)]);
        Some(bounds.map(|corner| corner * scale))
    }

    /// Its shape, along its own axes.
    fn own_lines(&self, centre: Vec3, view: &Viewport) -> Vec<[Vec3; 2]> {
        let it = &self.placement;
        let level = |radius: f32, z: f32| circle(z * Vec3::Z, radius * Vec3::X, radius * Vec3::Y);
        // A surface of revolution, from its radii and heights.
        let turned = |profile: &[(f32, f32)]| {
            let mut lines =
                Vec::from_iter(profile.iter().flat_map(|&(radius, z)| level(radius, z)));
            for way in [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y] {
                let point = |(radius, z): (f32, f32)| (way * radius).with_z(z);
                lines.extend(profile.windows(2).map(|ends| [point(ends[0]), point(ends[1])]));
            }
            lines
        };
        let is_flat = it.form == "ring"
            || it.form.is_empty() && it.rotation.is_none() && it.direction.is_some();
        if it.form == "plane" {
            let half = PLANE_POINTS * view.length_per_point(centre) * Vec3::new(1.0, 1.0, 0.0);
            return box_edges([-half, half]);
        }
        if let Some(corners) = it.sides.map(|sides| [-0.5 * sides, 0.5 * sides]).or(self.contents())
        {
            return box_edges(corners);
        }
        match (it.radius, it.height, it.opening, it.length) {
            (Some(radius), Some(height), ..) => {
                turned(&[(radius, -0.5 * height), (radius, 0.5 * height)])
            }
            (Some(radius), _, Some(degrees), _) => {
                let side = 1.5 * DIRECTION_POINTS * view.length_per_point(centre);
                let (sin, cos) = degrees.to_radians().sin_cos();
                turned(&[(radius, 0.0), (radius + side * sin, side * cos)])
            }
            (Some(radius), ..) if is_flat => {
                [radius].into_iter().chain(it.inner_radius).flat_map(|it| level(it, 0.0)).collect()
            }
            (Some(radius), ..) => {
                let [x, y, z] = Vec3::AXES.map(|axis| axis * radius);
                let mut lines = level(it.inner_radius.unwrap_or(0.0), 0.0);
                lines.extend(
                    [(x, y), (y, z), (z, x)]
                        .into_iter()
                        .flat_map(|(a, b)| circle(Vec3::ZERO, a, b)),
                );
                lines
            }
            (.., Some(length)) => vec![[-0.5, 0.5].map(|end| end * length * Vec3::X)],
            _ => turned(&Vec::from_iter(it.profile.iter().map(|point| (point.x, point.y)))),
        }
    }

    pub fn outline(&self, view: &Viewport) -> Outline {
        let it = &self.placement;
        let corners = it.boxes.iter().map(|corners| corners.map(|(_, corner)| corner));
        let (mut lines, mut arrows) = (Vec::from_iter(corners.flat_map(box_edges)), Vec::new());
        if let Some(centre) = self.centre {
            if it.position.is_some() {
                let (own, turn) = (self.own_lines(centre, view), it.orientation());
                lines.extend(own.into_iter().map(|ends| ends.map(|end| centre + turn * end)));
            }
            let length = DIRECTION_POINTS * view.length_per_point(centre);
            arrows.extend(it.direction.map(|way| way.normalize_or_zero() * length));
            arrows.extend(it.velocity.map(|velocity| velocity * self.arrow_seconds(view)));
        }
        let seen = |ends| view.segment(ends).filter(|[a, b]| a != b);
        let centre = self.centre.unwrap_or_default();
        Outline {
            is_filled: it.position.is_some() && it.boxes.is_empty() && it.form != "plane",
            lines: lines.into_iter().filter_map(seen).collect(),
            arrows: arrows.into_iter().filter_map(|arrow| seen([centre, centre + arrow])).collect(),
            marker: self.centre.and_then(|centre| view.project(centre)),
        }
    }
}

pub fn circle(centre: Vec3, across: Vec3, along: Vec3) -> Vec<[Vec3; 2]> {
    let point = |index: usize| {
        let (sin, cos) = (TAU * index as f32 / CIRCLE_SEGMENTS as f32).sin_cos();
        centre + across * cos + along * sin
    };
    (0..CIRCLE_SEGMENTS).map(|index| [point(index), point(index + 1)]).collect()
}

fn box_edges([low, high]: [Vec3; 2]) -> Vec<[Vec3; 2]> {
    let corner =
        |bits: u8| Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), high, low);
    let edges = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| [bits, bits | axis]));
    edges.filter(|[from, to]| from != to).map(|ends| ends.map(corner)).collect()
}

/// A figure in the window's points.
pub struct Outline {
    lines: Vec<[Pos2; 2]>,
    arrows: Vec<[Pos2; 2]>,
    pub marker: Option<Pos2>,
    /// A click between its lines picks it too.
    is_filled: bool,
}

impl Outline {
    /// How well a click there fits it, if at all. The least is the best: a marker, then a line,
    /// then the inside of the smallest shape.
    pub fn miss(&self, pointer: Pos2) -> Option<f32> {
        let to_marker =
            self.marker.map(|at| at.distance(pointer) - REACH - 2.0).filter(|it| *it < 0.0);
        let lines = self.lines.iter().chain(&self.arrows);
        let to_line = lines.map(|&line| distance_to_segment(pointer, line)).reduce(f32::min);
        let ends = self.lines.as_flattened();
        // It is within their convex hull if they lie on both sides of every line through it.
        let surround = |turn: usize| {
            let way = egui::Vec2::angled(TAU * turn as f32 / 24.0);
            ends.iter().any(|&end| (end - pointer).dot(way) > 0.0)
        };
        let is_inside = self.is_filled && (0..24).all(surround);
        let inside = is_inside.then(|| REACH + Rect::from_points(ends).size().length());
        to_marker.or(to_line.filter(|distance| *distance < REACH)).or(inside)
    }

    pub fn paint(&self, painter: &Painter, stroke: Stroke) {
        painter.extend(self.lines.iter().map(|&line| Shape::line_segment(line, stroke)));
        for &[tail, tip] in &self.arrows {
            painter.extend(arrow([tail, tip], stroke, 7.0));
        }
        if let Some(at) = self.marker {
            let corners = [vec2(0.0, -4.5), vec2(4.5, 0.0), vec2(0.0, 4.5), vec2(-4.5, 0.0)];
            let rim = Stroke::new(1.0, Color32::from_black_alpha(stroke.color.a()));
            painter.add(Shape::convex_polygon(corners.map(|it| at + it).into(), stroke.color, rim));
        }
    }
}

pub fn arrow([tail, tip]: [Pos2; 2], stroke: Stroke, head: f32) -> [Shape; 2] {
    let back = (tail - tip).normalized() * head.min(tail.distance(tip));
    let corners = vec![tip, tip + back + 0.42 * back.rot90(), tip + back - 0.42 * back.rot90()];
    [
        Shape::line_segment([tail, tip + back], stroke),
        Shape::convex_polygon(corners, stroke.color, Stroke::NONE),
    ]
}
