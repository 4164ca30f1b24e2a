//! The program on drivers that lack things, lie, crash or hang. Each run ends in a right picture
//! or one clear message, breaks none of the test driver's rules, and leaks nothing.

mod devices;
mod doctor;
mod limits;
mod loading;
mod profiles;
mod sharing;
mod sweep;
mod window;

use crate::harness::{Run, Sandbox, lit, psnr};
use image::RgbImage;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use test_driver::{Driver, Process, Report};

/// A small picture of the fountain, with the particles well clear of the ground.
const SMALL: &str =
    "render -n 400 --size 96x64 --frames 6 --set look.brightness=4 -o out.png --json";
const CPU_ENGINE: &str = "built-in CPU engine";
pub const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

/// Runs a command under the test driver, and asserts that it neither panics nor misuses OpenCL.
#[track_caller]
pub fn run_under(driver: &Driver, command: &mut Command) -> (Run, Report) {
    let test_driver::Run { status, stdout, stderr, report } = driver.run(command);
    let run = Run { code: status.code(), stdout, stderr };
    assert!(
        run.code.is_some() && !run.stderr.contains("panicked"),
        "{status} on {driver:?}: {run:#?}"
    );
    assert!(report.is_loaded(), "OpenCL was never reached through the test driver: {run:#?}");
    let alive = &report.main().alive;
    assert!(alive.is_empty(), "{alive:?} leaked on {driver:?}: {run:#?}");
    assert!(report.violations().is_empty(), "{:#?} on {driver:?}: {run:#?}", report.violations());
    (run, report)
}

/// The child processes that tried sharing, as against only loading the drivers.
fn sharing_probes(report: &Report) -> Vec<&Process> {
    let only_lists =
        |call: &String| call.starts_with("clGetPlatform") || call.starts_with("clGetDevice");
    report.children().iter().filter(|child| !child.calls.iter().all(only_lists)).collect()
}

/// A sandbox and a driver.
struct Bench {
    sandbox: Sandbox,
    driver: Driver,
}

impl Bench {
    fn new(switches: &str) -> Self {
        Self::on(Driver::new(switches))
    }

    fn on(driver: Driver) -> Self {
        Self { sandbox: Sandbox::new(), driver }
    }

    /// Three devices, of which the last two have the same name.
    fn three_devices(switches: &str) -> Self {
        Self::on(Driver::new(switches).env("POCL_DEVICES", "basic pthread pthread"))
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> (Run, Report) {
        run_under(&self.driver, &mut self.sandbox.command(arguments))
    }

    /// Renders the small fountain, asserts that the picture is right, and gives the JSON.
    #[track_caller]
    fn fountain(&self, more: &str) -> (Value, Report) {
        let (run, report) = self.run(&format!("{SMALL} {more}"));
        let json = run.json();
        assert_is_fountain(&self.sandbox.picture("out.png"));
        (json, report)
    }

    #[track_caller]
    fn refuses(&self, more: &str, phrases: &[&str]) {
        _ = fs::remove_file(self.sandbox.path("out.png"));
        self.run(&format!("{SMALL} {more}")).0.fails(1, phrases);
        assert!(!self.sandbox.path("out.png").exists());
    }
}

/// Compares a picture of [`SMALL`] with the built-in engine's.
#[track_caller]
fn assert_is_fountain(picture: &RgbImage) {
    static EXPECTED: LazyLock<RgbImage> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("{SMALL} --device cpu")).ok();
        let picture = sandbox.picture("out.png");
        assert!(lit(&picture).0 > 0.02, "the reference is too dark to tell anything");
        picture
    });
    let likeness = psnr(picture, &EXPECTED);
    assert!(likeness > 45.0, "the picture is wrong: {likeness:.1} dB");
}

#[track_caller]
fn assert_says(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
}

/// Why a route was passed over.
#[track_caller]
fn reason<'a>(json: &'a Value, route: &str) -> &'a Value {
    let skipped = json["skipped_routes"].as_array().unwrap().iter().find(|it| it["route"] == route);
    &skipped.unwrap_or_else(|| panic!("{route} was not skipped: {json:#}"))["reason"]
}

/// Writes a file, and the folders above it.
pub fn write(sandbox: &Sandbox, name: &str, text: &str) -> PathBuf {
    let path = sandbox.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// Lays out a distribution with these PCI vendors' GPUs, for `SPARKFIELD_SYSROOT`.
fn machine(sandbox: &Sandbox, distribution: &str, vendors: &[&str]) -> PathBuf {
    write(
        sandbox,
        "root/etc/os-release",
        &format!("ID={distribution}\nPRETTY_NAME=\"Some Linux\"\n"),
    );
    let gpus = vendors.iter().map(|&vendor| ("0x030000", vendor));
    for (slot, (class, vendor)) in gpus.chain([("0x020000", "0x8086")]).enumerate() {
        for (name, value) in [("class", class), ("vendor", vendor), ("device", "0x1234")] {
            write(
                sandbox,
                &format!("root/sys/bus/pci/devices/{slot}/{name}"),
                &format!("{value}\n"),
            );
        }
    }
    sandbox.path("root")
}

/// The built-in scenes' names.
pub fn scenes() -> Vec<String> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/scenes")).unwrap();
    files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().into()).collect()
}

/// The path within `kernels/` and the text of each file there, without comments.
pub fn kernel_files() -> Vec<(String, String)> {
    let root = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels"));
    let (mut paths, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code: Vec<_> = text.lines().filter_map(|line| line.split("//").next()).collect();
        let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
        files.push((name, code.join("\n")));
    }
    files
}
