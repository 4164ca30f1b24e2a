//! Tries a driver in a child process, where a crash or a hang does no harm. This is the parent's
//! side; `child` is the other.

use anyhow::{Result, bail};
use ocl_share::{Device, Gl, Route};
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use wait_timeout::ChildExt;

pub use super::child::serve;

/// Holds the [`Job`] of a child.
pub(super) const JOB: &str = "SPARKFIELD_PROBE";
/// Starts each of a child's lines, which drivers may mix with their own.
pub(super) const MARK: &str = "sparkfield-probe ";
/// For opening OpenGL and OpenCL, which the parent has done and survived, and for compiling.
const SLOW_LIMIT: Duration = Duration::from_secs(60);
/// For each step of sharing, unless `SPARKFIELD_PROBE_SECONDS` gives another.
const STEP_LIMIT: Duration = Duration::from_secs(10);

/// Whether this executable calls [`serve`]. One that does not, such as a test, has no children.
pub(super) static CAN_SERVE: AtomicBool = AtomicBool::new(false);

/// A kind of OpenGL context.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Surface {
    Headless,
    Window { egl: bool },
}

impl Surface {
    pub fn of(gl: &Gl) -> Self {
        if gl.has_window() { Self::Window { egl: gl.info().api == "EGL" } } else { Self::Headless }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Task {
    /// Build and run a kernel.
    Kernel,
    /// The same for a kernel that the user has written.
    UserKernel { source: String },
    /// Share a buffer, and then textures: of every format, or only of those that the app uses.
    Share { surface: Surface, route: String, every_format: bool },
}

impl Task {
    pub(super) fn share(surface: Surface, route: Route, every_format: bool) -> Self {
        Self::Share { surface, route: route.to_string(), every_format }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Job {
    /// Load the drivers, and list their devices.
    Load,
    OnDevice {
        index: usize,
        name: String,
        task: Task,
    },
}

/// One thing that a child tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    /// A kind of object, or `kernel`.
    pub kind: String,
    /// A texture's format.
    pub format: Option<String>,
    pub failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Line {
    /// The device and the context are open, so whatever goes wrong now is the task's doing.
    Ready,
    Tried(Tried),
    Done,
}

#[derive(Debug)]
pub(super) enum Ending {
    /// The driver answered every call, if only to refuse.
    Survived,
    /// What the driver did, such as "crashed (signal: 11 (SIGSEGV))".
    Died(String),
    /// Nothing was learnt about the driver.
    Unknown,
}

pub(super) fn run(device: &Device, task: Task) -> (Vec<Tried>, Ending) {
    let limit = if matches!(task, Task::Kernel) { SLOW_LIMIT } else { step_limit() };
    let job = Job::OnDevice { index: device.index, name: device.name.clone(), task };
    watch(&job, None, limit)
}

/// Fails if a kernel that the user has written crashes, hangs or fails its checks on this device.
pub fn user_kernel(device: &Device, source: String) -> Result<()> {
    let (mut tried, ending) = run(device, Task::UserKernel { source });
    match (tried.pop().and_then(|it| it.failure), ending) {
        (Some(failure), _) => bail!(failure),
        (None, Ending::Survived) => Ok(()),
        (None, Ending::Died(how)) => bail!(
            "in a trial run the kernel {how}; look for an index outside the buffer, or a loop that \
             never ends"
        ),
        (None, Ending::Unknown) => bail!(
            "the kernel's trial run could not start; `sparkfield doctor` shows what works here"
        ),
    }
}

/// Loads the drivers that are listed in the folder `vendors`, or else the installed ones.
pub(super) fn load(vendors: Option<&Path>) -> Ending {
    // A driver may have several sleeping GPUs to wake.
    watch(&Job::Load, vendors, 3 * step_limit()).1
}

fn watch(job: &Job, vendors: Option<&Path>, limit: Duration) -> (Vec<Tried>, Ending) {
    let mut tried = Vec::new();
    let Some((mut child, lines)) = spawn(job, vendors) else { return (tried, Ending::Unknown) };
    let mut is_ready = false;
    let ending = loop {
        match lines.recv_timeout(if is_ready { limit } else { SLOW_LIMIT }) {
            Ok(Line::Ready) => is_ready = true,
            Ok(Line::Tried(one)) => tried.push(one),
            Ok(Line::Done) => break Ending::Survived,
            Err(_) if !is_ready => break Ending::Unknown,
            Err(RecvTimeoutError::Timeout) => {
                break Ending::Died(format!("hung (no answer in {} s)", limit.as_secs_f32()));
            }
            Err(RecvTimeoutError::Disconnected) => {
                break child.wait_timeout(limit).ok().flatten().map_or(Ending::Unknown, death);
            }
        }
    };
    _ = child.kill();
    // A process that is stuck inside the kernel's half of a driver may be long in going.
    if let Ok(None) = child.wait_timeout(Duration::from_secs(2)) {
        std::thread::spawn(move || child.wait());
    }
    (tried, ending)
}

fn step_limit() -> Duration {
    let seconds = std::env::var("SPARKFIELD_PROBE_SECONDS").ok().and_then(|it| it.parse().ok());
    let limit = seconds.and_then(|seconds: f32| Duration::try_from_secs_f32(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).map_or(STEP_LIMIT, |limit| limit.min(60 * SLOW_LIMIT))
}

fn spawn(job: &Job, vendors: Option<&Path>) -> Option<(Child, Receiver<Line>)> {
    let program = std::env::current_exe().ok().filter(|_| CAN_SERVE.load(Ordering::Relaxed))?;
    let mut command = Command::new(program);
    command.env(JOB, serde_json::to_string(job).ok()?);
    command.envs(vendors.map(|folder| (super::loading::VENDORS, folder)));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = crate::subprocess::spawn(&mut command).ok()?;
    let output = BufReader::new(child.stdout.take()?);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = output.split(b'\n').map_while(Result::ok);
        let mut ours = lines.filter_map(|line| parse(&String::from_utf8_lossy(&line)));
        ours.try_for_each(|line| sender.send(line)).is_ok()
    });
    Some((child, receiver))
}

fn parse(line: &str) -> Option<Line> {
    serde_json::from_str(line.split_once(MARK)?.1).ok()
}

fn death(status: ExitStatus) -> Ending {
    let what = if status.code().is_some() && cfg!(unix) { "ended the process" } else { "crashed" };
    Ending::Died(format!("{what} ({status})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drivers_own_output_is_ignored() {
        assert!(matches!(parse("no newline heresparkfield-probe \"Done\"\r"), Some(Line::Done)));
        assert!(parse("\"Done\"").is_none());
        assert!(parse("sparkfield-probe \"Do").is_none());
    }
}
