//! Writes the lines that `Report` reads.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::report;

static FAULTED: AtomicBool = AtomicBool::new(false);

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = Path::new(&std::env::var_os(report::VARIABLE)?).join(std::process::id().to_string());
    let mut file = File::options().create(true).append(true).open(path).ok()?;
    let words: Vec<_> = std::env::args_os().map(|word| word.display().to_string()).collect();
    writeln!(file, "command {}", words.join(" ").replace('\n', " ")).ok()?;
    Some(file)
});

pub fn record(tag: &str, what: impl Display) {
    if let Some(mut file) = FILE.as_ref() {
        // One write for the whole line, so that threads cannot interleave.
        let _ = file.write_all(format!("{tag} {what}\n").as_bytes());
    }
}

/// The program broke a rule. Gives `status` back, for the call to return.
pub fn violation(status: i32, what: impl Display) -> i32 {
    eprintln!("test-driver: {what}");
    record("violation", what);
    status
}

/// A switch made a call fail. Gives `status` back, for the call to return.
pub fn fault(status: i32, what: impl Display) -> i32 {
    record("fault", format_args!("{what} ({status})"));
    FAULTED.store(true, Ordering::SeqCst);
    status
}

/// Whether a switch has made any call fail.
pub fn any_fault() -> bool {
    FAULTED.load(Ordering::SeqCst)
}
