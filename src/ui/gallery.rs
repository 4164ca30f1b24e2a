//! The gallery: a picture of each built-in scene to open it by, and any work that was never saved.

use super::keys::DIGITS;
use super::theme::{self, ACCENT, BRIGHT, DIM, TEXT};
use super::{Command, widgets};
use crate::catalog::builtin;
use egui::{Align2, Color32, ColorImage, Context, FontId, Id, Modal, Rect, RichText, Role};
use egui::{ScrollArea, Sense, StrokeKind, TextureHandle, Ui, Vec2, WidgetInfo, pos2, vec2};
use std::path::PathBuf;

const PICTURE: Vec2 = vec2(168.0, 94.5);
const CAPTION_HEIGHT: f32 = 24.0;
const GAP: f32 = 10.0;
const MOST_COLUMNS: f32 = 6.0;

/// One picture below the other, and their scenes' names. `scripts/thumbnails` makes both.
const THUMBNAILS: &[u8] = include_bytes!("../../assets/thumbnails.png");
const THUMBNAIL_NAMES: &str = include_str!("../../assets/thumbnails.txt");

#[derive(Default)]
pub struct Gallery {
    pub is_open: bool,
    /// Copies of edits that earlier runs left behind, the latest first.
    pub unsaved: Vec<PathBuf>,
    /// Made when the gallery first opens.
    tiles: Vec<Tile>,
}

struct Tile {
    name: &'static str,
    title: String,
    about: String,
    key: &'static str,
    /// A scene that is newer than the thumbnails has none.
    picture: Option<TextureHandle>,
}

impl Gallery {
    pub fn show(&mut self, context: &Context, open_scene: &str, out: &mut Vec<Command>) {
        if self.tiles.is_empty() {
            self.tiles = tiles(context);
        }
        let (room, mut chosen) = (context.content_rect().size() - vec2(70.0, 120.0), None);
        let columns = ((room.x + GAP) / (PICTURE.x + GAP)).floor().clamp(1.0, MOST_COLUMNS);
        let modal = Modal::new(Id::unique("gallery")).frame(theme::dialog_frame());
        let shown = modal.show(context, |ui| {
            ui.set_width(columns * (PICTURE.x + GAP) - GAP);
            ui.label(RichText::new("Open a scene").heading().color(BRIGHT));
            ui.add_space(6.0);
            let height = room.y.max(60.0);
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                chosen = unsaved_work(ui, &self.unsaved);
                for row in self.tiles.chunks(columns as usize) {
                    ui.horizontal(|ui| {
                        ui.spacing_mut().item_spacing.x = GAP;
                        for tile in row {
                            if tile.show(ui, tile.name == open_scene) {
                                chosen = Some(tile.name.into());
                            }
                        }
                    });
                }
            });
        });
        self.is_open = chosen.is_none() && !shown.backdrop_response.clicked();
        out.extend(chosen.map(Command::Open));
    }
}

/// Gives the copy that was clicked.
fn unsaved_work(ui: &mut Ui, copies: &[PathBuf]) -> Option<PathBuf> {
    let (mut chosen, copies) = (None, Vec::from_iter(copies.iter().filter(|it| it.exists())));
    if !copies.is_empty() {
        widgets::heading(ui, "Unsaved work from earlier runs");
        ui.horizontal_wrapped(|ui| {
            for path in copies {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let button = ui.button(format!("Recover {name}"));
                if button.on_hover_text(path.to_string_lossy()).clicked() {
                    chosen = Some(path.clone());
                }
            }
        });
        ui.add_space(8.0);
    }
    chosen
}

impl Tile {
    /// Says whether it was clicked.
    fn show(&self, ui: &mut Ui, is_running: bool) -> bool {
        let size = PICTURE + vec2(0.0, CAPTION_HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &self.title));
        let (frame, painter) = (Rect::from_min_size(rect.min, PICTURE), ui.painter_at(rect));
        let mut shape = egui::epaint::RectShape::filled(frame, 6, Color32::from_rgb(9, 10, 15));
        if let Some(picture) = &self.picture {
            shape.fill = Color32::WHITE;
            shape = shape.with_texture(picture.id(), Rect::from_x_y_ranges(0.0..=1.0, 0.0..=1.0));
        }
        painter.add(shape);
        if self.picture.is_none() {
            let mark = if self.name == builtin::NEW.0 { "+" } else { &self.title };
            painter.text(
                frame.center(),
                Align2::CENTER_CENTER,
                mark,
                FontId::proportional(30.0),
                DIM,
            );
        }
        let is_lit = response.hovered() || response.has_focus();
        let (edge, text) = match (is_lit, is_running) {
            (true, _) => (BRIGHT, BRIGHT),
            (false, true) => (ACCENT, ACCENT),
            (false, false) => (theme::HAIRLINE, TEXT),
        };
        painter.rect_stroke(frame, 6, (1.0, edge), StrokeKind::Inside);
        let (line, font) = (frame.bottom() + 4.0, FontId::proportional(13.0));
        painter.text(
            pos2(rect.left() + 2.0, line),
            Align2::LEFT_TOP,
            &self.title,
            font.clone(),
            text,
        );
        painter.text(pos2(rect.right() - 2.0, line), Align2::RIGHT_TOP, self.key, font, DIM);
        response.on_hover_text(&self.about).clicked()
    }
}

fn tiles(context: &Context) -> Vec<Tile> {
    let sheet = image::load_from_memory(THUMBNAILS).unwrap_or_default().into_rgb8();
    let width = sheet.width() as usize;
    let height = sheet.height() as usize / THUMBNAIL_NAMES.lines().count().max(1);
    let picture = |name: &str| {
        let place = THUMBNAIL_NAMES.lines().position(|known| known == name)?;
        let pixels = sheet.chunks_exact((3 * width * height).max(1)).nth(place)?;
        let image = ColorImage::from_rgb([width, height], pixels);
        Some(context.load_texture(name, image, egui::TextureOptions::LINEAR))
    };
    let keys = DIGITS.iter().map(|digit| digit.name()).chain(std::iter::repeat(""));
    let names = builtin::ALL.iter().map(|&(name, _)| name).zip(keys);
    let tile = |(name, key)| {
        let scene = builtin::scene(name, &[]).ok()?;
        Some(Tile { name, title: scene.title, about: scene.about, key, picture: picture(name) })
    };
    [(builtin::NEW.0, "")].into_iter().chain(names).filter_map(tile).collect()
}
