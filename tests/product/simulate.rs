//! `simulate`: series, checkpoints, and runs that are cut short.

use crate::harness::{Run, Sandbox};
use std::fs;

const SMALL: &str = "fountain -n 50 --device cpu";
/// The scenes that the built-in engine cannot run.
const NEED_OPENCL: [&str; 6] = ["splash", "pour", "waves", "title", "rain", "rockets"];

fn bytes(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    fs::read(sandbox.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

#[track_caller]
fn assert_same(sandbox: &Sandbox, a: &str, b: &str, what: &str) {
    assert!(bytes(sandbox, a) == bytes(sandbox, b), "{what}: {a} and {b} differ");
}

/// Compares whole checkpoints, and so every bit of the state, of every built-in scene.
fn resumes_exactly(device: &str, other: &str) {
    let sandbox = Sandbox::new();
    for scene in sandbox.run("scenes --json").json()["scenes"].as_array().unwrap() {
        let name = scene["name"].as_str().unwrap();
        let run = |arguments: &str| sandbox.run(&format!("simulate {arguments} --device {device}"));
        let simulate = |arguments: &str| run(arguments).ok();
        let needs_opencl = NEED_OPENCL.contains(&name);
        if needs_opencl && device == "cpu" {
            run(&format!("{name} -n 211 --steps 1")).fails(1, &["OpenCL"]);
            continue;
        }
        simulate(&format!("{name} -n 211 --steps 200 --every 100 -o whole%d.spark"));
        simulate("whole100.spark --steps 100 -o resumed.spark");
        assert_same(&sandbox, "whole200.spark", "resumed.spark", name);
        // Saving on the way must not disturb a run either.
        simulate(&format!("{name} -n 211 --steps 200 -o unbroken.spark"));
        assert_same(&sandbox, "unbroken.spark", "resumed.spark", name);

        // Positions only: where velocity follows from position, each device works it out anew.
        let positions = |device| {
            sandbox
                .run(&format!(
                    "simulate whole100.spark --steps 0 --layer 0 -o a.csv --device {device}"
                ))
                .ok();
            let table = String::from_utf8(bytes(&sandbox, "a.csv")).unwrap();
            table.lines().flat_map(|row| row.split(',').take(3)).collect::<Vec<_>>().join(",")
        };
        assert!(
            needs_opencl || positions(device) == positions(other),
            "{name} differs on device {other}"
        );
    }
}

#[test]
fn every_scene_resumes_exactly_on_the_built_in_engine() {
    resumes_exactly("cpu", "0");
}

#[test]
fn every_scene_resumes_exactly_on_opencl() {
    resumes_exactly("0", "cpu");
}

#[test]
fn a_file_with_its_own_time_and_origin_resumes_exactly() {
    let sandbox = Sandbox::new();
    let header = "ply\nformat ascii 1.0\ncomment Sparkfield time 0.7\nelement vertex 2\n\
                  property double x\nproperty double y\nproperty float mass\nend_header\n";
    fs::write(sandbox.path("pair"), format!("{header}5000000.125 0 1\n5000001.5 1 2\n")).unwrap();
    sandbox.run("simulate pair --steps 200 -o unbroken.csv --device cpu").ok();
    sandbox.run("simulate pair --steps 100 -o half.spark --device cpu").ok();
    // A checkpoint stands alone.
    fs::remove_file(sandbox.path("pair")).unwrap();
    sandbox.run("simulate half.spark --steps 100 -o resumed.csv --device cpu").ok();
    assert_same(&sandbox, "unbroken.csv", "resumed.csv", "pair");
}

#[test]
fn a_version_1_checkpoint_still_opens() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("old"), include_bytes!("fixtures/version-1.spark")).unwrap();
    // Two unit masses, a unit apart, ten steps into a circular orbit.
    let outcome = sandbox.run("simulate old --steps 10 --device cpu --json").json();
    assert_eq!((&outcome["model"], &outcome["steps"]), (&"gravity".into(), &20.into()));
    for (key, expected) in
        [("time", 0.02), ("mass", 2.0), ("kinetic_energy", 0.5), ("potential_energy", -1.0)]
    {
        assert!((outcome[key].as_f64().unwrap() - expected).abs() < 1e-5, "{key} in {outcome}");
    }
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let sandbox = Sandbox::new();
    let mut damaged = include_bytes!("fixtures/version-1.spark").to_vec();
    *damaged.iter_mut().nth_back(9).unwrap() ^= 1;
    fs::write(sandbox.path("bad.spark"), damaged).unwrap();
    sandbox.run("simulate bad.spark --steps 1").fails(1, &["bad.spark", "checksum"]);
}

#[test]
fn a_series_is_numbered_by_step() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&format!("simulate {SMALL} --steps 5 --every 2 -o s%02d.csv")).ok();
    assert_eq!(run.stderr, "wrote s05.csv\n", "a pipe gets no progress bar");
    sandbox.run(&format!("simulate {SMALL} --steps 4 --every 4 -o plain.csv")).ok();
    assert_same(&sandbox, "s04.csv", "plain_000004.csv", "step 4");
    let written: Vec<_> =
        (0..9).filter(|step| sandbox.path(&format!("s0{step}.csv")).exists()).collect();
    assert_eq!(written, [2, 4, 5]);
}

#[test]
fn a_resumed_run_adds_to_its_pvd() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("simulate {SMALL} --steps 6 --every 2 -o run.pvd")).ok();
    let whole = String::from_utf8(bytes(&sandbox, "run.pvd")).unwrap();
    assert!(
        whole.matches("<DataSet").count() == 3 && whole.contains("\"run_000006.vtp\""),
        "{whole}"
    );
    sandbox.run(&format!("simulate {SMALL} --steps 3 -o half.spark")).ok();
    sandbox.run("simulate half.spark --device cpu --steps 3 --every 2 -o run_%06d.vtp").ok();
    assert_eq!(bytes(&sandbox, "run.pvd"), whole.as_bytes());
}

#[test]
fn a_bad_output_is_refused_before_the_work() {
    let sandbox = Sandbox::new();
    let endless = |rest| sandbox.run(&format!("simulate {SMALL} --steps 9000000000000 {rest}"));
    endless("-o a.xlsx").fails(1, &[".csv", ".spark"]);
    endless("-o missing/a.pvd").fails(1, &["missing"]);
    assert_eq!(endless("--every 2").code, Some(2));
}

#[cfg(unix)]
pub mod signals {
    use super::*;
    use std::process::{Command, Stdio};
    use std::time::{Duration, Instant};

    /// Sends `signal` to a run once it has written `sign`.
    pub fn signalled(sandbox: &Sandbox, arguments: &str, sign: &str, signal: i32) -> Run {
        let mut command = sandbox.command(arguments);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(120);
        while !sandbox.path(sign).exists() && Instant::now() < deadline {
            if child.try_wait().unwrap().is_some() {
                return child.wait_with_output().unwrap().into();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        child.wait_with_output().unwrap().into()
    }

    #[test]
    fn ctrl_c_leaves_a_checkpoint_that_resumes_exactly() {
        for device in ["cpu", "0"] {
            let sandbox = Sandbox::new();
            let scene = format!("fountain -n 50 --device {device}");
            let endless = format!("simulate {scene} --steps 9000000000 --every 100 -o it's%d.ply");
            let run = signalled(&sandbox, &endless, "it's100.ply", libc::SIGINT);
            let saved = run
                .stderr
                .split(' ')
                .find(|word| word.ends_with(".spark"))
                .expect(&run.stderr)
                .to_owned();
            let outcome = sandbox
                .run(&format!("simulate {saved} --device {device} --steps 3 -o a.ply --json"))
                .json();
            let steps = outcome["steps"].as_u64().unwrap();
            let rest = format!(r"--steps {} -o 'it'\''s%d.ply' --every 100", 9_000_000_003 - steps);
            run.fails(1, &["interrupted", &rest]);
            sandbox.run(&format!("simulate {scene} --steps {steps} -o b.ply")).ok();
            assert_same(&sandbox, "a.ply", "b.ply", device);
        }
    }

    #[test]
    fn a_kill_among_saves_leaves_a_whole_checkpoint() {
        let sandbox = Sandbox::new();
        let saving = "simulate fountain -n 100k --device cpu --steps 9000000 --every 1 -o a.spark";
        assert_eq!(signalled(&sandbox, saving, "a.spark", libc::SIGKILL).code, None);
        let outcome = sandbox.run("simulate a.spark --steps 0 --device cpu --json").json();
        assert_eq!(outcome["particles"], 100_000);
    }

    #[test]
    fn a_save_that_runs_out_of_room_leaves_the_old_file() {
        let sandbox = Sandbox::new();
        let names = ["a.spark", "a.csv", "a.ply", "a.tipsy", "a.vtp"];
        for name in names {
            fs::write(sandbox.path(name), "old").unwrap();
            let mut command = Command::new("sh");
            command.args([
                "-c",
                "ulimit -f 16; exec \"$@\"",
                "-",
                env!("CARGO_BIN_EXE_sparkfield"),
            ]);
            command.args(["simulate", "fountain", "--device", "cpu", "--steps", "1", "-o", name]);
            Run::of(command.current_dir(sandbox.path(""))).fails(1, &["cannot write", name]);
            assert_eq!(bytes(&sandbox, name), b"old");
        }
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), names.len());
    }
}
