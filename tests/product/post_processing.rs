//! Fragment shaders, compute shaders and the CPU all finish a picture alike.

use crate::harness::{Run, Sandbox, lit, psnr};
use crate::window::clear_part;
use crate::xvfb::Xvfb;
use image::RgbImage;

const VARIABLE: &str = "SPARKFIELD_POST_PROCESSING";

fn render(sandbox: &Sandbox, way: &str, arguments: &str) -> RgbImage {
    Run::of(sandbox.command(&format!("render {arguments} -o out.png")).env(VARIABLE, way)).ok();
    sandbox.picture("out.png")
}

#[test]
fn each_way_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    for arguments in [
        "fountain -n 3k --frames 30 --size 384x192 --renderer splat --set look.trails=0.5",
        "fountain -n 3k --frames 30 --size 301x199 --set look.bloom=1 --set look.sky=1",
        "galaxy -n 1500 --frames 2 --size 320x180 --filter blur",
        "grains -n 700 --frames 2 --size 320x180 --set look.background=[0.1,0.2,0.3]",
    ] {
        let usual = render(&sandbox, "fragment", arguments);
        assert!(lit(&usual).0 > 0.005, "{arguments} is dark");
        for (way, least) in [("compute", 60.0), ("cpu", 45.0)] {
            let decibels = psnr(&usual, &render(&sandbox, way, arguments));
            assert!(decibels > least, "{arguments}: {way} is at {decibels:.1} dB");
        }
    }
}

#[test]
fn each_way_takes_a_picture_that_is_one_pixel_wide_or_high() {
    let sandbox = Sandbox::new();
    for size in ["1x1", "1x100", "100x1", "3x51"] {
        let arguments = format!("fountain -n 100 --frames 2 --size {size} --set look.brightness=0");
        let usual = render(&sandbox, "fragment", &arguments);
        for way in ["compute", "cpu"] {
            assert!(psnr(&usual, &render(&sandbox, way, &arguments)) > 45.0, "{way} at {size}");
        }
    }
}

#[test]
fn the_cpu_s_picture_reaches_the_screen_upright_and_in_its_own_colours() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    sandbox.run("simulate fountain -n 3k --steps 60 -o start.spark").ok();
    let mut command = sandbox.command("start.spark --size 900x400");
    command.env(VARIABLE, "cpu");
    let mut window = xvfb.open(command);
    window.keys("space");
    window.titled("paused at step");
    window.idle();
    // A pause can fall between two steps. A single step ends exactly on one.
    window.keys("n");
    let shown = clear_part(&window.idle());
    let steps: String = window.title().chars().filter(char::is_ascii_digit).collect();
    window.quit().ok();

    let arguments = format!("fountain -n 3k --size 900x400 --fps 100 --frames {steps}");
    let expected = clear_part(&render(&sandbox, "fragment", &arguments));
    assert!(lit(&expected).0 > 0.01);
    assert!(psnr(&shown, &expected) > 45.0, "{} dB", psnr(&shown, &expected));
}

#[test]
fn an_unknown_way_is_refused_with_the_choices() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("render fountain --frames 1 -o out.png");
    Run::of(command.env(VARIABLE, "vulkan")).fails(1, &[VARIABLE, "fragment, compute or cpu"]);
}

#[test]
fn a_way_that_the_driver_is_too_old_for_is_refused() {
    let sandbox = Sandbox::new();
    for (way, needed) in [("compute", "OpenGL 4.3"), ("cpu", "OpenGL 4.5")] {
        let mut command = sandbox.command("render fountain --frames 1 -o out.png");
        command.env(VARIABLE, way).env("MESA_GL_VERSION_OVERRIDE", "4.1");
        Run::of(&mut command).fails(1, &[needed, "has 4.1", "unset it"]);
    }
}
