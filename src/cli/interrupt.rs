//! Letting long work stop cleanly on Ctrl-C or a polite kill.

use super::output::say;
use anyhow::{Context, Result};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static ASKED: AtomicBool = AtomicBool::new(false);
static WATCHED: AtomicBool = AtomicBool::new(false);

/// While this lives, the first signal only asks to stop. A second one ends the program.
pub struct Interrupt(());

impl Interrupt {
    /// Can be called once in a process.
    pub fn watch() -> Result<Self> {
        WATCHED.store(true, SeqCst);
        #[cfg(unix)]
        let under_nohup = ignore(libc::SIGHUP);
        let handler = || {
            if ASKED.swap(true, SeqCst) || !WATCHED.load(SeqCst) {
                std::process::exit(1);
            }
            say("stopping; press Ctrl-C again to quit without saving");
        };
        ctrlc::set_handler(handler).context("cannot watch for Ctrl-C")?;
        #[cfg(unix)]
        {
            if under_nohup {
                ignore(libc::SIGHUP);
            }
            // Passing a limit on file size is then an error like a full disk, not a crash.
            ignore(libc::SIGXFSZ);
        }
        Ok(Self(()))
    }

    pub fn is_asked(&self) -> bool {
        ASKED.load(SeqCst)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        WATCHED.store(false, SeqCst);
    }
}

/// Ignores a signal, and says whether it was ignored already.
#[cfg(unix)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: `SIG_IGN` runs no code, and both signals used here may be ignored.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
