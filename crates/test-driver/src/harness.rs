//! Starts programs and tests under the layer.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, thread};

use tempfile::TempDir;
use wait_timeout::ChildExt;

use crate::report::{self, Report};
use crate::switches::{self, Switches};

/// Tells a re-run test which of its drivers it is under.
const RERUN: &str = "TEST_DRIVER_RERUN";

/// Long enough for a loaded two-core machine to compile kernels; past it, a run has hung.
const TIME_LIMIT: Duration = Duration::from_secs(240);

/// The machine's OpenCL drivers, seen through the layer with a set of switches.
#[derive(Debug)]
pub struct Driver {
    switches: String,
    variables: Vec<(OsString, OsString)>,
    reports: TempDir,
}

/// A finished program.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// What it did through OpenCL.
    pub report: Report,
}

impl Driver {
    /// A driver with comma-separated `switches`, such as `"gl-sharing,texture-error=-60"`.
    ///
    /// # Panics
    /// On a switch that does not exist.
    #[track_caller]
    pub fn new(switches: &str) -> Self {
        if let Err(problem) = switches.parse::<Switches>() {
            panic!("{problem}");
        }
        Self { switches: switches.to_owned(), variables: Vec::new(), reports: folder() }
    }

    /// Sets another variable for the program, such as `POCL_DEVICES`.
    #[must_use]
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Puts `command` under the layer, for a test that starts it itself. See [`Self::report`].
    pub fn apply<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command
            .env("OPENCL_LAYERS", library())
            .env(switches::VARIABLE, &self.switches)
            .env(report::VARIABLE, self.reports.path())
            .envs(self.variables.iter().map(|(name, value)| (name, value)))
    }

    /// What the commands given to [`Self::apply`] have done so far, with `pid` as the main one.
    pub fn report(&self, pid: u32) -> Report {
        Report::read(self.reports.path(), pid)
    }

    /// Runs `command` under the layer to its end.
    ///
    /// # Panics
    /// If it cannot start, or hangs.
    #[track_caller]
    pub fn run(&self, command: &mut Command) -> Run {
        // Files, since a pipe would stay open in any child that the program leaves behind.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("no temporary file"));
        let share = |file: &File| file.try_clone().expect("out of file descriptors");
        let reports = folder();
        self.apply(command).env(report::VARIABLE, reports.path());
        command.stdin(Stdio::null()).stdout(share(&stdout)).stderr(share(&stderr));

        let mut child = command.spawn().expect("the program did not start");
        let status = child.wait_timeout(TIME_LIMIT).expect("waiting for the program failed");
        let Some(status) = status else {
            let _ = child.kill();
            let _ = child.wait();
            panic!("{command:?} hung. It said:\n{}", text(stderr));
        };
        let report = Report::read(reports.path(), child.id());
        Run { status, stdout: text(stdout), stderr: text(stderr), report }
    }

    /// Runs `body` under the layer, and asserts that it broke no rule and leaked nothing.
    ///
    /// The loader reads its layers once, so the calling test is run again in a child process.
    /// A test may do this several times, from different lines or with different switches.
    #[track_caller]
    pub fn test(&self, body: impl FnOnce()) {
        if let Some(report) = self.rerun(body) {
            report.assert_clean();
        }
    }

    /// Like [`Self::test`], but leaves the report to the caller. `None` in the child process.
    #[track_caller]
    pub fn rerun(&self, body: impl FnOnce()) -> Option<Report> {
        let key =
            format!("{} {} {:?}", std::panic::Location::caller(), self.switches, self.names());
        if let Ok(wanted) = env::var(RERUN) {
            if wanted == key {
                body();
                println!("{RERUN} finished");
            }
            return None;
        }
        let thread = thread::current();
        let test = thread.name().expect("call this on the test's own thread");
        let mut command = Command::new(env::current_exe().expect("the test binary has no path"));
        command.args([test, "--exact", "--include-ignored", "--nocapture"]).env(RERUN, key);
        let Run { status, stdout, stderr, report } = self.run(&mut command);
        assert!(
            status.success() && stdout.contains(&format!("{RERUN} finished")),
            "under the test driver with \"{}\": {status}\n{stdout}\n{stderr}",
            self.switches
        );
        Some(report)
    }

    /// The variables' names. Their values may be temporary paths, which differ in the child.
    fn names(&self) -> Vec<&OsString> {
        self.variables.iter().map(|(name, _)| name).collect()
    }
}

fn folder() -> TempDir {
    tempfile::tempdir().expect("no temporary folder")
}

fn text(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("output cannot be read");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The layer, which Cargo builds into the folder that holds the test binaries.
fn library() -> PathBuf {
    let test = env::current_exe().expect("the test binary has no path");
    let library = test.with_file_name("libtest_driver.so");
    assert!(library.exists(), "{} is missing: run cargo build -p test-driver", library.display());
    library
}
