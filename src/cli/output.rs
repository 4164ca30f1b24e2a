//! Results go to stdout, and everything else to stderr. Neither panics if its reader has gone.

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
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
