//! Water among solids, taps and drains. `verify` checks its physics.

use crate::harness::Sandbox;
use crate::solids::bin_obj;
use glam::Vec3;
use std::fs;

/// The bin is a mesh whose walls are a third of a cell thick. It is half full, and is carried to
/// and fro in a tank that is otherwise dry.
const CARRIED: &str = r#"
version = 2
particles = 5000
dt = 0.02

[model]
kind = "water"
tank_low = [-1, -0.7, -0.3]
tank_high = [1, 0.7, 1.1]
block_low = [-0.475, -0.475, 0.025]
block_high = [0.475, 0.475, 0.425]

[[solids]]
shape = "mesh"
file = "bin.obj"
scale = 0.001
position = [0.1, 0, 0]
swing = [0.1, 0, 0]
period = 2
phase = -90

[[gauges]]
name = "depth"
kind = "height"

[[gauges]]
name = "floor"
kind = "pressure"
position = [0, 0, 0.1]
"#;

/// A tap that gives 0.0314 m³ a second.
const TAP: &str = r#"
version = 2
particles = 4000
dt = 0.02

[model]
kind = "water"
tank_high = [0.5, 0.5, 0.8]
starts_empty = true
reserve = 0.05
taps = [{ position = [0.25, 0.25, 0.7], radius = 0.1, speed = 1 }]
"#;
const DRAIN: &str = "--set model.drains=[{shape='box',position=[0,0.25,0],size=[0.3,1,0.2]}]";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [("bin.obj", &*bin_obj()), ("carried.toml", CARRIED), ("tap.toml", TAP)] {
        fs::write(sandbox.path(name), text).unwrap();
    }
    sandbox
}

pub fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<f32> {
    let text = sandbox.text(file);
    let place = text.lines().next().unwrap().split(',').position(|it| it == name).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().parse().unwrap()).collect()
}

fn positions(sandbox: &Sandbox, arguments: &str) -> Vec<Vec3> {
    sandbox.run(&format!("simulate {arguments} -o end.csv")).ok();
    let [x, y, z] = ["x", "y", "z"].map(|name| column(sandbox, "end.csv", name));
    (0..x.len()).map(|row| Vec3::new(x[row], y[row], z[row])).collect()
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn a_moving_mesh_with_thin_walls_holds_its_water_and_the_gauges_say_so() {
    let sandbox = sandbox();
    let end = positions(&sandbox, "carried.toml --until 3 --log log.csv");
    assert_eq!(end.len(), 5000);
    for at in end {
        assert!(
            (at.x - 0.2).abs() < 0.475 && at.y.abs() < 0.475 && at.z > 0.025,
            "{at} has leaked"
        );
    }
    // The walls are widened to a cell, which takes a little room from the water.
    let [depth, pressure] = ["depth", "floor"].map(|name| mean(&column(&sandbox, "log.csv", name)));
    assert!((0.4..0.56).contains(&depth), "{depth} m");
    assert!(
        (pressure / (9800.0 * (depth - 0.05)) - 1.0).abs() < 0.12,
        "{pressure} Pa under {depth} m"
    );
    assert!((mean(&column(&sandbox, "end.csv", "density")) - 950.0).abs() < 100.0);
    assert!((column(&sandbox, "end.csv", "radius")[0] - 0.0208).abs() < 1e-3);
}

#[test]
fn a_tap_pours_at_its_rate_until_the_reserve_is_gone_and_a_drain_keeps_it_going() {
    let sandbox = sandbox();
    let poured = positions(&sandbox, "tap.toml --until 1").len() as f32 * 0.05 / 4000.0;
    assert!((poured / 0.0314 - 1.0).abs() < 0.03, "{poured} m³");
    let full = positions(&sandbox, "tap.toml --until 5");
    let level = 2.0 * mean(&full.iter().map(|at| at.z).collect::<Vec<_>>());
    assert!(full.len() == 4000 && (level - 0.2).abs() < 0.01, "{level} m");
    let drained = positions(&sandbox, &format!("tap.toml --until 3 {DRAIN}"));
    assert!(drained.len() < 3000 && drained.iter().any(|at| at.z > 0.6), "{}", drained.len());
}

/// The glass is thinner than a cell, and stands on another solid.
#[test]
fn water_keeps_its_volume_in_a_glass_on_a_stand() {
    let sandbox = sandbox();
    positions(&sandbox, "pour -n 5k --until 2");
    let densest = column(&sandbox, "end.csv", "density").into_iter().fold(0.0, f32::max);
    assert!(densest < 4000.0, "{densest} kg/m³");
}

#[test]
fn water_resumes_exactly() {
    let sandbox = sandbox();
    for scene in ["carried.toml", &format!("tap.toml {DRAIN}")] {
        sandbox.run(&format!("simulate {scene} --steps 80 --every 40 -o at%d.spark")).ok();
        sandbox.run("simulate at40.spark --steps 40 -o resumed.spark").ok();
        let [whole, resumed] = ["at80.spark", "resumed.spark"].map(|it| fs::read(sandbox.path(it)));
        assert!(whole.unwrap() == resumed.unwrap(), "{scene}");
    }
}

#[test]
fn violent_water_takes_shorter_steps_and_gains_no_energy() {
    let sandbox = sandbox();
    let thrown = "--set model.starts_empty=false --set model.reserve=0 --set model.taps=[] \
                  --set model.shapes=[{shape='sphere',position=[0.25,0.25,0.4],radius=0.2,velocity=[40,25,-30]}]";
    let first = sandbox.run(&format!("simulate tap.toml {thrown} --steps 1 --json")).json();
    assert!(first["substeps"].as_f64().unwrap() > 3.0, "{first}");
    let end = positions(&sandbox, &format!("tap.toml {thrown} --steps 40 --log log.csv"));
    let energy = column(&sandbox, "log.csv", "kinetic_energy");
    assert!(energy[2..].iter().all(|&later| later < energy[0]), "{energy:?}");
    assert!(end.iter().all(|at| at.min_element() > 0.0 && at.x.max(at.y) < 0.5));
}

#[test]
fn the_built_in_engine_says_what_water_needs() {
    sandbox().run("simulate tap.toml --steps 1 --device cpu").fails(1, &["needs OpenCL", "PoCL"]);
}
