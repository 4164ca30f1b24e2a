//! The benchmark in a process of its own, where a driver's crash takes nothing else with it.

use super::progress::Progress;
use super::record::Run;
use crate::machine::Options;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// For a machine report: memory's speed, the cost of each route, and the splat's capacity.
pub const QUICK_ARGUMENTS: &str = "bench --quick copy handover capacity-splat";
const QUICK_LIMIT: Duration = Duration::from_secs(120);

/// A benchmark that is running. Dropping it stops it.
pub struct Process {
    child: Child,
    /// Files, since a pipe could fill up and stall the child.
    output: File,
    messages: File,
}

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        // The child only appends, so reading meanwhile does not move what it writes.
        let file = || {
            let named = tempfile::Builder::new().append(true).tempfile();
            named.map(|it| it.into_file()).context("cannot write to the temporary folder")
        };
        let (output, messages) = (file()?, file()?);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(messages.try_clone()?);
        #[cfg(windows)]
        let child = crate::subprocess::spawn(command);
        // In this process group, Ctrl-C stops it too.
        #[cfg(not(windows))]
        let child = command.spawn();
        Ok(Self { child: child.context("the benchmark did not start")?, output, messages })
    }

    /// Starts the score, on the device and route of these options.
    pub fn score(options: &Options) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["bench", super::score::NAME, "--json"]);
        command.args(options.device.iter().map(|device| format!("--device={device}")));
        command.args(options.route.iter().map(|route| format!("--route={route}")));
        Self::start(&mut command)
    }

    pub fn progress(&self) -> Option<Progress> {
        text(&self.messages).lines().rev().find_map(Progress::parse)
    }

    /// The run of [`Process::score`], once that has ended.
    pub fn try_run(&mut self) -> Result<Option<Run>> {
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        serde_json::from_str(&self.printed(status)?)
            .context("the benchmark's result cannot be read")
    }

    /// A wrong result fails the command, but is marked in what it prints.
    fn printed(&self, status: ExitStatus) -> Result<String> {
        let (output, messages) = (text(&self.output), text(&self.messages));
        let last_words = messages.lines().last().unwrap_or_default();
        ensure!(!output.is_empty(), "the benchmark failed ({status}) {last_words}");
        Ok(output)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        // A process that is stuck inside a driver may outlast even that.
        _ = self.child.wait_timeout(Duration::from_secs(1));
    }
}

/// The tables that [`QUICK_ARGUMENTS`] print.
pub fn quick_tables() -> Result<String> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut process = Process::start(command.args(QUICK_ARGUMENTS.split(' ')))?;
    match process.child.wait_timeout(QUICK_LIMIT)? {
        Some(status) => process.printed(status),
        None => bail!("the benchmark did not end within {} s", QUICK_LIMIT.as_secs()),
    }
}

fn text(mut file: &File) -> String {
    let mut bytes = Vec::new();
    _ = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
