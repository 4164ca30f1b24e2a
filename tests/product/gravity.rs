//! Files with masses: their units, their own values, and what is guessed for them.

use crate::harness::{Run, Sandbox};
use serde_json::Value;
use std::fs;

const AU: f64 = 149_597_870_700.0;
const SOLAR_SI: &str = include_str!("fixtures/cases/solar_si.csv");
const SUN_NEPTUNE: &str = include_str!("fixtures/cases/sun_neptune.csv");

fn sandbox_with(table: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("in.csv"), table).unwrap();
    sandbox
}

fn simulate(sandbox: &Sandbox, arguments: &str) -> (Value, String) {
    let Run { stdout, stderr, .. } = sandbox.run(&format!("simulate {arguments} --json")).ok();
    (serde_json::from_str(&stdout).unwrap(), stderr)
}

/// The G, softening and step that a file opens with, and the notes.
fn opened(sandbox: &Sandbox, arguments: &str) -> ([f64; 3], String) {
    let (outcome, notes) = simulate(sandbox, &format!("{arguments} --steps 0 --device cpu"));
    (["g", "softening", "dt"].map(|key| outcome[key].as_f64().unwrap()), notes)
}

fn position(sandbox: &Sandbox, body: usize) -> glam::DVec3 {
    let text = fs::read_to_string(sandbox.path("out.csv")).unwrap();
    let cells = text.lines().nth(1 + body).unwrap().split(',').take(3);
    glam::DVec3::from_slice(&Vec::from_iter(cells.map(|cell| cell.parse().unwrap())))
}

/// A crowd of equal masses, as a table with no values of its own.
fn crowd() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("simulate galaxy -n 300 --steps 0 --device cpu -o in.csv").ok();
    sandbox
}

#[test]
fn a_shorter_step_never_spoils_an_orbit() {
    let sandbox = sandbox_with(SUN_NEPTUNE);
    for (dt, device) in [("1e-3", "0"), ("1e-3", "cpu"), ("1e-5", "cpu"), ("1e-6", "cpu")] {
        simulate(&sandbox, &format!("in.csv --until 1 --set dt={dt} --device {device} -o out.csv"));
        let got = position(&sandbox, 1);
        assert!(got.distance([20.38674, 22.00865, 0.0].into()) < 1e-4, "{got} at {dt} on {device}");
    }
}

#[test]
fn the_solar_system_in_si_units_needs_no_flags() {
    let sandbox = sandbox_with(SOLAR_SI);
    for device in ["cpu", "0"] {
        let arguments = format!("in.csv --until 31557600 --device {device} -o out.csv");
        let (outcome, notes) = simulate(&sandbox, &arguments);
        let distance = position(&sandbox, 3).distance(position(&sandbox, 0)) / AU;
        assert!((distance - 1.01).abs() < 0.003, "Earth is {distance} AU from the Sun");
        assert!(outcome["g"] == 6.6743e-11 && outcome["softening"] == 0.0, "{outcome}");
        assert!(outcome["energy_drift"].as_f64().unwrap().abs() < 1e-5, "{outcome}");
        for note in
            ["G = 6.6743e-11, with time in s", "guessed model.softening=0.0, dt=", "no place for G"]
        {
            assert!(notes.contains(note), "{notes}");
        }
    }
}

#[test]
fn a_scene_takes_its_files_g_unless_it_gives_one() {
    let sandbox = sandbox_with(SOLAR_SI);
    let flat = "file = 'in.csv'\n[model]\nkind = 'gravity'\n";
    let layered =
        "[[layers]]\nname = 'a'\n[[layers]]\nname = 'b'\nfile = 'in.csv'\nmodel.kind = 'gravity'\n";
    for (scene, set, g, note) in [
        (flat.to_owned(), "", 6.6743e-11, "from the file: model.g=6.6743e-11"),
        (format!("{flat}G = 1"), "", 1.0, "not the file's 6.6743e-11"),
        (flat.into(), "--set model.g=1", 1.0, "not the file's"),
        (layered.into(), "", 6.6743e-11, "from the file"),
        (layered.into(), "--set layers.b.model.g=2", 2.0, "not the file's"),
    ] {
        fs::write(sandbox.path("scene.toml"), &scene).unwrap();
        let (values, notes) = opened(&sandbox, &format!("scene.toml {set}"));
        assert!(values[0] == g && notes.contains(note), "{scene} {set}: {values:?}, {notes}");
    }
}

#[test]
fn every_guess_is_reported_and_nothing_else() {
    let sandbox = crowd();
    let ([g, softening, dt], notes) = opened(&sandbox, "in.csv");
    let guesses = format!("guessed model.g={g:?}, model.softening={softening:?}, dt={dt:?};");
    assert!(softening > 0.0 && notes.contains(&guesses), "{notes}");

    // The step follows the G that is used.
    let ([_, _, shorter], notes) =
        opened(&sandbox, "in.csv --set model.g=100 --set Model.Softening=1");
    assert!((shorter / dt - 0.1).abs() < 1e-6 && notes.contains("guessed dt="), "{notes}");
    let given = "in.csv --set model.g=2 --set model.softening=1 --set dt=1";
    assert_eq!(opened(&sandbox, given), ([2.0, 1.0, 1.0], String::new()));
    assert_eq!(simulate(&sandbox, "in.csv --set model.kind=cloud --steps 0 --device cpu").1, "");
}

#[test]
fn a_star_with_many_small_bodies_gets_no_softening() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate solar-system -n 300 --steps 0 --device cpu -o in.csv").ok();
    let ([_, softening, dt], _) = opened(&sandbox, "in.csv --set model.g=39.476926");
    // Mercury passes the Sun at 0.307 AU, in 0.027 years.
    assert_eq!((softening, dt), (0.0, 3e-4));
}

#[test]
fn the_guessed_step_resolves_an_eccentric_orbit() {
    // An eccentricity of 0.96, from the far end of the ellipse. The period is 2.29.
    let sandbox = sandbox_with("x,y,vx,vy,mass\n0,0,0,0,1\n1,0,0,0.2,1e-6\n");
    let (outcome, notes) = simulate(&sandbox, "in.csv --until 2.3 --device cpu");
    assert!(outcome["energy_drift"].as_f64().unwrap().abs() < 1e-4, "{outcome} {notes}");
}

#[test]
fn our_own_files_open_with_the_values_of_their_run() {
    let sandbox = crowd();
    let run = "in.csv --set model.g=3 --set model.softening=0.125 --set dt=0.007 --device cpu";
    simulate(&sandbox, &format!("{run} --steps 2 -o a.ply"));
    let (values, notes) = opened(&sandbox, "a.ply");
    assert!(values == [3.0, 0.125, 0.007] && !notes.contains("guessed"), "{values:?}, {notes}");

    let (_, written) = simulate(&sandbox, &format!("{run} --steps 2 -o a.tipsy"));
    assert!(written.contains("--set model.g=3.0"), "{written}");
    let (values, notes) = opened(&sandbox, "a.tipsy");
    assert!(
        values[1] == 0.125 && notes.contains("from the file: model.softening=0.125"),
        "{notes}"
    );
}

#[test]
fn tipsys_own_softening_is_used() {
    let sandbox = sandbox_with("x,y,mass,eps\n0,0,1,0.25\n1,0,1,0.5\n0,1,1,2\n");
    simulate(&sandbox, "in.csv --steps 0 --device cpu -o a.tipsy");
    let (values, notes) = opened(&sandbox, "a.tipsy");
    assert!(values[1] == 0.5 && notes.contains("runs from 0.25 to 2.0"), "{values:?}, {notes}");
    assert_eq!(opened(&sandbox, "a.tipsy --set model.softening=0").0[1], 0.0);
}

#[test]
fn a_checkpoint_keeps_what_rounding_left_out() {
    let sandbox = sandbox_with(SUN_NEPTUNE);
    for device in ["cpu", "0"] {
        let run = |arguments: &str| simulate(&sandbox, &format!("{arguments} --device {device}"));
        run("in.csv --set dt=1e-6 --steps 60 -o whole.spark");
        run("in.csv --set dt=1e-6 --steps 23 -o parts.spark");
        run("parts.spark --steps 37 -o parts.spark");
        let [whole, parts] =
            ["whole.spark", "parts.spark"].map(|it| fs::read(sandbox.path(it)).unwrap());
        assert!(whole == parts, "on device {device}");
    }
}
