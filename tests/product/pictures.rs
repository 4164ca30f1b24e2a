//! Where the light is in a picture, and that it moves.

use crate::harness::{Sandbox, lit, psnr};
use image::RgbImage;

fn render(sandbox: &Sandbox, arguments: &str) -> RgbImage {
    sandbox.run(&format!("render {arguments} --size 320x180 -o out.png")).ok();
    sandbox.picture("out.png")
}

#[test]
fn the_fountain_starts_as_a_ring_and_falls_into_a_column() {
    let sandbox = Sandbox::new();
    let (early, [early_x, early_y]) = lit(&render(&sandbox, "fountain --frames 2"));
    sandbox.run("simulate fountain --steps 120 -o later.spark").ok();
    let (late, [late_x, late_y]) = lit(&render(&sandbox, "later.spark --frames 1"));
    assert!(
        early > 0.01 && late > 1.5 * early && late < 0.3,
        "{early} then {late} of the picture is lit"
    );
    assert!((early_x - 0.5).abs() < 0.02 && (late_x - 0.5).abs() < 0.02);
    assert!(
        early_y < 0.45 && late_y > early_y + 0.04,
        "the light moved from {early_y} to {late_y}"
    );
}

#[test]
fn each_device_and_renderer_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    sandbox.run("simulate fountain --steps 120 -o start.spark").ok();
    let [points, splat, cpu_points, cpu_splat] =
        [("0", "points"), ("0", "splat"), ("cpu", "points"), ("cpu", "splat")].map(
            |(device, renderer)| {
                render(
                    &sandbox,
                    &format!("start.spark --frames 3 --device {device} --renderer {renderer}"),
                )
            },
        );
    assert!(lit(&points).0 > 0.03);
    assert!(psnr(&points, &cpu_points) > 55.0 && psnr(&splat, &cpu_splat) > 55.0);
    assert!(psnr(&points, &splat) > 33.0, "{} dB", psnr(&points, &splat));
}

#[test]
fn every_builtin_scene_shows_something_with_either_renderer() {
    let sandbox = Sandbox::new();
    for scene in sandbox.run("scenes --json").json()["scenes"].as_array().unwrap() {
        let name = scene["name"].as_str().unwrap();
        // The first shells burst after 1.5 s.
        let steps = if name == "rockets" { 130 } else { 60 };
        sandbox.run(&format!("simulate {name} -n 1500 --steps {steps} -o start.spark")).ok();
        for renderer in ["points", "splat"] {
            let look = "--set look.ground=0 --set look.sky=0";
            let (share, _) = lit(&render(
                &sandbox,
                &format!("start.spark --frames 1 --renderer {renderer} {look}"),
            ));
            assert!(
                (0.001..0.7).contains(&share),
                "{name} with {renderer}: {share} of the picture is lit"
            );
        }
    }
}

#[test]
fn a_very_bright_point_has_a_round_halo() {
    let sandbox = Sandbox::new();
    let scene = "particles = 1\nmodel = { gravity = [0, 0, 0], emitters = [{ shape = 'point', velocity = [0, 0, 0] }] }\n\
                 look = { brightness = 1000, size = 0.02, bloom = 1, ground = 0, palette = 'silver' }\n\
                 camera.target = [0, 0, 0]";
    std::fs::write(sandbox.path("point.toml"), scene).unwrap();
    sandbox.run("render point.toml --frames 80 --size 640x360 -o out.png").ok();
    let picture = sandbox.picture("out.png");
    let reach = |degrees: u32| {
        let (sin, cos) = (degrees as f32).to_radians().sin_cos();
        let is_lit = |&r: &f32| {
            picture.get_pixel((320.0 + r * cos) as u32, (180.0 + r * sin) as u32)[1] > 40
        };
        (0..170).map(|r| r as f32).take_while(is_lit).count() as f32
    };
    let [straight, diagonal] =
        [0, 45].map(|first| (0..4).map(|turn| reach(first + 90 * turn)).sum::<f32>() / 4.0);
    assert!(
        straight > 25.0 && (diagonal / straight - 1.0).abs() < 0.05,
        "{straight} and {diagonal} pixels"
    );
}

#[test]
fn the_ground_shows_from_above_and_below_but_not_edge_on_or_behind_the_camera() {
    let sandbox = Sandbox::new();
    let shows = |camera: &str| {
        let sets = camera.split(' ').map(|key| format!(" --set camera.{key}"));
        let scene = "fountain -n 1 --frames 3 --set look.brightness=0 --set look.ground_level=0";
        let scene = format!("{scene}{}", String::from_iter(sets));
        let [with, without] =
            [4, 0].map(|ground| render(&sandbox, &format!("{scene} --set look.ground={ground}")));
        with != without
    };
    assert!(shows("target=[0,0,0] pitch=30") && shows("target=[0,0,0] pitch=-30"));
    assert!(shows("target=[0,0,0] pitch=90 projection=orthographic"));
    assert!(
        !shows("target=[0,0,0] pitch=0")
            && !shows("target=[0,0,0] pitch=0 projection=orthographic")
    );
    assert!(!shows("target=[0,0,5] pitch=-90"));
}
