//! Keeps standard output for results. Some drivers print there, which would corrupt `--json`.

use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

/// The real standard output, once descriptor 1 has been pointed at standard error.
static RESULTS: OnceLock<File> = OnceLock::new();

/// From now on, all that is printed other than through [`write_all`] goes to standard error.
pub fn reserve() {
    #[cfg(unix)]
    if let Ok(real) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()
        && RESULTS.set(real.into()).is_ok()
    {
        // SAFETY: descriptor 1 stays open, and is only made to refer to another file.
        unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    }
}

/// Writes to the standard output that the program was started with.
pub fn write_all(bytes: &[u8]) -> io::Result<()> {
    match RESULTS.get() {
        Some(mut results) => results.write_all(bytes),
        None => io::stdout().write_all(bytes),
    }
}
