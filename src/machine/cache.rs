//! Files in the user's cache folder.

use crate::formats::atomic;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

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

/// Gives PoCL a temporary cache if its own cannot be written. It would otherwise list no device,
/// fail to build kernels or end the program, and not say why. The folder lasts as long as the
/// value, which comes with a note for the user.
///
/// # Safety
/// It may set an environment variable, so no other thread may be running.
pub unsafe fn replace_if_unusable() -> Option<(Option<TempDir>, String)> {
    const VARIABLE: &str = "POCL_CACHE_DIR";
    let chosen = std::env::var_os(VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
    let setting = if chosen.is_some() { VARIABLE } else { "XDG_CACHE_HOME" };
    let folder = chosen.or_else(|| dirs::cache_dir().filter(|_| cfg!(target_os = "linux")))?;
    let problem = problem_with(&folder)?;
    let spare = tempfile::tempdir().ok().filter(|spare| problem_with(spare.path()).is_none());
    if let Some(spare) = &spare {
        // SAFETY: the caller has no other thread that could read the environment.
        unsafe { std::env::set_var(VARIABLE, spare.path()) };
    }
    let effect =
        if spare.is_some() { "kernels are recompiled at each start" } else { "OpenCL may fail" };
    let folder = folder.display();
    Some((
        spare,
        format!("the cache folder {folder} {problem}, so {effect}; fix that, or set {setting}"),
    ))
}

/// Tries to write as much as a small kernel takes.
fn problem_with(folder: &Path) -> Option<String> {
    const BYTES: usize = 1 << 20;
    let file = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    let error = file.and_then(|mut file| file.write_all(&vec![0; BYTES])).err()?;
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Some("is on a full disk".into()),
        // A limit on the size of files holds in any other folder too.
        ErrorKind::FileTooLarge => None,
        _ => Some(format!("cannot be written ({error})")),
    }
}
