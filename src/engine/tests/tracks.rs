use super::{WAYS, engine, late, options, run, state};
use crate::engine::Simulation;
use crate::machine::Renderer;

const TRACKS: &str = "tracks=[\
    { key = 'model.gravity', times = [0.02, 0.15], values = [[0, 0, -9], [20, 0, 0]] },\
    { key = 'camera.distance', times = [0, 0.3], values = [4, 6], easing = 'smooth' },\
    { key = 'look.brightness', times = [0, 0.3], values = [1, 3] }]";

#[test]
fn an_animated_run_does_not_depend_on_how_its_steps_are_divided() {
    for (device, renderer) in WAYS {
        let start =
            |tracks| engine("fountain", &["particles=400", tracks], &options(device, renderer));
        let (mut whole, mut single, mut plain) = (start(TRACKS), start(TRACKS), start("tracks=[]"));
        run(&mut whole, 20);
        while single.steps() < 20 {
            single.frame(&late(20 - single.steps() as u32)).unwrap();
        }
        assert_eq!(state(&mut whole), state(&mut single));
        assert_eq!(whole.picture().unwrap(), single.picture().unwrap());

        let mut unseen =
            Simulation::new(&whole.run.simulation.backend, whole.run.source()).unwrap();
        unseen.advance(20).unwrap();
        assert_eq!(unseen.read(0..400).unwrap().position, state(&mut whole).position);

        run(&mut plain, 20);
        let drift = |it: &mut _| state(it).velocity.iter().map(|v| v[0]).sum::<f32>() / 400.0;
        assert!(drift(&mut whole) > drift(&mut plain) + 0.1);
    }
}

#[test]
fn a_track_can_change_the_style() {
    let tracks = "tracks={ key = 'look.style', times = [0, 0.3], values = ['glow', 'spheres'] }";
    let start =
        |set| engine("fountain", &["particles=400", set], &options("cpu", Renderer::Points));
    let (mut animated, mut fixed) = (start(tracks), start("look.style=spheres"));
    for (steps, is_same) in [(20, false), (20, true)] {
        run(&mut animated, steps);
        run(&mut fixed, steps);
        assert_eq!(animated.picture().unwrap() == fixed.picture().unwrap(), is_same);
    }
}
