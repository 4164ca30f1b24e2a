//! Checkpoints that are written while a step is under way.

use crate::catalog::{builtin, parse};
use crate::engine::{Overrides, Simulation, Source};
use crate::jobs::{Control, block_on};
use crate::machine::{self, Options};
use std::path::Path;
use std::time::Instant;

fn start(source: Source, device: &str) -> Simulation {
    let options = Options { device: Some(device.into()), ..Options::default() };
    Simulation::new(&machine::connect(None, &options).unwrap(), source).unwrap()
}

fn checkpoint(simulation: &Simulation, path: &Path) -> Vec<u8> {
    block_on(simulation.save(path, None, &Control::default())).unwrap();
    std::fs::read(path).unwrap()
}

#[test]
fn at_any_point_of_a_slow_step_the_state_from_before_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.spark");
    for (name, device) in [("cluster", "cpu"), ("cluster", "0"), ("grains", "cpu")] {
        // Enough for a step to come in several slices, however many threads share each.
        let count =
            if name == "grains" { 9000 * rayon::current_num_threads().max(2) } else { 17_000 };
        let scene = builtin::scene(name, &[&format!("particles={count}")]).unwrap();
        let mut simulation = start(scene.into(), device);
        let (before, mut saves) = (checkpoint(&simulation, &path), 0);
        while simulation.steps() == 0 {
            assert!(checkpoint(&simulation, &path) == before, "{name} after {saves} slices");
            simulation.advance_until(1, Instant::now()).unwrap();
            saves += 1;
        }
        assert!(saves > 1 && checkpoint(&simulation, &path) != before, "{name} on {device}");
    }
}

#[test]
fn layers_that_were_saved_out_of_step_resume_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.spark");
    let layers =
        "{ name = 'a', particles = 99 }, { name = 'b', particles = 17000, model.kind = 'gravity' }";
    let mut unbroken = start(parse(&format!("layers = [{layers}]"), &[]).unwrap().into(), "cpu");
    unbroken.advance_until(1, Instant::now()).unwrap();
    assert_eq!([0, 1].map(|layer| unbroken.steps_of(layer)), [1, 0]);
    checkpoint(&unbroken, &path);
    let mut resumed = start(Source::open(&path, &Overrides::default()).unwrap(), "cpu");
    for simulation in [&mut unbroken, &mut resumed] {
        while simulation.steps() < 1 {
            simulation.advance_until(1, Instant::now()).unwrap();
        }
    }
    assert!(checkpoint(&unbroken, &path) == checkpoint(&resumed, &path));
}
