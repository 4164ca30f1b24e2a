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
            // Intel's driver shares no 3D textures, and the pattern test finds ROCm's scrambled.
            let falls_back = ["intel", "rocm"].contains(&profile) && scene.starts_with("smoke");
            let route = if falls_back { "host-copy" } else { route };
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

#[test]
fn a_driver_without_a_timer_is_timed_by_the_wall_clock() {
    let json = Bench::new("profile=rusticl").run("bench copy step --quick --json").0.json();
    let results = json["results"].as_array().unwrap();
    assert_eq!(results.len(), 2, "{json:#}");
    for result in results {
        let samples = result["samples_ms"].as_array().unwrap();
        assert!(result["valid"] == true && samples.iter().all(|it| it.as_f64() > Some(0.0)));
    }
}

/// The bytes that a refusal says are needed and are there, in gigabytes.
fn needed_and_had(switches: &str, route: &str) -> [f64; 2] {
    let arguments = format!("render -n 4B --renderer points --route {route} -o out.png");
    let refusal = Bench::new(switches).run(&arguments).0.stderr;
    ["need ", "has "].map(|word| {
        let (_, rest) = refusal.split_once(word).unwrap_or_else(|| panic!("{refusal}"));
        rest.split_once(" GB").unwrap().0.parse().unwrap()
    })
}

#[test]
fn an_integrated_gpu_is_budgeted_by_free_memory_and_by_route() {
    let ram = fs::read_to_string("/proc/meminfo").unwrap();
    let ram = ram.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e9;
    // It claims far more than there is, so that the test need not fill the machine.
    let integrated = "profile=intel,memory=100000000000,max-allocation=1000000000";
    let [[shared, had], [copied, _]] =
        ["gl-sharing", "host-copy"].map(|route| needed_and_had(integrated, route));
    assert_eq!([shared, copied], [128.0, 256.0]);
    assert!(had < ram, "{had} GB of {ram}");

    // A card that does not draw holds one copy, and has all of its own memory.
    let card = "gpu,memory=100000000000,max-allocation=1000000000";
    assert_eq!(needed_and_had(card, "host-copy"), [128.0, 100.0]);
}

/// The text of all the shaders in a folder. `scripts/check-compilers` gets them too, if it asked.
fn dumped_shaders(folder: &std::path::Path) -> String {
    let read = |file: fs::DirEntry| {
        if let Some(collection) = std::env::var_os("MESA_SHADER_DUMP_PATH") {
            fs::copy(file.path(), PathBuf::from(collection).join(file.file_name())).unwrap();
        }
        fs::read_to_string(file.path()).unwrap()
    };
    fs::read_dir(folder).unwrap().map(Result::unwrap).map(read).collect()
}

#[test]
fn apples_gpus_draw_the_same_with_no_geometry_shader_or_large_point() {
    let sandbox = Sandbox::new();
    let sized = "--set look.size_by=speed";
    for (index, scene) in [
        "fountain -n 300 --frames 30".into(),
        format!("campfire -n 300 --frames 30 --set look.smoke_grid=16 {sized}"),
        "dam-break -n 300 --frames 2".into(),
        format!("grains -n 300 --frames 9 {sized}"),
        "dam-break -n 300 --frames 2 --set look.style=scan".into(),
    ]
    .iter()
    .enumerate()
    {
        let arguments = format!("render {scene} --renderer points --size 240x160 -o out.png");
        let [(usual, _), (apple, shaders)] = ["Mesa", "Apple"].map(|vendor| {
            let folder = sandbox.path(&format!("{vendor}{index}"));
            fs::create_dir(&folder).unwrap();
            let mut command = sandbox.command(&arguments);
            // Mesa's own settings: the maker that it names, and a folder for each shader's text.
            Run::of(command.env("force_gl_vendor", vendor).env("MESA_SHADER_DUMP_PATH", &folder))
                .ok();
            let shaders = dumped_shaders(&folder);
            assert_eq!(shaders.contains("#define QUADS"), vendor == "Apple", "{scene}");
            (sandbox.picture("out.png"), shaders)
        });
        assert!(!shaders.contains("EmitVertex"));
        let likeness = psnr(&usual, &apple);
        assert!(lit(&usual).0 > 0.001 && likeness > 40.0, "{scene}: {likeness:.1} dB");
    }
}

#[test]
fn a_crowd_stays_single_pixels_on_apples_gpus() {
    let sandbox = Sandbox::new();
    write(&sandbox, "a.toml", "particles = 501000\n[[solids]]\nshape = \"sphere\"\nradius = 0.1\n");
    let folder = sandbox.path("shaders");
    fs::create_dir(&folder).unwrap();
    let mut command = sandbox
        .command("render a.toml --device cpu --renderer points --size 64x48 --frames 1 -o out.png");
    Run::of(command.env("force_gl_vendor", "Apple").env("MESA_SHADER_DUMP_PATH", &folder)).ok();
    assert!(!dumped_shaders(&folder).contains("#define QUADS"));
    assert!(lit(&sandbox.picture("out.png")).0 > 0.0);
}

#[test]
fn a_sphere_can_be_wider_than_the_largest_point() {
    let sandbox = Sandbox::new();
    write(&sandbox, "one.csv", "x,y,z\n0,0,0\n");
    let look = "--set look.style=spheres --set look.ground=0 --set look.bloom=0";
    // llvmpipe's points end at 255 pixels.
    let [small, large] = [120, 960].map(|side| {
        let view = format!("--set look.extent=1 --set camera.distance=1 --size {side}x{side}");
        sandbox.run(&format!("render one.csv {look} {view} --frames 1 -o out.png")).ok();
        lit(&sandbox.picture("out.png")).0
    });
    assert!(small * 960.0 * 960.0 > 255.0 * 255.0, "{small}");
    assert!((large / small - 1.0).abs() < 0.05, "it covers {large} of the picture, not {small}");
}
