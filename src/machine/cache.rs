//! Files in the user's cache folder.

use crate::formats::atomic;
use anyhow::{Context, Result};
use std::io::Write;
use std::path::PathBuf;

pub fn folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("sparkfield"))
}

/// Replaces a file in the cache.
pub fn keep(name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let folder = folder().context("there is no cache folder")?;
    std::fs::create_dir_all(&folder)?;
    let path = folder.join(name);
    atomic::write(&path, |file| Ok(file.write_all(bytes)?))?;
    Ok(path)
}
