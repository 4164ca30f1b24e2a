//! The overlay's fonts, colours and spacing: dark glass, with one warm accent.

use egui::style::{HandleShape, ScrollStyle, WidgetVisuals};
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Shadow, Stroke,
    Style, TextStyle, Theme, vec2,
};

pub const ACCENT: Color32 = Color32::from_rgb(255, 176, 84);
pub const ERROR: Color32 = Color32::from_rgb(255, 112, 104);
pub const BRIGHT: Color32 = Color32::from_rgb(246, 247, 250);
pub const TEXT: Color32 = Color32::from_rgb(208, 212, 222);
pub const DIM: Color32 = Color32::from_rgb(146, 152, 168);
pub const TRANSLUCENT: Color32 = Color32::from_rgba_premultiplied(13, 14, 19, 226);
pub const SOLID: Color32 = Color32::from_rgb(22, 24, 31);
pub const DOCKED: Color32 = Color32::from_rgb(16, 17, 23);
pub const HAIRLINE: Color32 = white(22);
/// The distance from a panel to the window's edge.
pub const MARGIN: f32 = 12.0;

/// White that lets most of the background through.
pub const fn white(alpha: u8) -> Color32 {
    Color32::from_rgba_premultiplied(alpha, alpha, alpha, alpha)
}

/// The frame of every panel that floats over the picture.
pub fn panel_frame() -> Frame {
    Frame::new().fill(TRANSLUCENT).stroke((1.0, HAIRLINE)).corner_radius(10).inner_margin(12)
}

/// The frame of a dialog.
pub fn dialog_frame() -> Frame {
    panel_frame().fill(SOLID).inner_margin(18)
}

pub fn install(context: &Context) {
    context.set_fonts(fonts());
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        set_spacing(style);
        set_colors(style);
    });
}

pub fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::empty();
    let faces = [
        ("text", epaint_default_fonts::UBUNTU_LIGHT),
        ("code", epaint_default_fonts::HACK_REGULAR),
    ];
    for (name, bytes) in faces {
        fonts.font_data.insert(name.into(), FontData::from_static(bytes).into());
    }
    fonts.families.insert(FontFamily::Proportional, vec!["text".into(), "code".into()]);
    fonts.families.insert(FontFamily::Monospace, vec!["code".into(), "text".into()]);
    fonts
}

fn set_spacing(style: &mut Style) {
    style.text_styles = [
        (TextStyle::Heading, FontId::proportional(19.0)),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Monospace, FontId::monospace(11.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(4.0, 4.0);
    spacing.button_padding = vec2(6.0, 2.0);
    spacing.interact_size = vec2(24.0, 20.0);
    spacing.indent = 14.0;
    spacing.icon_width = 13.0;
    spacing.slider_rail_height = 3.0;
    spacing.tooltip_width = 280.0;
    spacing.combo_height = 420.0;
    spacing.menu_margin = Margin::same(6);
    spacing.scroll =
        ScrollStyle { bar_width: 5.0, dormant_handle_opacity: 0.4, ..ScrollStyle::floating() };
}

fn set_colors(style: &mut Style) {
    let widget = |fill, text| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::NONE,
        corner_radius: 5.into(),
        fg_stroke: Stroke::new(1.0, text),
        expansion: 0.0,
    };
    let visuals = &mut style.visuals;
    visuals.widgets.noninteractive =
        WidgetVisuals { bg_stroke: Stroke::new(1.0, HAIRLINE), ..widget(SOLID, TEXT) };
    visuals.widgets.inactive = WidgetVisuals { bg_fill: white(40), ..widget(white(16), TEXT) };
    visuals.widgets.hovered = WidgetVisuals { bg_fill: white(64), ..widget(white(34), BRIGHT) };
    visuals.widgets.active = WidgetVisuals { bg_fill: white(80), ..widget(white(48), BRIGHT) };
    visuals.widgets.open = widget(white(34), BRIGHT);
    visuals.selection.bg_fill = ACCENT.gamma_multiply(0.2);
    visuals.selection.stroke = Stroke::new(1.0, ACCENT);
    visuals.text_cursor.stroke = Stroke::new(1.5, ACCENT);
    // A blinking cursor would keep a paused window drawing.
    visuals.text_cursor.blink = false;
    visuals.weak_text_color = Some(DIM);
    visuals.extreme_bg_color = Color32::from_black_alpha(130);
    visuals.window_fill = SOLID;
    visuals.window_stroke = Stroke::new(1.0, HAIRLINE);
    visuals.menu_corner_radius = 8.into();
    visuals.popup_shadow = Shadow::NONE;
    visuals.indent_has_left_vline = false;
    visuals.handle_shape = HandleShape::Circle;
    visuals.slider_trailing_fill = true;
}
