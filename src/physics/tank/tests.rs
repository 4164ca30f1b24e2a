use super::*;
use crate::catalog::builtin;
use crate::gpu::Gpu;
use crate::particles::{Particles, WAITING};
use crate::physics::{Setup, Step};
use crate::random::Random;
use crate::scene::StartRegion;
use crate::scene::schema::widen;
use glam::{Vec4, vec3};
use ocl_share::Arg;
use region::Shape;
use std::f64::consts::PI;

const KERNEL: Source = (
    "tests.cl",
    "kernel void pour(uint count, Births births, Drains drains, global float4 *pairs) {
         uint i = get_global_id(0);
         if (i >= count) return;
         float3 p, v;
         tap_birth(&births, i, &p, &v);
         pairs[2 * i] = (float4)(p, is_in_drain(&drains, p) ? 1.0f : 0.0f);
         pairs[2 * i + 1] = (float4)(v, 0.0f);
     }",
);

fn sphere(position: Vec3, radius: f32) -> Region {
    Region { shape: Shape::Sphere, position, radius, ..Region::default() }
}

/// A unit tank with these shapes, filled around some solids.
fn filled(shapes: &[StartShape], solids: &str, count: u64) -> (Tank, Setup, Particles) {
    let mut scene = builtin::scene("fountain", &[&format!("solids=[{solids}]")]).unwrap();
    scene.set_count(count);
    let setup = Setup::new(&scene, 0, |_| None);
    let mut tank = Tank::new([[0.0; 3], [1.0; 3]], [[0.0; 3], [1.0, 1.0, 0.5]]);
    tank.shapes = shapes.to_vec();
    tank.measure(&|point| setup.surroundings.solids.distance(point) > 0.0);
    let placement = Placement { clearance: 0.3, jitter: 0.05, stretches: true };
    let particles = tank.fill(&setup, placement).unwrap();
    (tank, setup, particles)
}

fn closest_pair(points: &[Vec3]) -> f32 {
    let gaps = (0..points.len()).flat_map(|i| (0..i).map(move |j| points[i].distance(points[j])));
    gaps.fold(f32::MAX, f32::min)
}

#[test]
fn the_block_is_filled_around_solids_with_particles_of_the_right_size() {
    let (tank, ..) = filled(&[], "{ position = [0.5, 0.5, 2] }", 100);
    assert!(tank.is_plain_block());

    let ball = "{ shape = 'sphere', position = [0.5, 0.5, 0], radius = 0.4 }";
    let (tank, setup, particles) = filled(&[], ball, 1500);
    let exact = 0.5 - 2.0 / 3.0 * PI * 0.4_f64.powi(3);
    assert!(!tank.is_plain_block() && (tank.volume() / exact - 1.0).abs() < 0.003);
    let points: Vec<_> = particles.position.iter().map(|&it| Vec3::from(it)).collect();
    assert!(points.iter().all(|&it| setup.surroundings.solids.distance(it) > 0.0 && it.z < 0.6));
    assert!(points.len() == 1500 && closest_pair(&points) > 0.85 * tank.spacing(1500) as f32);
}

#[test]
fn overlapping_shapes_are_filled_once_and_keep_their_velocities() {
    let shapes = [(0.4, Vec3::X), (0.6, Vec3::Y)]
        .map(|(x, velocity)| StartShape { region: sphere(vec3(x, 0.5, 0.5), 0.2), velocity });
    for count in [1, 7, 64, 1000] {
        let (tank, _, particles) = filled(&shapes, "", count);
        // Two spheres, less their lens, which is 5/16 of one.
        assert!((tank.volume() / shapes[0].region.volume() - 27.0 / 16.0).abs() < 0.005);
        assert!(!particles.position.contains(&WAITING), "{count}");
        let points: Vec<_> = particles.position.iter().map(|&it| Vec3::from(it)).collect();
        assert!(closest_pair(&points) > 0.6 * tank.spacing(count as usize) as f32);
        for (point, &velocity) in points.iter().zip(&particles.velocity) {
            let velocity = Vec3::from(velocity);
            assert!((0.39..0.61).contains(&point.x) || (point.x < 0.5) == (velocity == Vec3::X));
        }
    }
}

#[test]
fn the_reserve_takes_its_share_of_the_count() {
    let (mut tank, setup, _) = filled(&[], "", 1000);
    let placement = Placement { clearance: 0.0, jitter: 0.0, stretches: false };
    tank.reserve = 1.5;
    assert_eq!(tank.fill(&setup, placement).unwrap().without_waiting().len(), 250);
    tank.starts_empty = true;
    assert_eq!(tank.fill(&setup, placement).unwrap().position, [WAITING; 1000]);
}

#[test]
fn a_jet_has_its_flow_and_no_overlaps_whatever_the_step() {
    let (spacing, direction) = (0.02, vec3(1.0, 2.0, -2.0));
    let tap = Tap { direction, radius: 0.07, speed: 2.0, start: 0.1, stop: 0.3, ..Tap::default() };
    for dt in [0.0007, 0.01, 0.05] {
        let mut points: Vec<Vec3> = Vec::new();
        for number in 0..(0.4 / dt) as u64 {
            let step = Step { number, time: number as f64 * widen(dt), dt, ..Step::default() };
            let births = Births::new(std::slice::from_ref(&tap), &step, spacing);
            points.iter_mut().for_each(|point| *point += direction / 3.0 * tap.speed * dt);
            points.extend((0..births.count()).map(|index| births.birth(index).0));
        }
        let volume = points.len() as f64 * f64::from(spacing).powi(3);
        assert!((volume / (PI * 0.07 * 0.07 * 2.0 * 0.2) - 1.0).abs() < 0.02, "{volume} at {dt}");
        assert!(closest_pair(&points) > 0.87 * spacing, "{dt}");
    }
}

#[test]
fn a_tap_with_a_period_gives_the_same_each_time() {
    let taps = [Tap { start: 0.13, stop: 0.33, period: 0.5, ..Tap::default() }];
    let count = |number| {
        let step = Step { number, time: number as f64 * 0.01, dt: 0.01, ..Step::default() };
        Births::new(&taps, &step, 0.02).count()
    };
    let counts = Vec::from_iter((0..200).map(count));
    for cycle in counts.chunks(50) {
        assert_eq!(cycle.iter().sum::<u32>(), 10 * 79, "ten discs");
        assert!(cycle[..12].iter().chain(&cycle[34..]).all(|&count| count == 0), "{cycle:?}");
    }
}

#[test]
fn the_kernel_pours_and_drains_as_the_reference_does() {
    let mut random = Random::new(1, 0, 0);
    let mut tap =
        |radius| Tap { direction: random.in_cube(), radius, speed: 3.0, ..Tap::default() };
    let (taps, at) = ([tap(0.2), tap(0.001), tap(0.1)], Tap::default().position);
    let regions = [
        sphere(at, 0.08),
        Region::between(at + 0.05, at + 1.0),
        Region { shape: Shape::Cylinder, position: at - 0.1, radius: 0.1, height: 0.1, size: at },
    ];
    let step = Step { time: 7.0, dt: 0.05, ..Step::default() };
    let (births, drains) = (Births::new(&taps, &step, 0.03), Drains::new(&regions));
    let (gpu, count) = (Gpu::for_tests(), births.count());
    let kernel = gpu.program(&[SOURCES[0], KERNEL], &[]).unwrap().kernel("pour").unwrap();
    let pairs = gpu.buffer::<[Vec4; 2]>(count as usize).unwrap();
    let arguments =
        [Arg::value(&count), Arg::value(&births), Arg::value(&drains), Arg::buffer(&pairs)];
    gpu.run(&kernel, count as usize, &arguments).unwrap();
    let mut drained = 0;
    for (index, [p, v]) in (0..).zip(gpu.read::<[Vec4; 2]>(&pairs, 0..count as usize).unwrap()) {
        let (position, velocity) = births.birth(index);
        assert!(p.truncate().distance(position) < 1e-5 && v.truncate() == velocity);
        let is_drained = regions.iter().any(|region| region.contains(position));
        assert_eq!([drains.contain(position), p.w == 1.0], [is_drained; 2]);
        drained += u32::from(is_drained);
    }
    assert!(drained > 20 && drained < count / 2, "{drained} of {count}");
}
