//! What the layer saw. Each process appends lines to a file of its own as things happen, so
//! a crash loses nothing and a test can look while the program runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The variable that names the folder for the files.
pub(crate) const VARIABLE: &str = "TEST_DRIVER_REPORT";

/// One kernel launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The kernel's name.
    pub kernel: String,
    /// The file that it is in, by the `#line` directive before it. Empty if there is none.
    pub file: String,
    /// The product of the global work sizes.
    pub items: u64,
}

/// What one process did through OpenCL.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// The process id.
    pub pid: u32,
    /// Its arguments, joined by spaces.
    pub command: String,
    /// Every call in order: `fail-call=N` fails `calls[N - 1]`.
    pub calls: Vec<String>,
    /// Every kernel launch in order.
    pub launches: Vec<Launch>,
    /// Each broken rule.
    pub violations: Vec<String>,
    /// Each time that a switch made a call fail.
    pub faults: Vec<String>,
    /// Bytes that the program read, wrote or mapped. The layer's own copies are not counted.
    pub host_bytes: u64,
    /// Objects not yet released, by kind: `context`, `queue`, `memory`, `program`, `kernel`,
    /// `event` and `sampler`. A kind with none has no entry.
    pub alive: BTreeMap<String, u64>,
    /// The most objects of each kind that were alive at once.
    pub peak: BTreeMap<String, u64>,
}

impl Process {
    /// What the calling process has done so far.
    ///
    /// # Panics
    /// If it was not started by a [`Driver`](crate::Driver), or has made no OpenCL call.
    pub fn current() -> Self {
        let folder = std::env::var_os(VARIABLE).expect("this process is not under the test driver");
        let report = Report::read(Path::new(&folder), std::process::id());
        report.main.expect("the OpenCL loader has not loaded the test driver")
    }

    /// How often the function of this name was called.
    pub fn count(&self, call: &str) -> usize {
        self.calls.iter().filter(|name| *name == call).count()
    }

    fn parse(pid: u32, text: &str) -> Self {
        let mut process = Self { pid, ..Self::default() };
        for (tag, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            match tag {
                "command" => process.command = rest.to_owned(),
                "call" => process.calls.push(rest.to_owned()),
                "violation" => process.violations.push(rest.to_owned()),
                "fault" => process.faults.push(rest.to_owned()),
                "host-bytes" => process.host_bytes += rest.parse().unwrap_or(0),
                "launch" => {
                    let mut words = rest.splitn(3, ' ').map(str::to_owned);
                    let [kernel, items, file] = [(); 3].map(|()| words.next().unwrap_or_default());
                    process.launches.push(Launch {
                        kernel,
                        file,
                        items: items.parse().unwrap_or(0),
                    });
                }
                "created" => {
                    let alive = process.alive.entry(rest.to_owned()).or_default();
                    *alive += 1;
                    let peak = process.peak.entry(rest.to_owned()).or_default();
                    *peak = (*peak).max(*alive);
                }
                "destroyed" => *process.alive.entry(rest.to_owned()).or_insert(1) -= 1,
                _ => {}
            }
        }
        process.alive.retain(|_, count| *count > 0);
        process
    }
}

/// What a program and its children did through OpenCL.
#[derive(Clone, Debug, Default)]
pub struct Report {
    main: Option<Process>,
    children: Vec<Process>,
}

impl Report {
    pub(crate) fn read(folder: &Path, main_pid: u32) -> Self {
        let mut report = Self::default();
        for file in fs::read_dir(folder).expect("the report folder is gone").flatten() {
            let Ok(pid) = file.file_name().to_string_lossy().parse() else { continue };
            let text = fs::read_to_string(file.path()).expect("a report cannot be read");
            let process = Process::parse(pid, &text);
            if pid == main_pid {
                report.main = Some(process);
            } else {
                report.children.push(process);
            }
        }
        report.children.sort_by_key(|child| child.pid);
        report
    }

    /// Whether the layer ran in the process that the test started.
    pub fn is_loaded(&self) -> bool {
        self.main.is_some()
    }

    /// The process that the test started.
    ///
    /// # Panics
    /// If the layer never ran in it: the loader ignores a layer that it cannot load.
    pub fn main(&self) -> &Process {
        self.main.as_ref().expect(
            "the test driver was never loaded: install ocl-icd-libopencl1 2.3 or newer and \
             pocl-opencl-icd",
        )
    }

    /// The other processes that used OpenCL.
    pub fn children(&self) -> &[Process] {
        &self.children
    }

    /// The rules broken by any of the processes.
    pub fn violations(&self) -> Vec<&str> {
        let processes = self.main.iter().chain(&self.children);
        processes.flat_map(|process| &process.violations).map(String::as_str).collect()
    }

    /// Asserts that no process broke a rule, and that the main one released all that it made.
    #[track_caller]
    pub fn assert_clean(&self) {
        let (violations, alive) = (self.violations(), &self.main().alive);
        assert!(violations.is_empty(), "the test driver's rules were broken: {violations:#?}");
        assert!(alive.is_empty(), "OpenCL objects were never released: {alive:?}");
    }
}
