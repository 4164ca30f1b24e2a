//! Filters, the sky and smoke, in the pictures that `render` writes.

use crate::harness::{Sandbox, lit, psnr};
use image::RgbImage;
use serde_json::Value;

/// A small plume, grown in a few long steps.
const SMOKE: &str = "smoke -n 20k --frames 4 --set look.smoke_grid=32 --set dt=0.1 --set speed=45";

fn render(arguments: &str) -> (RgbImage, Value) {
    let sandbox = Sandbox::new();
    let report = sandbox.run(&format!("render {arguments} -o out.png --json")).json();
    (sandbox.picture("out.png"), report)
}

/// The mean difference between neighbouring pixels.
fn roughness(picture: &RgbImage) -> f64 {
    let steps = picture.iter().zip(&picture.as_raw()[3..]).map(|(a, b)| f64::from(a.abs_diff(*b)));
    steps.sum::<f64>() / picture.len() as f64
}

#[test]
fn each_filter_does_what_it_says_and_moves_nothing() {
    let [none, edges, blur, sharpen] = ["none", "edges", "blur", "sharpen"]
        .map(|filter| render(&format!("-n 2k --frames 20 --size 161x119 --filter {filter}")).0);
    assert!(roughness(&blur) < 0.8 * roughness(&none));
    assert!(roughness(&sharpen) > 1.3 * roughness(&none));
    assert_eq!(edges.get_pixel(3, 3).0, [0; 3], "a flat colour has no edges");
    assert!(lit(&edges).0 > 0.005);
    let flipped = image::imageops::flip_vertical(&none);
    assert!(psnr(&blur, &none) > psnr(&blur, &flipped) + 3.0);
}

#[test]
fn the_sky_follows_the_seed_and_has_sharp_stars() {
    let sky = |more: &str| {
        let scene = "cluster -n 10 --frames 1 --size 360x1080 --set look.brightness=0";
        render(&format!("{scene} {more}")).0
    };
    let (first, other, off) = (sky(""), sky("--seed 2"), sky("--set look.sky=0"));
    assert!(psnr(&first, &sky("--device cpu")) > 50.0);
    assert!(psnr(&first, &other) < 40.0 && psnr(&first, &off) < 40.0);
    let green = |x, y| i32::from(first.get_pixel(x, y)[1]);
    let is_star = |&(x, y): &(u32, u32)| green(x, y) - green(x - 2, y).max(green(x + 2, y)) > 50;
    let stars = (2..358).flat_map(|x| (0..1080).map(move |y| (x, y))).filter(is_star).count();
    assert!(stars > 20, "{stars} pixels stand out");
}

#[test]
fn smoke_rises_and_is_the_same_however_it_is_made() {
    let smoke = |more: &str| render(&format!("{SMOKE} --size 160x120 {more}"));
    let (picture, report) = smoke("--renderer points");
    assert_eq!(report["renderer"], "smoke");
    assert_eq!(report["objects"][0]["name"], "smoke volume");
    let (share, [x, y]) = lit(&picture);
    assert!(share > 0.01 && (x - 0.5).abs() < 0.15, "{share} is lit, around {x}");
    let young = lit(&smoke("--set speed=5").0);
    assert!(young.0 > 0.0 && young.1[1] > y + 0.03, "{young:?} is not below {y}");
    assert!(smoke("--renderer splat").0 == picture);
    assert!(psnr(&smoke("--device cpu").0, &picture) > 45.0);
}

#[test]
fn fewer_rays_draw_nearly_the_same_smoke() {
    let smoke = |ray| render(&format!("{SMOKE} --size 320x240 --set look.smoke_ray={ray}")).0;
    let decibels = psnr(&smoke(0), &smoke(1));
    assert!(decibels > 40.0 && decibels.is_finite(), "{decibels} dB");
}

#[test]
fn a_solvers_particles_make_smoke_too() {
    let scene = "cluster -n 1k --frames 1 --size 96x96 --set look.sky=0";
    let smoke = "--set look.style=smoke --set look.smoke_grid=24";
    let (share, [x, y]) = lit(&render(&format!("{scene} {smoke}")).0);
    assert!(share > 0.01 && (x - 0.5).hypot(y - 0.5) < 0.15, "{share} is lit, around {x}, {y}");
}

#[cfg(target_os = "linux")]
#[test]
fn every_route_and_a_lesser_device_give_the_same_picture() {
    let scene = format!("{SMOKE} --size 97x61 --set look.sky=1 --filter blur");
    let (expected, _) = render(&scene);
    for (switches, route) in [
        ("gl-sharing", "gl-sharing"),
        ("external-memory", "external-memory"),
        ("gl-sharing,gl-event,no-3d-writes", "gl-sharing"),
        ("gl-sharing,no-images,opencl-1.2,work-group=32", "gl-sharing"),
        ("gl-sharing,texture-error=-60", "host-copy"),
    ] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("render {scene} -o out.png --json"));
        let run = test_driver::Driver::new(switches).run(&mut command);
        assert!(run.status.success(), "{switches}: {}", run.stderr);
        run.report.assert_clean();
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        let objects = report["objects"].as_array().unwrap();
        assert_eq!(objects.len(), 5, "{report}");
        assert!(objects.iter().all(|object| object["route"] == route), "{switches}: {report}");
        assert_eq!(report["route"], route);
        assert_eq!(report["host_bytes"] == 0, route != "host-copy", "{switches}");
        assert!(psnr(&sandbox.picture("out.png"), &expected) > 50.0, "{switches}");
    }
}
