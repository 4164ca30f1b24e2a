//! Several layers: their shared clock, and what hides what.

use super::{WAYS, late, options, run};
use crate::catalog::parse;
use crate::engine::{Engine, Frame, Source};
use crate::formats::Loaded;
use crate::jobs::{Control, Task};
use crate::machine::{Options, Renderer};
use crate::particles::Particles;
use ocl_share::Gl;
use std::time::{Duration, Instant};

fn engine_of(source: Source, options: &Options) -> Engine {
    Engine::new(&Gl::headless().unwrap(), source, options, (96, 96)).unwrap()
}

fn states(engine: &mut Engine) -> Vec<Particles> {
    let counts = Vec::from_iter(engine.scene().layers.iter().map(|layer| layer.count()));
    let read = |(layer, count)| engine.simulation().read_layer(layer, 0..count).unwrap();
    counts.into_iter().enumerate().map(read).collect()
}

const LAYERS: [&str; 3] = [
    "{ name = 'a', particles = 300, dt = 0.01 }",
    "{ name = 'b', particles = 200, dt = 0.025, model.kind = 'gravity' }",
    "{ name = 'c', particles = 100, dt = 0.01, model.kind = 'flow' }",
];

fn mixed(layers: &[&str]) -> Source {
    parse(&format!("layers = [{}]", layers.join(", ")), &[]).unwrap().into()
}

#[test]
fn each_layer_moves_as_it_would_alone_however_frames_fall() {
    for (device, renderer) in WAYS {
        let options = options(device, renderer);
        let mut together = engine_of(mixed(&LAYERS), &options);
        [1, 0, 7, 3].into_iter().for_each(|steps| run(&mut together, steps));
        while together.steps() < 13 {
            together.frame(&late(13 - together.steps() as u32)).unwrap();
        }
        let found = states(&mut together);
        assert_eq!([0, 1, 2].map(|layer| together.simulation().steps_of(layer)), [13, 5, 13]);
        for ((layer, steps), found) in LAYERS.into_iter().zip([13, 5, 13]).zip(found) {
            let mut alone = engine_of(mixed(&[layer]), &options);
            run(&mut alone, steps);
            assert!(states(&mut alone) == [found], "{layer} on {device} with {renderer:?}");
        }
    }
}

#[test]
fn a_frame_in_a_task_draws_the_same_picture() {
    for (device, renderer) in WAYS {
        let [mut plain, mut tasked] =
            [(); 2].map(|()| engine_of(mixed(&LAYERS), &options(device, renderer)));
        (0..3).for_each(|_| run(&mut plain, 4));
        let frames = async move {
            for _ in 0..3 {
                tasked.draw_frame(&Frame::of_steps(4), &Control::default()).await.unwrap();
            }
            tasked.picture().unwrap()
        };
        let picture = Task::new(frames, || ()).run_until(Instant::now() + Duration::from_secs(600));
        assert!(picture == Some(plain.picture().unwrap()), "{device} with {renderer:?}");
    }
}

/// The light that a spark at `y` adds to a picture of something at the origin, seen along +y.
fn spark_light(blocker: &str, y: f32, (device, renderer): (&str, Renderer)) -> f64 {
    let light = |brightness: f32| {
        let cloud = "file = 'given', model.kind = 'cloud'";
        let text = format!(
            "camera = {{ yaw = 0, pitch = 0 }}
             layers = [
                 {{ name = 'spark', {cloud}, look = {{ brightness = {brightness}, size = 0.05 }} }},
                 {{ name = 'blocker', {cloud}, look = {{ {blocker} }} }},
             ]"
        );
        let mut source = Source::from(parse(&text, &[]).unwrap());
        for (layer, position) in [vec![[0.0, y, 0.0]], vec![[0.0; 3]; 50]].into_iter().enumerate() {
            let particles = Particles { position, ..Particles::default() };
            source.start_from(layer, Loaded { particles, ..Loaded::default() });
        }
        let mut engine = engine_of(source, &options(device, renderer));
        run(&mut engine, 0);
        engine.light().0
    };
    light(1.0) - light(0.0)
}

#[test]
fn sparks_go_behind_spheres() {
    for device in ["0", "cpu"] {
        let light = |y| {
            spark_light(
                "style = 'spheres', size = 4, brightness = 0",
                y,
                (device, Renderer::Points),
            )
        };
        let (in_front, behind) = (light(-1.0), light(1.0));
        assert!(
            in_front > 1e-3 && behind.abs() < 1e-3 * in_front,
            "{in_front}, {behind} on {device}"
        );
    }
}

#[test]
fn sparks_fade_as_they_go_into_smoke() {
    for way in WAYS {
        let smoke = "style = 'smoke', smoke_grid = 24, smoke_thickness = 0.3, brightness = 0";
        let [in_front, within, behind] = [-1.5, 0.0, 1.5].map(|y| spark_light(smoke, y, way));
        let clear = spark_light("style = 'smoke', smoke_thickness = 0, smoke_grid = 8", -1.5, way);
        assert!((in_front / clear - 1.0).abs() < 0.02, "{in_front}, not {clear}, with {way:?}");
        assert!(
            within < 0.8 * in_front && behind < 0.8 * within,
            "{in_front}, {within}, {behind} with {way:?}"
        );
    }
}
