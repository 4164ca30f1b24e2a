//! Gravity's tree as a user meets it: which method runs, what it reports, and resuming.

use crate::harness::Sandbox;
use crate::released::sandbox_with;
use std::fs;

const SCENE: &str = "particles = 200\n[model]\nkind = 'gravity'\n";

#[test]
fn auto_takes_the_tree_for_many_bodies_except_in_version_1() {
    let sandbox = Sandbox::new();
    let method = |head: &str, arguments: &str| {
        fs::write(sandbox.path("scene.toml"), format!("{head}\n{SCENE}")).unwrap();
        let outcome =
            sandbox.run(&format!("simulate scene.toml --steps 0 --json {arguments}")).json();
        assert_eq!(outcome["force_error_median"].is_number(), outcome["method"] == "tree");
        outcome["method"].as_str().unwrap().to_owned()
    };
    assert_eq!(method("version = 2", ""), "direct");
    assert_eq!(method("version = 2", "-n 12k"), "tree");
    assert_eq!(method("version = 2", "-n 12k --device cpu"), "direct");
    assert_eq!(method("version = 1", "-n 12k"), "direct");
    assert_eq!(method("", "-n 12k"), "direct");
    assert_eq!(method("Version = 1", "--set model.method=tree"), "tree");
}

#[test]
fn a_version_1_checkpoint_stays_with_all_pairs_when_saved_again() {
    let sandbox = sandbox_with(&["galaxy.spark"]);
    sandbox.run("simulate galaxy.spark --steps 0 -o again.spark --device cpu").ok();
    let again = fs::read(sandbox.path("again.spark")).unwrap();
    assert!(String::from_utf8_lossy(&again).contains(r#"method = \"direct\""#));
}

#[test]
fn a_run_keeps_its_energy_and_resumes_bit_for_bit() {
    let sandbox = Sandbox::new();
    let start = "simulate galaxy -n 3001 --set model.method=tree";
    let outcome = sandbox.run(&format!("{start} --steps 12 -o whole.csv --json")).json();
    let number = |key: &str| outcome[key].as_f64().unwrap();
    assert!(number("energy_drift").abs() < 1e-3, "{outcome}");
    assert!((1e-5..1e-3).contains(&number("force_error_median")), "{outcome}");
    assert!(number("force_error_p99") > number("force_error_median"), "{outcome}");

    // The log measures the energy between the steps, which must not disturb them.
    sandbox.run(&format!("{start} --steps 5 -o part.spark --log log.csv")).ok();
    sandbox.run("simulate part.spark --steps 7 -o resumed.csv").ok();
    let [whole, resumed] =
        ["whole.csv", "resumed.csv"].map(|it| fs::read(sandbox.path(it)).unwrap());
    assert!(whole == resumed);
}

#[test]
fn only_the_window_raises_the_count() {
    let outcome = Sandbox::new().run("simulate collapse --steps 0 --json").json();
    assert_eq!(outcome["particles"], 8000);
}
