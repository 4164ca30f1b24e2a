//! How the window is shared between the picture and the panels that are docked at its sides.

use super::theme::{self, ACCENT, HAIRLINE};
use egui::emath::GuiRounding;
use egui::{Area, Context, CursorIcon, Id, Margin, Rangef, Rect, Sense, Ui, UiBuilder, vec2};

/// The widths that the contents of a panel may have.
pub const WIDTHS: Rangef = Rangef { min: 240.0, max: 900.0 };
/// The share of the window that one panel may take, as long as that leaves it its least width.
const LARGEST_SHARE: f32 = 0.42;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Hash)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// On the left, the contents stay where they are in the floating card.
    fn margin(self) -> Margin {
        match self {
            Self::Left => Margin { left: 25, right: 13, top: 25, bottom: 12 },
            Self::Right => Margin { left: 14, right: 14, top: 14, bottom: 12 },
        }
    }

    fn outer_width(self, context: &Context, width: u32) -> f32 {
        let most = (LARGEST_SHARE * context.content_rect().width()).max(WIDTHS.min);
        WIDTHS.clamp(width as f32).min(most.round()) + self.margin().sum().x
    }
}

/// Says how wide the contents of the left and the right panel are in this frame, if they are docked.
pub fn begin(context: &Context, widths: Option<[u32; 2]>) {
    let outer = widths.map_or([0.0; 2], |[left, right]| {
        [Side::Left.outer_width(context, left), Side::Right.outer_width(context, right)]
    });
    context.data_mut(|data| data.insert_temp(Id::unique("docked"), outer));
}

fn docked(context: &Context) -> [f32; 2] {
    context.data(|data| data.get_temp(Id::unique("docked"))).unwrap_or_default()
}

/// The part of the window between the docked panels.
pub fn free(context: &Context) -> Rect {
    let ([left, right], window) = (docked(context), context.content_rect());
    window.with_min_x(window.left() + left).with_max_x(window.right() - right)
}

/// The offset from the window's top right corner for what floats in that of the free part.
pub fn top_right(context: &Context) -> egui::Vec2 {
    vec2(-docked(context)[1] - theme::MARGIN, theme::MARGIN)
}

/// How far right the picture is moved, in points, to put its centre between the panels. What that
/// uncovers is under the wider one.
pub fn picture_shift(context: &Context) -> f32 {
    let [left, right] = docked(context);
    (0.5 * (left - right)).round_to_pixels(context.pixels_per_point())
}

/// Where the whole picture is.
pub fn picture(context: &Context) -> Rect {
    context.viewport_rect().translate(vec2(picture_shift(context), 0.0))
}

/// A panel as high as the window, whose inner edge can be dragged.
pub fn dock<R>(
    context: &Context,
    side: Side,
    width: &mut u32,
    add: impl FnOnce(&mut Ui) -> R,
) -> R {
    let (window, free) = (context.content_rect(), free(context));
    let (rect, edge) = match side {
        Side::Left => (window.with_max_x(free.left()), free.left()),
        Side::Right => (window.with_min_x(free.right()), free.right()),
    };
    let area = Area::new(Id::unique(side)).fixed_pos(rect.min).constrain(false).fade_in(false);
    let contents = |ui: &mut Ui| {
        ui.set_clip_rect(rect);
        ui.painter().rect_filled(rect, 0, theme::DOCKED);
        ui.expand_to_include_rect(rect);
        let result = add(&mut ui.new_child(UiBuilder::new().max_rect(rect - side.margin())));
        let strip = Rect::from_x_y_ranges(Rangef::point(edge).expand(5.0), rect.y_range());
        let grip = ui.interact(strip.intersect(rect), Id::unique((side, "edge")), Sense::DRAG);
        if let Some(pointer) = grip.interact_pointer_pos().filter(|_| grip.dragged()) {
            let outer = match side {
                Side::Left => pointer.x - window.left(),
                Side::Right => window.right() - pointer.x,
            };
            *width = WIDTHS.clamp(outer - side.margin().sum().x) as u32;
        }
        let is_lit = grip.hovered() || grip.dragged();
        ui.painter().vline(edge, rect.y_range(), (2.0, if is_lit { ACCENT } else { HAIRLINE }));
        grip.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        result
    };
    area.show(context, contents).inner
}
