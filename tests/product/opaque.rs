//! Spheres and scans: the kernels' picture against OpenGL's, and what shading by depth does to it.

use crate::faults::{run_under, write};
use crate::harness::{Run, Sandbox, lit, psnr};
use image::RgbImage;
use test_driver::Driver;

const PICTURE: &str = "--size 240x150 --frames 1 -o out.png --json";

/// A plain with a pit in its middle, in rows of 120 points. Its left half is red and its right green.
fn sandbox() -> Sandbox {
    let mut text = String::from("x,y,z,red,green,blue,heat\n");
    for (column, row) in (0..120 * 120).map(|at| (at % 120, at / 120)) {
        let [x, y] = [column, row].map(|it| (f64::from(it) - 59.5) / 60.0);
        let z = -0.3 * (-(x * x + y * y) / 0.02).exp();
        let color = if x < 0.0 { "220,60,60" } else { "60,220,60" };
        text += &format!("{x:.4},{y:.4},{z:.4},{color},{row}\n");
    }
    let sandbox = Sandbox::new();
    write(&sandbox, "pit.csv", &text);
    sandbox
}

/// The picture, and the renderer that drew it.
fn drawn(sandbox: &Sandbox, run: Run) -> (RgbImage, String) {
    let renderer = run.json()["renderer"].as_str().unwrap().to_owned();
    (sandbox.picture("out.png"), renderer)
}

fn render(sandbox: &Sandbox, arguments: &str) -> (RgbImage, String) {
    drawn(sandbox, sandbox.run(&format!("render {arguments} {PICTURE}")))
}

/// The mean colour of the 7x7 pixels around one.
fn around(picture: &RgbImage, (x, y): (u32, u32)) -> [f64; 3] {
    let pixels = || (0..49).map(|at| picture[(x - 3 + at % 7, y - 3 + at / 7)]);
    [0, 1, 2].map(|channel| pixels().map(|it| f64::from(it[channel])).sum::<f64>() / 49.0)
}

#[test]
fn kernels_and_opengl_draw_one_picture_among_solids_and_other_layers() {
    let sandbox = sandbox();
    let scene = "version = 2
        camera = { distance = 2.2, pitch = 35 }
        look = { ground = 1, bloom = 0 }
        solids = [{ shape = 'box', position = [0.4, -0.3, 0], size = [0.7, 0.3, 0.5] }]
        [[layers]]
        name = 'land'
        file = 'pit.csv'
        model.kind = 'cloud'
        look = { style = 'scan', color_by = 'heat', size_by = 'heat', ambient_occlusion = 1 }
        [[layers]]
        name = 'balls'
        file = 'balls.csv'
        model.kind = 'cloud'
        look = { style = 'spheres', size_by = 'y', size_factors = [1, 0.1], ambient_occlusion = 1 }";
    write(&sandbox, "both.toml", scene);
    write(&sandbox, "balls.csv", "x,y,z\n-0.4,-0.9,0\n0.5,-0.4,0.1\n0,0.9,0\n-0.1,0.5,0.02\n");
    for projection in ["perspective", "orthographic"] {
        let scene = format!("both.toml --set camera.projection={projection}");
        let [by_kernels, by_opengl] = ["raster", "points"].map(|renderer| {
            let (picture, reported) = render(&sandbox, &format!("{scene} --renderer {renderer}"));
            assert_eq!(reported, renderer);
            picture
        });
        let likeness = psnr(&by_kernels, &by_opengl);
        assert!(lit(&by_kernels).0 > 0.2 && likeness > 36.0, "{projection}: {likeness:.1} dB");
        // The limit can tell a solid that hides nothing.
        let bare = render(&sandbox, &format!("{scene} --set solids.0.visible=false")).0;
        let unlike = psnr(&bare, &by_opengl);
        assert!(unlike < 32.0, "{projection}: {unlike:.1} dB");
    }
}

#[test]
fn a_file_opens_as_a_scan_in_its_own_colours_and_its_pit_is_shaded() {
    let sandbox = sandbox();
    let above = "pit.csv --set camera.pitch=90 --set camera.yaw=0 --set camera.distance=3";
    for way in ["--renderer raster", "--renderer raster --device cpu"] {
        let with = |set: &str| render(&sandbox, &format!("{above} {way} {set}")).0;
        let [no_dome, no_occlusion] = ["--set look.eye_dome=0", "--set look.ambient_occlusion=0"];
        let flat = with(&format!("{no_dome} {no_occlusion}"));
        let (plain, wall, bottom) = ((80, 40), (112, 75), (120, 75));
        let ([red, green, _], right) = (around(&flat, plain), around(&flat, (160, 40)));
        assert!(red > 180.0 && green < 90.0 && right[1] > 180.0 && right[0] < 90.0, "{way}");
        for (other_off, place) in [(no_occlusion, wall), (no_dome, bottom)] {
            let shaded = with(other_off);
            let left = |place| around(&shaded, place)[0] / around(&flat, place)[0];
            let (hollow, level) = (left(place), left(plain));
            assert!(hollow < 0.93 && level > 0.98, "{way} {other_off}: {hollow}, {level}");
        }
    }
}

#[test]
fn the_picture_is_the_same_in_every_run_and_on_a_lesser_device() {
    let sandbox = sandbox();
    for look in ["", "--set look.style=spheres --set look.size_by=heat --set camera.distance=0.7"] {
        let scene = format!("pit.csv --renderer raster {look}");
        let (expected, _) = render(&sandbox, &scene);
        assert!(lit(&expected).0 > 0.1);
        // The vertices take two buffers, and a GPU sorts a scan's after a few frames.
        let picture = PICTURE.replace("--frames 1", "--frames 7");
        let mut command = sandbox.command(&format!("render {scene} {picture}"));
        let driver = Driver::new("gpu,no-int64-atomics,max-allocation=400000")
            .env("POCL_MAX_PTHREAD_COUNT", "2");
        let (run, report) = run_under(&driver, &mut command);
        assert!(drawn(&sandbox, run).0 == expected, "{look}");
        let launched = |name: &str| report.main().launches.iter().any(|it| it.kernel == name);
        assert!(launched("raster_small") && launched("raster_sorted") == look.is_empty());
    }
}
