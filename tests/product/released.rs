//! Files that 46ac195 wrote still open whole, and still mean the same.
//!
//! `NAME.spark` is a checkpoint at step 20, and `NAME.csv` its state five steps later on
//! `--device cpu`. `NAME.toml` is the scene that it was started from. `cloud.spark` is a survey
//! far from the origin, with masses and colours, that was pushed in the window and still swings.

use crate::harness::{Sandbox, psnr};
use crate::window::{SETTINGS, remember};
use crate::xvfb::Xvfb;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The built-in scenes of 46ac195.
pub const SCENES: [&str; 10] = [
    "fountain",
    "fireworks",
    "curl",
    "lorenz",
    "galaxy",
    "cluster",
    "dam-break",
    "grains",
    "flock",
    "smoke",
];
/// Room for another order of rounding, as a fraction of a column's range.
const TOLERANCE: f64 = 1e-4;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/fixtures/46ac195").join(name)
}

/// A sandbox that holds these fixtures, without their folders.
pub fn sandbox_with(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        fs::copy(fixture(name), sandbox.path(name.rsplit('/').next().unwrap())).unwrap();
    }
    sandbox
}

fn columns(path: &Path) -> BTreeMap<String, Vec<f64>> {
    let text = fs::read_to_string(path).unwrap();
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    let column = |index: usize| rows[1..].iter().map(|row| row[index].parse().unwrap()).collect();
    rows[0].iter().enumerate().map(|(index, name)| (name.to_string(), column(index))).collect()
}

/// Compares `out.csv` with a recorded table, row by row. It may have more columns.
pub fn compare(sandbox: &Sandbox, recorded: &str) -> Result<(), String> {
    let written = columns(&sandbox.path("out.csv"));
    for (name, expected) in columns(&fixture(recorded)) {
        let got = written.get(&name).ok_or(format!("{recorded}: there is no column {name}"))?;
        if got.len() != expected.len() {
            return Err(format!("{recorded}: {} rows, not {}", got.len(), expected.len()));
        }
        let least = expected.iter().copied().fold(f64::INFINITY, f64::min);
        let most = expected.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // The range, so that a far origin hides no error; a constant column goes by its value.
        let allowed = TOLERANCE * (most - least).max(most.abs().clamp(1e-3, 1.0));
        for (row, (got, expected)) in got.iter().zip(expected).enumerate() {
            if !got.is_finite() || (got - expected).abs() > allowed {
                return Err(format!(
                    "{recorded}: {name} of particle {row} is {got}, not {expected}"
                ));
            }
        }
    }
    Ok(())
}

fn checkpoints() -> impl Iterator<Item = (&'static str, Sandbox)> {
    let names = SCENES.into_iter().chain(["cloud"]);
    names.map(|name| (name, sandbox_with(&[&format!("{name}.spark")])))
}

#[test]
fn each_checkpoint_carries_on_to_its_recorded_state() {
    for (name, sandbox) in checkpoints() {
        let bytes = fs::read(fixture(&format!("{name}.spark"))).unwrap();
        let saved_time = f64::from_le_bytes(bytes[40..48].try_into().unwrap());
        for device in ["cpu", "0"] {
            let arguments = format!("{name}.spark --steps 5 --device {device} -o out.csv --json");
            let outcome = sandbox.run(&format!("simulate {arguments}")).json();
            assert_eq!(compare(&sandbox, &format!("{name}.csv")), Ok(()), "on device {device}");
            assert!(outcome["steps"] == 25 && outcome["particles"] == 120, "{outcome}");
            let time = outcome["time"].as_f64().unwrap();
            assert!((time / saved_time - 1.25).abs() < 1e-6, "{name} went on to the time {time}");
        }
    }
}

#[test]
fn a_checkpoint_loses_nothing_by_being_saved_again() {
    for (name, sandbox) in checkpoints() {
        sandbox.run(&format!("simulate {name}.spark --steps 2 --device cpu -o new.spark")).ok();
        sandbox.run("simulate new.spark --steps 3 --device cpu -o out.csv").ok();
        assert_eq!(compare(&sandbox, &format!("{name}.csv")), Ok(()));
    }
}

#[test]
fn a_state_that_is_one_step_short_does_not_pass() {
    for (name, sandbox) in checkpoints() {
        sandbox.run(&format!("simulate {name}.spark --steps 4 --device cpu -o out.csv")).ok();
        assert!(compare(&sandbox, &format!("{name}.csv")).is_err(), "{name}");
    }
}

#[test]
fn each_scene_file_runs_to_the_same_state_as_its_checkpoint() {
    for name in SCENES {
        let sandbox = sandbox_with(&[&format!("{name}.toml")]);
        sandbox
            .run(&format!("simulate {name}.toml -n 120 --steps 25 --device cpu -o out.csv"))
            .ok();
        assert_eq!(compare(&sandbox, &format!("{name}.csv")), Ok(()));
    }
}

#[test]
fn a_checkpoint_keeps_the_look_and_camera_of_its_scene() {
    for name in SCENES {
        let sandbox = sandbox_with(&[&format!("{name}.spark"), &format!("{name}.toml")]);
        let steps = "-n 120 --steps 20 --device cpu";
        sandbox.run(&format!("simulate {name}.toml {steps} -o new.spark")).ok();
        let [old, new] = [name, "new"].map(|stem| {
            let grid = "--set look.smoke_grid=16";
            let picture = "--frames 1 --size 96x64 --device cpu -o out.png";
            sandbox.run(&format!("render {stem}.spark {grid} {picture}")).ok();
            sandbox.picture("out.png")
        });
        assert!(psnr(&old, &new) > 50.0, "{name}");
    }
}

#[test]
fn each_exported_table_opens_with_all_of_its_columns() {
    for name in SCENES.into_iter().chain(["cloud"]) {
        let table = format!("{name}.csv");
        let sandbox = sandbox_with(&[&table]);
        sandbox.run(&format!("simulate {table} --steps 0 --device cpu -o out.csv")).ok();
        assert_eq!(compare(&sandbox, &table), Ok(()));
    }
}

#[test]
fn the_window_keeps_its_settings() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let released = fs::read_to_string(fixture("settings.toml")).unwrap();
    remember(&sandbox, &released);
    let mut window = xvfb.open(sandbox.command("--device cpu -n 100 --size 320x240"));
    // A change has the file written again, from what the program made of it.
    window.keys("space ctrl+equal");
    window.titled("paused");
    window.idle();
    let run = window.quit().ok();
    assert!(!run.stderr.contains("settings"), "{run:#?}");
    let kept: toml::Table = fs::read_to_string(sandbox.path(SETTINGS)).unwrap().parse().unwrap();
    assert_eq!(kept["zoom"].as_integer(), Some(110));
    for (key, value) in released.parse::<toml::Table>().unwrap() {
        assert!(key == "zoom" || key == "version" || kept[&key] == value, "{key} in {kept}");
    }
}

#[test]
fn a_saved_benchmark_run_is_compared_with_a_new_one() {
    let sandbox = sandbox_with(&["bench.json"]);
    let saved: Value = serde_json::from_slice(&fs::read(fixture("bench.json")).unwrap()).unwrap();
    let run = sandbox.run("bench copy --quick --device cpu --compare bench.json --json").json();
    assert_eq!(run["comparisons"][0]["name"], "copy");
    assert_eq!(run["comparisons"][0]["saved_value"], saved["results"][0]["value"]);
}
