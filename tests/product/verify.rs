//! `sparkfield verify`.

use crate::harness::{Run, Sandbox};
use serde_json::Value;

const WATER: [&str; 4] = ["obstacle", "sloshing", "volume", "rest"];

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// Runs every check, and returns the report.
fn passes_everything(device: &str) -> Value {
    let report = Sandbox::new().run(&format!("verify --json --device {device}")).json();
    for check in report["checks"].as_array().unwrap() {
        let number = |key: &str| check[key].as_f64().unwrap();
        assert!((number("got") - number("expected")).abs() <= number("tolerance"), "{check}");
        assert_eq!(check["passed"], true);
    }
    let suites = "fountain lorenz curl forces figure-eight kepler plummer solar-system grid dam-break tank \
                  collision friction rolling pile beverloo flock reruns";
    for suite in suites.split(' ') {
        assert!(names(&report["checks"]).iter().any(|name| name.starts_with(suite)), "no {suite}");
    }
    report
}

#[test]
fn opencl_passes_everything() {
    let report = passes_everything("0");
    for suite in WATER {
        assert!(names(&report["checks"]).iter().any(|name| name.starts_with(suite)), "no {suite}");
    }
    assert!(names(&report["checks"]).contains(&"blocks: scan, wrong sums"), "{report:#}");
    assert!(
        names(&report["checks"]).contains(&"sharing: host-copy, cube map, wrong bytes"),
        "{report:#}"
    );
}

#[test]
fn the_built_in_engine_passes_everything() {
    assert_eq!(
        names(&passes_everything("cpu")["left_out"]),
        [&["tree"], &WATER[..], &["blocks", "sharing"]].concat()
    );
}

#[test]
fn the_table_shows_the_named_checks_alone() {
    let table = Sandbox::new().run("verify Lorenz --device cpu").ok().stdout;
    let row = table.lines().find(|line| line.starts_with("lorenz: z at t = 1")).unwrap();
    let cells: Vec<_> = row.split_whitespace().rev().take(4).collect();
    assert!(
        matches!(cells[..], ["ok", "2e-4", got, "29.362325"] if got.starts_with("29.362")),
        "{row}"
    );
    assert!(table.ends_with("3 of 3 checks passed.\n"), "{table}");
}

#[test]
fn without_opengl_the_sharing_is_left_out_with_the_reason() {
    let sandbox = Sandbox::new();
    let run = |arguments| {
        Run::of(sandbox.command(arguments).env("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json"))
    };
    let report = run("verify sharing lorenz --json").json();
    assert_eq!((names(&report["checks"]).len(), names(&report["left_out"])), (3, vec!["sharing"]));
    assert!(report["left_out"][0]["reason"].as_str().unwrap().contains("OpenGL"), "{report:#}");
    run("verify --route host-copy").fails(1, &["OpenGL"]);
}

/// PoCL adds these flags to every build, which makes it a driver with a faulty `rsqrt`.
#[test]
fn a_driver_that_computes_wrongly_fails() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("verify forces --json --device 0");
    let run = Run::of(command.env("POCL_EXTRA_BUILD_FLAGS", "-D_cl_rsqrt=_cl_sqrt"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["checks"][0]["passed"], false);
    run.fails(1, &["1 of 1 checks failed"]);
}
