//! Opening people's own particle files.

use crate::harness::{Sandbox, lit};
use std::fs;
use std::path::PathBuf;

const BODIES: &str =
    "x,y,z,vx,vy,vz,mass\n3.0,0.1,-1e-9,0.5,0.0,0.0,2.0\n-1.0,0.0,0.25,0.0,-0.3,0.0,0.5\n";

fn convert(sandbox: &Sandbox, from: &str, to: &str) -> String {
    sandbox.run(&format!("simulate {from} --steps 0 --device cpu -o {to}")).ok();
    String::from_utf8_lossy(&fs::read(sandbox.path(to)).unwrap()).into_owned()
}

#[test]
fn a_table_survives_every_format_under_any_name() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("data.dat"), BODIES).unwrap();
    for extension in ["tsv", "xyz", "PLY", "tipsy", "spark"] {
        convert(&sandbox, "data.dat", &format!("a.{extension}"));
        fs::rename(sandbox.path(&format!("a.{extension}")), sandbox.path("data.dat")).unwrap();
        assert_eq!(convert(&sandbox, "data.dat", "back.csv"), BODIES, "{extension}");
    }
}

#[test]
fn masses_choose_the_model_and_flags_settle_the_columns() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.txt"), "1 2 3 4\n5 6 7 8\n").unwrap();
    let open =
        |flags| sandbox.run(&format!("simulate a.txt --steps 0 --device cpu --json {flags}"));
    open("").fails(1, &["a.txt", "--columns"]);
    assert_eq!(open("--columns x,y,z").json()["model"], "cloud");
    let weighed = open("--columns x,y,z,mass").json();
    assert_eq!((&weighed["model"], &weighed["mass"]), (&"gravity".into(), &12.0.into()));
}

#[test]
fn a_scene_starts_from_a_file_beside_it() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("work")).unwrap();
    fs::write(sandbox.path("work/start.csv"), BODIES).unwrap();
    let scene = "\u{feff}file = \"start.csv\"\r\n[model]\r\nkind = \"gravity\"\r\n";
    fs::write(sandbox.path("work/scene.toml"), scene).unwrap();
    assert_eq!(convert(&sandbox, "work/scene.toml", "out.csv"), BODIES);
}

#[test]
fn a_survey_is_framed_and_keeps_its_detail() {
    let sandbox = Sandbox::new();
    let point = |n: u32| {
        format!("{}.{:03},{}.125,{}.5", 637_000 + n % 20, 2 * n + 1, 4_849_000 + n / 20, n % 3)
    };
    let rows: Vec<_> = (0..400).map(point).collect();
    fs::write(sandbox.path("scan.csv"), format!("X,Y,Z\n{}", rows.join("\n"))).unwrap();
    let written = convert(&sandbox, "scan.csv", "out.csv");
    assert!(
        written
            .lines()
            .skip(1)
            .zip(&rows)
            .filter(|(out, row)| out.starts_with(&format!("{row},")))
            .count()
            == 400
    );

    sandbox.run("render scan.csv --device cpu --frames 1 --size 160x120 -o scan.png").ok();
    let (share, [x, y]) = lit(&sandbox.picture("scan.png"));
    assert!(
        share > 0.01 && (x - 0.5).abs() < 0.15 && (y - 0.5).abs() < 0.15,
        "{share} at {x}, {y}"
    );
    let rounded = sandbox.run("simulate scan.csv --steps 0 --device cpu -o a.tipsy").ok();
    assert!(rounded.stderr.contains("note: Tipsy"));
}

#[test]
fn bad_files_get_one_line() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("nan.csv"), "x,y\n1,2\nnan,3\n").unwrap();
    let open = |name| sandbox.run(&format!("simulate {name} --steps 1 --device cpu"));
    open("nan.csv").fails(1, &["nan.csv", "line 3"]);
    open("absent.ply").fails(1, &["absent.ply", "no such file"]);
    open("./").fails(1, &["folder"]);
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn tipsy_samples_give_the_known_totals() {
    let folder =
        PathBuf::from(std::env::var_os("SPARKFIELD_SAMPLES").expect("set SPARKFIELD_SAMPLES"));
    let sandbox = Sandbox::new();
    for (name, expected) in [
        ("galaxy_20K.bin", [130.917382, 97.639390, -195.484427]),
        ("model3_child_compact.tipsy", [97.278090, 411.732719, -824.765230]),
    ] {
        fs::copy(folder.join(name), sandbox.path(name)).unwrap();
        let set = "--set model.softening=0.1 --set model.method=direct";
        let outcome = sandbox.run(&format!("simulate {name} --steps 0 {set} --json")).json();
        for (key, expected) in
            ["mass", "kinetic_energy", "potential_energy"].into_iter().zip(expected)
        {
            assert!(
                (outcome[key].as_f64().unwrap() / expected - 1.0).abs() < 1e-5,
                "{key} in {outcome}"
            );
        }
    }
}

#[test]
fn other_columns_are_kept_or_get_a_note() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.csv"), "name,x,y,T\nSun,1,2,5772\nVega,3,4,9602\n").unwrap();
    let notes = sandbox.run("simulate a.csv --steps 0 --device cpu -o a.ply").ok().stderr;
    assert!(notes.contains("kept \"name, T\" as attributes"), "{notes}");
    assert!(notes.contains("no place for \"name\""), "{notes}");
    assert!(convert(&sandbox, "a.ply", "b.csv").ends_with(",9602\n"));
    convert(&sandbox, "a.csv", "a.spark");
    assert_eq!(
        convert(&sandbox, "a.spark", "c.csv"),
        "x,y,z,vx,vy,vz,name,T\n1.0,2.0,0.0,0.0,0.0,0.0,Sun,5772\n3.0,4.0,0.0,0.0,0.0,0.0,Vega,9602\n"
    );
}
