//! The program on imitations of real drivers.

use super::*;
use crate::xvfb::Xvfb;
use test_driver::PROFILES;

/// Between them, these share a buffer, 2D and 3D textures, and a cube map.
const SCENES: [&str; 2] =
    ["--renderer splat --filter edges --set look.sky=1", "smoke --set look.smoke_grid=32"];

#[test]
fn each_profile_draws_the_right_pictures_and_prints_only_json() {
    let render = |bench: &Bench, scene| {
        let arguments = format!("render {scene} -n 300 --size 64x48 --frames 3 -o out.png --json");
        (bench.run(&arguments).0.json(), bench.sandbox.picture("out.png"))
    };
    let expected = SCENES.map(|scene| render(&Bench::new(""), scene).1);
    assert!(expected.iter().all(|picture| picture.iter().any(|&it| it > 40)));
    for (profile, _) in PROFILES {
        let bench = Bench::new(&format!("profile={profile}"));
        let route = if profile == "nvidia" { "external-memory" } else { "gl-sharing" };
        assert_eq!(bench.fountain("").0["route"], route, "on {profile}");
        for (scene, expected) in SCENES.into_iter().zip(&expected) {
            let (json, picture) = render(&bench, scene);
            // Intel's driver shares no 3D textures.
            let route =
                if profile == "intel" && scene.starts_with("smoke") { "host-copy" } else { route };
            assert_eq!(json["route"], route, "{scene} on {profile}");
            let likeness = psnr(&picture, expected);
            assert!(likeness > 45.0, "{scene} differs on {profile}: {likeness:.1} dB");
        }
    }
}

#[test]
fn what_a_driver_prints_goes_to_standard_error() {
    let arguments = "render -n 300 --set look.sky=1 --size 64x48 --frames 1 -o out.png --json";
    let (run, _) = Bench::new("profile=intel").run(arguments);
    assert_says(&run.stderr, &["no sharing for target"]);
    assert_eq!(run.json()["route"], "gl-sharing");
}

#[test]
fn rocm_finds_mesas_functions_in_a_glx_window() {
    let (xvfb, bench) = (Xvfb::start(), Bench::new("profile=rocm"));
    let mut command = bench.sandbox.command("-n 400 --size 320x200 --frames 2 --json");
    let (run, _) = run_under(&bench.driver, command.env("DISPLAY", &xvfb.display));
    assert_eq!(run.json()["route"], "gl-sharing");
}
