//! The benchmark's outputs. No test here judges a speed.

use crate::harness::{Run, Sandbox};
use serde_json::Value;

fn names(run: &Value) -> Vec<&str> {
    run["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_run_is_checked_saved_and_set_beside_another() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.run("bench copy step handover --quick --json -o run.json -o report.html").json();
    assert_eq!(names(&run), ["copy", "step", "handover"]);
    assert_eq!((&run["format"], &run["workload"]), (&1.into(), &1.into()));
    for (result, unit) in run["results"].as_array().unwrap().iter().zip(["GB/s", "GB/s", "ms"]) {
        assert_eq!((&result["valid"], &result["unit"]), (&true.into(), &unit.into()), "{result}");
        assert!(
            result["value"].as_f64().unwrap() > 0.0
                && result["samples_ms"].as_array().unwrap().len() >= 3
        );
    }
    assert_eq!(run["ratios"][0]["what"], "step at 2.09M / copy");
    assert_eq!(run["skipped"][0]["name"], "handover on gl-sharing");

    let page = std::fs::read_to_string(sandbox.path("report.html")).unwrap();
    assert!(page.contains("<td>handover") && !page.contains("http") && !page.contains("<script"));
    let first = sandbox.text("run.json");
    let table = sandbox.run("bench copy --quick --compare run.json -o run.json").ok().stdout;
    assert!(sandbox.text("run-original.json") == first && sandbox.text("run.json") != first);
    assert!(
        table.contains("run.json (")
            && ["noise", "better", "worse"].iter().any(|it| table.contains(it))
    );
}

#[test]
fn the_building_blocks_are_timed_by_kernel() {
    let run = Sandbox::new().run("bench sort --quick --json --device 0").json();
    assert_eq!(names(&run), ["scan", "reduce", "sort", "sort"]);
    assert!(run["results"].as_array().unwrap().iter().all(|it| it["valid"] == true), "{run}");
    assert!(run["results"][3]["details"]["sort_scatter ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn frames_are_timed_through_both_renderers() {
    let run =
        Sandbox::new().run("bench frame-points frame-splat --quick --json --device cpu").json();
    for (name, renderer) in [("frame-points", "points"), ("frame-splat", "splat")] {
        let result = run["results"]
            .as_array()
            .unwrap()
            .iter()
            .find(|result| result["name"] == name)
            .unwrap();
        assert_eq!(
            (&result["renderer"], &result["valid"]),
            (&renderer.into(), &true.into()),
            "{result}"
        );
    }
}

#[test]
fn a_first_version_run_opens_but_other_work_is_not_compared() {
    let sandbox = Sandbox::new();
    let saved = include_str!("fixtures/bench-1.json");
    let compare = |text: &str| {
        std::fs::write(sandbox.path("old.json"), text).unwrap();
        sandbox.run("bench copy --quick --device cpu --compare old.json --json")
    };
    let windows_style = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    assert_eq!(compare(&windows_style).json()["comparisons"][0]["name"], "copy");
    compare(&saved.replace("\"workload\": 1", "\"workload\": 0")).fails(1, &["cannot be compared"]);
    compare(&saved.replace("\"format\": 1", "\"format\": 2")).fails(1, &["update Sparkfield"]);
    compare("{}").fails(1, &["not a saved run"]);
}

#[test]
fn without_opengl_the_frames_are_left_out_with_the_reason() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("bench copy frame-splat --quick --json --device cpu");
    let run = Run::of(command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "none")).json();
    assert_eq!(names(&run), ["copy"]);
    assert!(run["skipped"][0]["reason"].as_str().unwrap().contains("OpenGL"), "{run}");
}

#[test]
fn bad_usage_is_refused_before_anything_is_timed() {
    let sandbox = Sandbox::new();
    sandbox.run("bench capacity-spalt").fails(2, &["did you mean `capacity-splat`"]);
    sandbox.run("bench -o run.txt").fails(1, &[".json or .html"]);
    sandbox.run("bench -o missing/run.json").fails(1, &["missing"]);
}
