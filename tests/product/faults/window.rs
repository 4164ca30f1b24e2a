//! The faults that need a window: GLX against EGL, a long run, and a sudden end.

use super::*;
use crate::xvfb::{self, Window, Xvfb, wait_for};
use test_driver::Process;

const BRIEF: &str = "-n 400 --size 400x300 --frames 3 --no-vsync --json";

impl Bench {
    fn run_on(&self, xvfb: &Xvfb, arguments: &str) -> (Run, Report) {
        run_under(&self.driver, self.sandbox.command(arguments).env("DISPLAY", &xvfb.display))
    }

    fn open<'a>(&self, xvfb: &'a Xvfb, arguments: &str) -> Window<'a> {
        let mut command = self.sandbox.command(arguments);
        self.driver.apply(&mut command);
        xvfb.open(command)
    }

    fn so_far(&self, window: &Window) -> Process {
        self.driver.report(window.process.0.id()).main().clone()
    }

    /// Waits for the program to end, and asserts that it left nothing behind.
    #[track_caller]
    fn ended(&self, window: Window) -> Run {
        let pid = window.process.0.id();
        let run = window.ended();
        assert!(!run.stderr.contains("panicked"), "{run:#?}");
        self.driver.report(pid).assert_clean();
        run
    }
}

#[test]
fn both_zero_copy_routes_work_on_glx_egl_and_wayland() {
    let (xvfb, bench) = (Xvfb::start(), Bench::new("gl-sharing,external-memory"));
    let folder = bench.sandbox.path("");
    let mut weston = Command::new("weston");
    weston.args(["--backend=headless-backend.so", "--no-config", "--width=1000", "--height=600"]);
    weston
        .arg("--socket=display")
        .env("XDG_RUNTIME_DIR", &folder)
        .stderr(std::process::Stdio::null());
    let _weston = xvfb::Process(weston.spawn().expect("this test needs weston; install it"));
    wait_for(|| folder.join("display").exists().then_some(())).expect("weston did not start");

    let x11 = ("DISPLAY", xvfb.display.as_str());
    for ((variable, display), api) in
        [(x11, ""), (x11, "--egl"), (("WAYLAND_DISPLAY", "display"), "")]
    {
        let pictures = ["gl-sharing", "external-memory"].map(|route| {
            let arguments = format!(
                "-n 400 --size 900x400 --frames 3 --route {route} {api} --screenshot out.png --json"
            );
            let mut command = bench.sandbox.command(&arguments);
            let (run, report) = run_under(
                &bench.driver,
                command.env(variable, display).env("XDG_RUNTIME_DIR", &folder),
            );
            assert_eq!(run.json()["host_bytes"], 0);
            // Each kind of context has a probe of its own, which must get as far as sharing.
            assert!(
                sharing_probes(&report)[0]
                    .calls
                    .iter()
                    .any(|call| call.starts_with("clEnqueueAcquire"))
            );
            crate::window::clear_part(&bench.sandbox.picture("out.png"))
        });
        assert!(lit(&pictures[0]).0 > 0.0005 && pictures[0] == pictures[1], "on {variable} {api}");
    }
}

#[test]
fn sharing_on_one_of_glx_and_egl_shows_the_reason_on_the_other() {
    let xvfb = Xvfb::start();
    for (switch, good, bad, api) in
        [("egl-only", "--egl", "", "GLX"), ("glx-only", "", "--egl", "EGL")]
    {
        let bench = Bench::new(&format!("gl-sharing,{switch}"));
        let json = bench.run_on(&xvfb, &format!("{BRIEF} {good}")).0.json();
        assert_eq!((&json["route"], &json["host_bytes"]), (&"gl-sharing".into(), &0.into()));
        let json = bench.run_on(&xvfb, &format!("{BRIEF} {bad}")).0.json();
        assert_eq!(json["route"], "host-copy");
        assert_says(reason(&json, "gl-sharing"), &[api, "-1000"]);
    }
    let json = Bench::new("gl-sharing,egl-only").run_on(&xvfb, "doctor --json").0.json();
    assert_eq!(
        (&json["gl"]["api"], &json["chosen"]["route"]),
        (&"GLX".into(), &"host-copy".into())
    );
    assert_says(&json["advice"], &["sparkfield --egl"]);
}

#[test]
fn the_probe_uses_the_same_kind_of_context_as_the_window() {
    // Only a GLX context gets as far as the crash.
    let bench = Bench::new("gl-sharing,external-memory,glx-only,crash=clCreateFromGLBuffer");
    assert_says(reason(&bench.fountain("").0, "gl-sharing"), &["EGL"]);
    let json = bench.run_on(&Xvfb::start(), BRIEF).0.json();
    assert_says(reason(&json, "gl-sharing"), &["crashed"]);
    assert_eq!(json["route"], "external-memory");
}

#[test]
fn with_no_display_or_old_opengl_the_other_commands_are_suggested() {
    let (sandbox, others) = (Sandbox::new(), ["sparkfield render", "sparkfield simulate"]);
    sandbox.run(BRIEF).fails(1, &["no display", others[0], others[1]]);
    let mut command = sandbox.command(BRIEF);
    command.env("MESA_GL_VERSION_OVERRIDE", "2.1");
    Xvfb::start().run(command).fails(1, &["3.3", "2.1", others[0], others[1]]);
}

#[test]
fn a_device_that_is_lost_or_a_window_that_is_destroyed_ends_it_cleanly() {
    let xvfb = Xvfb::start();
    let (run, _) = Bench::new("gl-sharing,lose-after=6").run_on(&xvfb, "-n 400 --size 400x300");
    run.fails(1, &["lost", "-9999"]);

    let bench = Bench::new("gl-sharing");
    let window = bench.open(&xvfb, "-n 400 --size 400x300 --no-vsync");
    xvfb.xdotool(&format!("windowclose {}", window.id));
    let run = bench.ended(window);
    // Whether the program or winit notices first decides between these.
    if run.code != Some(0) {
        run.fails(1, &["window"]);
    }
}

#[test]
fn a_scene_that_does_not_fit_is_refused_and_the_running_one_carries_on() {
    let (xvfb, bench) = (Xvfb::start(), Bench::new("gl-sharing,free-memory=2000000"));
    let scene = |count: u32| {
        write(&bench.sandbox, "scene.toml", &format!("version = 1\nparticles = {count}\n"))
    };
    scene(400);
    let mut window = bench.open(&xvfb, "scene.toml --renderer points --size 400x300 --json");
    scene(100_000);
    window.says("no room for 100k particles");
    assert_says(window.stderr(), &["-n 50k"]);
    let before = bench.so_far(&window).launches.len();
    window.until("more steps", |it| (bench.so_far(it).launches.len() > before + 3).then_some(()));
    window.keys("ctrl+q");
    assert_eq!(bench.ended(window).json()["particles"], 400);
}

/// How far the count rises depends on the machine, so only its bounds are checked.
#[test]
fn trying_larger_counts_on_a_gpu_leaks_nothing_and_a_scripted_run_tries_none() {
    let (xvfb, bench) = (Xvfb::start(), Bench::new("gl-sharing,gpu"));
    let scene = "version = 2\nparticles = 400\nmost_particles = 800\n";
    write(&bench.sandbox, "scene.toml", scene);
    let (run, scripted) = bench.run_on(&xvfb, "scene.toml --size 64x48 --frames 1 --json");
    assert_eq!(run.json()["particles"], 400);

    let window = bench.open(&xvfb, "scene.toml --size 400x300 --render-scale 25 --json");
    let shared = |process: &Process| process.count("clCreateFromGLBuffer");
    assert!(shared(&bench.so_far(&window)) > shared(scripted.main()), "there was no trial");
    window.keys("ctrl+q");
    let particles = bench.ended(window).json()["particles"].as_u64().unwrap();
    assert!((400..=800).contains(&particles), "{particles}");
}

/// The open files and the resident memory, in bytes, of a process.
fn resources(window: &Window) -> (usize, u64) {
    let folder = format!("/proc/{}", window.process.0.id());
    let pages = fs::read_to_string(format!("{folder}/statm")).unwrap();
    let resident: u64 = pages.split(' ').nth(1).unwrap().parse().unwrap();
    (fs::read_dir(format!("{folder}/fd")).unwrap().count(), resident * 4096)
}

#[test]
fn a_thousand_resizes_minimisings_and_scene_switches_leak_nothing() {
    const ROUNDS: usize = 333;
    const WARM: usize = 45;
    let (xvfb, bench) = (Xvfb::start(), Bench::new("external-memory"));
    let scene = |kind: &str| {
        let text = format!(
            "version = 1\ntitle = \"{kind}\"\nparticles = 100\n[model]\nkind = \"{kind}\"\n"
        );
        write(&bench.sandbox, "scene.toml", &text);
    };
    scene("emitter");
    let mut window = bench.open(&xvfb, "scene.toml --renderer splat --size 400x300");
    let id = window.id.clone();
    window.keys("h space");
    let mut warm = None;
    for round in 0..=ROUNDS {
        let made = bench.so_far(&window).count("clCreateKernel");
        let (width, height) = (100 + 8 * (round % 2), 80);
        let hide_and_show =
            format!("windowunmap --sync {id} windowmap --sync {id} windowfocus --sync {id}");
        xvfb.xdotool(&format!("windowsize {id} {width} {height} {hide_and_show}"));
        // A reset opens the scene anew just as a switch does, with no wait for the file to settle.
        if round % 8 == 0 {
            let kind = ["gravity", "emitter"][round / 8 % 2];
            scene(kind);
            window.titled(kind);
        } else {
            window.keys("r");
            window.until("a reset", |it| {
                (bench.so_far(it).count("clCreateKernel") > made).then_some(())
            });
        }
        if round == WARM {
            warm = Some((bench.so_far(&window), resources(&window)));
        }
    }
    let ((early, (files, memory)), late) = (warm.unwrap(), bench.so_far(&window));
    let imports = |it: &Process| it.count("clCreateBufferWithProperties");
    assert!(
        imports(&late) - imports(&early) >= ROUNDS - WARM,
        "the image was not made anew each time"
    );
    for (kind, peak) in &late.peak {
        assert!(
            *peak <= early.peak[kind] + 8,
            "{kind} objects grew: {:?} to {:?}",
            early.peak,
            late.peak
        );
    }
    // One picture left behind in each round would come to 20 MB.
    let (files_now, memory_now) = resources(&window);
    assert!(files_now <= files + 4, "open files grew from {files} to {files_now}");
    assert!(memory_now < memory + 12_000_000, "memory grew from {memory} to {memory_now}");
    window.keys("ctrl+q");
    bench.ended(window).ok();
}
