//! What the window remembers from one start to the next.

use crate::formats::atomic;
use crate::ui::Preferences;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

const VERSION: i64 = 1;
const MOST_BYTES: u64 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: i64,
    /// In points, which are pixels divided by the display's scale.
    pub size: [u32; 2],
    pub maximized: bool,
    /// The overlay's size, in percent.
    pub zoom: u32,
    #[serde(flatten)]
    pub preferences: Preferences,
    #[serde(flatten)]
    pub picks: Picks,
}

/// What the user picked in the overlay, where that is not `auto`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Picks {
    /// The device's name, or `cpu`. A name outlasts changes to the list of devices.
    pub device: Option<String>,
    /// Tells devices of one name apart.
    pub device_index: Option<usize>,
    pub route: Option<String>,
    pub renderer: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (preferences, picks) = Default::default();
        Self {
            version: VERSION,
            size: [1280, 720],
            maximized: false,
            zoom: 100,
            preferences,
            picks,
        }
    }
}

/// The settings, and the file to keep them in. The default keeps them nowhere.
#[derive(Default)]
pub struct Store {
    pub settings: Settings,
    path: Option<PathBuf>,
    saved: Settings,
}

impl Store {
    /// Reads the user's settings. Whatever is wrong with them is only a note.
    pub fn open() -> (Self, Option<String>) {
        match dirs::config_dir() {
            Some(folder) => Self::at(folder.join("sparkfield").join("window.toml")),
            None => (Self::default(), None),
        }
    }

    fn at(path: PathBuf) -> (Self, Option<String>) {
        match read(&path) {
            Ok(Some(settings)) => {
                (Self { saved: settings.clone(), settings, path: Some(path) }, None)
            }
            Ok(None) => {
                let note =
                    format!("{} is from a newer Sparkfield, and is left alone", path.display());
                (Self::default(), Some(note))
            }
            Err(error) => {
                let note = format!("Using the default settings, since {}: {error}", path.display());
                // Version 0 matches no real settings, so the next save replaces the file.
                let saved = Settings { version: 0, ..Settings::default() };
                (Self { settings: Settings::default(), path: Some(path), saved }, Some(note))
            }
        }
    }

    /// Writes the settings if they have changed.
    pub fn save(&mut self) -> Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| self.settings != self.saved) else {
            return Ok(());
        };
        self.saved = self.settings.clone();
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot keep settings in {}", folder.display()))?;
        }
        let text = toml::to_string(&self.settings)?;
        atomic::write(path, |file| Ok(file.write_all(text.as_bytes())?))
    }
}

/// Gives nothing for a file of a later version.
fn read(path: &Path) -> Result<Option<Settings>> {
    let mut text = String::new();
    match std::fs::File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => 0,
        file => file?.take(MOST_BYTES).read_to_string(&mut text)?,
    };
    let one_line = |error: toml::de::Error| anyhow::anyhow!(error.message().replace('\n', "; "));
    let table: toml::Table = text.parse().map_err(one_line)?;
    match table.get("version").and_then(toml::Value::as_integer) {
        Some(version) if version > VERSION => return Ok(None),
        Some(version) if version < 1 => bail!("{version} is not a valid settings version"),
        _ => {}
    }
    let mut settings: Settings = table.try_into().map_err(one_line)?;
    let (scale, scales) = (&mut settings.preferences.render_scale, Preferences::RENDER_SCALES);
    *scale = (*scale).clamp(*scales.start(), *scales.end());
    settings.size = settings.size.map(|side| side.clamp(240, 8192));
    settings.zoom = settings.zoom.clamp(50, 300);
    Ok(Some(settings))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::Panel;

    fn with_file(bytes: &[u8]) -> (tempfile::TempDir, PathBuf, Store, Option<String>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("window.toml");
        std::fs::write(&path, bytes).unwrap();
        let (store, note) = Store::at(path.clone());
        (folder, path, store, note)
    }

    #[test]
    fn settings_come_back_as_they_were_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/window.toml");
        let (mut store, note) = Store::at(path.clone());
        assert_eq!(note, None);
        store.settings.size = [800, 500];
        store.settings.preferences.panel = Panel::Device;
        store.settings.picks.device = Some("A \"quoted\" GPU".into());
        store.save().unwrap();
        assert_eq!(Store::at(path).0.settings, store.settings);
    }

    #[test]
    fn version_1_is_read_as_an_editor_on_windows_saves_it() {
        let text = "\u{feff}version = 1\r\nsize = [900, 1]\r\nrender_scale = 9000\r\nvsync = false\r\n\
                    panel = \"scene\"\r\ndevice = \"cpu\"\r\nunknown = 3\r\n";
        let (.., Store { settings, .. }, note) = with_file(text.as_bytes());
        assert_eq!((note, settings.size), (None, [900, 240]));
        let expected = Preferences {
            panel: Panel::Scene,
            render_scale: 200,
            vsync: false,
            ..Preferences::default()
        };
        assert_eq!((settings.preferences, settings.picks.device), (expected, Some("cpu".into())));
    }

    #[test]
    fn a_damaged_file_gives_the_defaults_and_is_replaced() {
        for bytes in
            [&b"size = [12"[..], b"\xff\xfe\x00", b"size = -3", b"panel = 7", b"version = 0"]
        {
            let (_folder, path, mut store, note) = with_file(bytes);
            assert_eq!(store.settings, Settings::default());
            assert!(note.is_some_and(|note| note.contains("window.toml") && !note.contains('\n')));
            store.save().unwrap();
            assert_eq!(Store::at(path).1, None);
        }
    }

    #[test]
    fn a_newer_file_is_not_overwritten() {
        let (_folder, path, mut store, note) = with_file(b"version = 2\nsize = \"wide\"");
        assert!(note.unwrap().contains("newer"));
        store.settings.zoom = 150;
        store.save().unwrap();
        assert_eq!(std::fs::read(path).unwrap(), b"version = 2\nsize = \"wide\"");
    }
}
