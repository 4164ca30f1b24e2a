//! Looking into data: hiding, series in `render`, and clicks and the timeline in the real window.

use crate::harness::{Sandbox, lit};
use crate::window::clear_part;
use crate::window_controls::program;
use crate::xvfb::Xvfb;
use image::RgbImage;

/// Seen from above, with the first file's middle in the middle of a picture that is 4 m high.
const PLAN: &str = "--set camera.projection=orthographic --set camera.yaw=0 --set camera.pitch=90 \
                    --set camera.fov=90 --set camera.distance=2 --set camera.target=[0,0,0] \
                    --set look.bloom=0 --set look.extent=4";

/// The first two points are one above the other, and the last is the middle.
const SURVEY: &str = "x,y,z,id,kind\n\
                      512001.25,5412393.5,0.5,18446744073709551615,roof\n\
                      512001.25,5412393.5,-0.5,18446744073709551614,floor\n\
                      511998.75,5412392.5,0.25,7,tree\n\
                      511998.75,5412392.5,0.5,8,tree\n\
                      512000,5412393,0,9,tree\n";

/// Writes `s0.csv` to `s5.csv`. Point 9 moves along x and warms up, at the end of a growing list.
fn write_series(sandbox: &Sandbox) {
    for frame in 0..6 {
        let others: String = (0..frame).map(|id| format!("0,30,0,{id},10.5\n")).collect();
        let (x, heat) = (0.5 * f64::from(frame) - 1.0, 10.5 + f64::from(frame));
        sandbox
            .write(&format!("s{frame}.csv"), &format!("x,y,z,id,heat\n{others}{x},1,0,9,{heat}\n"));
    }
}

fn light(picture: &RgbImage, half: u32) -> u32 {
    let pixels = picture.enumerate_pixels().filter(|(x, ..)| 2 * x / picture.width() == half);
    pixels.map(|(.., pixel)| u32::from(pixel.0.into_iter().max().unwrap().saturating_sub(30))).sum()
}

#[test]
fn every_style_leaves_out_what_is_hidden() {
    let sandbox = Sandbox::new();
    let rows = "512001.25,5412393,0,roof\n511998.75,5412393,0,tree\n".repeat(500);
    sandbox.write("d.csv", &format!("x,y,z,kind\n{rows}512000,5412393,0,tree\n"));
    let by_kind = "--set look.hide_by=kind --set look.hide_values=tree";
    for (look, hiding) in [
        ("glow --renderer points --device cpu", by_kind),
        ("glow --renderer splat", "--set look.clip_x=[512000.1,inf]"),
        ("spheres", by_kind),
        ("discs --set look.size=9 --set look.labels=kind --device cpu", by_kind),
        (
            "smoke --set look.smoke_grid=32 --device cpu",
            "--set look.hide_by=x --set look.hide_range=[0,512000]",
        ),
    ] {
        let command = "render d.csv --size 160x90 --frames 1 -o out.png --set look.color_by=own";
        sandbox.run(&format!("{command} {PLAN} {hiding} --set look.style={look}")).ok();
        let [left, right] = [0, 1].map(|half| light(&sandbox.picture("out.png"), half));
        assert!(right > 200 && left < right / 50, "{look}: {left}, {right}");
    }
}

#[test]
fn a_series_is_rendered_frame_for_frame_on_one_colour_scale_and_in_parts() {
    let sandbox = Sandbox::new();
    write_series(&sandbox);
    let look = "--set look.style=discs --set look.size=9 --set look.color_by=heat \
                --set look.palette=silver --set look.color_range=[0,0] --set look.color_bar=false";
    let render = format!("render s%d.csv --size 120x120 --fps 10 --device cpu {PLAN} {look}");
    sandbox.run(&format!("{render} -o f%d.png")).ok();
    assert!(!sandbox.path("f7.png").exists());
    let frames = [3, 4, 5, 6].map(|frame| sandbox.picture(&format!("f{frame}.png")));
    for (picture, x) in frames.iter().zip([0.5, 0.625, 0.75, 0.875]) {
        assert!((lit(picture).1[0] - x).abs() < 0.01, "{:?}, not {x}", lit(picture));
    }
    let peaks = frames.each_ref().map(|picture| picture.pixels().map(|it| it[1]).max());
    assert!(peaks.is_sorted_by(|a, b| a < b), "the point is the hottest in each: {peaks:?}");

    sandbox.run(&format!("{render} --start 5 -o g%d.png")).ok();
    assert!(sandbox.picture("g5.png") == frames[2] && !sandbox.path("g4.png").exists());

    sandbox.write("s3.csv", "x,y,z\n0,0,0\n");
    let run = sandbox.run(&format!("{render} -o h%d.png"));
    run.fails(1, &["frame 4 of 6", "no attribute `heat`", "frames 1 to 3 are saved"]);
}

/// Whether the ring of the selection is around a pixel of the screen.
fn is_ringed(screen: &RgbImage, x: u32, y: u32) -> bool {
    let is_accent = |(x, y)| matches!(screen.get_pixel(x, y).0, [220..=255, 150..190, 60..110]);
    [(x - 10, y), (x + 9, y), (x, y - 10), (x, y + 9)].into_iter().all(is_accent)
}

#[test]
fn a_click_shows_the_front_particle_that_is_not_hidden() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    sandbox.write("d.csv", SURVEY);
    let open = |more: &str| {
        let look = "--set look.style=spheres --set look.size=0.2";
        let mut window = xvfb.open(program(&sandbox, &format!("d.csv {PLAN} {look} {more}")));
        window.keys("space");
        window.titled("paused");
        window
    };
    let mut window = open("");
    window.click(578, 153);
    window.says("x=512001.25 y=5412393.5 z=0.5 id=18446744073709551615 kind=roof");
    assert!(is_ringed(&window.idle(), 575, 150));
    // From below, the other one is in front, and the picture is turned over.
    window.keys("Escape shift+z");
    assert!(!is_ringed(&window.idle(), 575, 250));
    window.click(575, 250);
    window.says("id=18446744073709551614 kind=floor");
    window.keys("g b");
    window.idle();
    window.quit().ok();

    // These balls overlap at one depth, and the kernel draws them.
    let mut window = open("--renderer raster --set look.size=9 --set look.clip_z=[0.4,1]");
    window.click(440, 204);
    window.says("id=8 kind=tree");
    window.quit().ok();

    let mut window = open("--device cpu --set look.hide_by=kind --set look.hide_values=roof");
    window.click(575, 150);
    window.says("kind=floor");
    window.click(450, 60);
    assert!(!is_ringed(&window.idle(), 575, 150), "a click on nothing deselects");
    assert!(!window.quit().ok().stderr.contains("kind=roof"));
}

#[test]
fn the_timeline_plays_steps_scrubs_and_gets_past_a_damaged_frame() {
    let (sandbox, xvfb) = (Sandbox::new(), Xvfb::start());
    write_series(&sandbox);
    sandbox.write("s3.csv", "x,y,z,id,heat\n1,2,3,4,5\n1,2,oops\n");
    let look = "--set look.style=discs --set look.size=4 --set look.color_by=own";
    let mut window = xvfb.open(program(&sandbox, &format!("s%d.csv {PLAN} {look}")));
    window.says("frame 4 of 6: cannot read");
    window.keys("l");
    window.titled("paused at frame 6)");
    window.keys("Escape");
    let x_of_point = |screen: &RgbImage| {
        let row = image::imageops::crop_imm(&clear_part(screen), 0, 90, 320, 20).to_image();
        310.0 + 320.0 * lit(&row).1[0]
    };
    assert!((x_of_point(&window.idle()) - 600.0).abs() < 2.0);

    window.click(600, 100);
    window.says("index=5 x=1.5 y=1 z=0 id=9 heat=15.5");
    window.keys("comma");
    window.titled("paused at frame 5)");
    assert!(is_ringed(&window.idle(), 550, 100), "the ring follows the id, not the row");
    window.mouse("mousemove 500 330, mousedown 1, mousemove 200 330, mouseup 1");
    window.titled("paused at frame 1)");
    window.keys("n Escape");
    window.titled("paused at frame 2)");
    assert!((x_of_point(&window.idle()) - 400.0).abs() < 2.0);
    assert_eq!(window.quit().ok().stderr.matches("frame 4 of 6").count(), 1);
}
