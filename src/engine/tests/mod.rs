mod effects;
mod files;
#[cfg(target_os = "linux")]
mod guided;
mod layers;
mod orbits;
mod orthographic;
mod presets;
mod saving;
mod solids;
mod tracks;

use super::{BlewUp, Engine, Frame, Source};
use crate::catalog::builtin;
use crate::jobs::{Control, block_on};
use crate::machine::{Options, Renderer};
use crate::models::emitter::settings::Emitters;
use crate::particles::Particles;
use crate::physics::Pointer;
use ocl_share::Gl;

/// The window's changes, each made at once.
impl Engine {
    fn switch(&mut self, options: &Options) -> anyhow::Result<()> {
        block_on(self.run().switched(options, &Control::default())).map(|run| self.adopt(run))
    }

    fn open(&mut self, source: Source) -> anyhow::Result<()> {
        block_on(self.run().opened(source, &Control::default())).map(|run| self.adopt(run))
    }
}

/// A frame whose time has already run out.
fn late(steps: u32) -> Frame {
    Frame { deadline: Some(std::time::Instant::now()), ..Frame::of_steps(steps) }
}

fn options(device: &str, renderer: Renderer) -> Options {
    Options { device: Some(device.into()), route: None, renderer }
}

fn engine(name: &str, set: &[&str], options: &Options) -> Engine {
    let gl =
        Gl::headless().expect("the tests need OpenGL: install libegl-mesa0 and libgl1-mesa-dri");
    Engine::new(&gl, builtin::scene(name, set).unwrap().into(), options, (160, 120)).unwrap()
}

fn run(engine: &mut Engine, steps: u32) {
    assert_eq!(engine.frame(&Frame::of_steps(steps)).unwrap(), steps);
}

fn state(engine: &mut Engine) -> Particles {
    let count = engine.scene().count();
    engine.simulation().read(0..count).unwrap()
}

const WAYS: [(&str, Renderer); 4] = [
    ("0", Renderer::Points),
    ("0", Renderer::Splat),
    ("cpu", Renderer::Points),
    ("cpu", Renderer::Splat),
];

#[test]
fn switching_device_and_renderer_keeps_the_particles_and_the_light() {
    for name in ["fountain", "cluster"] {
        let mut engine = engine(
            name,
            &["particles=2000", "look.ground=0", "look.sky=0"],
            &options("cpu", Renderer::Splat),
        );
        run(&mut engine, if name == "fountain" { 120 } else { 2 });
        let (particles, steps, (light, centre)) =
            (state(&mut engine), engine.steps(), engine.light());
        for (device, renderer) in WAYS {
            engine.switch(&options(device, renderer)).unwrap();
            run(&mut engine, 0);
            assert_eq!((state(&mut engine), engine.steps()), (particles.clone(), steps));
            let (found, found_centre) = engine.light();
            assert!(
                (found / light - 1.0).abs() < 0.05,
                "{name} {device} {renderer:?}: {found}, not {light}"
            );
            assert!(found_centre.distance(centre) < 0.01);
        }
    }
}

#[test]
fn the_exposure_is_the_same_at_any_count_and_on_either_side_of_auto() {
    let light = |count: &str, renderer| {
        let mut engine = engine("fountain", &[count, "look.ground=0"], &options("cpu", renderer));
        run(&mut engine, 101);
        engine.light().0
    };
    let expected = light("particles=20k", Renderer::Points);
    for (count, renderer) in
        [("particles=2k", Renderer::Splat), ("particles=600k", Renderer::Splat)]
    {
        let found = light(count, renderer);
        assert!((found / expected - 1.0).abs() < 0.05, "{count}: {found}, not {expected}");
    }
}

#[test]
fn the_state_does_not_depend_on_how_steps_fall_into_frames() {
    for (device, renderer) in WAYS {
        let [mut whole, mut broken] =
            [(); 2].map(|()| engine("fountain", &["particles=2000"], &options(device, renderer)));
        run(&mut whole, 12);
        [1, 0, 7, 0, 0, 4].into_iter().for_each(|steps| run(&mut broken, steps));
        assert_eq!(state(&mut whole), state(&mut broken));
        assert!(whole.picture().unwrap() == broken.picture().unwrap());
    }
}

#[test]
fn an_edit_keeps_the_particles_and_a_refused_one_keeps_everything() {
    let mut engine = engine("fountain", &["particles=2000"], &options("0", Renderer::Points));
    run(&mut engine, 5);
    let (before, mut scene) = (state(&mut engine), engine.scene().clone());
    scene.layers[0].model.get_mut::<Emitters>().unwrap().gravity.x = 100.0;
    engine.edit(scene.clone()).unwrap();
    assert_eq!(state(&mut engine), before);

    let mut too_many = scene.clone();
    too_many.set_count(4_000_000_000);
    assert!(engine.edit(too_many).unwrap_err().to_string().contains("Try -n"));
    assert!(engine.edit(crate::scene::Scene { speed: f32::NAN, ..scene.clone() }).is_err());
    assert!(engine.switch(&options("no such device", Renderer::Auto)).is_err());
    run(&mut engine, 1);
    assert!(state(&mut engine).velocity.iter().all(|velocity| (velocity[0] - 1.0).abs() < 1e-6));

    scene.set_count(77);
    engine.edit(scene).unwrap();
    assert_eq!((state(&mut engine).len(), engine.steps()), (77, 0));
}

#[test]
fn a_frame_that_runs_out_of_time_takes_fewer_steps() {
    let mut stream = engine("fountain", &["particles=2000"], &options("cpu", Renderer::Splat));
    assert_eq!(stream.frame(&late(9)).unwrap(), 1);

    let [mut hurried, mut patient] =
        [(); 2].map(|()| engine("cluster", &["particles=12k"], &options("cpu", Renderer::Splat)));
    let frames = (1..1000).find(|_| hurried.frame(&late(3)).unwrap() == 1);
    assert!(frames.unwrap() > 1, "a slow step is spread over several frames");
    run(&mut patient, 1);
    assert_eq!(state(&mut hurried), state(&mut patient));
}

#[test]
fn the_pointer_draws_particles_towards_its_line() {
    let mut engine = engine("fountain", &["particles=500"], &options("cpu", Renderer::Splat));
    let pointer = Pointer { radius: 1.0, axis: [0.0, 0.0, 1.0], pull: 5.0, ..Pointer::default() };
    engine.frame(&Frame { pointer, ..Frame::of_steps(3) }).unwrap();
    let Particles { position, velocity, .. } = state(&mut engine);
    assert!(position.iter().zip(velocity).all(|(p, v)| p[0] * v[0] + p[1] * v[1] < 0.0));
}

#[test]
fn trails_keep_old_light_without_adding_any() {
    let pictures = |trails: &str| {
        let mut engine =
            engine("fountain", &["particles=300", trails], &options("cpu", Renderer::Splat));
        [101, 0, 0, 9].map(|steps| {
            run(&mut engine, steps);
            engine.picture().unwrap()
        })
    };
    let apart = |a: &image::RgbaImage, b: &image::RgbaImage| {
        a.iter().zip(b.iter()).map(|(&a, &b)| f64::from(a.abs_diff(b))).sum::<f64>()
            / a.len() as f64
    };
    let ([_, _, still, moved], [_, _, still_trailed, trailed]) =
        (pictures("look.trails=0"), pictures("look.trails=0.8"));
    assert!(apart(&still, &still_trailed) < 0.1);
    assert!((0.05..0.5).contains(&(apart(&still, &trailed) / apart(&still, &moved))));
}

#[test]
fn a_blow_up_is_reported_with_a_smaller_step() {
    let mut engine =
        engine("lorenz", &["particles=300", "dt=0.5"], &options("cpu", Renderer::Splat));
    let error = engine.frame(&Frame::of_steps(40)).unwrap_err();
    assert!(error.is::<BlewUp>() && error.to_string().contains("dt=0.125"), "{error}");
    engine.open(engine.run().source()).unwrap();
    run(&mut engine, 0);
}

/// The window sets the steps in a frame by their cost, and would otherwise play in slow motion.
#[test]
fn kernels_that_only_draw_do_not_count_as_the_cost_of_steps() {
    let mut engine = engine("splash", &["particles=500"], &options("0", Renderer::Auto));
    run(&mut engine, 1);
    let stepped = engine.timings();
    assert!(0.0 < stepped.steps && stepped.steps < stepped.kernel);
    run(&mut engine, 0);
    assert!(engine.timings().steps == 0.0 && engine.timings().kernel > 0.0);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_timer_the_steps_and_the_drawing_are_each_counted_once() {
    test_driver::Driver::new("zero-event-times").test(|| {
        let mut engine = engine("splash", &["particles=2000"], &options("0", Renderer::Auto));
        for _ in 0..3 {
            let started = std::time::Instant::now();
            run(&mut engine, 1);
            let (whole, timings) = (started.elapsed().as_secs_f32() * 1e3, engine.timings());
            let parts = [0.0, timings.steps, timings.kernel, whole];
            assert!(parts.is_sorted_by(|a, b| a < b), "{parts:?}");
        }
    });
}
