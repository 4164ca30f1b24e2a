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

#[test]
fn every_part_of_the_score_runs_and_is_checked_but_a_quick_run_gives_no_score() {
    let sandbox = Sandbox::new();
    let table = sandbox.run("bench score --quick -o run.json").ok().stdout;
    assert!(table.contains("No score: a quick run"), "{table}");
    let mut run: Value = serde_json::from_str(&sandbox.text("run.json")).unwrap();
    let parts = ["memory", "drawing", "sharing", "gravity", "water"];
    assert_eq!(names(&run), parts.map(|part| format!("score-{part}")));
    assert!(run["score"].is_null() && run["score_version"] == 1);

    run["quick"] = false.into();
    std::fs::write(sandbox.path("full.json"), run.to_string()).unwrap();
    let table = sandbox.run("bench --show full.json").ok().stdout;
    assert!(table.contains("(version 1): higher is better"), "{table}");
}

#[test]
fn without_opencl_there_is_no_score() {
    let run = Sandbox::new().run("bench score --device cpu --json");
    let json: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(json["score"].is_null() && json["skipped"].as_array().unwrap().len() == 5);
    run.fails(1, &["no score", "needs an OpenCL device", "PoCL"]);
}

#[test]
fn released_runs_are_shown_compared_and_converted_with_no_device() {
    let sandbox = Sandbox::new();
    let released = include_str!("fixtures/46ac195/bench.json");
    let mut faster: Value = serde_json::from_str(released).unwrap();
    faster["results"][0]["value"] = (2.0 * faster["results"][0]["value"].as_f64().unwrap()).into();
    std::fs::write(sandbox.path("old.json"), released).unwrap();
    std::fs::write(sandbox.path("new.json"), faster.to_string()).unwrap();
    let show = |arguments: &str| {
        let mut command = sandbox.command(&format!("bench --show {arguments}"));
        let run = Run::of(command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "none")).ok();
        assert!(run.stdout.lines().all(|line| line.chars().count() <= 100), "{}", run.stdout);
        run.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let alone = show("old.json");
    for phrase in ["lower is better", "higher is better", "1.26B particles", "336 µs"] {
        assert!(alone.contains(phrase), "no {phrase:?} in {alone}");
    }
    let both = show("new.json old.json -o both.csv");
    assert!(both.contains("copy 6039 GB/s 3020 GB/s 2.00x better"), "{both}");
    let rows = sandbox.text("both.csv").lines().count();
    assert_eq!(rows, 1 + 2 * faster["results"].as_array().unwrap().len());
    sandbox.run("bench --show missing.json").fails(1, &["missing.json"]);
}
