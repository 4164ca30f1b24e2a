//! A scene's solids and forces: what they do to particles, and to the picture.

use crate::harness::{Sandbox, psnr};
use glam::{Vec3, vec3};
use image::RgbImage;
use std::fs;

/// A box with no lid, in millimetres: 1 m wide and high, with walls 25 mm thick.
pub fn bin_obj() -> String {
    let ring = |half: i32, z: i32| {
        [(-1, -1), (1, -1), (1, 1), (-1, 1)]
            .map(|(x, y)| format!("v {} {} {z}\n", x * half, y * half))
            .concat()
    };
    let mut text = [ring(500, 0), ring(500, 1000), ring(475, 1000), ring(475, 25)].concat();
    for corner in 1..=12 {
        let next = if corner % 4 == 0 { corner - 3 } else { corner + 1 };
        text += &format!("f {corner} {next} {} {}\n", next + 4, corner + 4);
    }
    text + "f 4 3 2 1\nf 13 14 15 16\n"
}

/// Particles that are shot at the bottom of the bin, and move twenty times its thickness in a step.
const SHOT: &str = r#"
version = 2
particles = 203
model.emitters = [{ position = [0, 0, 0.5], velocity = [0, 0, -50], spread = 20, life = 9000, launch = true }]

[[solids]]
shape = "mesh"
file = "bin.obj"
scale = 0.001
bounce = 0.02

[[forces]]
kind = "curl"
strength = 1
"#;

/// Every shape and force, with particles that start in, on and far from each of them.
#[cfg(target_os = "linux")]
pub const EVERY_KIND: &str = r#"
model = { drag = 1, emitters = [{ shape = "box", size = [3, 3, 3], spread = 30, launch = true }] }
solids = [
    { shape = "mesh", file = "bin.obj", scale = 0.001, rotation = [10, 20, 30] },
    { shape = "plane", position = [0, 0, -1] },
    { shape = "sphere", position = [1, 0, 0] },
    { shape = "box", position = [-1, 0, 0] },
    { shape = "cylinder", position = [0, 1, 0] },
]
forces = [{ kind = "wind" }, { kind = "attractor" }, { kind = "curl" }, { kind = "code", code = "return -p;" }]
"#;

fn write(sandbox: &Sandbox, name: &str, text: &str) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    fs::write(sandbox.path(name), text).unwrap();
}

fn with_bin() -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox, "scenes/bin.obj", &bin_obj());
    write(&sandbox, "scenes/shot.toml", SHOT);
    sandbox
}

/// Each particle's position and velocity after a run.
fn simulate(sandbox: &Sandbox, arguments: &str) -> Vec<(Vec3, Vec3)> {
    sandbox.run(&format!("simulate {arguments} -o end.csv")).ok();
    let row = |line: &str| {
        let numbers: Vec<f32> = line.split(',').take(6).map(|it| it.parse().unwrap()).collect();
        (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]))
    };
    fs::read_to_string(sandbox.path("end.csv")).unwrap().lines().skip(1).map(row).collect()
}

#[test]
fn a_mesh_catches_fast_particles_wherever_it_is_put() {
    let sandbox = with_bin();
    for (device, floor) in [("cpu", 0.025), ("0", -0.175)] {
        let moved = format!("--set solids.0.position=[0,0,{}]", floor - 0.025);
        let end =
            simulate(&sandbox, &format!("scenes/shot.toml --steps 200 --device {device} {moved}"));
        assert_eq!(end.len(), 203);
        for (p, _) in end {
            assert!(
                p.x.abs().max(p.y.abs()) < 0.476 && (p.z - floor).abs() < 0.005,
                "{p} on {device}"
            );
        }
    }
}

#[test]
fn a_checkpoint_with_solids_and_forces_resumes_exactly() {
    let sandbox = with_bin();
    for device in ["cpu", "0"] {
        sandbox
            .run(&format!(
                "simulate scenes/shot.toml --steps 20 --every 10 -o at%d.spark --device {device}"
            ))
            .ok();
        sandbox
            .run(&format!("simulate at10.spark --steps 10 -o resumed.spark --device {device}"))
            .ok();
        assert!(
            fs::read(sandbox.path("at20.spark")).unwrap()
                == fs::read(sandbox.path("resumed.spark")).unwrap()
        );
    }
}

#[test]
fn a_wind_carries_the_layers_that_it_names_at_its_own_speed() {
    let sandbox = Sandbox::new();
    let layer = |name: &str, drag: u32| {
        format!(
            "[[layers]]\nname = '{name}'\nparticles = 8\n\
             model = {{ gravity = [0, 0, 0], drag = {drag}, emitters = [{{ life = 9, launch = true }}] }}\n"
        )
    };
    let wind =
        "[[forces]]\nkind = 'wind'\nvelocity = [2, 1, 0]\ndrag = 8\nlayers = ['dust', 'leaves']\n";
    write(
        &sandbox,
        "wind.toml",
        &[layer("dust", 0), layer("leaves", 5), layer("stones", 0), wind.into()].concat(),
    );
    for device in ["cpu", "0"] {
        for (name, wanted) in [
            ("dust", vec3(2.0, 1.0, 0.0)),
            ("leaves", vec3(2.0, 1.0, 0.0)),
            ("stones", Vec3::Z * 3.0),
        ] {
            let (_, v) = simulate(
                &sandbox,
                &format!("wind.toml --steps 150 --layer {name} --device {device}"),
            )[0];
            assert!(v.distance(wanted) < 1e-3, "{name} moves at {v} on {device}");
        }
    }
}

#[test]
fn a_force_in_code_makes_a_spring_and_its_mistakes_name_their_line() {
    let sandbox = Sandbox::new();
    let scene = "particles = 8\ndt = 0.002\nmodel.gravity = [0, 0, 0]\n\
        model.emitters = [{ velocity = [0, 0, 3], life = 9, launch = true }]\n\
        [[forces]]\nkind = 'code'\ncode = '''\nfloat k = 4.0f;\nreturn -k * p + (float3)(t, 0, 0);'''\n";
    write(&sandbox, "spring.toml", scene);
    let (p, _) = simulate(&sandbox, "spring.toml --steps 500 --device 0")[0];
    let wanted = vec3(0.25 - 2.0f32.sin() / 8.0, 0.0, 1.5 * 2.0f32.sin());
    assert!(p.distance(wanted) < 2e-3, "{p}");

    sandbox
        .run("simulate spring.toml --steps 1 --device cpu")
        .fails(1, &["`forces.0.code`", "OpenCL device"]);
    write(&sandbox, "spring.toml", &scene.replace("-k * p", "-k * q"));
    sandbox
        .run("simulate spring.toml --steps 1 --device 0")
        .fails(1, &["line 9", "`forces.0.code`", "'q'"]);
}

#[test]
fn mistakes_in_solids_and_forces_are_named() {
    let sandbox = Sandbox::new();
    write(&sandbox, "open.obj", &bin_obj().replace("f 4 3 2 1\n", ""));
    let cases: [(&str, &[&str]); 7] = [
        (
            "[[solids]]\nshape = 'sphere'\nsize = [1, 1, 1]",
            &["line 3", "`solids.0.size`", "box's sides"],
        ),
        ("[[forces]]\nkind = 'curl'\npull = 2", &["line 3", "`forces.0.pull`", "attractor's pull"]),
        ("[[solids]]\nshape = 'mesh'", &["`solids.0.file` is missing"]),
        ("[[solids]]\nshape = 'mesh'\nfile = 'lost.stl'", &["lost.stl", "no such file"]),
        (
            "[[solids]]\nshape = 'mesh'\nfile = 'open.obj'",
            &["open.obj", "4 edges are open", "Fill the holes"],
        ),
        ("[[layers]]\nname = 'rain'\n[[forces]]\nlayers = ['snow']", &["`snow`", "rain"]),
        (&"[[solids]]\n".repeat(65), &["0 to 64"]),
    ];
    for (scene, phrases) in cases {
        write(&sandbox, "bad.toml", scene);
        sandbox.run("simulate bad.toml --steps 1 --device cpu").fails(1, phrases);
    }
}

#[test]
fn a_model_that_ignores_solids_says_so() {
    let sandbox = Sandbox::new();
    write(&sandbox, "flow.toml", "particles = 8\nmodel.kind = 'flow'\n[[solids]]\n");
    let run = sandbox.run("simulate flow.toml --steps 1 --device cpu").ok();
    assert!(run.stderr.contains("flow model ignores"), "{run:#?}");
}

/// A wall that covers the left half of the picture, in front of a ball of particles.
const WALL: &str = r#"
particles = 20000
model = { gravity = [0, 0, 0], emitters = [{ shape = "sphere", radius = 0.8, velocity = [0, 0, 0], launch = true, life = 9 }] }
camera = { yaw = 0, pitch = 0 }
look = { bloom = 0, smoke_grid = 32 }
solids = [{ position = [-1, -1.5, 0], size = [2, 0.1, 4], color = [0, 0.1, 0] }]
"#;

fn render(sandbox: &Sandbox, arguments: &str) -> RgbImage {
    sandbox.run(&format!("render {arguments} --frames 2 --size 128x96 -o out.png")).ok();
    sandbox.picture("out.png")
}

/// The mean red, green and blue of a patch whose top left corner is given.
fn patch(picture: &RgbImage, x: u32, y: u32) -> Vec3 {
    let pixel = |i: u32| Vec3::from(picture.get_pixel(x + i % 12, y + i / 12).0.map(f32::from));
    (0..144).map(pixel).sum::<Vec3>() / 144.0
}

#[test]
fn a_solid_hides_sprites_splats_and_smoke() {
    let sandbox = Sandbox::new();
    write(&sandbox, "wall.toml", WALL);
    for device in ["0", "cpu"] {
        for way in ["--renderer points", "--renderer splat", "--set look.style=smoke"] {
            let picture = render(&sandbox, &format!("wall.toml --device {device} {way}"));
            let (hidden, seen, wall) =
                (patch(&picture, 44, 42), patch(&picture, 72, 42), patch(&picture, 12, 42));
            assert!(wall.y > 70.0 && wall.x < 25.0, "{wall} with {way}");
            assert!(
                hidden.distance(wall) < 3.0 && seen.x > 50.0,
                "{hidden} and {seen} with {way} on {device}"
            );
        }
    }
    let picture = render(&sandbox, "wall.toml --set solids.0.visible=false");
    assert!(patch(&picture, 44, 42).x > 50.0 && patch(&picture, 12, 42).y < 25.0);
}

#[test]
fn the_sun_casts_a_shadow_and_a_lamp_lights_the_night() {
    let sandbox = Sandbox::new();
    let scene = "particles = 4\nlook = { brightness = 0, bloom = 0 }\ncamera = { yaw = 0, pitch = 90 }\n\
        solids = [{ shape = 'plane' }, { shape = 'sphere', radius = 0.4, position = [-2.5, -5.5, 8] }]";
    write(&sandbox, "floor.toml", scene);
    let day = render(&sandbox, "floor.toml");
    assert!(patch(&day, 58, 42).y < 0.7 * patch(&day, 90, 42).y);
    let night = render(
        &sandbox,
        "floor.toml --set look.sun=0 --set look.lamp=[1,0,0] --set look.lamp_position=[1,0,0.3]",
    );
    let (near, far) = (patch(&night, 91, 42), patch(&night, 20, 42));
    assert!(near.x > 120.0 && near.y < 40.0 && far.x < 35.0, "{near} and {far}");
}

#[test]
fn both_renderers_move_particles_among_solids_alike() {
    let sandbox = with_bin();
    let seen = "scenes/shot.toml -n 4000 --fps 5 --device 0 --set solids.0.visible=false";
    let [points, splat] = ["points", "splat"]
        .map(|renderer| render(&sandbox, &format!("{seen} --renderer {renderer}")));
    assert!(
        crate::harness::lit(&splat).0 > 0.01 && psnr(&points, &splat) > 28.0,
        "{} dB",
        psnr(&points, &splat)
    );
}
