//! What has been made from files lately, so that editing a running scene reads nothing twice.

use anyhow::Result;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// How many values are kept that nothing else is using.
const MOST_UNUSED: usize = 8;

struct Entry<K, T> {
    file: String,
    key: K,
    /// The file's length and time of change when it was read.
    version: Option<(u64, SystemTime)>,
    value: Arc<T>,
}

/// Values that are each made from a file and a key.
pub struct FileCache<K, T>(Mutex<Vec<Entry<K, T>>>);

impl<K: PartialEq, T> FileCache<K, T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The value from before, unless the file has changed. It outlasts a file that has gone.
    pub fn get(&self, file: &str, key: K, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let version = std::fs::metadata(file).and_then(|it| Ok((it.len(), it.modified()?))).ok();
        let is_current = |it: &&Entry<K, T>| {
            it.file == file && it.key == key && (version.is_none() || it.version == version)
        };
        if let Some(known) = entries().iter().rfind(is_current) {
            return Ok(known.value.clone());
        }
        let value = Arc::new(make()?);
        let mut entries = entries();
        let is_unused = |it: &Entry<K, T>| Arc::strong_count(&it.value) == 1;
        if entries.iter().filter(|it| is_unused(it)).count() >= MOST_UNUSED
            && let Some(oldest) = entries.iter().position(is_unused)
        {
            entries.remove(oldest);
        }
        entries.push(Entry { file: file.into(), key, version, value: value.clone() });
        Ok(value)
    }
}
