//! The routes, and drivers that advertise more of them than they deliver.

use super::*;

const BOTH: &str = "gl-sharing,external-memory";

#[test]
fn every_route_gives_the_same_picture_and_only_host_copy_crosses_the_host() {
    let bench = Bench::new(BOTH);
    for renderer in ["points", "splat"] {
        let pictures = ["gl-sharing", "external-memory", "host-copy"].map(|route| {
            let render = |frames: u32| {
                let small = SMALL.replace("--frames 6", &format!("--frames {frames}"));
                let (run, report) =
                    bench.run(&format!("{small} --route {route} --renderer {renderer}"));
                (run.json(), report.main().host_bytes)
            };
            let ((_, short), (json, long)) = (render(2), render(6));
            assert_eq!(json["route"], route);
            // The driver's count and the program's own must agree.
            let frame = if renderer == "points" { 400 * 32 } else { 96 * 64 * 8 };
            let expected = if route == "host-copy" { frame } else { 0 };
            assert_eq!((long - short, &json["host_bytes"]), (4 * expected, &(6 * expected).into()));
            bench.sandbox.picture("out.png")
        });
        assert!(lit(&pictures[0]).0 > 0.02);
        assert!(pictures.iter().all(|picture| *picture == pictures[0]), "with {renderer}");
    }
}

#[test]
fn implicit_synchronisation_and_global_gl_symbols_work() {
    let (json, _) = Bench::new("gl-sharing,gl-event,global-gl").fountain("");
    assert_eq!(json["route"], "gl-sharing");
}

#[test]
fn a_context_that_fails_leads_to_the_next_route() {
    for code in ["-1000", "-34", "-1", "-9999"] {
        let bench = Bench::new(&format!("{BOTH},context-error={code}"));
        let (json, _) = bench.fountain("");
        assert_eq!(json["route"], "external-memory");
        assert_says(reason(&json, "gl-sharing"), &["clCreateContext", code]);
        bench.refuses("--route gl-sharing", &["clCreateContext", code, "--route auto"]);
    }
}

#[test]
fn a_driver_that_crashes_exits_or_hangs_leads_to_the_next_route() {
    for (fault, route, next, message) in [
        ("crash=clGetGLContextInfoKHR", "gl-sharing", "external-memory", "crashed"),
        ("exit=clCreateFromGLBuffer", "gl-sharing", "external-memory", "ended the process"),
        ("crash=clCreateFromGLTexture", "gl-sharing", "external-memory", "SIGSEGV"),
        (
            "context-error=-34,crash=clCreateBufferWithProperties",
            "external-memory",
            "host-copy",
            "crashed",
        ),
    ] {
        let bench = Bench::three_devices(&format!("{BOTH},gl-device=1,{fault}"));
        let (json, _) = bench.fountain("");
        assert_eq!(json["route"], next);
        assert_says(reason(&json, route), &[message]);
        bench.refuses(&format!("--device 1 --route {route}"), &[message]);
    }

    let driver = Driver::new("gl-sharing,hang=clEnqueueAcquireGLObjects");
    let (json, report) = Bench::on(driver.env("SPARKFIELD_PROBE_SECONDS", "1")).fountain("");
    assert_eq!(json["route"], "host-copy");
    assert_says(reason(&json, "gl-sharing"), &["hung"]);
    assert!(!fs::exists(format!("/proc/{}", sharing_probes(&report)[0].pid)).unwrap());
}

#[test]
fn a_verdict_is_remembered_until_the_driver_changes_or_doctor_runs() {
    let sandbox = Sandbox::new();
    let start = |switches: &str| {
        let (run, report) = run_under(&Driver::new(switches), &mut sandbox.command(SMALL));
        (run.json()["route"].as_str().unwrap().to_owned(), sharing_probes(&report).len())
    };
    let (shared, copied) =
        (|probes| ("gl-sharing".into(), probes), |probes| ("host-copy".into(), probes));
    assert_eq!(start(""), copied(0));
    assert_eq!(start("gl-sharing,crash=clCreateFromGLBuffer"), copied(1));
    assert_eq!(start("gl-sharing"), copied(0));
    assert_eq!(start("gl-sharing,driver-version=2"), shared(1));
    assert_eq!(start("gl-sharing,driver-version=2"), shared(0));
    run_under(&Driver::new("gl-sharing"), &mut sandbox.command("doctor")).0.ok();
    assert_eq!(start("gl-sharing"), shared(0));
    write(&sandbox, ".cache/sparkfield/probes.json", "{\"format\": 1, \"verd");
    assert_eq!(start("gl-sharing"), shared(1));
    // A file where the folder should be: nothing can be kept.
    fs::remove_dir_all(sandbox.path(".cache")).unwrap();
    write(&sandbox, ".cache", "");
    assert_eq!(start("gl-sharing"), shared(1));
}

#[test]
fn the_pattern_test_catches_zeros_and_scrambled_data() {
    for (fault, message) in [("zeros", "as zeros"), ("scramble", "scrambled")] {
        let (json, _) = Bench::new(&format!("{BOTH},{fault}")).fountain("");
        assert_eq!(json["route"], "host-copy");
        for route in ["gl-sharing", "external-memory"] {
            assert_says(reason(&json, route), &["test pattern", message]);
        }
    }
}

#[test]
fn sharing_on_glx_only_shows_the_reason_when_headless() {
    let (json, _) = Bench::new("gl-sharing,glx-only").fountain("");
    assert_eq!(json["route"], "host-copy");
    assert_says(reason(&json, "gl-sharing"), &["EGL", "-1000"]);
}

#[test]
fn a_texture_that_does_not_share_takes_another_route_alone() {
    let render = |switches: &str| {
        let bench = Bench::new(switches);
        let json = bench.run(&format!("{SMALL} --filter edges")).0.json();
        let objects = json["objects"].as_array().unwrap().iter();
        let routes = objects.map(|object| object["route"].as_str().unwrap().to_owned());
        assert_eq!(
            (&json["route"], &json["objects"][0]["name"]),
            (&"gl-sharing".into(), &"particles".into())
        );
        (routes.skip(1).collect::<Vec<_>>(), bench.sandbox.picture("out.png"))
    };
    let (_, expected) = render("gl-sharing");
    assert!(lit(&expected).0 > 0.005);
    for (fault, route) in [
        ("refuse-format=RGBA16F", "gl-sharing"),
        ("refuse-format=RGBA8:-39", "host-copy"),
        ("texture-error=-60,external-memory", "external-memory"),
        ("scramble=textures", "host-copy"),
    ] {
        // The filter's two textures are RGBA8.
        let (routes, picture) = render(&format!("gl-sharing,{fault}"));
        assert_eq!(routes, [route; 2], "with {fault}");
        assert!(picture == expected, "with {fault}");
    }
}
