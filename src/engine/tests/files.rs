//! Scenes that start from a particle file.

use super::{WAYS, options, run, state};
use crate::engine::{Engine, Overrides, Simulation, Source, save_scene};
use crate::formats::ReadOptions;
use crate::machine::{self, Renderer};
use crate::particles::Particles;
use crate::scene::reading::Decimal;
use ocl_share::Gl;
use std::fs;
use std::path::{Path, PathBuf};

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/fixtures/cases").join(name)
}

fn open(path: &Path, set: &[&str]) -> Source {
    let set = set.iter().map(|&it| it.into()).collect();
    Source::open(path, &Overrides { set, ..Overrides::default() }).unwrap()
}

fn is_noted(source: &Source, words: &str) -> bool {
    source.notes().iter().any(|note| note.contains(words))
}

#[test]
fn the_camera_frames_a_survey_and_not_its_stray() {
    let source = open(&case("utm_with_zero.csv"), &[]);
    let (camera, origin) = (source.scene.camera, source.starts[0].origin());
    let target = camera.target.as_dvec3() + glam::DVec3::from(origin);
    assert!(target.distance([512_370.0, 5_412_373.0, 227.0].into()) < 5.0, "{target}");
    assert!((40.0..150.0).contains(&camera.distance), "{camera:?}");
    assert!(source.scene.particles() == 7 && is_noted(&source, "out of view"));
}

#[test]
fn a_file_beyond_the_cameras_reach_opens_with_a_note() {
    let source = open(&case("far.csv"), &[]);
    assert!(source.scene.particles() == 3 && is_noted(&source, "too far for the camera"));
}

#[test]
fn atoms_feel_gravity_only_if_it_is_asked_for() {
    let atoms = case("ext_masses_momenta.xyz");
    let layer = &open(&atoms, &[]).scene.layers[0];
    assert_eq!((layer.model.kind(), crate::catalog::style(layer).name), ("cloud", "spheres"));
    assert!(is_noted(&open(&atoms, &["model.kind=gravity"]), "guessed model.g=1"));
}

#[test]
fn a_saved_scene_reads_its_file_as_the_flags_did() {
    let folder = tempfile::tempdir().unwrap();
    let [data, scene] = ["a.txt", "a.toml"].map(|name| folder.path().join(name));
    fs::write(&data, "7 7\n1,250 2 3 4\nnan 0 0 0\n5 6 7 8\n").unwrap();
    let read = ReadOptions {
        columns: Some("x,id,y,z".into()),
        decimal: Some(Decimal::Comma),
        skip_lines: 1,
        skip_invalid: true,
        ..ReadOptions::default()
    };
    let first = |source: &Source| {
        let particles = crate::jobs::block_on(source.starts[0].read(0..1)).unwrap();
        (source.scene.particles(), particles.position[0])
    };
    let source = Source::open(&data, &Overrides { read, ..Overrides::default() }).unwrap();
    save_scene(&source.scene, &scene, None, false).unwrap();
    let saved = open(&scene, &[]);
    assert_eq!([&source, &saved].map(first), [(2, [1.25, 3.0, 4.0]); 2]);

    let turned = ["read.columns=z,y,x".into()];
    assert_eq!(
        first(&saved.edited(saved.scene.with(&turned).unwrap()).unwrap()).1,
        [3.0, 2.0, 1.25]
    );
    let read = ReadOptions { columns: Some("y,x".into()), ..ReadOptions::default() };
    let flagged = Source::open(&scene, &Overrides { read, ..Overrides::default() }).unwrap();
    assert_eq!(first(&flagged).1, [2.0, 1.25, 0.0]);
    assert_eq!(first(&open(&case("nan_rows.ply"), &["read.skip_invalid=true"])).0, 5);
}

#[test]
fn a_flow_and_an_emitter_keep_a_files_colours_masses_and_ids() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("green.csv");
    let row = |n: u64| format!("{},{},1,0,255,0,2.5,{}\n", n % 8, n / 8, u64::MAX - n);
    fs::write(
        &path,
        format!("x,y,z,red,green,blue,mass,id\n{}", String::from_iter((0..64).map(row))),
    )
    .unwrap();
    let is_kept = |particles: Particles| {
        assert_eq!((particles.color[1], particles.mass[1]), ([0, 255, 0], 2.5));
        assert_eq!(particles.attributes[0].values.text(1), Some((u64::MAX - 1).to_string()));
        assert_ne!(particles.position[1], [1.0, 0.0, 1.0]);
    };
    let gl = Gl::headless().unwrap();
    for kind in ["model.kind=flow", "model.kind=emitter"] {
        for (device, renderer) in WAYS.into_iter().filter(|way| way.0 == "cpu") {
            let source = open(&path, &[kind, "dt=0.001"]);
            let mut engine =
                Engine::new(&gl, source, &options(device, renderer), (64, 48)).unwrap();
            run(&mut engine, 2);
            let picture = engine.picture().unwrap();
            let lead = |pixel: &image::Rgba<u8>| pixel[1].saturating_sub(pixel[0].max(pixel[2]));
            assert!(picture.pixels().map(lead).max() > Some(60), "{kind} {renderer:?}");
            is_kept(state(&mut engine));
        }
    }
    // This emitter stores a colour of its own for each particle.
    let stateful =
        ["model.kind=emitter", "model.emitters=[{dies_on_hit=true}]", "model.colliders=[{}]"];
    let backend = machine::connect(None, &options("0", Renderer::Points)).unwrap();
    let mut simulation = Simulation::new(&backend, open(&path, &stateful)).unwrap();
    simulation.advance(2).unwrap();
    is_kept(simulation.read(0..64).unwrap());
}
