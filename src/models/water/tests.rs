use super::device::OnDevice;
use crate::catalog::parse;
use crate::gpu::Gpu;
use crate::models::tests::start;
use crate::particles::Particles;
use crate::physics::{Pointer, Setup, Solver, Step};
use crate::random::Random;
use glam::Vec3;

fn setup(model: &str) -> Setup {
    let text =
        format!("version = 2\nparticles = 2000\ndt = 0.02\n[model]\nkind = 'water'\n{model}");
    (&parse(&text, &[]).unwrap().layers[0]).into()
}

fn run(gpu: &Gpu, setup: &Setup, start: &Particles, steps: u64, pointer: Pointer) -> Particles {
    let (mut water, dt) = (OnDevice::new(gpu, setup, start).unwrap(), setup.layer.step());
    for number in 0..steps {
        water.step(&Step { number, time: number as f64 * f64::from(dt), dt, pointer }).unwrap();
    }
    assert!(water.is_sound().unwrap());
    water.read(0..start.len()).unwrap()
}

fn mean(vectors: &[[f32; 3]]) -> Vec3 {
    vectors.iter().map(|&it| Vec3::from(it)).sum::<Vec3>() / vectors.len() as f32
}

#[test]
fn the_pointer_stirs_water() {
    let setup = setup("tank_high = [1, 1, 1]\nblock_high = [1, 1, 0.3]");
    let pointer =
        Pointer { position: [0.5; 3], radius: 0.3, axis: [0.0, 0.0, 1.0], pull: 0.0, swirl: 3.0 };
    let spin = |pointer| {
        let water = run(&Gpu::for_tests(), &setup, &start(&setup.layer).unwrap(), 20, pointer);
        let both = water.position.iter().zip(&water.velocity);
        both.map(|(&p, &v)| (Vec3::from(p) - 0.5).cross(v.into()).z).sum::<f32>().abs() / 2000.0
    };
    assert!(spin(pointer) > 0.05 && spin(Pointer::default()) < 0.001);
}

#[test]
fn a_weightless_drop_keeps_its_momentum_in_any_direction() {
    let gpu = Gpu::for_tests();
    let setup = setup(
        "gravity = [0, 0, 0]\ntank_high = [3, 2.3, 2.7]\nblock_low = [1, 1, 1]\nblock_high = [1.6, 1.5, 1.7]",
    );
    for seed in 0..4 {
        let (mut drop, velocity) =
            (start(&setup.layer).unwrap(), 8.0 * Random::new(seed, 0, 0).in_cube());
        drop.velocity.fill(velocity.into());
        let end = run(&gpu, &setup, &drop, 9, Pointer::default());
        let moved = mean(&end.position) - mean(&drop.position);
        assert!(moved.distance(0.15 * velocity) < 2e-3, "{moved} at {velocity}");
        assert!(end.velocity.iter().all(|&it| velocity.distance(it.into()) < 0.02));
    }
}

#[test]
fn any_heap_of_particles_stays_in_the_tank() {
    let (gpu, setup) = (Gpu::for_tests(), setup("gravity = [3, 0, 0]"));
    for (seed, spread, speed) in [(1, 0.0, 0.0), (2, 0.1, 1e6), (3, 100.0, 10.0)] {
        let random = |lane, scale: f32| {
            (0..2000)
                .map(|id| (Random::new(seed, id, lane).in_cube() * scale + 0.5).into())
                .collect()
        };
        let heap = Particles {
            position: random(0, spread),
            velocity: random(1, speed),
            ..Default::default()
        };
        for at in
            run(&gpu, &setup, &heap, 4, Pointer::default()).position.into_iter().map(Vec3::from)
        {
            assert_eq!(at, at.clamp(Vec3::ZERO, Vec3::new(3.0, 1.0, 1.0)));
        }
    }
}
