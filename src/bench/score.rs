//! The quick score in a machine report.

use anyhow::{Context, Result, bail, ensure};
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Memory's speed, the cost of each route, and the particles that hold 60 frames a second.
pub const ARGUMENTS: &str = "bench --quick copy handover capacity-splat";
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The benchmark's table. It runs in a child process, since the machines that get reported are
/// those whose drivers crash.
pub fn measure() -> Result<String> {
    // Files, since a pipe could fill up and stall the child.
    let (mut table, mut messages) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(ARGUMENTS.split(' ')).stdin(Stdio::null());
    command.stdout(table.try_clone()?).stderr(messages.try_clone()?);
    let mut child = command.spawn().context("the benchmark did not start")?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        _ = child.kill();
        bail!("the benchmark did not end within {} s", TIME_LIMIT.as_secs());
    };
    let (table, messages) = (text(&mut table)?, text(&mut messages)?);
    let last_words = messages.lines().last().unwrap_or_default();
    // A wrong result fails the command, and is marked in its table.
    ensure!(!table.is_empty(), "the benchmark failed ({status}) {last_words}");
    Ok(table)
}

fn text(file: &mut std::fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
