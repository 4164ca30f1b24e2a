//! What `doctor` says of each kind of machine.

use super::*;

#[test]
fn it_tries_every_route_on_every_device() {
    let bench =
        Bench::three_devices("gl-sharing,external-memory,gl-device=1,zeros=external,build-error=2");
    let json = bench.run("doctor --json").0.json();
    assert_eq!((&json["gl"]["api"], json["gl"]["version"].is_string()), (&"EGL".into(), true));
    let devices = json["devices"].as_array().unwrap();
    let works =
        |route: &str| Vec::from_iter(devices.iter().map(|it| it["routes"][route]["works"] == true));
    assert_eq!(works("gl-sharing"), [false, true, false]);
    assert_eq!(works("external-memory"), [false; 3]);
    assert_eq!(works("host-copy"), [true; 3]);
    assert_says(&devices[0]["routes"]["external-memory"]["reason"], &["another device"]);
    assert_says(&devices[1]["routes"]["external-memory"]["reason"], &["as zeros"]);
    assert_says(&devices[2]["kernels"]["reason"], &["out of order"]);
    assert_eq!((&devices[1]["index"], &devices[1]["platform"]), (&1.into(), &json["platforms"][0]));

    let (app, _) = bench.fountain("");
    let chosen = &json["chosen"];
    assert_eq!(
        [&chosen["device"], &chosen["index"], &chosen["route"]],
        [&app["device"], &app["device_index"], &app["route"]]
    );
}

#[test]
fn its_table_sets_kinds_of_object_against_routes() {
    let text = Bench::new("gl-sharing,refuse-format=RGBA16F:-60").run("doctor").0.ok().stdout;
    let rows: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in [
        "gl-sharing external-memory host-copy",
        "buffer yes - yes",
        "cube map some [1] - yes",
        "route gl-sharing",
    ] {
        assert!(rows.iter().any(|it| it == row), "no {row:?} in\n{text}");
    }
    assert_says(
        &text,
        &["[1] not RGBA16F", "-60", "llvmpipe", "Portable Computing Language", "drives OpenGL"],
    );
}

#[test]
fn it_outlives_a_driver_that_crashes() {
    let bench = Bench::new("gl-sharing,crash=clGetGLContextInfoKHR,crash=clBuildProgram");
    let json = bench.run("doctor --json").0.json();
    let device = &json["devices"][0];
    assert_says(&device["kernels"]["reason"], &["crashed"]);
    assert_says(&device["routes"]["gl-sharing"]["reason"], &["crashed"]);
    assert_eq!(json["chosen"]["device"], CPU_ENGINE);
}

#[test]
fn with_neither_api_it_still_reports_and_advises() {
    let sandbox = Sandbox::new();
    let driver = Driver::new("no-platform")
        .env("SPARKFIELD_SYSROOT", machine(&sandbox, "debian", &["0x8086", "0x10de"]))
        .env("__EGL_VENDOR_LIBRARY_DIRS", sandbox.path("none"));
    let bench = Bench { sandbox, driver };
    let json = bench.run("doctor --json").0.json();
    assert_eq!((&json["gl"], &json["devices"]), (&Value::Null, &Value::Array(Vec::new())));
    assert_eq!(
        (&json["chosen"]["device"], &json["chosen"]["route"]),
        (&CPU_ENGINE.into(), &Value::Null)
    );
    let phrases = [
        "Some Linux",
        "NVIDIA 10de:1234",
        "no OpenCL platform",
        "intel-opencl-icd",
        "nvidia-opencl-icd",
        "libegl1",
    ];
    assert_says(bench.run("doctor").0.ok().stdout, &phrases);
}

#[test]
fn its_report_has_a_benchmark_or_says_why_not() {
    let report = |switches| {
        let bench = Bench::new(switches);
        bench.run("doctor -o report.md").0.ok();
        fs::read_to_string(bench.sandbox.path("report.md")).unwrap()
    };
    let measured = report("gl-sharing");
    let (diagnosis, results) = measured.split_once("## Quick benchmark").unwrap();
    assert_says(diagnosis, &["cube map", "gl-sharing"]);
    assert_says(results, &["GB/s", "handover", "host-copy", "capacity-splat", " particles"]);
    assert!(!results.contains("INVALID"), "{results}");

    // Only the benchmark copies one buffer to another.
    assert_says(report("crash=clEnqueueCopyBuffer"), &["cube map", "no results", "SIGSEGV"]);
}
