//! Axes along the edges of the data's box, marked in the file's own coordinates.

use super::captions::{Captions, project};
use super::theme::BRIGHT;
use super::ticks::Axis;
use crate::scene::Camera;
use egui::epaint::text::FontsView;
use egui::{Color32, FontId, Galley, Pos2, Rect, Shape, Vec2, vec2};
use glam::{BVec3, Vec3};
use std::sync::Arc;

const NAMES: [&str; 3] = ["x", "y", "z"];
const COLORS: [Color32; 3] = [
    Color32::from_rgb(255, 138, 128),
    Color32::from_rgb(140, 220, 140),
    Color32::from_rgb(130, 180, 255),
];
/// These are in points. An axis that looks shorter than the first is left out.
const SHORTEST: f32 = 30.0;
const TICK_LENGTH: f32 = 5.0;
/// The room for labels between the box and the picture's edges.
const BORDER: Vec2 = vec2(80.0, 48.0);
const SHADE: Color32 = Color32::from_black_alpha(150);

/// One edge of the box, and the direction in the picture that leads away from the box.
struct Edge {
    ends: [Vec3; 2],
    seen: [Pos2; 2],
    outward: Vec2,
}

pub fn shapes(
    captions: &Captions,
    camera: &Camera,
    picture: Rect,
    fonts: &mut FontsView,
) -> Vec<Shape> {
    let (mut shapes, mut taken) = (Vec::new(), Vec::<Rect>::new());
    let Some(bounds) = part_in_view(captions.bounds, camera, picture) else { return shapes };
    for axis in 0..3 {
        let Some(edge) = outer_edge(bounds, axis, camera, picture) else { continue };
        let mut stroke = |ends: [Pos2; 2]| {
            shapes.push(Shape::line_segment(ends, (3.0, SHADE)));
            shapes.push(Shape::line_segment(ends, (1.2, COLORS[axis])));
        };
        // Short pieces are much quicker to draw without OpenGL, whose triangles would fill the picture.
        let along = |piece: u8| edge.seen[0].lerp(edge.seen[1], f32::from(piece) / 16.0);
        (0..16).for_each(|piece| stroke([along(piece), along(piece + 1)]));

        let ticks = ticks(&edge, axis, captions.origin[axis], (camera, picture), fonts);
        ticks.iter().for_each(|(at, _)| stroke([*at, *at + edge.outward * TICK_LENGTH]));
        let depth =
            ticks.iter().map(|(_, label)| depth_of(label, edge.outward)).fold(0.0, f32::max);
        let unit =
            if captions.unit.is_empty() { String::new() } else { format!(" ({})", captions.unit) };
        let title = format!("{}{unit}", NAMES[axis]);
        let title = fonts.layout_no_wrap(title, FontId::proportional(14.0), COLORS[axis]);
        for (at, label) in
            ticks.into_iter().chain([(along(8) + edge.outward * (depth + 4.0), title)])
        {
            let place = beside(at, &label, edge.outward);
            if !taken.iter().any(|other| other.intersects(place)) {
                taken.push(place);
                shapes.push(Shape::rect_filled(place.expand2(vec2(2.0, 0.0)), 3, SHADE));
                shapes.push(Shape::galley(place.min, label, BRIGHT));
            }
        }
    }
    shapes
}

fn corner([low, high]: [Vec3; 2], index: usize) -> Vec3 {
    Vec3::select(BVec3::from([0, 1, 2].map(|axis| (index >> axis) & 1 == 1)), high, low)
}

/// The whole box if the middles of its axes are in view. Otherwise as much of it, around the
/// camera's target, as fits in the picture.
fn part_in_view([low, high]: [Vec3; 2], camera: &Camera, picture: Rect) -> Option<[Vec3; 2]> {
    let room = picture.shrink2(BORDER.min(0.2 * picture.size()));
    let mut edges = (0..3).filter_map(|axis| outer_edge([low, high], axis, camera, picture));
    let is_ahead =
        (0..8).all(|index| project(camera, picture, corner([low, high], index)).is_some());
    if is_ahead && edges.all(|Edge { seen, .. }| room.contains(seen[0].lerp(seen[1], 0.5))) {
        return Some([low, high]);
    }
    let centre = camera.target.max(low).min(high);
    let part = |reach: f32| [low.max(centre - reach), high.min(centre + reach)];
    let fits = |reach: f32| {
        let mut corners = (0..8).map(|index| project(camera, picture, corner(part(reach), index)));
        corners.all(|seen| seen.is_some_and(|seen| room.contains(seen)))
    };
    let (mut fitting, mut too_far) = (0.0, 2.0 * (high - low).max_element());
    // It is found to a small part of a pixel, so that the axes move smoothly with the camera.
    for _ in 0..48 {
        let reach = 0.5 * (fitting + too_far);
        *(if fits(reach) { &mut fitting } else { &mut too_far }) = reach;
    }
    fits(fitting).then(|| part(fitting))
}

/// Of the four edges along an axis, the one on the box's outline that is lowest or furthest left.
fn outer_edge(bounds: [Vec3; 2], axis: usize, camera: &Camera, picture: Rect) -> Option<Edge> {
    let edge = |index: usize| {
        let ends = [index, index | 1 << axis].map(|index| corner(bounds, index));
        let seen = [project(camera, picture, ends[0])?, project(camera, picture, ends[1])?];
        Some((ends, seen))
    };
    let edges: Vec<_> = (0..8).filter(|index| (index >> axis) & 1 == 0).filter_map(edge).collect();
    let along: Vec2 = edges.iter().fold(Vec2::ZERO, |sum, (_, seen)| sum + (seen[1] - seen[0]));
    let side = along.normalized().rot90();
    let side = side * side.dot(vec2(-0.2, 1.0)).signum();
    let reach = |seen: &[Pos2; 2]| side.dot(seen[0].to_vec2() + seen[1].to_vec2());
    let (ends, seen) = edges.into_iter().max_by(|a, b| reach(&a.1).total_cmp(&reach(&b.1)))?;
    let outward = (seen[1] - seen[0]).normalized().rot90();
    let outward = outward * outward.dot(side).signum();
    (along.length() >= 4.0 * SHORTEST).then_some(Edge { ends, seen, outward })
}

/// The places and labels of the densest set of ticks whose labels stay apart.
fn ticks(
    edge: &Edge,
    axis: usize,
    origin: f64,
    (camera, picture): (&Camera, Rect),
    fonts: &mut FontsView,
) -> Vec<(Pos2, Arc<Galley>)> {
    let [low, high] = edge.ends.map(|end| f64::from(end[axis]) + origin);
    let mut lay_out = |tick: super::ticks::Tick| {
        let at = project(camera, picture, edge.ends[0].lerp(edge.ends[1], tick.position))?;
        Some((at, fonts.layout_no_wrap(tick.label, FontId::proportional(12.0), BRIGHT)))
    };
    let sets = Axis::new(low, high, false).tick_sets().into_iter();
    let mut sets = sets.map(|set| Vec::from_iter(set.into_iter().filter_map(&mut lay_out)));
    let place = |(at, label): &(Pos2, Arc<Galley>)| beside(*at, label, edge.outward).expand(2.0);
    sets.find(|set| set.windows(2).all(|two| !place(&two[0]).intersects(place(&two[1]))))
        .unwrap_or_default()
}

/// A label's size along a direction.
fn depth_of(label: &Galley, direction: Vec2) -> f32 {
    label.size().dot(direction.abs())
}

/// The place of a label that stands clear of a tick.
fn beside(tick: Pos2, label: &Galley, outward: Vec2) -> Rect {
    let distance = TICK_LENGTH + 3.0 + 0.5 * depth_of(label, outward);
    Rect::from_center_size(tick + outward * distance, label.size())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::camera::ProjectionKind;
    use egui::epaint::TextOptions;
    use egui::epaint::text::Fonts;

    /// The labels of a survey seen from above, with the middle of each.
    fn labels(distance: f32) -> Vec<(String, Pos2)> {
        let captions = Captions {
            bounds: [Vec3::new(-50.0, -40.0, 0.0), Vec3::new(50.0, 40.0, 9.0)],
            origin: [512_003.0, 5_412_393.0, 0.0],
            unit: "m".into(),
            legends: Vec::new(),
        };
        let projection = ProjectionKind::Orthographic;
        let camera =
            Camera { yaw: 0.0, pitch: 90.0, fov: 90.0, distance, projection, ..Camera::default() };
        let mut fonts = Fonts::new(TextOptions::default(), crate::ui::theme::fonts());
        let picture = Rect::from_min_size(Pos2::ZERO, vec2(800.0, 600.0));
        let shapes = shapes(&captions, &camera, picture, &mut fonts.with_pixels_per_point(1.0));
        let text = |shape| {
            let Shape::Text(text) = shape else { return None };
            Some((text.galley.text().to_owned(), text.pos + 0.5 * text.galley.size()))
        };
        shapes.into_iter().filter_map(text).collect()
    }

    #[test]
    fn ticks_stand_at_the_files_coordinates_at_any_zoom() {
        for (distance, x, y) in [(60.0, "512020", "5412400"), (1.0, "512003.5", "5412393.5")] {
            let (labels, pixels) = (labels(distance), 300.0 / f64::from(distance));
            let at = |text: &str| labels.iter().find(|it| it.0 == text).map(|it| it.1);
            let found = at(x).zip(at(y)).unwrap_or_else(|| panic!("{labels:?}"));
            let [x, y] = [x, y].map(|text| text.parse::<f64>().unwrap());
            assert!((f64::from(found.0.x) - 400.0 - (x - 512_003.0) * pixels).abs() < 0.1);
            assert!((300.0 - f64::from(found.1.y) - (y - 5_412_393.0) * pixels).abs() < 0.1);
            assert!(at("x (m)").is_some() && at("y (m)").is_some() && at("z (m)").is_none());
        }
    }
}
