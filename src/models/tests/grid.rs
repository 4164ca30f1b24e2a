//! The grid and its three models, on the device and on the CPU.

use crate::catalog::builtin;
use crate::gpu::Gpu;
use crate::gpu::grid::{CROWD_LIMIT, neighbours};
use crate::models::{flock::params::Flock, fluid::params::Fluid, grains::params::Grains, tests};
use crate::particles::{Particles, Vertex};
use crate::physics::grid::cpu::{self, Reference};
use crate::physics::grid::params::Space;
use crate::physics::grid::solver::{Kernels, OnGrid};
use crate::physics::{Pointer, Progress, Solver, Step, pointer};
use crate::random::Random;
use crate::scene::Layer;
use glam::{Vec3, vec3};
use std::ops::Range;

const SCENES: [&str; 3] = ["dam-break", "grains", "flock"];
const SIZES: [usize; 5] = [1, 63, 64, 65, 509];

fn layer(name: &str, count: usize, overrides: &[&str]) -> Layer {
    let mut layer = builtin::layer(name, overrides).unwrap();
    layer.set_count(count as u64);
    layer
}

/// A scene's start, with the particles thrown about so that they soon meet.
fn shaken(layer: &Layer) -> Particles {
    let mut particles = tests::start(layer).unwrap();
    for (id, velocity) in particles.velocity.iter_mut().enumerate() {
        *velocity = (Vec3::from(*velocity) + Random::new(7, id as u32, 0).in_cube() * 6.0).into();
    }
    particles
}

fn both(gpu: &Gpu, layer: &Layer, particles: &Particles) -> [Box<dyn Solver>; 2] {
    [tests::on_device(gpu, layer, particles).unwrap(), tests::on_cpu(layer, particles).unwrap()]
}

fn step(layer: &Layer, number: u64) -> Step {
    let (radius, dt) = (layer.look.extent / 4.0, layer.step());
    let pointer =
        Pointer { position: [0.3; 3], radius, axis: [0.0, 1.0, 0.0], pull: 5.0, swirl: 9.0 };
    Step { number, time: number as f64 * f64::from(dt), dt, pointer }
}

fn run(solver: &mut dyn Solver, layer: &Layer, numbers: Range<u64>) -> Particles {
    numbers.for_each(|number| solver.step(&step(layer, number)).unwrap());
    solver.read(0..layer.count()).unwrap()
}

fn largest_gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn assert_neighbours(gpu: &Gpu, space: &Space, points: &[Vec3]) {
    let words = points.len().div_ceil(32);
    let mut expected = vec![0_u32; points.len() * words];
    for (i, a) in points.iter().enumerate() {
        for (j, b) in points.iter().enumerate() {
            expected[i * words + j / 32] |=
                u32::from(a.distance_squared(*b) < space.reach.powi(2)) << (j % 32);
        }
    }
    let particles =
        Particles { position: points.iter().map(|&p| p.into()).collect(), ..Default::default() };
    let layout = space.layout(points.len());
    assert!(neighbours(gpu, layout, points).unwrap() == expected, "device, {layout:?}");
    assert!(cpu::neighbours(layout, &particles) == expected, "CPU, {layout:?}");
}

#[test]
fn neighbours_equal_brute_force_in_any_space() {
    let gpu = Gpu::for_tests();
    let mut folded = 0;
    for seed in 0..48 {
        let mut random = Random::new(seed, 0, 0);
        let size = (random.in_cube() + 0.5).map(|share| 300.0_f32.powf(share)) * 0.7;
        let space =
            Space { low: -size / 3.0, high: size, reach: 1.0, split: 1 << (seed % 3), keys: "" };
        // Clumps, partly outside the space, on sixteenths so that distances are exact and many tie.
        let clumps = [(); 6].map(|()| random.in_cube() * size * 1.5 + size / 3.0);
        let count = SIZES[seed as usize % SIZES.len()];
        let points = (0..count).map(|id| clumps[id % 6] + random.in_cube() * vec3(3.0, 3.0, 9.0));
        let points: Vec<_> = points.map(|point| (point * 16.0).round() / 16.0).collect();
        folded += u32::from(space.layout(count).fold_bits < 16);
        assert_neighbours(&gpu, &space, &points);
    }
    assert!((8..40).contains(&folded), "{folded} of the spaces were folded");
}

#[test]
fn neighbours_equal_brute_force_on_borders_and_in_one_cell() {
    let gpu = Gpu::for_tests();
    let space = Space { low: Vec3::ZERO, high: Vec3::splat(4.0), reach: 1.0, split: 2, keys: "" };
    let side = 1.0 / space.layout(729).scale.y;
    let corner =
        |id: u32| vec3((id % 9) as f32, (id / 9 % 9) as f32, (id / 81) as f32) * side / 2.0;
    assert_neighbours(&gpu, &space, &(0..729).map(corner).collect::<Vec<_>>());
    let huddled = |id| Random::new(1, id, 0).in_cube() * 0.1 + 1.25;
    assert_neighbours(&gpu, &space, &(0..1031).map(huddled).collect::<Vec<_>>());
    assert_neighbours(&gpu, &space, &[Vec3::ONE; 65]);
    assert_neighbours(&gpu, &space, &[Vec3::NAN, Vec3::ONE, Vec3::INFINITY, Vec3::MIN, Vec3::ONE]);
}

#[test]
fn kernels_match_their_references() {
    let gpu = Gpu::for_tests();
    for (name, count) in SCENES.into_iter().flat_map(|name| SIZES.map(|count| (name, count))) {
        let layer = layer(name, count, &[]);
        // Both go on from one state in which particles touch, before chaos can part them.
        let start = run(&mut *tests::on_cpu(&layer, &shaken(&layer)).unwrap(), &layer, 0..20);
        let [device, reference] =
            both(&gpu, &layer, &start).map(|mut solver| run(&mut *solver, &layer, 20..23));
        let gap =
            |column: fn(&Particles) -> &[f32]| largest_gap(column(&device), column(&reference));
        assert!(gap(|p| p.position.as_flattened()) < 1e-5 * layer.look.extent, "{name} {count}");
        assert!(gap(|p| p.velocity.as_flattened()) < 2e-3, "{name} {count}");
        let is_near =
            |(a, b): (&f32, &f32)| (a - b).abs() < 1e-4 + 1e-3 * b.abs() * f32::from(*b > 10.0);
        assert!(device.extra.iter().zip(&reference.extra).all(is_near), "{name} {count}");
        assert_ne!(device.position, start.position);
    }
}

#[test]
fn a_rebuilt_solver_carries_on_bit_for_bit() {
    let gpu = Gpu::for_tests();
    for name in SCENES {
        let layer = layer(name, 509, &[]);
        for (index, mut solver) in both(&gpu, &layer, &shaken(&layer)).into_iter().enumerate() {
            let halfway = run(&mut *solver, &layer, 0..40);
            assert_eq!(solver.read(100..165).unwrap(), halfway.slice(100..165));
            let rebuilt = &mut both(&gpu, &layer, &halfway)[index];
            assert!(rebuilt.read(0..509).unwrap() == halfway, "{name} {index}");
            assert!(
                run(&mut **rebuilt, &layer, 40..70) == run(&mut *solver, &layer, 40..70),
                "{name} {index}"
            );
            assert!(solver.is_sound().unwrap());
        }
    }
}

#[test]
fn slices_change_nothing() {
    fn check<M: Kernels + Reference>(gpu: &Gpu, name: &str) {
        let layer = layer(name, 211, &[]);
        let start = shaken(&layer);
        let mut device = OnGrid::<M>::new(gpu, &(&layer).into(), &start).unwrap();
        device.slices.size = 50;
        let mut reference =
            cpu::OnGrid::<M>::new(&(&layer).into(), &start).unwrap().in_slices_of(50);
        let sliced: [&mut dyn Solver; 2] = [&mut device, &mut reference];
        for (sliced, mut whole) in sliced.into_iter().zip(both(gpu, &layer, &start)) {
            assert_eq!(sliced.work(&step(&layer, 0)).unwrap(), Progress::Partway);
            assert!(run(sliced, &layer, 0..15) == run(&mut *whole, &layer, 0..15), "{name}");
        }
    }
    let gpu = Gpu::for_tests();
    check::<Fluid>(&gpu, "dam-break");
    check::<Grains<false>>(&gpu, "grains");
    check::<Flock>(&gpu, "flock");
}

#[test]
fn a_nan_or_a_crush_is_reported_and_hangs_nothing() {
    let gpu = Gpu::for_tests();
    for name in SCENES {
        let (few, many) = (layer(name, 65, &[]), layer(name, CROWD_LIMIT as usize + 1, &[]));
        let mut cases =
            [&few, &few, &few, &many].map(|layer| (layer, tests::start(layer).unwrap()));
        cases[0].1.position[7][1] = f32::NAN;
        cases[1].1.velocity[64][2] = f32::NAN;
        cases[2].1.position.fill([f32::NAN; 3]);
        cases[3].1.position.fill([0.1; 3]);
        for (case, (layer, particles)) in cases.iter().enumerate() {
            for mut solver in both(&gpu, layer, particles) {
                assert_eq!(run(&mut *solver, layer, 0..3).len(), layer.count());
                assert!(!solver.is_sound().unwrap(), "{name} {case}");
            }
        }
    }
}

#[test]
fn vertices_match_and_say_how_crowded_a_particle_is() {
    let gpu = Gpu::for_tests();
    for name in SCENES {
        let layer = layer(name, 509, &[]);
        let state = run(&mut *tests::on_cpu(&layer, &shaken(&layer)).unwrap(), &layer, 0..20);
        let mut reference = vec![Vertex::default(); 509];
        tests::on_cpu(&layer, &state).unwrap().publish(&mut reference);
        let buffer = gpu.buffer::<Vertex>(509).unwrap();
        tests::on_device(&gpu, &layer, &state).unwrap().publish(&buffer).unwrap();
        for (a, b) in gpu.read::<Vertex>(&buffer, 0..509).unwrap().into_iter().zip(&reference) {
            assert!((a.level - b.level).abs() < 1e-5 && (0.0..=1.0).contains(&a.level));
            assert_eq!(Vertex { level: b.level, ..a }, *b);
        }
        assert!(
            reference.iter().any(|vertex| (vertex.level - reference[0].level).abs() > 0.1),
            "{name}"
        );
    }
}

#[test]
fn the_pointer_and_new_settings_act_on_a_running_solver() {
    let gpu = Gpu::for_tests();
    for name in ["dam-break", "grains"] {
        let keys = ["model.block_low=[0.1,0.1,1]", "model.block_high=[0.2,0.2,1.1]"];
        let (falling, afloat) =
            (layer(name, 1, &keys), layer(name, 1, &[keys[0], keys[1], "model.gravity=[0,0,0]"]));
        let start = tests::start(&falling).unwrap();
        let expected =
            pointer::force(&step(&afloat, 0).pointer, start.position[0].into()) * afloat.step();
        for mut solver in both(&gpu, &falling, &start) {
            assert!(solver.update_settings(&(&afloat).into()).unwrap());
            let velocity = Vec3::from(run(&mut *solver, &afloat, 0..1).velocity[0]);
            assert!(velocity.distance(expected) < 1e-4 * expected.length(), "{name}");
            assert!(!solver.update_settings(&(&layer("flock", 1, &[])).into()).unwrap());
        }
    }
}

#[test]
fn any_count_starts_in_its_block_with_no_grains_overlapping() {
    for count in (1..130).chain([509, 1000, 1001]) {
        let grains = layer("grains", count, &[]);
        let diameter = 2.0 * grains.model.settings().radius(count).unwrap();
        let points: Vec<_> =
            tests::start(&grains).unwrap().position.into_iter().map(Vec3::from).collect();
        assert_eq!(points.len(), count);
        for (index, a) in points.iter().enumerate() {
            assert!(points[..index].iter().all(|b| a.distance(*b) >= 0.9999 * diameter), "{count}");
        }
        let water = layer("dam-break", count, &[]);
        let mut solver = tests::on_cpu(&water, &tests::start(&water).unwrap()).unwrap();
        let after = run(&mut *solver, &water, 0..1);
        assert!(after.position.iter().all(|position| position[0] < 1.0), "{count}");
        assert!(
            after.extra.iter().all(|&density| density < 1.25) && solver.is_sound().unwrap(),
            "{count}"
        );
    }
}

#[test]
fn a_file_needs_only_positions_that_fit() {
    let gpu = Gpu::for_tests();
    for name in ["dam-break", "grains"] {
        let keys = ["file=points.csv", "model.radius=0.05"];
        let pair = layer(name, 2, &keys);
        assert_eq!(pair.model.settings().radius(2), Some(0.05));
        let at = |position: Vec<[f32; 3]>| Particles { position, ..Default::default() };
        for mut solver in both(&gpu, &pair, &at(vec![[1.0, 1.0, 2.0], [1.0, 1.0, 1.0]])) {
            let after = run(&mut *solver, &pair, 0..10);
            assert!(
                after.position[0][2] > 1.9 && after.position[1][2] < 1.1,
                "rows keep their order"
            );
        }
        let refusal = |particles| tests::on_cpu(&pair, &particles).err().unwrap().to_string();
        assert!(refusal(at(vec![[1.0; 3], [1.0, 1.0, 70.0]])).contains("model.tank_high"));
        assert!(refusal(at(vec![[1.0; 3]; 5000])).contains("5000 particles share one cell"));
        assert!(refusal(at(Vec::new())).contains("no particles"));
    }
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (set, reason) in [
        ("model.tank_high=[5,0,4]", "must exceed tank_low"),
        ("model.block_high=[0,1,1]", "must exceed block_low"),
        ("model.block_high=[1,1,9]", "sticks out"),
        ("model.radius=0.1", "needs a `file`"),
        ("particles=1000000000", "at most"),
    ] {
        let error = builtin::layer("dam-break", &[set]).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
