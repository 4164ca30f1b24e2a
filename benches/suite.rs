//! `cargo bench` runs the program's own benchmark. Arguments pass through, as in
//! `cargo bench -- copy step --quick`.

use std::process::{Command, ExitCode};

fn main() -> std::io::Result<ExitCode> {
    let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let status =
        Command::new(env!("CARGO_BIN_EXE_sparkfield")).arg("bench").args(arguments).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
