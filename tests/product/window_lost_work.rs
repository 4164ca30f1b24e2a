//! The window loses no edit, save or recording, however it ends.

use crate::harness::Sandbox;
use crate::window::remember;
use crate::window_controls::{dialog, pause_in_first_step, program, rewind};
use crate::xvfb::{Window, Xvfb, wait_for};
use test_driver::Driver;

const BACKUP: &str = ".config/sparkfield/unsaved/mine.toml";
const BY_HAND: &str = "# Two points\r\ntitle = \"Mine\" # on the card\r\nfile = 'data/d.csv'\r\n\r\n\
                       [model]\r\nkind = 'cloud' # at rest\r\n";

/// Opens a scene file with the editor showing, and types a new title.
fn edited<'a>(sandbox: &Sandbox, xvfb: &'a Xvfb) -> Window<'a> {
    remember(sandbox, "panel = \"scene\"");
    sandbox.write("data/d.csv", "x,y,z\n0,0,0\n1,1,1\n");
    sandbox.write("mine.toml", BY_HAND);
    let mut window = xvfb.open(program(sandbox, "mine.toml --device cpu"));
    rewind(&mut window);
    window.idle();
    window.click(800, 58);
    window.keys("ctrl+a");
    xvfb.xdotool("type Edited");
    window.keys("Return");
    window.titled("Edited (paused");
    window
}

#[test]
fn leaving_an_edited_scene_asks_and_saving_changes_only_the_edit() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = edited(&sandbox, &xvfb);
    for (step, leave) in (1..).zip(["Escape", "3", "ctrl+q"]) {
        window.keys(leave);
        window.idle();
        window.keys("Escape n");
        window.titled(&format!("Edited (paused at step {step})"));
    }
    // Save, under the same name, and yes, replace it.
    window.keys("Escape Return Return Return");
    window.ended().ok();
    assert_eq!(sandbox.text("mine.toml"), BY_HAND.replace("Mine", "Edited"));
    assert!(!sandbox.path(BACKUP).exists());
}

#[test]
fn edits_outlast_a_reload_and_a_kill() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = edited(&sandbox, &xvfb);
    sandbox.write("mine.toml", &format!("{BY_HAND}damping = 0.75\r\n"));
    window.says("Reloaded mine.toml");
    window.titled("Edited (paused");
    window.process.signal("TERM");
    window.ended().ok().noting(BACKUP);
    let copy = sandbox.text(BACKUP);
    assert!(copy.contains("title = \"Edited\"") && copy.contains("damping = 0.75"), "{copy}");
    xvfb.open(program(&sandbox, "mine.toml --device cpu")).quit().ok().noting(BACKUP);
}

#[test]
fn a_name_typed_ahead_of_the_dialog_and_a_quit_behind_it_save_a_step_of_minutes() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "cluster --device cpu -n 1M"));
    pause_in_first_step(&mut window);
    // Stopped, the program finds all of these in one batch, as it would after a slow frame.
    window.process.signal("STOP");
    window.keys("ctrl+s ctrl+a r 2 v period s p a r k Return ctrl+q");
    window.process.signal("CONT");
    assert_eq!(window.ended().json()["particles"], 1_000_000);
    sandbox.run("simulate cluster -n 1M --device cpu --steps 0 -o start.ply").ok();
    sandbox.run("simulate r2v.spark --device cpu --steps 0 -o saved.ply").ok();
    assert!(sandbox.text("saved.ply") == sandbox.text("start.ply"));
    assert_eq!(sandbox.files(), ["r2v.spark", "saved.ply", "start.ply"]);
}

#[test]
fn a_save_that_fails_as_the_window_quits_is_a_failure() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let mut window = xvfb.open(program(&sandbox, "--device cpu -n 100"));
    rewind(&mut window);
    dialog(&xvfb, &mut window, "ctrl+s", "missing/a.csv");
    assert_eq!(window.quit().noting("does not exist").code, Some(1));
}

#[test]
fn saving_particles_over_their_own_file_keeps_the_original() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    let table = "# a survey\nx,y,z\n1,2,3\n4,5,7\n";
    sandbox.write("d.csv", table);
    let mut window = xvfb.open(program(&sandbox, "d.csv --device cpu"));
    rewind(&mut window);
    dialog(&xvfb, &mut window, "ctrl+s", "d.csv");
    window.keys("Return");
    window.says("Saved");
    window.quit().ok().noting("is kept as");
    assert!(sandbox.text("d-original.csv") == table && sandbox.text("d.csv") != table);
}

#[cfg(target_os = "linux")]
#[test]
fn a_recording_outlasts_the_display_under_a_visible_name() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    remember(&sandbox, "render_scale = 25");
    let mut window = xvfb.open(program(&sandbox, "--device cpu -n 3000"));
    window.keys("v");
    window.titled("(recording)");
    let size = |name: &String| std::fs::metadata(sandbox.path(name)).map_or(0, |it| it.len());
    window.until("some frames", |_| sandbox.files().iter().any(|it| size(it) > 0).then_some(()));
    xvfb.crash();
    assert_ne!(window.ended().code, Some(0));
    let [name] = &sandbox.files()[..] else { panic!("{:?}", sandbox.files()) };
    assert!(name.starts_with("fountain-001") && name.ends_with(".mp4"), "{name}");
    // ffmpeg closes the file once its input has ended.
    wait_for(|| sandbox.text(name).contains("moov").then_some(())).unwrap();
    wait_for(|| (!sandbox.text(name).rsplit_once("mdat")?.1.contains("moov")).then_some(()))
        .unwrap();
    assert!(crate::lost_work::frames_in(&sandbox, name) > 0);
}

#[test]
fn a_solver_that_fills_most_of_the_device_can_be_reset() {
    for switch in ["memory=7000000", "free-memory=5500000"] {
        let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
        let mut command = program(&sandbox, "flock -n 20k --renderer points --set look.sky=0");
        let driver = Driver::new(&format!("gl-sharing,{switch}"));
        driver.apply(&mut command);
        let mut window = xvfb.open(command);
        window.keys("n");
        window.titled("paused at step");
        window.keys("r");
        window.titled("paused at step 0)");
        let run = window.quit().ok();
        assert!(!run.stderr.contains("error"), "{run:#?}");
    }
}
