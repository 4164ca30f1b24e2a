use super::*;
use crate::catalog::parse_layer;
use crate::models::cloud::cpu;
use crate::particles::Vertex;
use crate::physics::{CpuSolver, Pointer};
use crate::random::Random;
use glam::Vec3;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// It reaches the points within 0.3 of the z axis.
const HAND: Pointer =
    Pointer { position: [0.0; 3], radius: 0.1, axis: [0.0, 0.0, 1.0], pull: -9.0, swirl: 4.0 };

fn layer(model: &str) -> Layer {
    parse_layer(&format!("file = 'scan.ply'\n[model]\nkind = 'cloud'\n{model}"), &[]).unwrap()
}

/// Points in a cube of side 1, with every optional column.
fn scan(count: usize, seed: u32) -> Particles {
    let mut random = Random::new(seed, 0, 0);
    let mut points = Particles::default();
    for index in 0..count {
        points.position.push(if index == 0 { [0.05, -0.0, 0.0] } else { random.in_cube().into() });
        points.velocity.push(random.in_cube().into());
        points.life.push(random.unit());
        points.color.push([index as u8, 9, 90]);
    }
    points
}

fn solvers(gpu: &Gpu, layer: &Layer, points: &Particles) -> [Box<dyn Solver>; 2] {
    [
        Box::new(cpu::Cloud::new(layer, points).unwrap()),
        Box::new(Cloud::new(gpu, layer, points).unwrap()),
    ]
}

fn run(solver: &mut dyn Solver, steps: usize, count: usize, pointer: Pointer) -> Particles {
    for _ in 0..steps {
        solver.step(&Step { dt: 0.02, pointer, ..Step::default() }).unwrap();
    }
    solver.read(0..count).unwrap()
}

fn assert_references_agree(gpu: &Gpu, layer: &Layer, points: &Particles) {
    let count = points.len();
    let mut reference = cpu::Cloud::new(layer, points).unwrap();
    let mut device = Cloud::new(gpu, layer, points).unwrap();
    let (want, got) = (run(&mut reference, 8, count, HAND), run(&mut device, 8, count, HAND));
    assert_eq!((got.extra.len(), want.extra.len()), (9 * count, 9 * count));
    assert!(got.extra.iter().zip(&want.extra).all(|(got, want)| (got - want).abs() < 1e-3));
    assert!(reference.is_sound().unwrap() && device.is_sound().unwrap());

    let (buffer, mut vertices) =
        (gpu.buffer::<Vertex>(count).unwrap(), vec![Vertex::default(); count]);
    device.publish(&buffer).unwrap();
    reference.publish(&mut vertices);
    for (index, drawn) in gpu.read::<Vertex>(&buffer, 0..count).unwrap().into_iter().enumerate() {
        assert_eq!(
            (drawn.position, vertices[index].position),
            (got.position[index], want.position[index])
        );
        assert_eq!((drawn.level, drawn.tint), (vertices[index].level, [index as u8, 9, 90, 0]));
        assert!(Vec3::from(drawn.velocity).abs_diff_eq(vertices[index].velocity.into(), 1e-3));
    }
}

#[test]
fn the_kernel_matches_its_reference() {
    let gpu = Gpu::for_tests();
    for count in [1, 63, 64, 65, 509] {
        assert_references_agree(&gpu, &layer(""), &scan(count, 1));
    }
}

#[test]
fn any_spring_is_stable_and_matches_its_reference() {
    let gpu = Gpu::for_tests();
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let cases = (1..200_usize, any::<u32>(), -2.0..3.0_f32, 0.0..10.0_f32, 0.0..2.0_f32);
    let outcome = TestRunner::new(config).run(&cases, |(count, seed, power, damping, scatter)| {
        let model =
            format!("frequency = {}\ndamping = {damping}\nscatter = {scatter}", 10_f32.powf(power));
        assert_references_agree(&gpu, &layer(&model), &scan(count, seed));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn points_scatter_within_reach_and_come_home_exactly() {
    let points = scan(251, 2);
    let bits = |points: &Particles| bytemuck::cast_slice::<_, u32>(&points.position).to_vec();
    for mut solver in solvers(&Gpu::for_tests(), &layer(""), &points) {
        for steps in [0, 3] {
            let still = run(&mut *solver, steps, 251, Pointer::default());
            assert_eq!(bits(&still), bits(&points));
            assert_eq!(still.velocity, points.velocity);
            assert!(still.extra.is_empty() && !solver.has_moved());
        }
        let scattered = run(&mut *solver, 20, 251, HAND);
        for (home, now) in points.position.iter().zip(&scattered.position) {
            assert_eq!(home != now, home[0].hypot(home[1]) < 0.3, "{home:?}");
        }
        assert!(Vec3::from(scattered.position[0]).distance(points.position[0].into()) > 0.03);
        assert!(solver.has_moved());
        let settled = run(&mut *solver, 400, 251, Pointer::default());
        assert_eq!(bits(&settled), bits(&points));
        assert!(settled.extra.is_empty() && !solver.has_moved());
    }
}

#[test]
fn vertices_are_the_same_in_one_buffer_or_several() {
    let gpu = Gpu::for_tests();
    let bare = Particles { position: scan(100, 4).position, ..Particles::default() };
    for (points, pointer) in [(scan(100, 4), HAND), (bare, Pointer::default())] {
        let mut device = Cloud::new(&gpu, &layer(""), &points).unwrap();
        assert_eq!(run(&mut device, 3, 100, pointer).velocity.len(), 100);
        let [whole, front, back] = [100, 60, 40].map(|len| gpu.buffer::<Vertex>(len).unwrap());
        device.publish(&whole).unwrap();
        device.publish_all(Vertices::new(&[&front, &back], 60, 100)).unwrap();
        let read = |buffer, len| gpu.read::<Vertex>(buffer, 0..len).unwrap();
        assert_eq!(read(&whole, 100), [read(&front, 60), read(&back, 40)].concat());
        assert_eq!(read(&whole, 100)[70].tint, crate::physics::tint(&points, 70));
    }
}

#[test]
fn a_resumed_cloud_carries_on_bit_for_bit() {
    let (gpu, layer) = (Gpu::for_tests(), layer(""));
    for (index, mut whole) in solvers(&gpu, &layer, &scan(131, 3)).into_iter().enumerate() {
        let resumed = &mut solvers(&gpu, &layer, &run(&mut *whole, 5, 131, HAND))[index];
        assert_eq!(run(&mut **resumed, 5, 131, HAND), run(&mut *whole, 5, 131, HAND));
    }
}

#[test]
fn the_level_is_the_height_whatever_stray_points_do() {
    let levels = |position: Vec<[f32; 3]>| -> Vec<f32> {
        let heights = Heights::new(&position);
        position.into_iter().map(|home| heights.level(home)).collect()
    };
    assert_eq!(levels(vec![[0.0, 5.0, 1.0], [0.0, 0.0, 2.0], [0.0, 0.0, 3.0]]), [0.0, 0.5, 1.0]);
    assert_eq!(levels(vec![[0.0, 5.0, 1.0], [0.0, 0.0, 1.0]]), [1.0, 0.0]);
    assert_eq!(levels(vec![[1.0; 3]]), [1.0]);
    for strays in [1, 40] {
        let column = (0..=100).chain(vec![1_000_000; strays]).map(|z| [0.0, 0.0, z as f32]);
        assert_eq!(levels(column.collect())[50], 0.5);
    }
}

#[test]
fn a_cloud_needs_a_file() {
    let error = parse_layer("[model]\nkind = 'cloud'", &[]).unwrap_err().to_string();
    assert!(error.contains("`file` must name the points of a cloud"), "{error}");
}
