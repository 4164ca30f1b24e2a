//! Results go to stdout, and everything else to stderr. Neither panics if its reader has gone.

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// Prints a result.
pub fn print(text: impl Display) -> Result<()> {
    match crate::machine::stdout::write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Prints a message.
pub fn say(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

pub fn say_notes(notes: &[String]) {
    notes.iter().for_each(|note| say(format_args!("note: {note}")));
}

/// Prints help, or what is wrong with the command line. A bad value takes one line.
pub fn usage(error: &clap::Error) -> ExitCode {
    if error.kind() == ErrorKind::ValueValidation {
        say(error.to_string().lines().next().unwrap_or_default());
    } else {
        _ = error.print();
    }
    ExitCode::from(error.exit_code() as u8)
}

/// A path as one word of a command line, which is not taken for an option.
pub fn shell_word(path: &Path) -> String {
    match path.to_string_lossy() {
        name if name.starts_with('-') => quoted(&format!("./{name}")),
        name => quoted(&name),
    }
}

/// One word for a POSIX shell or PowerShell.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "%+-./:_".contains(c);
    let inner_quote = if cfg!(windows) { "''" } else { r"'\''" };
    if word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', inner_quote))
    }
}
