//! Turns the window system's failures into messages.
//!
//! winit panics when a system library is missing, and when its window is destroyed from outside.

use anyhow::{Result, anyhow};
use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

const ELSEWHERE: &str =
    "`sparkfield render` makes pictures and `sparkfield simulate` numbers without one";

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
    static FAULT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `action`, and turns a panic in the window system's crates into an error. Others propagate.
pub fn contain<T>(action: impl FnOnce() -> T) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let file = info.location().map_or("", |place| place.file());
            if CONTAINING.get()
                && ["winit-0", "xkbcommon-dl-"].iter().any(|name| file.contains(name))
            {
                FAULT.set(Some(info.payload_as_str().unwrap_or_default().into()));
            } else {
                usual(info);
            }
        }));
    });
    let outer = CONTAINING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(action));
    CONTAINING.set(outer);
    outcome.map_err(|panic| match FAULT.take() {
        Some(fault) => explain(&fault),
        None => panic::resume_unwind(panic),
    })
}

/// Unwinds from a callback that cannot return an error to the enclosing [`contain`].
pub fn abandon(reason: &str) -> ! {
    FAULT.set(Some(reason.into()));
    panic::resume_unwind(Box::new(()))
}

fn explain(fault: &str) -> anyhow::Error {
    if fault.contains("libxkbcommon") {
        anyhow!(
            "the window needs libxkbcommon and libxkbcommon-x11; on Debian or Ubuntu install \
             libxkbcommon-x11-0, on Fedora or Arch libxkbcommon-x11"
        )
    } else if fault.contains("Window") || fault.contains("Drawable") {
        destroyed()
    } else {
        anyhow!("the window system failed: {}", fault.lines().next().unwrap_or_default())
    }
}

pub fn destroyed() -> anyhow::Error {
    anyhow!("the window was destroyed by another program")
}

pub fn no_display(error: &dyn Display) -> anyhow::Error {
    let named = ["WAYLAND_DISPLAY", "DISPLAY"].into_iter().find_map(|name| {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty())?;
        Some(format!("{name}={value}"))
    });
    // winit starts its messages with its own file and line.
    let error = error.to_string();
    let cause = error.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": "));
    let cause = cause.map_or(&*error, |(_, cause)| cause);
    match named {
        Some(named) => anyhow!("cannot open a window on {named} ({cause}); {ELSEWHERE}"),
        None => anyhow!("there is no display for a window; {ELSEWHERE}"),
    }
}

pub fn no_opengl(error: &anyhow::Error) -> anyhow::Error {
    anyhow!(
        "{error:#}; `sparkfield render` may still work, and `sparkfield simulate` needs no OpenGL"
    )
}
