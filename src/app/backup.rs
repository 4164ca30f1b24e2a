//! A copy of edits that are not saved yet, for when the window ends with no chance to ask.

use super::wake::say;
use crate::formats::{atomic, extension, names};
use crate::scene::Scene;
use anyhow::Result;
use std::cmp::Reverse;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// The least time between two writes, since dragging a number edits the scene in every frame.
const PAUSE: Duration = Duration::from_millis(200);

/// A file, and what it should hold. With no scene it is removed.
type Order = (PathBuf, Option<Scene>);

/// The default keeps nothing. Dropping it leaves the copy, and says where that is.
#[derive(Default)]
pub struct Backup {
    folder: PathBuf,
    path: Option<PathBuf>,
    writer: Option<(Sender<Order>, JoinHandle<()>)>,
}

impl Backup {
    pub fn new() -> Self {
        let Some(settings) = dirs::config_dir() else { return Self::default() };
        let (sender, orders) = channel();
        let writer = Some((sender, std::thread::spawn(move || serve(&orders))));
        Self { folder: settings.join("sparkfield").join("unsaved"), path: None, writer }
    }

    fn first_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.toml"))
    }

    /// The copies that earlier runs have left, the latest first.
    pub fn earlier(&self) -> Vec<PathBuf> {
        let files = self.writer.iter().flat_map(|_| std::fs::read_dir(&self.folder)).flatten();
        let mut copies = Vec::from_iter(files.flatten().map(|file| file.path()));
        copies.retain(|path| extension(path) == "toml");
        copies
            .sort_by_cached_key(|path| Reverse(path.metadata().and_then(|it| it.modified()).ok()));
        copies
    }

    /// Carries on with a copy that an earlier run left, which goes once it is saved or given up.
    pub fn take_over(&mut self, copy: &Path) {
        self.remove();
        self.path = Some(copy.into());
    }

    pub fn keep(&mut self, name: &str, scene: &Scene) {
        if let Some((sender, _)) = &self.writer {
            let path =
                self.path.take().unwrap_or_else(|| names::unused(&self.first_path(name), ""));
            _ = sender.send((self.path.insert(path).clone(), Some(scene.clone())));
        }
    }

    /// For when the edits have been saved, undone or given up.
    pub fn remove(&mut self) {
        if let Some((path, (sender, _))) = self.path.take().zip(self.writer.as_ref()) {
            _ = sender.send((path, None));
        }
    }

    /// Leaves the copy for good, and gives its path.
    pub fn leave(&mut self) -> Option<PathBuf> {
        self.path.take()
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            _ = thread.join();
        }
        if let Some(path) = self.path.take().filter(|path| path.exists()) {
            say(format_args!("note: your unsaved edits are in {}", path.display()));
        }
    }
}

/// What to tell the user of [`Backup::earlier`].
pub fn note_on(copies: &[PathBuf]) -> Option<String> {
    let path = copies.first()?.display();
    Some(format!(
        "Unsaved edits from an earlier run are in {path}; the gallery (Ctrl+G) recovers them"
    ))
}

fn serve(orders: &Receiver<Order>) {
    let mut has_complained = false;
    while let Ok(first) = orders.recv() {
        let latest: std::collections::BTreeMap<_, _> =
            [first].into_iter().chain(orders.try_iter()).collect();
        for (path, scene) in latest {
            let Some(scene) = scene else {
                _ = std::fs::remove_file(path);
                continue;
            };
            if let Err(error) = write(&path, &scene)
                && !std::mem::replace(&mut has_complained, true)
            {
                say(format_args!("note: there is no copy of your unsaved edits: {error:#}"));
            }
        }
        std::thread::sleep(PAUSE);
    }
}

/// The scene keeps its absolute paths, so that the copy can be moved anywhere.
fn write(path: &Path, scene: &Scene) -> Result<()> {
    std::fs::create_dir_all(names::folder_of(path))?;
    atomic::write(path, |file| Ok(file.write_all(scene.to_toml().as_bytes())?))
}
