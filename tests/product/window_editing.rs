//! The editor in the real window: handles, undo, and edits that outlast a crash.

use crate::harness::Sandbox;
use crate::window::remember;
use crate::window_controls::{dialog, rewind};
use crate::xvfb::{Window, Xvfb};
use image::RgbImage;

/// A blue ball at the point that the camera looks at, seen along y.
pub const SCENE: &str = "version = 2\ntitle = 'Ball'\nparticles = 100\n\
                     solids = [{ shape = 'sphere', radius = 0.2, color = [0, 0, 1] }]\n\
                     model.emitters = [{ position = [0, 0, 9] }]\n\
                     look = { ground = 0, bloom = 0, sun = 3 }\n\
                     camera = { target = [0, 0, 0], distance = 5, yaw = 0, pitch = 0, fov = 40 }\n";
const BACKUP: &str = ".config/sparkfield/unsaved/mine.toml";

pub fn open<'a>(sandbox: &Sandbox, xvfb: &'a Xvfb) -> Window<'a> {
    let mut command = sandbox.command("mine.toml --device cpu --size 1000x400");
    command.env("HOME", sandbox.path(""));
    xvfb.open(command)
}

/// The x of the middle of the ball, as the engine has drawn it.
pub fn ball(screen: &RgbImage) -> u32 {
    let is_blue = |[red, green, blue]: [u8; 3]| blue > 40 && red.max(green) < blue / 2;
    let blue = Vec::from_iter((310..700).filter(|&x| is_blue(screen.get_pixel(x, 212).0)));
    assert!(blue.len() > 20, "there is no ball");
    blue[0].midpoint(blue[blue.len() - 1])
}

#[test]
fn a_solid_is_dragged_by_its_handle_undone_redone_and_recovered_after_a_crash() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "panel = 'scene'\ncard_width = 264\nproperties_width = 240");
    sandbox.write("mine.toml", SCENE);
    let mut window = open(&sandbox, &xvfb);
    rewind(&mut window);
    // The panels leave the pixels from 302 to 732 free.
    let middle = ball(&window.idle());
    assert!(middle.abs_diff(517) <= 1, "the ball is at {middle}, and not between the panels");

    // The arrow along x holds it to that axis.
    window.click(middle + 8, 208);
    window.mouse("mousemove 600 200, mousedown 1, mousemove 640 230, mousemove 710 250, mouseup 1");
    window.titled("*Ball");
    window.keys("Escape");
    let moved = ball(&window.idle());
    assert!(moved.abs_diff(middle + 110) <= 2, "a drag of 110 pixels took it to {moved}");

    window.keys("ctrl+z");
    window.until("the undo", |it| it.title().starts_with("Ball").then_some(()));
    assert!(ball(&window.idle()).abs_diff(middle) <= 1);
    window.keys("ctrl+y");
    window.titled("*Ball");
    window.idle();
    window.until("the copy", |_| sandbox.path(BACKUP).exists().then_some(()));
    window.process.signal("KILL");
    drop(window);

    let mut window = open(&sandbox, &xvfb);
    rewind(&mut window);
    window.keys("ctrl+g");
    window.idle();
    // The recovered scene plays, so `click` would wait in vain for the window to rest.
    window.mouse("mousemove 100 107");
    xvfb.xdotool("click 1");
    window.titled("*Ball");
    window.keys("space");
    dialog(&xvfb, &mut window, "ctrl+s", "moved.toml");
    window.says("Saved");
    window.quit().ok();
    let scene = sandbox.text("moved.toml").parse::<toml::Table>().unwrap();
    let [x, y, z]: [f64; 3] = scene["solids"][0]["position"].clone().try_into().unwrap();
    // The window's 400 pixels span 2 * 5 m * tan(20°), so 110 are a metre.
    assert!((x - 1.0).abs() < 0.02 && [y, z] == [0.0; 2], "{x}, {y}, {z}");
    assert!(!sandbox.path(BACKUP).exists());
}
