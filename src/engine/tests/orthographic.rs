//! The orthographic view, in every style and renderer.

use super::{WAYS, options, run};
use crate::catalog::parse;
use crate::engine::{Engine, Source};
use crate::formats::Loaded;
use crate::machine::Renderer;
use crate::particles::Particles;
use glam::DVec2;
use ocl_share::Gl;

/// The light of a scene seen along +y, in a picture that is 2 units wide and high. Each layer has
/// its look, and all its particles at one position.
fn light(layers: &[(&str, [f32; 3])], (device, renderer): (&str, Renderer)) -> (f64, DVec2) {
    let mut text =
        "camera = { yaw = 0, pitch = 0, fov = 90, distance = 1, projection = 'orthographic' }\n"
            .to_owned();
    for (index, (look, _)) in layers.iter().enumerate() {
        text += &format!(
            "[[layers]]\nname = 'l{index}'\nfile = 'given'\nmodel.kind = 'cloud'\nlook = {{ {look} }}\n"
        );
    }
    let mut source = Source::from(parse(&text, &[]).unwrap());
    for (layer, (_, position)) in layers.iter().enumerate() {
        let particles = Particles { position: vec![*position; 1000], ..Particles::default() };
        source.start_from(layer, Loaded { particles, ..Loaded::default() });
    }
    let options = options(device, renderer);
    let mut engine = Engine::new(&Gl::headless().unwrap(), source, &options, (96, 96)).unwrap();
    run(&mut engine, 0);
    engine.light()
}

#[test]
fn depth_changes_neither_place_nor_light() {
    let styles = ["style = 'glow'", "style = 'spheres'", "style = 'discs', size = 9"];
    let ways = styles.map(|look| (look, ("cpu", Renderer::Points)));
    let splats = ["0", "cpu"].map(|device| (styles[0], (device, Renderer::Splat)));
    let scan = "style = 'scan', size = 4";
    let opaque =
        [(scan, Renderer::Points), (scan, Renderer::Raster), (styles[1], Renderer::Raster)];
    let opaque = opaque.map(|(look, renderer)| (look, ("0", renderer)));
    for (look, way) in ways.into_iter().chain(splats).chain(opaque) {
        // The first is behind the eye.
        let [near, far] = [-5.0, 20.0].map(|y| light(&[(look, [0.51, y, -0.24])], way));
        assert!(near.0 > 1e-4 && (far.0 / near.0 - 1.0).abs() < 0.01, "{look} {way:?}");
        assert!(near.1.distance(far.1) < 1e-3, "{look} {way:?}: {near:?}, {far:?}");
        assert!(near.1.distance(DVec2::new(0.755, 0.38)) < 0.012, "{look} {way:?}: {near:?}");
    }
}

#[test]
fn smoke_is_marched_along_parallel_rays() {
    let smoke = "style = 'smoke', smoke_grid = 32, extent = 3";
    let seen = |position| light(&[(smoke, position)], ("cpu", Renderer::Auto));
    let (amount, centre) = seen([0.0; 3]);
    // Moves by whole voxels leave the puff's shape and shading as they are.
    for y in [-0.375, 0.375] {
        let moved = seen([0.1875, y, -0.1875]);
        assert!((moved.0 / amount - 1.0).abs() < 0.03, "{moved:?}, {amount}");
        assert!(
            (moved.1 - centre).distance(DVec2::new(0.094, -0.094)) < 0.004,
            "{moved:?}, {centre}"
        );
    }
}

#[test]
fn sparks_go_behind_spheres_on_both_sides_of_the_eye() {
    for (way, y) in WAYS.into_iter().filter(|it| it.1 == Renderer::Points).zip([-9.0, 9.0]) {
        let ball = ("style = 'spheres', size = 5, brightness = 0", [0.3, y, 0.0]);
        let added = |offset: f32| {
            let with = |look| light(&[(look, [0.3, y + offset, 0.0]), ball], way).0;
            with("size = 0.05") - with("size = 0.05, brightness = 0")
        };
        let (in_front, behind) = (added(-0.4), added(0.1));
        assert!(in_front > 1e-3 && behind.abs() < 1e-3 * in_front, "{in_front}, {behind}");
    }
}
