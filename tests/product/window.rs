//! The window's start and end: its flags, the displays it meets, and what it remembers.

use crate::harness::{Run, Sandbox, lit, psnr};
use crate::xvfb::{Process, Xvfb, wait_for};
use image::RgbImage;
use image::imageops::crop_imm;
use std::fs;
use std::process::{Command, Stdio};
use test_driver::Driver;

pub const SETTINGS: &str = ".config/sparkfield/window.toml";

/// The part of a 900x400 window that the overlay leaves clear.
pub fn clear_part(window: &RgbImage) -> RgbImage {
    crop_imm(window, 310, 0, 590, 340).to_image()
}

pub fn remember(sandbox: &Sandbox, settings: &str) {
    fs::create_dir_all(sandbox.path(".config/sparkfield")).unwrap();
    fs::write(sandbox.path(SETTINGS), settings).unwrap();
}

/// The right edge of the card's first row, in a picture that holds nothing else.
fn card_width(picture: &RgbImage, scale: u32) -> u32 {
    let bright =
        picture.enumerate_pixels().filter(|(_, y, pixel)| *y < 52 * scale && pixel[0] > 120);
    bright.map(|(x, ..)| x).max().unwrap_or(0)
}

#[test]
fn a_scripted_window_shows_what_render_does_under_the_overlay() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "render_scale = 25\ndevice = \"cpu\"");
    let scene = "-n 3000 --size 900x400 --frames 4";
    let rendered = sandbox.run(&format!("render {scene} --fps 100 -o render.png --json")).json();
    for api in ["", "--egl"] {
        let arguments = format!("{scene} {api} --no-vsync --screenshot window.png --json");
        let report = xvfb.run(sandbox.command(&arguments)).json();
        for key in ["device", "route", "renderer", "particles", "frames", "objects", "gl_renderer"]
        {
            assert_eq!(report[key], rendered[key], "{key} with {api:?}");
        }
        assert!(report["skipped_routes"][0]["reason"].is_string());
        let [median, p99] = ["median", "p99"].map(|key| report["frame_ms"][key].as_f64().unwrap());
        assert!(0.0 < median && median <= p99);

        let [window, render] = ["window.png", "render.png"].map(|name| sandbox.picture(name));
        assert!(lit(&clear_part(&window)).0 > 0.002, "the picture is dark");
        assert!(psnr(&clear_part(&window), &clear_part(&render)) > 50.0);
        assert!(psnr(&window, &render) < 30.0, "there is no overlay");
    }
}

#[test]
fn the_overlay_is_twice_the_size_on_a_display_of_twice_the_density() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let widths = [1, 2].map(|scale| {
        let dark = "--set look.brightness=0 --set look.ground=0";
        let mut command = sandbox.command(&format!(
            "--device cpu -n 1 {dark} --size 700x400 --frames 1 --screenshot s.png"
        ));
        command.env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        xvfb.run(command).ok();
        card_width(&sandbox.picture("s.png"), scale)
    });
    assert!(widths[0] > 250 && widths[1].abs_diff(2 * widths[0]) < 6, "{widths:?}");
}

#[test]
fn it_runs_on_wayland() {
    let sandbox = Sandbox::new();
    let mut weston = Command::new("weston");
    weston.args(["--backend=headless-backend.so", "--no-config"]);
    weston.args(["--socket=display", "--width=1000", "--height=600"]).stderr(Stdio::null());
    let weston = weston.env("XDG_RUNTIME_DIR", sandbox.path("")).spawn();
    let _weston = Process(weston.expect("this test needs a Wayland compositor; install weston"));
    wait_for(|| sandbox.path("display").exists().then_some(())).expect("weston did not start");

    let mut command =
        sandbox.command("-n 3000 --size 900x400 --frames 4 --screenshot s.png --json");
    command.env("XDG_RUNTIME_DIR", sandbox.path("")).env("WAYLAND_DISPLAY", "display");
    assert_eq!(Run::of(&mut command).json()["frames"], 4);
    assert!(lit(&clear_part(&sandbox.picture("s.png"))).0 > 0.002);
}

#[test]
fn with_no_display_it_suggests_render_and_simulate() {
    let sandbox = Sandbox::new();
    sandbox.run("").fails(1, &["no display", "sparkfield render", "sparkfield simulate"]);
    let mut command = sandbox.command("");
    command.env("XDG_RUNTIME_DIR", sandbox.path("")).env("WAYLAND_DISPLAY", "gone");
    Run::of(&mut command).fails(1, &["WAYLAND_DISPLAY=gone", "sparkfield render"]);
}

#[test]
fn without_glx_it_uses_egl_and_with_old_opengl_it_names_the_versions() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::with(&["-extension", "GLX"]));
    let command = || sandbox.command("--device cpu -n 100 --size 200x200 --frames 1 --json");
    assert_eq!(xvfb.run(command()).json()["frames"], 1);
    let mut old = command();
    old.env("MESA_GL_VERSION_OVERRIDE", "2.1");
    xvfb.run(old).fails(1, &["3.3", "2.1", "sparkfield simulate"]);
}

#[test]
fn bad_input_gets_one_line() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let run = |arguments| xvfb.run(sandbox.command(arguments));
    run("--frames 0").fails(2, &["--frames"]);
    run("--screenshot s.jpg").fails(2, &[".png"]);
    run("--screenshot missing/s.png").fails(1, &["missing"]);
    run("fontain").fails(1, &["did you mean `fountain`"]);
    run("--device nonesuch").fails(1, &["nonesuch", "doctor"]);
    run("--route gl-sharing").fails(1, &["gl-sharing"]);
    run("lorenz --device cpu -n 100 --set dt=5 --size 64x64 --frames 500")
        .fails(1, &["blew up", "dt"]);
}

#[test]
fn damaged_settings_and_a_device_that_is_gone_do_not_stop_the_start() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    for (settings, note) in [
        ("size = [64", "default settings"),
        ("device = \"Voodoo 2\"", "Voodoo 2, the device picked last time, is not here"),
        ("route = \"gl-sharing\"", "Last time's settings do not work"),
    ] {
        remember(&sandbox, settings);
        let run = xvfb.open(sandbox.command("-n 100 --size 320x240 --json")).quit();
        assert!(run.stderr.contains(note), "{run:#?}");
        assert_eq!(run.json()["route"], "host-copy");
    }
}

#[test]
fn an_interrupt_or_a_destroyed_window_ends_it_cleanly() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let command = || sandbox.command("-n 3000 --size 320x240 --no-vsync --json");
    let window = xvfb.open(command());
    window.process.signal("INT");
    assert!(window.ended().json()["frames"].as_u64() > Some(0));

    let window = xvfb.open(command());
    xvfb.xdotool(&format!("windowclose {}", window.id));
    window.ended().fails(1, &["window was destroyed"]);
}

#[test]
fn a_lost_device_ends_it_with_a_message() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let driver = Driver::new("gl-sharing,lose-after=40");
    let mut command = sandbox.command("-n 3000 --size 64x64 --no-vsync --frames 100");
    driver.apply(&mut command);
    xvfb.run(command).fails(1, &["device"]);
}
