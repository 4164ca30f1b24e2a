//! The real window, driven by mouse and keys.

use crate::harness::{Sandbox, lit, psnr};
use crate::window::{SETTINGS, clear_part, remember};
use crate::xvfb::{Window, Xvfb};
use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use std::fs;
use std::io::Cursor;
use std::process::Command;
use test_driver::Driver;

/// The program in a 900x400 window. Its pictures and videos go into the sandbox.
pub fn program(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("{arguments} --size 900x400 --json"));
    command.env("HOME", sandbox.path(""));
    command
}

/// Pauses at the start of the simulation.
pub fn rewind(window: &mut Window) {
    window.keys("space r");
    window.titled("paused at step 0)");
}

/// For a step that takes minutes. The first frames take none, so this waits for some hard work.
pub fn pause_in_first_step(window: &mut Window) {
    let before = window.ticks();
    window.until("the step to begin", |window| (window.ticks() > before + 400).then_some(()));
    window.keys("space");
    window.titled("paused at step 0)");
}

/// Types a name into the dialog that the keys open.
pub fn dialog(xvfb: &Xvfb, window: &mut Window, keys: &str, name: &str) {
    window.keys(keys);
    window.idle();
    window.keys("ctrl+a");
    xvfb.xdotool(&format!("type {name}"));
    window.keys("Return");
}

fn save(xvfb: &Xvfb, window: &mut Window, sandbox: &Sandbox, name: &str) -> Vec<u8> {
    dialog(xvfb, window, "ctrl+s", name);
    window.says(&format!("/{name}\n"));
    fs::read(sandbox.path(name)).unwrap()
}

#[test]
fn it_plays_pauses_steps_resets_and_goes_idle() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "-n 3000"));
    let first = clear_part(&xvfb.screen());
    window.until("the particles to move", |_| {
        (psnr(&first, &clear_part(&xvfb.screen())) < 40.0).then_some(())
    });

    rewind(&mut window);
    let start = clear_part(&window.idle());
    window.keys("n n period");
    window.titled("paused at step 3)");
    let stepped = clear_part(&window.idle());
    assert!(lit(&stepped).0 > 0.002 && stepped != start);
    sandbox.run("render -n 3000 --size 900x400 --frames 3 --fps 100 -o 3.png").ok();
    assert!(psnr(&stepped, &clear_part(&sandbox.picture("3.png"))) > 50.0);

    window.keys("s");
    window.says("fountain-001.png");
    assert!(psnr(&sandbox.picture("fountain-001.png"), &sandbox.picture("3.png")) > 50.0);

    // Running, but with nothing of it on the screen.
    window.keys("space");
    window.titled("Fountain - ");
    xvfb.xdotool(&format!("windowmove {} 2000 0", window.id));
    window.idle();
    xvfb.xdotool(&format!("windowmove {} 0 0", window.id));
    window.until("it to wake", |_| (lit(&clear_part(&xvfb.screen())).0 > 0.002).then_some(()));
    window.quit().ok();
}

#[test]
fn the_mouse_orbits_pans_and_zooms_and_the_scene_is_saved_with_that_camera() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "--device cpu -n 3000"));
    rewind(&mut window);
    let home = clear_part(&window.idle());

    window.mouse("mousemove 600 200, mousedown 2, mousemove 690 200, mouseup 2");
    let shift = 590.0 * (lit(&clear_part(&window.idle())).1[0] - lit(&home).1[0]);
    assert!((75.0..105.0).contains(&shift), "a pan of 90 pixels moved the picture by {shift}");
    window.keys("c");
    assert!(clear_part(&window.idle()) == home, "C did not bring the camera back");

    window.mouse("mousemove 600 200, mousedown 1, mousemove 550 250, mouseup 1, click 4");
    window.idle();
    let scene = String::from_utf8(save(&xvfb, &mut window, &sandbox, "mine.toml")).unwrap();
    let camera = &scene.parse::<toml::Table>().unwrap()["camera"];
    let [yaw, pitch, distance] =
        ["yaw", "pitch", "distance"].map(|key| camera[key].as_float().unwrap());
    let fountain = sandbox.run("scenes fountain").ok().stdout.parse::<toml::Table>().unwrap();
    let was = |key: &str| fountain["camera"][key].clone().try_into::<f64>().unwrap();
    assert_eq!([yaw - was("yaw"), pitch - was("pitch")].map(f64::round), [15.0, 15.0]);
    assert!(distance < 0.95 * was("distance"));
    window.quit().ok();
}

#[test]
fn the_overlay_switches_device_keeping_the_particles_and_that_is_remembered() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "-n 3000"));
    rewind(&mut window);
    window.keys("n n");
    window.titled("paused at step 2)");
    let before = clear_part(&window.idle());
    window.click(190, 130);
    window.idle();
    window.click(157, 226);
    assert!(psnr(&before, &clear_part(&window.idle())) > 40.0);
    window.titled("paused at step 2)");

    window.click(235, 104);
    window.idle();
    xvfb.xdotool("type 2.5k");
    window.keys("Return");
    window.titled("paused at step 0)");
    let report = window.quit().json();
    assert!(report["device_index"].is_null() && report["particles"] == 2500, "{report}");
    assert!(fs::read_to_string(sandbox.path(SETTINGS)).unwrap().contains("panel = \"device\""));

    let device =
        |arguments| xvfb.open(program(&sandbox, arguments)).quit().json()["device_index"].as_u64();
    assert_eq!((device("-n 100"), device("-n 100 --device auto")), (None, Some(0)));
}

#[test]
fn the_benchmark_stops_when_cancelled_and_its_crash_leaves_the_window_running() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "panel = \"device\"");
    let mut window = xvfb.open(program(&sandbox, "-n 3000 --render-scale 50"));
    rewind(&mut window);
    let benchmark = |window: &Window| {
        let children = format!("/proc/{0}/task/{0}/children", window.process.0.id());
        let is_score = |pid: &&str| {
            fs::read_to_string(format!("/proc/{pid}/cmdline"))
                .is_ok_and(|it| it.contains("bench\0score"))
        };
        fs::read_to_string(children).unwrap().split_whitespace().find(is_score).map(String::from)
    };
    let start = |window: &mut Window| {
        window.mouse("mousemove 250 259");
        xvfb.xdotool("click 1");
        window.until("the benchmark to start", benchmark)
    };
    start(&mut window);
    window.keys("Escape");
    window.until("the benchmark to stop", |window| benchmark(window).is_none().then_some(()));
    window.idle();

    let kill = format!("kill -KILL {}", start(&mut window));
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    window.says("No score: the benchmark failed");
    window.keys("Escape");
    window.idle();
    window.keys("s");
    window.says("fountain-001.png");
    assert_eq!(sandbox.picture("fountain-001.png").dimensions(), (450, 200));
    window.quit().ok();
    assert!(!fs::read_to_string(sandbox.path(SETTINGS)).unwrap().contains("render_scale = 50"));
}

#[test]
fn the_picture_follows_the_window_and_the_render_scale() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "size = [400, 300]\nrender_scale = 50");
    let mut command = sandbox.command("--device cpu -n 3000 --set look.ground=0");
    command.env("HOME", sandbox.path(""));
    let mut window = xvfb.open(command);
    rewind(&mut window);
    for size in ["1 1", "701 33", "1000 500"] {
        window.mouse(&format!("windowsize {} {size}", window.id));
    }
    let [x, _] = lit(&clear_part(&window.idle())).1;
    assert!((310.0 + 590.0 * x - 500.0).abs() < 15.0, "the fountain is not in the middle: {x}");
    window.keys("s");
    window.says("fountain-001.png");
    assert_eq!(sandbox.picture("fountain-001.png").dimensions(), (500, 250));
    window.quit().ok();
    assert!(fs::read_to_string(sandbox.path(SETTINGS)).unwrap().contains("size = [1000, 500]"));
}

#[test]
fn a_saved_scene_file_is_reloaded_and_a_broken_one_leaves_the_last_running() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let write = |title: &str, key: &str, code: &str| {
        let model =
            format!("[model]\nkind = \"flow\"\nfield = \"code\"\ncode = '''\n\n{code}\n'''");
        let text = format!("title = \"{title}\"\n{key} = 500\n{model}\n");
        fs::write(sandbox.path("next"), text).unwrap();
        fs::rename(sandbox.path("next"), sandbox.path("mine.toml")).unwrap();
    };
    write("One", "particles", "return -p;");
    let mut window = xvfb.open(program(&sandbox, "mine.toml"));
    rewind(&mut window);
    window.keys("n");
    window.titled("One (paused at step 1)");
    let calm = window.idle();

    write("Two", "partciles", "return -p;");
    window.says("line 2: `partciles` is not a key here; did you mean `particles`?");
    assert!(window.idle() != calm, "the error is not in the window");
    write("Three", "particles", "return nonsense;");
    window.says("line 8: `model.code` does not build");
    window.keys("n");
    window.titled("One (paused at step 2)");

    write("Four", "particles", "return -p;");
    window.titled("Four (paused at step 2)");
    window.quit().ok();
}

#[test]
fn files_are_opened_pushed_about_and_exported() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let rows = (0..900).map(|i| format!("{},{},{}\n", i % 10, i / 10 % 10, i / 100));
    fs::write(sandbox.path("cube.csv"), format!("x,y,z\n{}", rows.collect::<String>())).unwrap();
    fs::write(sandbox.path("bad.csv"), "x,y,z\n1,2,3\n4,NaN,6\n").unwrap();
    let mut window = xvfb.open(program(&sandbox, "--device cpu -n 100"));
    rewind(&mut window);
    dialog(&xvfb, &mut window, "ctrl+o", "bad.csv");
    window.says("line 3");
    dialog(&xvfb, &mut window, "ctrl+o", "cube.csv");
    window.titled("cube.csv - ");
    rewind(&mut window);
    let at_rest = save(&xvfb, &mut window, &sandbox, "rest.csv");

    window.keys("n n");
    window.titled("paused at step 2)");
    assert!(save(&xvfb, &mut window, &sandbox, "untouched.csv") == at_rest);
    window.idle();
    window.keys("d");
    window.mouse("mousemove 470 200");
    xvfb.xdotool("mousedown 1");
    for step in [3, 4] {
        window.keys("n");
        window.titled(&format!("paused at step {step})"));
    }
    window.mouse("mouseup 1");
    assert!(save(&xvfb, &mut window, &sandbox, "pushed.csv") != at_rest);

    save(&xvfb, &mut window, &sandbox, "now.spark");
    assert_eq!(window.quit().json()["particles"], 900);
    sandbox.run("simulate now.spark --steps 0 --device cpu -o resumed.csv").ok();
    assert!(
        fs::read(sandbox.path("resumed.csv")).unwrap()
            == fs::read(sandbox.path("pushed.csv")).unwrap()
    );
}

#[test]
fn a_recording_is_finished_on_quitting_and_needs_no_ffmpeg() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "render_scale = 25");
    let mut command = program(&sandbox, "--device cpu -n 3000");
    command.env("PATH", "");
    let mut window = xvfb.open(command);
    window.keys("v");
    window.says("ffmpeg");
    window.titled("(recording)");
    for _ in 0..3 {
        let now = clear_part(&xvfb.screen());
        window.until("another frame", |_| (clear_part(&xvfb.screen()) != now).then_some(()));
    }
    window.quit().ok();
    let gif = GifDecoder::new(Cursor::new(fs::read(sandbox.path("fountain-001.gif")).unwrap()));
    let frames = gif.unwrap().into_frames().collect_frames().unwrap();
    assert!(frames.len() >= 3 && frames[0].buffer() != frames[2].buffer());
    assert_eq!(frames[0].buffer().dimensions(), (225, 100));
}

#[test]
fn a_blow_up_pauses_and_another_scene_can_be_picked() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window =
        xvfb.open(program(&sandbox, "lorenz --device cpu -n 100 --set dt=5 --set speed=5000"));
    window.says("blew up");
    window.titled("paused");
    window.idle();
    window.keys("1");
    window.titled("Fountain - ");
    assert_eq!(window.quit().json()["particles"], 20_000);
}

#[test]
fn the_controls_work_in_the_middle_of_a_step_that_takes_minutes() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "cluster --device cpu -n 1M"));
    pause_in_first_step(&mut window);
    // What is saved is the state from before the step.
    save(&xvfb, &mut window, &sandbox, "early.ply");
    window.keys("space");
    window.titled("Cluster - ");
    window.quit().ok();
}

#[test]
fn the_overlay_switches_routes_within_the_rules_of_sharing() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "panel = \"device\"");
    let driver = Driver::new("gl-sharing");
    let mut command = program(&sandbox, "-n 3000 --route host-copy");
    driver.apply(&mut command);
    let mut window = xvfb.open(command);
    let pid = window.process.0.id();
    rewind(&mut window);
    let copied = clear_part(&window.idle());
    window.click(200, 303);
    window.idle();
    window.click(200, 228);
    assert!(psnr(&copied, &clear_part(&window.idle())) > 50.0);
    assert_eq!(window.quit().json()["route"], "gl-sharing");
    driver.report(pid).assert_clean();
}

#[test]
fn a_switch_that_waits_for_the_step_can_be_cancelled() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "panel = \"device\"");
    let mut window = xvfb.open(program(&sandbox, "cluster --device cpu -n 1M"));
    pause_in_first_step(&mut window);
    window.idle();
    window.mouse("mousemove 157 186");
    xvfb.xdotool("click 1");
    window.says("end of this step");
    window.keys("Escape");
    window.says("Cancelled: Switching");
    assert!(window.quit().json()["device_index"].is_null());
}

#[test]
fn a_long_export_leaves_the_controls_live_and_can_be_cancelled() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "--device cpu -n 40M"));
    window.keys("space");
    window.titled("paused at step");
    dialog(&xvfb, &mut window, "ctrl+s", "large.csv");
    let files = || {
        fs::read_dir(sandbox.path(""))
            .unwrap()
            .filter(|it| it.as_ref().unwrap().path().is_file())
            .count()
    };
    window.until("the export to begin", |_| (files() == 1).then_some(()));
    window.keys("space");
    window.titled("Fountain - ");
    window.keys("Escape");
    window.says("Cancelled: Saving large.csv");
    window.quit().ok();
    assert_eq!(files(), 0);
}

#[test]
fn each_layer_is_saved_to_a_file_of_its_own() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "campfire -n 3000 --set look.smoke_grid=16"));
    rewind(&mut window);
    dialog(&xvfb, &mut window, "ctrl+s", "fire.csv");
    window.says("fire-smoke.csv");
    let report = window.quit().json();
    for layer in report["layers"].as_array().unwrap() {
        let table = fs::read_to_string(
            sandbox.path(&format!("fire-{}.csv", layer["name"].as_str().unwrap())),
        );
        assert_eq!(layer["particles"], table.unwrap().lines().count() - 1);
    }
}
