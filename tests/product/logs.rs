//! `simulate --until` and `--log`, and what a run says about its own accuracy.

use crate::harness::Sandbox;
use std::fs;

/// Two unit masses on a circle, whose centre is at y = 2 and moves along x.
const PAIR: &str = "x,y,z,vx,vy,vz,mass\n-1,2,0,0.25,-0.5,0,1\n1,2,0,0.25,0.5,0,1\n";
const EXACT: &str = "--set model.softening=0 --device cpu";

fn sandbox_with(table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("in.csv"), table).unwrap();
    sandbox
}

fn log(sandbox: &Sandbox, name: &str) -> (String, Vec<Vec<f64>>) {
    let text = fs::read_to_string(sandbox.path(name)).unwrap();
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    (text.lines().next().unwrap().into(), text.lines().skip(1).map(row).collect())
}

#[test]
fn until_runs_to_a_time_from_any_start() {
    let sandbox = sandbox_with(PAIR);
    let run = |arguments: &str| sandbox.run(&format!("simulate {arguments} {EXACT} --json")).ok();
    let first = run("in.csv --set dt=0.1 --until 0.3 -o a.spark");
    assert!(!first.stderr.contains("ends at"), "{first:#?}");
    assert_eq!(first.json()["steps"], 3);
    assert_eq!(run("a.spark --until 1").json()["steps"], 10);
    assert_eq!(run("a.spark --until 0.3").json()["steps"], 3);
    assert_eq!(run("in.csv --set dt=0.3333333 --until 1").json()["steps"], 3);

    let past = run("in.csv --set dt=0.3 --until 1");
    assert!(past.stderr.contains("ends at 1.2") && past.stderr.contains("dt=0.25"), "{past:#?}");
    assert_eq!(past.json()["steps"], 4);

    sandbox.run("simulate a.spark --until 0.1 --device cpu").fails(2, &["already at", "0.3"]);
    sandbox.run("simulate in.csv --until 1e300 --device cpu").fails(2, &["too many steps"]);
    sandbox.run("simulate in.csv --until nan").fails(2, &["simulated time"]);
    assert_eq!(sandbox.run("simulate in.csv --until 1 --steps 1").code, Some(2));
    assert_eq!(sandbox.run("simulate in.csv").code, Some(2));
}

#[test]
fn the_log_holds_the_energies_and_momenta_of_every_step() {
    let sandbox = sandbox_with(PAIR);
    let command = format!("simulate in.csv --set dt=0.01 {EXACT} --until 1 --log log.csv --json");
    let outcome = sandbox.run(&command).json();
    let (header, rows) = log(&sandbox, "log.csv");
    assert_eq!(header, "step,time,kinetic_energy,potential_energy,px,py,pz,lx,ly,lz");
    assert_eq!(rows.len(), 101);
    for (step, row) in (0..).map(f64::from).zip(&rows) {
        // The spin gives lz = 1, and the centre's motion takes 2 × 0.5 from it.
        let expected = [step, 0.01 * step, 0.3125, -0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0];
        assert!(row.iter().zip(expected).all(|(got, it)| (got - it).abs() < 1e-5), "{row:?}");
    }
    assert_eq!(outcome["kinetic_energy"], rows[100][2]);
    assert_eq!((&outcome["dt"], &outcome["softening"]), (&0.01.into(), &0.0.into()));
}

#[test]
fn angular_momentum_is_about_the_files_own_origin() {
    let sandbox = sandbox_with("x,y,z,vx,vy,vz,mass\n5000000,0,1,0,2,0,1\n5000001,0,1,0,0,3,2\n");
    let outcome = sandbox.run("simulate in.csv --steps 0 --device cpu --json").json();
    assert_eq!(outcome["angular_momentum"], serde_json::json!([-2.0, -30_000_006.0, 1e7]));
}

#[test]
fn a_resumed_run_adds_to_its_log() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| sandbox.run(&format!("simulate {arguments} --device cpu")).ok();
    run("fountain -n 50 --steps 7 --every 2 --log whole.csv");
    let (header, rows) = log(&sandbox, "whole.csv");
    assert_eq!(header, "step,time,kinetic_energy,px,py,pz,lx,ly,lz");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), [0.0, 2.0, 4.0, 6.0, 7.0]);
    run("fountain -n 50 --steps 4 --every 2 --log parts.csv -o a.spark");
    for _ in 0..2 {
        run("a.spark --steps 3 --every 2 --log parts.csv");
        assert_eq!(log(&sandbox, "parts.csv").1, rows);
    }
}

#[test]
fn a_log_never_replaces_the_runs_other_files() {
    let sandbox = sandbox_with(PAIR);
    sandbox.run("simulate in.csv --steps 1 --log ./in.csv").fails(1, &["another name"]);
    sandbox.run("simulate in.csv --steps 1 --log a.csv -o a.csv").fails(1, &["another name"]);
    sandbox.run("simulate in.csv --steps 1 --log missing/a.csv").fails(1, &["missing"]);
    assert_eq!(fs::read_to_string(sandbox.path("in.csv")).unwrap(), PAIR);
}

#[test]
fn a_drift_in_energy_gets_a_warning() {
    let run = |table| {
        let command = format!("simulate in.csv --steps 2000 --set dt=0.001 {EXACT} --json");
        sandbox_with(table).run(&command).ok()
    };
    let close = run("x,y,z,vx,vy,vz,mass\n-0.5,0,0,0,0,0,1\n0.5,0,0,0,0.001,0,1\n");
    assert!(close.stderr.contains("warning: the energy has drifted by"), "{close:#?}");
    assert!(close.json()["energy_drift"].as_f64().unwrap() > 1.0);
    let calm = run(PAIR);
    assert!(!calm.stderr.contains("warning"), "{calm:#?}");
    assert!(calm.json()["energy_drift"].as_f64().unwrap().abs() < 1e-5);
}

#[test]
fn render_reports_the_solvers_facts() {
    let command = "render cluster -n 50 --set model.softening=0.25 --frames 1 --size 32x32 \
                   -o a.png --device cpu --json";
    let report = Sandbox::new().run(command).json();
    assert!(report["softening"] == 0.25 && report["layers"][0]["softening"] == 0.25, "{report}");
}
