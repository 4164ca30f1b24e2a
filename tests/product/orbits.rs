//! Trails that stay fixed in space, labels, and discs.

use crate::harness::{Sandbox, psnr};
use crate::xvfb::Xvfb;
use glam::{Vec2, Vec3};
use image::RgbImage;
use std::f32::consts::TAU;
use std::fs;

const SIZE: Vec2 = Vec2::new(320.0, 240.0);
/// A moon on the unit circle, which it goes round in 2π of time and 60 frames.
const BODIES: &str = "name,x,y,vx,vy,mass,radius\n,0,0,0,0,1,100\nMoon,1,0,0,1,0,1\n";
const SCENE: &str = "file = 'in.csv'\ndt = 0.02\nspeed = 6.2831853\n\
    model = { kind = 'gravity', softening = 0 }\n\
    look = { style = 'discs', color_by = 'own', bloom = 0, extent = 4 }\n\
    camera = { distance = 4, yaw = 0, pitch = 50, fov = 40 }\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("in.csv"), BODIES).unwrap();
    fs::write(sandbox.path("scene.toml"), SCENE).unwrap();
    sandbox
}

fn render(sandbox: &Sandbox, arguments: &str) -> RgbImage {
    sandbox.run(&format!("render {arguments} --size 320x240 -o out.png")).ok();
    sandbox.picture("out.png")
}

/// Where the scene's camera shows the point of the unit circle that is `turns` from the x axis.
/// `yaw` is in turns too.
fn on_circle(turns: f32, yaw: f32) -> Vec2 {
    let ((sin, cos), (up, back)) = ((TAU * (turns - yaw)).sin_cos(), 50_f32.to_radians().sin_cos());
    let seen = Vec3::new(cos, sin * up, 4.0 + sin * back);
    0.5 * SIZE + Vec2::new(seen.x, -seen.y) * (0.5 * SIZE.y / 20_f32.to_radians().tan() / seen.z)
}

/// The centres of the pixels that are brighter in one picture than in the other.
fn added(picture: &RgbImage, plain: &RgbImage) -> Vec<Vec2> {
    let pixels = picture.enumerate_pixels().zip(plain.pixels());
    let brighter = pixels.filter(|((_, _, pixel), plain)| pixel[1].saturating_sub(plain[1]) > 25);
    brighter.map(|((x, y, _), _)| Vec2::new(x as f32, y as f32) + 0.5).collect()
}

fn distance(from: Vec2, to: impl IntoIterator<Item = Vec2>) -> f32 {
    to.into_iter().map(|to| from.distance(to)).fold(f32::INFINITY, f32::min)
}

#[test]
fn a_trail_lies_on_the_orbit_while_the_camera_turns() {
    let sandbox = sandbox();
    for device in ["cpu", "0"] {
        // The moon has gone round one and a half times, and the camera three eighths of a turn.
        let view = format!("scene.toml --frames 90 --turntable 4 --device {device}");
        let plain = render(&sandbox, &view);
        let trail = added(&render(&sandbox, &format!("{view} --set look.orbits=0.5")), &plain);
        let arc = |from: f32, to: f32| {
            (0..=500).map(move |at| on_circle(from + (to - from) * at as f32 / 500.0, 0.375))
        };
        let stray = trail.iter().map(|&pixel| distance(pixel, arc(1.0, 1.5))).fold(0.0, f32::max);
        let gap =
            arc(1.2, 1.49).map(|point| distance(point, trail.iter().copied())).fold(0.0, f32::max);
        assert!(stray < 1.2 && gap < 1.0, "{stray} and {gap} pixels on device {device}");
    }
}

#[test]
fn ribbons_and_frame_trails_lie_on_the_orbit_while_the_camera_turns() {
    let sandbox = sandbox();
    let view = "scene.toml --frames 90 --turntable 4 --device cpu --set look.size_by=radius \
                --set look.size_factors=[1,1]";
    let plain = render(&sandbox, view);
    let arc = |from: f32, to: f32| {
        (0..=500).map(move |at| on_circle(from + (to - from) * at as f32 / 500.0, 0.375))
    };
    for (keys, begins) in [
        (
            "--set look.style=ribbons --set look.ribbon_length=3.14 --set look.ribbon_width=0.02",
            1.0,
        ),
        ("--set look.trails=0.99 --set look.brightness=60", 0.5),
        (
            "--set look.trails=0.99 --set look.style=glow --set look.size=0.03 --set look.brightness=0.01",
            0.5,
        ),
    ] {
        let mut trail = added(&render(&sandbox, &format!("{view} {keys}")), &plain);
        // The planet in the middle has changed too.
        trail.retain(|pixel| pixel.distance(0.5 * SIZE) > 25.0);
        let stray =
            trail.iter().map(|&pixel| distance(pixel, arc(begins, 1.5))).fold(0.0, f32::max);
        let gap =
            arc(1.2, 1.49).map(|point| distance(point, trail.iter().copied())).fold(0.0, f32::max);
        assert!(stray < 4.0 && gap < 1.0, "{stray} and {gap} pixels with {keys}");
    }
}

#[test]
fn trails_are_the_same_however_a_render_is_divided() {
    let sandbox = sandbox();
    let scene = "scene.toml --set look.orbits=1 --set look.labels=name --frames 20 --device cpu";
    sandbox.run(&format!("render {scene} --size 320x240 -o f%02d.png")).ok();
    assert_eq!(psnr(&render(&sandbox, scene), &sandbox.picture("f20.png")), f64::INFINITY);
}

#[test]
fn a_label_stands_beside_its_body() {
    let sandbox = sandbox();
    let view = "scene.toml --frames 10 --device cpu";
    let labelled = render(&sandbox, &format!("{view} --set look.labels=Name"));
    let offsets = added(&labelled, &render(&sandbox, view)).into_iter();
    let offsets = Vec::from_iter(offsets.map(|pixel| pixel - on_circle(1.0 / 6.0, 0.0)));
    let is_beside = |it: &Vec2| (2.0..35.0).contains(&it.x) && it.y.abs() < 6.0;
    assert!(offsets.len() > 40 && offsets.iter().all(is_beside), "{offsets:?}");
    let misspelt = format!("render {view} --set look.labels=nmae -o a.png");
    sandbox.run(&misspelt).fails(1, &["no column `nmae`", "`name`"]);
}

#[test]
fn discs_take_their_size_from_a_column() {
    let sandbox = sandbox();
    let view = "scene.toml --frames 15 --set look.size_by=radius --device cpu";
    let sized = render(&sandbox, &format!("{view} --set look.size_factors=[5,15]"));
    let lit = added(&sized, &render(&sandbox, &format!("{view} --set look.size_factors=[0,0]")));
    let radius_at = |centre: Vec2| {
        let near = lit.iter().filter(|pixel| pixel.distance(centre) < 25.0);
        (near.count() as f32 / (0.5 * TAU)).sqrt()
    };
    // 0.4% of the picture's height at the target, and a little less behind it.
    let (star, moon) = (radius_at(0.5 * SIZE), radius_at(on_circle(0.25, 0.0)));
    assert!((star - 14.4).abs() < 0.6 && (moon - 4.5).abs() < 0.6, "{star} and {moon}");
}

#[test]
fn a_table_of_a_few_bodies_opens_with_trails_labels_and_sizes() {
    let sandbox = sandbox();
    let whole = render(&sandbox, "in.csv --frames 30 --device cpu");
    for key in ["orbits=0", "labels=none", "size_factors=[0,0]"] {
        let without =
            render(&sandbox, &format!("in.csv --frames 30 --device cpu --set look.{key}"));
        assert!(added(&whole, &without).len() > 20, "{key} changes nothing");
    }
}

#[test]
fn the_window_draws_them_as_render_does() {
    let (sandbox, xvfb) = (sandbox(), Xvfb::start());
    // One step to a frame, in a window so wide that the overlay covers none of the trail.
    let plain = "scene.toml --set speed=1.2 --frames 20 --size 800x300 --device cpu";
    let scene = format!("{plain} --set look.orbits=1 --set look.labels=name");
    xvfb.run(sandbox.command(&format!("{scene} --screenshot window.png"))).ok();
    let [rendered, plain] = [&*scene, plain].map(|arguments| {
        sandbox.run(&format!("render {arguments} -o out.png")).ok();
        sandbox.picture("out.png")
    });
    let features = added(&rendered, &plain);
    let shown = sandbox.picture("window.png");
    let is_shown = |at: &&Vec2| shown.get_pixel(at.x as u32, at.y as u32)[1] > 30;
    let found = features.iter().filter(is_shown).count();
    assert!(
        features.len() > 100 && found > features.len() * 9 / 10,
        "{found} of {}",
        features.len()
    );
}

#[test]
fn a_stream_says_that_it_has_none() {
    let command = "render fountain -n 50 --set look.orbits=1 --frames 1 --size 32x32 -o a.png";
    let run = Sandbox::new().run(&format!("{command} --device cpu")).ok();
    assert!(run.stderr.contains("draws no orbits and no labels"), "{run:#?}");
}
