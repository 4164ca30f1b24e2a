//! Notices when a file is saved.

use anyhow::{Context, Result};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};

/// Watches for as long as it is kept.
pub struct Watch {
    _watcher: RecommendedWatcher,
}

impl Watch {
    /// Calls `changed` from another thread, often several times for one save.
    ///
    /// It watches the folder, since many editors save by renaming a new file over the old one.
    pub fn new(file: &Path, changed: impl Fn() + Send + 'static) -> Result<Self> {
        let cannot = || format!("cannot follow changes to {}", file.display());
        let names = names(file).with_context(cannot)?;
        let watched = names.clone();
        let handler = move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            // Reading the file is an event too, and would have it read again for ever.
            let is_write = !matches!(event.kind, EventKind::Access(_));
            if event.need_rescan() || is_write && event.paths.iter().any(|it| watched.contains(it))
            {
                changed();
            }
        };
        let mut watcher = notify::recommended_watcher(handler).with_context(cannot)?;
        for folder in names.iter().filter_map(|name| name.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive).with_context(cannot)?;
        }
        Ok(Self { _watcher: watcher })
    }
}

/// The file's absolute path, and that of its target if it is a link.
fn names(file: &Path) -> std::io::Result<Vec<PathBuf>> {
    let file = std::path::absolute(file)?;
    let mut names = vec![file.canonicalize()?];
    if let (Some(folder), Some(name)) = (file.parent(), file.file_name()) {
        names.push(folder.canonicalize()?.join(name));
    }
    names.dedup();
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    #[test]
    fn every_way_of_saving_is_noticed_and_nothing_else_is() {
        let folder = tempfile::tempdir().unwrap();
        let [file, other] = ["scene.toml", "other"].map(|name| folder.path().join(name));
        fs::write(&file, "0").unwrap();
        let (sender, changes) = channel();
        let _watch = Watch::new(&file, move || sender.send(()).unwrap_or(())).unwrap();
        let quiet = || changes.recv_timeout(Duration::from_millis(100)).is_err();
        let noticed = |how: &str| {
            assert!(changes.recv_timeout(Duration::from_secs(20)).is_ok(), "missed {how}");
            while !quiet() {}
        };

        fs::read(&file).unwrap();
        fs::write(&other, "1").unwrap();
        assert!(quiet(), "reading, or writing another file, counted as a change");
        fs::rename(&other, &file).unwrap();
        noticed("renaming over it");
        fs::write(&file, "2").unwrap();
        noticed("writing in place");
        fs::rename(&file, &other).unwrap();
        noticed("moving it away");
        fs::write(&file, "3").unwrap();
        noticed("writing it anew");
    }
}
