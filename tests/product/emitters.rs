//! Emitters that read files or have children, and the scene's forces on every model.

use crate::harness::{Sandbox, lit, psnr};
use glam::Vec3;
use image::{Rgba, RgbaImage};
use std::fs;

/// Text that falls on a floor, and children of each kind, all within a few steps.
pub const FAMILY: &str = r#"
version = 2
particles = 3000
look = { extent = 3, color_by = "own" }
camera = { yaw = 0, distance = 4 }
model.colliders = [{ position = [0, 0, -0.4] }]
model.emitters = [
    { name = "a", shape = "text", text = "Hi", count = 20, velocity = [0, 0, -15], life = 0.06, life_spread = 0.5 },
    { name = "b", parent = "a", on = "collision", count = 2, shape = "cone", blast = 2, life = 0.02 },
    { name = "c", parent = "b", count = 2, shape = "line", life = 0.1 },
    { parent = "c", on = "path", spread = 1, life = 0.1 },
]
"#;

fn with(name: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path(name), text).unwrap();
    sandbox
}

#[test]
fn children_repeat_resume_and_look_the_same_with_either_renderer() {
    let sandbox = with("family.toml", FAMILY);
    let bytes = |name: &str| fs::read(sandbox.path(name)).unwrap();
    sandbox.run("simulate family.toml --steps 34 --every 17 -o at%d.spark --device 0").ok();
    sandbox.run("simulate family.toml --steps 34 -o again.spark --device 0").ok();
    sandbox.run("simulate at17.spark --steps 17 -o resumed.spark --device 0").ok();
    assert!(bytes("at34.spark") == bytes("again.spark"));
    assert!(bytes("at34.spark") == bytes("resumed.spark"));

    // Exports hold the living particles, and before the first step there are none.
    let rows = |name: &str| bytes(name).iter().filter(|&&byte| byte == b'\n').count() - 1;
    let alive = sandbox.run("simulate at34.spark --steps 0 -o alive.csv --device 0 --json").json();
    assert!(alive["mass"] == rows("alive.csv") as f64 && (100..3000).contains(&rows("alive.csv")));
    for name in ["none.csv", "none.ply", "none.vtp", "none.npy"] {
        sandbox.run(&format!("simulate family.toml --steps 0 -o {name} --device 0")).ok();
    }
    assert_eq!(rows("none.csv"), 0);
    assert!(bytes("none.ply").ends_with(b"end_header\n"));

    let [points, splat] = ["points", "splat"].map(|renderer| {
        let picture = format!("--renderer {renderer} --size 64x48 --frames 1 -o out.png");
        sandbox.run(&format!("render at34.spark {picture} --device 0")).ok();
        sandbox.picture("out.png")
    });
    assert!(lit(&points).0 > 0.01 && psnr(&points, &splat) > 25.0, "{}", psnr(&points, &splat));
    sandbox.run("simulate family.toml --steps 1 --device cpu").fails(1, &["shape", "needs OpenCL"]);
}

#[test]
fn a_bad_source_is_refused_with_its_key_and_the_reason() {
    let sandbox = with("bad.obj", "v 0 0 0\nv 1 0 0\nf 1 2 9\n");
    RgbaImage::from_pixel(64, 64, Rgba([9, 9, 9, 0])).save(sandbox.path("clear.png")).unwrap();
    fs::write(sandbox.path("cut.png"), &fs::read(sandbox.path("clear.png")).unwrap()[..50])
        .unwrap();
    for (keys, phrases) in [
        ("shape = 'image', file = 'cut.png'", ["cut.png", "damaged"]),
        ("shape = 'image', file = 'clear.png'", ["clear.png", "is fully transparent"]),
        ("shape = 'image', file = 'bad.obj'", ["bad.obj", "save it as PNG"]),
        ("shape = 'mesh', file = 'bad.obj'", ["model.emitters.0", "bad.obj"]),
        ("shape = 'text', font = 'gone.ttf'", ["model.emitters.0", "gone.ttf"]),
        ("shape = 'text', font = 'cut.png'", ["cut.png", ".ttf or .otf"]),
        ("shape = 'text', text = 'a火'", ["'火'", "set `font`"]),
        ("name = 'a', parent = 'a'", ["line 1", "spawn without end"]),
    ] {
        fs::write(sandbox.path("bad.toml"), format!("model.emitters = [{{ {keys} }}]")).unwrap();
        sandbox.run("simulate bad.toml --steps 1 --device cpu").fails(1, &phrases);
    }
}

/// The mean velocity after some steps of a scene.
fn drift(sandbox: &Sandbox, scene: &str, device: &str) -> Vec3 {
    fs::write(sandbox.path("scene.toml"), format!("version = 2\n{scene}")).unwrap();
    sandbox.run(&format!("simulate scene.toml --until 0.1 -o end.csv --device {device}")).ok();
    let text = fs::read_to_string(sandbox.path("end.csv")).unwrap();
    let velocity = |line: &str| {
        Vec3::from_slice(&Vec::from_iter(
            line.split(',').skip(3).take(3).map(|it| it.parse().unwrap()),
        ))
    };
    let rows = Vec::from_iter(text.lines().skip(1).map(velocity));
    rows.iter().sum::<Vec3>() / rows.len() as f32
}

#[test]
fn forces_push_bodies_under_gravity() {
    let sandbox = Sandbox::new();
    let bodies = "particles = 50\ndt = 0.005\nmodel.kind = 'gravity'\n";
    let before = drift(&sandbox, bodies, "cpu");
    let wind = format!("{bodies}forces = [{{ kind = 'wind', velocity = [2, 0, 0], drag = 5 }}]");
    let wanted = before.lerp(2.0 * Vec3::X, 1.0 - (-0.5_f32).exp());
    assert!(drift(&sandbox, &wind, "cpu").distance(wanted) < 1e-4);
    let code =
        format!("{bodies}forces = [{{ kind = 'code', code = 'return (float3)(0, 200 * t, 0);' }}]");
    assert!(drift(&sandbox, &code, "0").distance(before + Vec3::Y) < 1e-4);
}

#[test]
fn a_wind_carries_a_flock_on_a_device_as_on_the_built_in_engine() {
    let sandbox = Sandbox::new();
    let birds = "particles = 50\nmodel.kind = 'flock'\n";
    let wind = format!("{birds}forces = [{{ kind = 'wind', velocity = [20, 0, 0], drag = 50 }}]");
    assert!(drift(&sandbox, birds, "cpu").x < 10.0);
    for device in ["cpu", "0"] {
        let found = drift(&sandbox, &wind, device);
        assert!(found.distance(20.0 * Vec3::X) < 1.0, "{found} on device {device}");
    }
}
