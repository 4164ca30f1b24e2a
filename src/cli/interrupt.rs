//! Letting long work stop cleanly on Ctrl-C or SIGTERM.

use super::output::say;
use crate::jobs::Control;
use anyhow::{Context, Result};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static WATCHED: AtomicBool = AtomicBool::new(false);

/// While this lives, the first signal only asks to stop. A second one ends the program.
pub struct Interrupt(Control);

impl Interrupt {
    /// Can be called once in a process.
    pub fn watch() -> Result<Self> {
        WATCHED.store(true, SeqCst);
        #[cfg(unix)]
        let under_nohup = ignore(libc::SIGHUP);
        let control = Control::default();
        let cancelled = control.clone();
        let handler = move || {
            if cancelled.check().is_err() || !WATCHED.load(SeqCst) {
                std::process::exit(1);
            }
            cancelled.cancel();
            say("stopping; press Ctrl-C again to quit without saving");
        };
        ctrlc::set_handler(handler).context("cannot watch for Ctrl-C")?;
        #[cfg(unix)]
        if under_nohup {
            ignore(libc::SIGHUP);
        }
        Ok(Self(control))
    }

    /// For slow work that the first signal should cancel.
    pub fn control(&self) -> &Control {
        &self.0
    }

    pub fn is_asked(&self) -> bool {
        self.0.check().is_err()
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        WATCHED.store(false, SeqCst);
    }
}

/// Makes passing a limit on file size an error like a full disk, and not a crash.
pub fn survive_size_limit() {
    #[cfg(unix)]
    ignore(libc::SIGXFSZ);
}

/// Ignores a signal, and says whether it was ignored already.
#[cfg(unix)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: `SIG_IGN` runs no code, and both signals used here may be ignored.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
