//! The editor for a curve over a particle's life.

use crate::ui::theme::{ACCENT, BRIGHT, DIM, HAIRLINE};
use crate::ui::widgets;
use egui::emath::RectTransform;
use egui::{Align2, CursorIcon, FontId, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use glam::Vec2;

const HEIGHT: f32 = 76.0;
const REACH: f32 = 9.0;
pub const MOST_FACTOR: f32 = 20.0;
const MOST_POINTS: usize = 32;
/// The least share of a life between two points, and the step in which they move.
const STEP: f32 = 0.01;
const HELP: &str =
    "Drag a point, press anywhere else to add one, and right-click one to remove it.";

/// Curves to start from. One with no points stays at 1.
const SHAPES: [(&str, &[[f32; 2]]); 4] = [
    ("constant", &[]),
    ("falls", &[[0.0, 1.0], [1.0, 0.0]]),
    ("rises", &[[0.0, 0.0], [1.0, 1.0]]),
    ("rises and falls", &[[0.0, 0.0], [0.15, 1.0], [0.6, 0.8], [1.0, 0.0]]),
];

/// The point that is held, and the value at the top of the plot, which stays the same meanwhile.
#[derive(Clone, Copy, Default)]
struct Held(usize, f32);

/// A drop-down list of the curves to start from.
pub fn shapes(ui: &mut Ui, curve: &mut Vec<Vec2>) {
    let points = |shape: usize| Vec::from_iter(SHAPES[shape].1.iter().copied().map(Vec2::from));
    let mut chosen = (0..SHAPES.len()).find(|&it| points(it) == *curve).unwrap_or(SHAPES.len());
    let shown = SHAPES.get(chosen).map_or("custom", |(name, _)| name);
    if widgets::choice(ui, &mut chosen, &SHAPES.map(|(name, _)| name), shown) {
        *curve = points(chosen);
    }
}

/// Each point is a share of the life and a factor of up to `most`. There must be at least one.
pub fn show(ui: &mut Ui, name: &str, points: &mut Vec<Vec2>, most: f32) {
    let (rect, plot) =
        ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::CLICK | Sense::DRAG);
    plot.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
    let mut held = ui.data_mut(|data| data.remove_temp::<Held>(plot.id));
    let highest = points.iter().map(|point| point.y).fold(1.0, f32::max);
    let top = held.map_or((1.3 * highest).ceil().min(most).max(highest), |Held(_, top)| top);
    let to_screen = RectTransform::from_to(
        Rect::from_min_max(pos2(0.0, top), pos2(1.0, 0.0)),
        rect.shrink(8.0),
    );
    let place = |point: &Vec2| to_screen * pos2(point.x, point.y);
    let nearest = |points: &[Vec2], at| points.iter().position(|it| place(it).distance(at) < REACH);
    let value_at = |at| {
        let value = to_screen.inverse() * at;
        (Vec2::new(value.x.clamp(0.0, 1.0), value.y.clamp(0.0, top)) * 100.0).round() / 100.0
    };

    let (origin, is_main) = ui.input(|it| (it.pointer.press_origin(), it.pointer.primary_down()));
    if let Some(at) =
        origin.filter(|_| plot.is_pointer_button_down_on() && is_main && held.is_none())
    {
        let added = || {
            let new = value_at(at);
            let is_apart = points.iter().all(|point| (point.x - new.x).abs() > 1.5 * STEP);
            (is_apart && points.len() < MOST_POINTS)
                .then(|| (points.partition_point(|it| it.x < new.x), new))
        };
        held = nearest(points, at).map(|index| Held(index, top));
        if let (None, Some((index, new))) = (held, added()) {
            points.insert(index, new);
            held = Some(Held(index, top));
        }
    }
    let pointer = plot.interact_pointer_pos().or(plot.hover_pos());
    if let Some((Held(index, _), at)) = held.zip(pointer).filter(|(it, _)| it.0 < points.len())
        && (plot.dragged() || plot.drag_stopped())
    {
        let least = index.checked_sub(1).map_or(0.0, |before| points[before].x + STEP);
        let most = points.get(index + 1).map_or(1.0, |after| after.x - STEP);
        let value = value_at(at);
        points[index].y = value.y;
        if least <= most {
            points[index].x = value.x.clamp(least, most);
        }
    }
    let lit = held.map(|it| it.0).or_else(|| nearest(points, pointer?));
    if let Some(index) = lit.filter(|_| plot.secondary_clicked() && points.len() > 2) {
        points.remove(index);
    }
    if let Some(held) = held.filter(|_| is_main) {
        ui.data_mut(|data| data.insert_temp(plot.id, held));
    }

    let (painter, font) = (ui.painter_at(rect), FontId::proportional(10.5));
    painter.rect_filled(rect, 6, ui.visuals().extreme_bg_color);
    for level in [0.0, 1.0] {
        painter.hline(rect.x_range(), place(&(level * Vec2::Y)).y, (1.0, HAIRLINE));
    }
    let ends = [points[0].with_x(0.0), points[points.len() - 1].with_x(1.0)];
    let line = ends[..1].iter().chain(&*points).chain(&ends[1..]).map(place);
    let mut line = Vec::from_iter(line);
    line.dedup();
    painter.line(line, (1.5, ACCENT));
    for (index, point) in points.iter().enumerate() {
        painter.circle_filled(place(point), 3.8, if lit == Some(index) { BRIGHT } else { ACCENT });
    }
    let reading = lit
        .and_then(|index| points.get(index))
        .map(|it| format!("{} at {:.0}% of life", it.y, 100.0 * it.x));
    let reading = reading.unwrap_or_else(|| format!("0 to {top}, from birth to death"));
    painter.text(rect.center_bottom() - vec2(0.0, 10.0), Align2::CENTER_BOTTOM, reading, font, DIM);
    let cursor = if lit.is_some() { CursorIcon::Grab } else { CursorIcon::Crosshair };
    plot.on_hover_cursor(cursor).on_hover_text(HELP);
}
