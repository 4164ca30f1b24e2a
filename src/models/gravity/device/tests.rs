use super::sweep::{LANES, Sweep};
use super::*;
use crate::catalog::builtin;
use crate::models::gravity::{checks, cpu, solar_system};
use crate::particles::Vertex;
use crate::physics::{CpuSolver, Pointer};
use crate::random::Random;
use glam::{DVec3, Vec3};
use ocl_share::Device;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const HAND: Pointer = Pointer {
    position: [0.2, 0.0, 0.0],
    radius: 0.5,
    axis: [0.0, 1.0, 0.0],
    pull: 3.0,
    swirl: -2.0,
};

fn layer(softening: f32) -> Layer {
    builtin::layer("cluster", &[&format!("model.softening={softening:e}")]).unwrap()
}

/// Bodies of unequal mass in a cube of side 2. The first is at the origin.
fn swarm(count: usize, seed: u32) -> Particles {
    let mut random = Random::new(seed, 0, 0);
    let mut particles = Particles::default();
    for index in 0..count {
        particles.position.push((random.in_cube() * if index == 0 { 0.0 } else { 2.0 }).into());
        particles.velocity.push(random.in_cube().into());
        particles.mass.push(4.0 * random.unit().powi(3) / count as f32);
        particles.color.push([index as u8, 7, 200]);
    }
    particles
}

/// Limits so small that a few hundred bodies take many passes, parts and launches.
fn frugal(mutual: Option<(usize, usize)>) -> LaunchLimits {
    LaunchLimits { units: 3, items: 16, pairs: 4096, group: 4, mutual }
}

/// The CPU reference, the device as it is, and the device cutting the work finely with each kernel.
fn solvers(gpu: &Gpu, layer: &Layer, particles: &Particles) -> [Box<dyn Solver>; 4] {
    let cut =
        |mutual| Box::new(Gravity::with_limits(gpu, layer, particles, frugal(mutual)).unwrap());
    [
        Box::new(cpu::Gravity::new(layer, particles).unwrap()),
        Box::new(Gravity::new(gpu, layer, particles).unwrap()),
        cut(None),
        cut(Some((8, 3))),
    ]
}

fn run(solver: &mut dyn Solver, steps: usize, count: usize, pointer: Pointer) -> Particles {
    for _ in 0..steps {
        solver.step(&Step { dt: 0.01, pointer, ..Step::default() }).unwrap();
    }
    solver.read(0..count).unwrap()
}

/// The accelerations and the potential energy, in `f64`.
fn exact(particles: &Particles, softening: f32) -> (Vec<DVec3>, f64) {
    let bodies: Vec<_> = gravity::bodies(particles).iter().map(|body| body.as_dvec4()).collect();
    let (mut accelerations, mut energy) = (vec![DVec3::ZERO; bodies.len()], 0.0);
    for (i, target) in bodies.iter().enumerate() {
        for source in bodies[..i].iter().chain(&bodies[i + 1..]) {
            let offset = (source - target).truncate();
            let distance = offset.length().hypot(softening.into());
            accelerations[i] += offset * source.w / distance.powi(3);
            energy -= 0.5 * source.w * target.w / distance;
        }
    }
    (accelerations, energy)
}

/// Checks every solver's energy, and its forces by a step from rest too short to move anything.
fn assert_exact(gpu: &Gpu, mut particles: Particles, softening: f32) {
    particles.velocity.clear();
    let (accelerations, energy) = exact(&particles, softening);
    let size = accelerations.iter().map(|a| a.length_squared()).sum::<f64>().sqrt();
    let what = format!("{} bodies, softening {softening}", particles.len());
    for (index, mut solver) in solvers(gpu, &layer(softening), &particles).into_iter().enumerate() {
        let got = solver.potential_energy().unwrap().unwrap();
        assert!(
            (got - energy).abs() <= 1e-6 * energy.abs(),
            "solver {index}, {what}: {got}, not {energy}"
        );
        solver.step(&Step { dt: 1e-12, ..Step::default() }).unwrap();
        let velocities = solver.read(0..particles.len()).unwrap().velocity;
        let errors = velocities
            .iter()
            .zip(&accelerations)
            .map(|(&v, a)| Vec3::from(v).as_dvec3() * 1e12 - a);
        let error = errors.map(DVec3::length_squared).sum::<f64>().sqrt();
        assert!(error <= 2e-6 * size, "solver {index}, {what}: off by {error} in {size}");
    }
}

#[test]
fn forces_and_energy_match_double_precision() {
    let gpu = Gpu::for_tests();
    for count in [1, 2, 63, 64, 65, 97, 509] {
        for softening in [0.0, 0.05] {
            assert_exact(&gpu, swarm(count, 1), softening);
        }
    }
}

#[test]
fn any_swarm_matches_double_precision_in_any_units() {
    let gpu = Gpu::for_tests();
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let cases =
        (2..300_usize, any::<u32>(), -9..16, prop_oneof![Just(0.0), Just(1e-17), 0.01..2.0_f32]);
    let outcome = TestRunner::new(config).run(&cases, |(count, seed, power, softening)| {
        let (mut particles, length) = (swarm(count, seed), 10_f32.powi(power));
        particles.position.as_flattened_mut().iter_mut().for_each(|x| *x *= length);
        particles.mass.iter_mut().for_each(|mass| *mass *= length * length);
        assert_exact(&gpu, particles, softening * length);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn steps_under_the_pointer_match_the_reference() {
    let gpu = Gpu::for_tests();
    for count in [1, 63, 64, 65, 251] {
        let start = swarm(count, 2);
        let [reference, devices @ ..] =
            solvers(&gpu, &layer(0.05), &start).map(|mut it| run(&mut *it, 10, count, HAND));
        for got in devices {
            for (got, want) in
                [(&got.position, &reference.position), (&got.velocity, &reference.velocity)]
            {
                let mut pairs = got.as_flattened().iter().zip(want.as_flattened());
                assert!(pairs.all(|(got, want)| (got - want).abs() < 2e-5), "{count} bodies");
            }
            assert_eq!(got.mass, start.mass);
        }
        if count == 1 {
            assert!(reference.velocity[0][0] > start.velocity[0][0] + 0.1, "the pointer pulls");
        }
    }
}

#[test]
fn a_resumed_run_carries_on_bit_for_bit() {
    let (gpu, layer, mut start) = (Gpu::for_tests(), layer(0.05), swarm(131, 3));
    // This one leaves, so that the resumed run scales its lengths differently.
    start.velocity[5] = [300.0, 0.0, 0.0];
    for (index, mut whole) in solvers(&gpu, &layer, &start).into_iter().enumerate() {
        let halfway = run(&mut *whole, 5, 131, HAND);
        whole.potential_energy().unwrap();
        let resumed = &mut solvers(&gpu, &layer, &halfway)[index];
        assert_eq!(
            run(&mut **resumed, 5, 131, HAND),
            run(&mut *whole, 5, 131, HAND),
            "solver {index}"
        );
    }
}

#[test]
fn a_new_softening_acts_at_once() {
    let (gpu, start) = (Gpu::for_tests(), swarm(65, 4));
    for (index, mut live) in solvers(&gpu, &layer(0.05), &start).into_iter().enumerate() {
        let before = run(&mut *live, 2, 65, HAND);
        live.potential_energy().unwrap();
        assert!(live.update_settings(&(&layer(0.3)).into()).unwrap());
        let fresh = &mut solvers(&gpu, &layer(0.3), &before)[index];
        assert_eq!(live.potential_energy().unwrap(), fresh.potential_energy().unwrap());
        assert_eq!(run(&mut *live, 2, 65, HAND), run(&mut **fresh, 2, 65, HAND));
        assert!(!live.update_settings(&(&crate::catalog::blank().layers[0]).into()).unwrap());
    }
    assert!(
        !Gravity::new(&gpu, &layer(0.05), &start)
            .unwrap()
            .update_settings(&(&layer(0.0)).into())
            .unwrap()
    );
}

fn layer_with_g(g: f32) -> Layer {
    builtin::layer("cluster", &["model.softening=0", &format!("model.g={g:e}")]).unwrap()
}

#[test]
fn g_acts_as_a_factor_on_every_mass() {
    let (gpu, start) = (Gpu::for_tests(), swarm(65, 8));
    for g in [2_f32.powi(-110), 0.25, 2_f32.powi(60)] {
        let mut scaled = start.clone();
        scaled.mass.iter_mut().for_each(|mass| *mass /= g);
        let pairs = solvers(&gpu, &layer(0.0), &start).into_iter();
        for (mut plain, mut with_g) in pairs.zip(solvers(&gpu, &layer_with_g(g), &scaled)) {
            let [want, got] = [&mut plain, &mut with_g].map(|solver| {
                let state = run(&mut **solver, 3, 65, HAND);
                (state.position, solver.potential_energy().unwrap().unwrap())
            });
            assert_eq!(got.0, want.0, "g = {g}");
            assert!((got.1 * f64::from(g) / want.1 - 1.0).abs() < 1e-6, "g = {g}");
            assert!(!plain.update_settings(&(&layer_with_g(g)).into()).unwrap());
        }
    }
}

#[test]
fn changes_too_small_for_a_float_still_add_up() {
    const STEPS: usize = 500;
    let start = Particles {
        position: vec![[0.0; 3], [30.0, 30.0, 0.0]],
        velocity: vec![[0.0; 3], [-1.0, 1.0, 0.0]],
        mass: vec![40.0, 0.0],
        ..Particles::default()
    };
    // In one step, neither the position nor the velocity changes by half of its last bit.
    let (dt, pull) = (5e-7, 40.0 * 30.0 / 1800_f32.powf(1.5));
    let time = dt * STEPS as f32;
    for mut solver in solvers(&Gpu::for_tests(), &layer(0.0), &start) {
        (0..STEPS).for_each(|_| solver.step(&Step { dt, ..Step::default() }).unwrap());
        let end = solver.read(1..2).unwrap();
        assert!((end.position[0][1] - (30.0 + time)).abs() < 2e-6, "{end:?}");
        assert!((end.velocity[0][0] + (1.0 + pull * time)).abs() < 2e-7, "{end:?}");
    }
}

#[test]
fn earth_keeps_to_a_leapfrog_in_doubles_for_a_century() {
    const STEPS: u64 = 1_000_000;
    let mut layer = layer_with_g(solar_system::G);
    layer.set_count(9);
    let (start, dt) = (solar_system::start(&layer, solar_system::G), 1e-4);
    let mut solver = cpu::Gravity::new(&layer, &start).unwrap();
    (0..STEPS).for_each(|_| solver.step(&Step { dt, ..Step::default() }).unwrap());
    let exact = checks::leapfrog_in_f64(&start, solar_system::G.into(), dt.into(), STEPS);
    let gap = Vec3::from(solver.read(3..4).unwrap().position[0]).as_dvec3().distance(exact[3]);
    assert!(gap < 1e-4, "Earth is {gap} AU off");
}

#[test]
fn bare_positions_start_at_rest_with_equal_masses_and_may_coincide() {
    let points = Particles {
        position: vec![[0.0; 3], [0.0; 3], [2.0, 0.0, 0.0], [2.0, 0.0, 0.0]],
        ..Particles::default()
    };
    for mut solver in solvers(&Gpu::for_tests(), &layer(0.0), &points) {
        let start = solver.read(1..4).unwrap();
        assert_eq!((start.mass, start.velocity), (vec![0.25; 3], vec![[0.0; 3]; 3]));
        assert!(start.color.is_empty());
        let speed = run(&mut *solver, 1, 4, Pointer::default()).velocity[0][0];
        assert!((speed - 0.01 * 0.5 / 4.0).abs() < 1e-7, "{speed}");
    }
}

#[test]
fn a_blow_up_is_noticed() {
    let mut start = swarm(65, 5);
    start.velocity[64] = [3e38, 0.0, 0.0];
    for mut solver in solvers(&Gpu::for_tests(), &layer(0.05), &start) {
        assert!(solver.is_sound().unwrap());
        solver.step(&Step { dt: 10.0, ..Step::default() }).unwrap();
        assert!(!solver.is_sound().unwrap());
    }
}

#[test]
fn vertices_match_the_reference() {
    let (gpu, layer) = (Gpu::for_tests(), layer(0.05));
    for count in [1, 63, 64, 65, 251] {
        let start = swarm(count, 6);
        let buffer = gpu.buffer::<Vertex>(count).unwrap();
        Gravity::new(&gpu, &layer, &start).unwrap().publish(&buffer).unwrap();
        let mut reference = vec![Vertex::default(); count];
        cpu::Gravity::new(&layer, &start).unwrap().publish(&mut reference);
        for (index, got) in gpu.read::<Vertex>(&buffer, 0..count).unwrap().into_iter().enumerate() {
            assert_eq!(got, reference[index]);
            assert_eq!((got.position, got.tint), (start.position[index], [index as u8, 7, 200, 0]));
        }
    }
}

/// The test device, describing itself as a GPU.
fn posing(gpu: &Gpu, vendor: &str, units: usize, group: usize, local_memory: u64) -> Device {
    let mut device = gpu.device().clone();
    (device.is_gpu, device.vendor, device.compute_units) = (true, vendor.into(), units);
    (device.max_group_size, device.local_memory) = (group, local_memory);
    device
}

#[test]
fn work_sizes_follow_the_count_and_the_limits() {
    let gpu = Gpu::for_tests();
    let shape = |group, local_memory, count| {
        LaunchLimits::of(&posing(&gpu, "NVIDIA Corporation", 132, group, local_memory), count)
            .mutual
    };
    assert_eq!(shape(1024, 49_152, 540_672), Some((128, 12)));
    assert_eq!(shape(1024, 49_152, 20_480), Some((32, 8)));
    assert_eq!(shape(1024, 49_152, 1000), None);
    assert_eq!(shape(100, 49_152, 540_672), Some((64, 8)));
    assert_eq!(shape(1024, 1024, 540_672), Some((32, 8)));
    assert_eq!(shape(16, 49_152, 540_672), None);
}

#[test]
fn the_work_sizes_of_gpus_give_the_references_answers() {
    const COUNT: usize = 6151;
    let (gpu, layer, start) = (Gpu::for_tests(), layer(0.05), swarm(COUNT, 7));
    let mut reference = cpu::Gravity::new(&layer, &start).unwrap();
    let (want, energy) =
        (run(&mut reference, 1, COUNT, HAND), reference.potential_energy().unwrap().unwrap());
    for (device, planned_for) in [
        (posing(&gpu, "NVIDIA Corporation", 132, 1024, 49_152), 540_672),
        (posing(&gpu, "Intel", 2, 256, 65_536), COUNT),
    ] {
        let limits = LaunchLimits::of(&device, planned_for);
        let mut solver = Gravity::with_limits(&gpu, &layer, &start, limits).unwrap();
        let got = run(&mut solver, 1, COUNT, HAND).velocity;
        let mut pairs = got.as_flattened().iter().zip(want.velocity.as_flattened());
        assert!(pairs.all(|(got, want)| (got - want).abs() < 1e-6), "{limits:?}");
        assert!((solver.potential_energy().unwrap().unwrap() / energy - 1.0).abs() < 1e-6);
    }
}

#[test]
fn a_launch_stays_short_at_any_count() {
    let limits = LaunchLimits { units: 20, items: 512, pairs: 16 << 20, group: 64, mutual: None };
    for count in [1 << 10, 1 << 17, 1 << 24, 1 << 29] {
        let plain = (Sweep::plain(&limits, count, count), 64 * LANES);
        for (mut sweep, tile) in [plain, (Sweep::mutual(&limits, (128, 8), count), 1024)] {
            let slice = sweep.advance();
            assert!(slice.groups * tile * slice.launch.run as usize <= 2 * 20 * limits.pairs);
            assert!(sweep.planes() * count <= (4 << 20).max(3 * count), "{sweep:?}");
        }
    }
}

#[test]
#[ignore = "needs SPARKFIELD_SAMPLES"]
fn samples_have_their_known_masses_and_energies() {
    let folder = std::env::var_os("SPARKFIELD_SAMPLES").expect("set SPARKFIELD_SAMPLES");
    for (name, known) in [
        ("galaxy_20K.bin", [130.917382, 97.639390, -195.484427]),
        ("model3_child_compact.tipsy", [97.278090, 411.732719, -824.765230]),
    ] {
        let path = std::path::Path::new(&folder).join(name);
        let file = crate::formats::read(&path, &Default::default()).unwrap().particles;
        let reference = &mut cpu::Gravity::new(&layer(0.1), &file).unwrap();
        let [direct, tree] = &mut ["model.method=direct", "model.method=tree"].map(|method| {
            let layer = builtin::layer("cluster", &["model.softening=0.1", method]).unwrap();
            Gravity::new(&Gpu::for_tests(), &layer, &file).unwrap()
        });
        for (solver, limit) in [(reference as &mut dyn Solver, 1e-5), (direct, 1e-5), (tree, 1e-4)]
        {
            let state = solver.read(0..file.len()).unwrap();
            let masses = || state.mass.iter().copied().map(f64::from);
            let speeds = state.velocity.iter().map(|&v| Vec3::from(v).as_dvec3().length_squared());
            let kinetic = masses().zip(speeds).map(|(mass, squared)| 0.5 * mass * squared).sum();
            let got: [f64; 3] =
                [masses().sum(), kinetic, solver.potential_energy().unwrap().unwrap()];
            assert!(
                got.iter().zip(known).all(|(got, known)| (got / known - 1.0).abs() < limit),
                "{name}: {got:?}"
            );
        }
    }
}
