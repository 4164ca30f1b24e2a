//! What every call passes through first: it is counted, and may be the one chosen to fail.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::abi::{DEVICE_LOST, Outcome};
use super::{SWITCHES, log};
use crate::switches::Mishap;

static CALLS_MADE: AtomicU64 = AtomicU64::new(0);
static LOST: AtomicBool = AtomicBool::new(false);

pub fn enter(call: &str) -> Outcome {
    log::record("call", call);
    let number = CALLS_MADE.fetch_add(1, SeqCst) + 1;
    if let Some((_, status)) = SWITCHES.fail_call.filter(|&(chosen, _)| chosen == number) {
        return Err(log::fault(status, call));
    }
    if LOST.load(SeqCst) && !call.starts_with("clGet") {
        return Err(DEVICE_LOST);
    }
    let Some((_, mishap)) = SWITCHES.mishaps.iter().find(|(name, _)| name == call) else {
        return Ok(());
    };
    if let Mishap::Error(status) = *mishap {
        return Err(log::fault(status, call));
    }
    log::record("fault", format_args!("{call} ({mishap:?})"));
    match mishap {
        Mishap::Exit => std::process::exit(2),
        Mishap::Hang => loop {
            std::thread::park();
        },
        _ => crash(),
    }
}

/// From now on every call but a query fails.
pub fn lose_device(why: impl std::fmt::Display) -> i32 {
    LOST.store(true, SeqCst);
    log::fault(DEVICE_LOST, why)
}

fn crash() -> ! {
    // SAFETY: these calls take no memory of ours but the limit, which keeps a core file from
    // being written.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
    std::process::abort()
}
