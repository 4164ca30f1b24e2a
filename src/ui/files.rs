//! The dialog that opens and saves files. It is drawn here so that it needs no desktop service.
//!
//! `rfd` needs a portal or zenity, and without them answers as if the user had cancelled.
//! `egui-file-dialog` 0.15 and `egui_file` 0.29 need an older egui than ours.

use super::theme::{self, ACCENT, BRIGHT, DIM, ERROR, TEXT};
use super::{Command, widgets};
use crate::formats::pattern::Pattern;
use egui::{
    Align, Button, Context, Id, Key, Label, Modal, RichText, ScrollArea, TextEdit, Ui, vec2,
};
use std::path::{Path, PathBuf};

/// What can be saved: its name, its extension and what it holds.
const FORMATS: [(&str, &str, &str); 11] = [
    ("Scene", "toml", "The settings and the camera. The window reloads the file when it changes."),
    ("Checkpoint", "spark", "The scene and every particle, so that you can resume on any device."),
    ("CSV", "csv", "The particles, as a table."),
    ("PLY", "ply", "The particles, as a point cloud."),
    ("NumPy", "npy", "The particles, as records for Python."),
    ("Tipsy", "tipsy", "The particles, for N-body codes."),
    ("VTK", "vtp", "The particles, for ParaView."),
    ("PNG", "png", "The picture, without the overlay."),
    ("MP4", "mp4", "Starts recording; V stops it. Needs ffmpeg."),
    ("WebM", "webm", "Starts recording; V stops it. Needs ffmpeg."),
    ("GIF", "gif", "Starts recording; V stops it."),
];
/// The most entries listed from one folder.
const MAX_ENTRIES: usize = 20_000;

pub struct Dialog {
    saving: bool,
    /// The file is for an object of the scene, and is not opened in its place.
    is_for_object: bool,
    folder: PathBuf,
    entries: Vec<Entry>,
    /// A name in the folder, or an absolute path.
    name: String,
    problem: Option<String>,
    /// The existing file that the user has been warned about.
    replacing: Option<PathBuf>,
    wants_focus: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_file: bool,
    /// The name in lower case, to sort by.
    order: String,
    name: String,
    path: PathBuf,
}

impl Dialog {
    pub fn open(folder: Option<PathBuf>) -> Self {
        let mut dialog = Self {
            saving: false,
            is_for_object: false,
            folder: PathBuf::new(),
            entries: Vec::new(),
            name: String::new(),
            problem: None,
            replacing: None,
            wants_focus: true,
        };
        dialog.enter(&folder.unwrap_or_else(|| ".".into()));
        dialog
    }

    pub fn save(folder: Option<PathBuf>, stem: &str) -> Self {
        Self { saving: true, name: format!("{stem}.toml"), ..Self::open(folder) }
    }

    pub fn for_object(folder: Option<PathBuf>) -> Self {
        Self { is_for_object: true, ..Self::open(folder) }
    }

    pub fn into_folder(self) -> PathBuf {
        self.folder
    }

    /// Whether it would save a file that holds the scene.
    pub fn saves_scene(&self) -> bool {
        self.saving && matches!(self.format(), Some((_, "toml" | "spark", _)))
    }

    /// Whether its name field can take what is typed.
    pub fn has_keyboard(&self) -> bool {
        !self.wants_focus
    }

    /// Says whether the dialog stays open.
    pub fn show(&mut self, context: &Context, out: &mut Vec<Command>) -> bool {
        let (mut chosen, mut cancelled) = (None, false);
        let modal = Modal::new(Id::unique("files")).frame(theme::dialog_frame());
        let shown = modal.show(context, |ui| {
            ui.set_width((ui.content_rect().width() - 70.0).clamp(200.0, 500.0));
            let title = if self.saving { "Save or export" } else { "Open" };
            ui.label(RichText::new(title).heading().color(BRIGHT));
            ui.add(Label::new(RichText::new(self.folder.to_string_lossy()).color(DIM)).truncate());
            chosen = self.list(ui);
            if self.saving {
                ui.horizontal_wrapped(|ui| self.format_buttons(ui));
            }
            let entered = self.name_field(ui);
            self.advice(ui);
            widgets::cell(ui, ui.available_width(), Align::Max, |ui| {
                let verb = match (self.saving, &self.replacing) {
                    (true, Some(_)) => "Replace",
                    (true, None) => "Save",
                    (false, _) => "Open",
                };
                let size = [76.0, 26.0];
                if ui.add_sized(size, Button::new(verb).selected(true)).clicked() || entered {
                    chosen = self.confirm();
                }
                cancelled = ui.add_sized(size, Button::new("Cancel")).clicked();
            });
        });
        let done = chosen.is_some() || cancelled || shown.should_close();
        out.extend(chosen.map(if self.saving { Command::Save } else { Command::Open }));
        !done
    }

    fn enter(&mut self, folder: &Path) {
        match read_folder(folder) {
            Ok(found) => ((self.folder, self.entries), self.problem) = (found, None),
            Err(error) => self.problem = Some(format!("Cannot list {}: {error}", folder.display())),
        }
        (self.replacing, self.wants_focus) = (None, true);
    }

    /// The folder's entries. Gives the file that was picked to open.
    fn list(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let height = (ui.content_rect().height() - 280.0).clamp(44.0, 280.0);
        let scroll = ScrollArea::vertical().id_salt(&self.folder).auto_shrink(false);
        let scroll = scroll.max_height(height).min_scrolled_height(height);
        let frame = egui::Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(6);
        let mut clicked = None;
        frame.inner_margin(4).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            scroll.show_rows(ui, 22.0, self.entries.len(), |ui, rows| {
                for entry in &self.entries[rows] {
                    let color = if entry.is_file { TEXT } else { ACCENT };
                    let button = Button::selectable(false, RichText::new(&entry.name).color(color));
                    if ui
                        .add(button.truncate().min_size(vec2(ui.available_width(), 22.0)))
                        .clicked()
                    {
                        clicked = Some((entry.is_file, entry.path.clone(), entry.name.clone()));
                    }
                }
            });
        });
        match clicked? {
            (false, folder, _) => self.enter(&folder),
            (true, _, name) if self.saving => self.rename(name),
            (true, file, _) => return Some(file),
        }
        None
    }

    fn rename(&mut self, name: String) {
        (self.name, self.problem, self.replacing, self.wants_focus) = (name, None, None, true);
    }

    fn format(&self) -> Option<&'static (&'static str, &'static str, &'static str)> {
        let extension = Path::new(self.name.trim()).extension()?;
        FORMATS.iter().find(|(_, known, _)| extension.eq_ignore_ascii_case(known))
    }

    fn format_buttons(&mut self, ui: &mut Ui) {
        for format @ (name, extension, _) in &FORMATS {
            if ui.add(Button::new(*name).selected(self.format() == Some(format))).clicked() {
                let stem = self.format().and(self.name.rsplit_once('.')).map(|(stem, _)| stem);
                self.rename(format!("{}.{extension}", stem.unwrap_or(&self.name)));
            }
        }
    }

    /// Says whether Enter was pressed.
    fn name_field(&mut self, ui: &mut Ui) -> bool {
        let field = TextEdit::singleline(&mut self.name).hint_text("A name, or a whole path");
        let field =
            ui.add(field.margin(6).desired_width(f32::INFINITY)).accessible_name("File name");
        if field.changed() {
            (self.problem, self.replacing) = (None, None);
        }
        let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if !ui.is_sizing_pass() && (std::mem::take(&mut self.wants_focus) || entered) {
            field.request_focus();
            self.select_stem(ui, field.id);
        }
        entered
    }

    /// So that typing replaces the name and keeps the format.
    fn select_stem(&self, ui: &Ui, field: Id) {
        let stem =
            self.format().and(self.name.rsplit_once('.')).map_or(&*self.name, |(stem, _)| stem);
        let mut state = TextEdit::load_state(ui, field).unwrap_or_default();
        state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all_str(stem)));
        state.store(ui, field);
    }

    fn advice(&self, ui: &mut Ui) {
        let advice = match self.format() {
            Some((.., advice)) if self.saving => advice,
            _ if self.saving => "The extension picks the format.",
            _ if self.is_for_object => {
                "A mesh is an OBJ or STL file, an image a PNG, and a font a TTF."
            }
            _ => "A scene, a checkpoint, or particles: CSV, PLY, LAS, NumPy, HDF5, XYZ and more.",
        };
        match &self.problem {
            Some(problem) => ui.add(Label::new(RichText::new(problem).small().color(ERROR)).wrap()),
            None => widgets::note(ui, advice),
        };
    }

    /// Acts on the typed name, and gives the file once there is nothing more to ask.
    fn confirm(&mut self) -> Option<PathBuf> {
        let typed = Path::new(self.name.trim());
        let path = match (typed.strip_prefix("~"), dirs::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(typed),
        };
        let frames = Pattern::parse(&path).and_then(|pattern| pattern.first_existing());
        let old = frames.or(path.exists().then(|| path.clone()));
        let unconfirmed = old.filter(|_| self.saving && self.replacing.as_ref() != Some(&path));
        if path.is_dir() {
            self.name.clear();
            self.enter(&path);
        } else if !self.saving && !path.exists() {
            self.problem = Some(format!("There is no {}", path.display()));
        } else if self.saving && path.extension().is_none() {
            self.problem = Some("Add an extension, or pick a format above".into());
        } else if let Some(old) = unconfirmed {
            let name = old.file_name().unwrap_or_default().display();
            let rest = if old == path { "" } else { " and any frames after it" };
            self.problem = Some(format!("{name} exists already. Replace it{rest}?"));
            self.replacing = Some(path);
        } else {
            return Some(path);
        }
        None
    }
}

/// The folder's absolute path, and its entries: the way up, then folders, then files.
fn read_folder(folder: &Path) -> std::io::Result<(PathBuf, Vec<Entry>)> {
    let folder = folder.canonicalize()?;
    let mut entries = Vec::new();
    for found in folder.read_dir()?.flatten().take(MAX_ENTRIES) {
        let (path, name) = (found.path(), found.file_name().to_string_lossy().into_owned());
        if !name.starts_with('.') {
            let is_file = !path.is_dir();
            let name = if is_file { name } else { name + "/" };
            entries.push(Entry { is_file, order: name.to_lowercase(), name, path });
        }
    }
    if let Some(parent) = folder.parent() {
        let (order, name) = (String::new(), "../".into());
        entries.push(Entry { is_file: false, order, name, path: parent.into() });
    }
    entries.sort();
    Ok((folder, entries))
}
