//! A start from Windows Explorer, where nobody reads the console.
//!
//! The program is a console program, so that a terminal waits for it and shows its output. Explorer
//! therefore gives it a console window of its own, which would vanish along with any error in it.

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};
use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
    SetStdHandle,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MB_SETFOREGROUND, MessageBoxW};

/// Whether errors would go to a console that was made for this process alone. A shell shares its
/// console, and a program that wants the errors redirects them.
pub fn has_own_console() -> bool {
    let mut processes = [0; 2];
    // SAFETY: the call is told the array's length.
    io::stderr().is_terminal() && unsafe { GetConsoleProcessList(processes.as_mut_ptr(), 2) } == 1
}

/// Closes the console and runs `program`. Its error, or its panic, is shown in a dialog.
pub fn without_console(program: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    static PANIC: Mutex<Option<String>> = Mutex::new(None);
    let first_panic = || PANIC.lock().unwrap_or_else(PoisonError::into_inner);

    close_console();
    // The hook shows nothing itself: a dialog runs the message loop, which may be what panicked.
    panic::set_hook(Box::new(move |info| _ = first_panic().get_or_insert(info.to_string())));
    let outcome = panic::catch_unwind(AssertUnwindSafe(program)).unwrap_or_else(|_| {
        let message = first_panic().take().unwrap_or_default();
        anyhow::bail!("Sparkfield has a bug; please report it. It {message}")
    });
    outcome.inspect_err(|error| show_error(&format!("{error:#}")))
}

fn close_console() {
    let streams = [
        (STD_INPUT_HANDLE, io::stdin().is_terminal()),
        (STD_OUTPUT_HANDLE, io::stdout().is_terminal()),
        (STD_ERROR_HANDLE, io::stderr().is_terminal()),
    ];
    // The console's handles will be closed, and a file that is opened later may get their numbers.
    for (stream, _) in streams.into_iter().filter(|&(_, is_console)| is_console) {
        // SAFETY: null stands for no stream, and the standard library then discards the output.
        unsafe { SetStdHandle(stream, null_mut()) };
    }
    // SAFETY: nothing refers to the console any more.
    unsafe { FreeConsole() };
}

/// Shows a dialog, and waits until it is closed.
pub fn show_error(message: &str) {
    let wide = |text: &str| text.encode_utf16().chain([0]).collect::<Vec<_>>();
    let (message, title) = (wide(message), wide("Sparkfield error"));
    // SAFETY: both strings end in a zero, and a dialog needs no owner.
    unsafe {
        MessageBoxW(null_mut(), message.as_ptr(), title.as_ptr(), MB_ICONERROR | MB_SETFOREGROUND)
    };
}
