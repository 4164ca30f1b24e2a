//! Layers and named attributes, from a file to the picture and the exports.

use crate::harness::{Sandbox, psnr};
use std::fs;

fn text(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap()
}

#[test]
fn simulate_writes_the_layer_that_is_named() {
    let sandbox = Sandbox::new();
    let campfire = "simulate campfire -n 900 --steps 5 --set layers.sparks.seed=7";
    sandbox.run(&format!("{campfire} -o all.csv")).fails(2, &["flames, sparks, smoke", "--layer"]);
    sandbox.run(&format!("{campfire} --layer logs")).fails(2, &["no layer `logs`"]);
    let all = sandbox.run(&format!("{campfire} -o all.spark --json")).json();
    let layers = all["layers"].as_array().unwrap();
    assert_eq!(Vec::from_iter(layers.iter().map(|it| it["steps"].as_u64().unwrap())), [5, 5, 2]);
    assert_eq!((&all["particles"], &all["dt"]), (&900.into(), &0.01.into()));
    let smoke =
        sandbox.run("simulate all.spark --steps 1 --layer Smoke -o smoke.csv --json").json();
    assert_eq!(smoke["particles"], layers[2]["particles"]);
    assert_eq!(smoke["layers"][2]["steps"], 3);
    assert_eq!(smoke["particles"], text(&sandbox, "smoke.csv").lines().count() - 1);
}

/// 60 particles in a row along x, hotter to the right, in an order that is not that of the row.
fn write_row(sandbox: &Sandbox) {
    let row = |index: u64| {
        let place = index * 37 % 60;
        let (x, kelvins) = (0.2 + place as f32 / 100.0, 10.0_f32.powf(1.0 + place as f32 / 20.0));
        format!("{x},0.5,0.5,255,{index},0,{},{kelvins},star {index}\n", u64::MAX - index)
    };
    let rows: String = (0..60).map(row).collect();
    fs::write(sandbox.path("row.csv"), format!("x,y,z,red,green,blue,id,T,label\n{rows}")).unwrap();
}

const MODELS: [&str; 7] = ["emitter", "flow", "gravity", "fluid", "grains", "flock", "cloud"];

#[test]
fn columns_survive_every_model_and_a_checkpoint() {
    let sandbox = Sandbox::new();
    write_row(&sandbox);
    let last_columns = |name| {
        let table = text(&sandbox, name);
        // A model's own attributes follow the file's.
        let header = table.lines().next().unwrap();
        let added = header.rsplit(',').position(|name| name == "label").unwrap();
        let own = |row: &str| Vec::from_iter(row.rsplit(',').skip(added).take(6)).join(",");
        Vec::from_iter(table.lines().map(own))
    };
    sandbox.run("simulate row.csv --steps 0 -o expected.csv").ok();
    let expected = last_columns("expected.csv");
    assert!(
        expected[2].starts_with("\"star 1\",") && expected[2].contains(",18446744073709551614,")
    );
    let on_both = MODELS.into_iter().flat_map(|kind| [(kind, "0"), (kind, "cpu")]);
    for (kind, device) in on_both.chain([("water", "0")]) {
        let run =
            |arguments: &str| sandbox.run(&format!("simulate {arguments} --device {device}")).ok();
        run(&format!("row.csv --set model.kind={kind} --set dt=1e-5 --steps 2 -o half.spark"));
        run("half.spark --steps 2 -o end.csv");
        assert_eq!(last_columns("end.csv"), expected, "{kind} on {device}");
    }
}

#[test]
fn a_column_colours_its_own_particles_in_every_model() {
    let sandbox = Sandbox::new();
    write_row(&sandbox);
    let render = |kind: &str, options: &str| {
        // The emitter's particles fly from the start, and only one step of no length is taken.
        let launch = if kind == "emitter" { "--set model.emitters=[{launch=true}]" } else { "" };
        let look = "--set look.color_by=T --set look.color_log=true --set look.color_bar=false";
        let run = format!(
            "render row.csv --set model.kind={kind} {launch} --set dt=2e-6 --set speed=2e-6"
        );
        sandbox
            .run(&format!("{run} --fps 1 --frames 1 --size 160x90 {look} {options} -o out.png"))
            .ok();
        sandbox.picture("out.png")
    };
    let expected = render("cloud", "--renderer splat --device cpu");
    let light = |right: bool| {
        let half = expected.enumerate_pixels().filter(|(x, ..)| (*x >= 80) == right);
        half.map(|(.., pixel)| u32::from(pixel[1])).sum::<u32>()
    };
    assert!(light(true) > light(false) * 5 / 4, "the hot end is at the palette's bright end");
    // The flock stands for the models that sort their particles.
    for kind in ["emitter", "gravity", "flock"] {
        for device in ["0", "cpu"] {
            let found = render(kind, &format!("--renderer splat --device {device}"));
            assert!(
                psnr(&found, &expected) > 35.0,
                "{kind} on {device}: {}",
                psnr(&found, &expected)
            );
        }
    }
    assert!(psnr(&render("cloud", "--renderer splat --set look.color_by=index"), &expected) < 30.0);
    sandbox
        .run("render row.csv --set look.size_by=rho -o out.png")
        .fails(1, &["`rho`", "id, T, label"]);
}
