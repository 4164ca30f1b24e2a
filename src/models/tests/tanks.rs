//! Fluid and grains among solids, with forces, taps, drains and gauges, on both engines.

use crate::catalog::{self, parse};
use crate::gpu::Gpu;
use crate::particles::{Particles, Vertex, WAITING};
use crate::physics::{Motion, Setup, Solver, SolverKind, Step};
use crate::scene::Scene;
use crate::scene::schema::widen;
use glam::{Vec3, Vec3Swizzles};
use std::ops::Range;

const KINDS: [&str; 2] = ["fluid", "grains"];

/// A closed drum with a paper-thin wall, which has all that a tank can have. The tests switch parts
/// of it off by their numbers, so that one program serves them all.
const DRUM: &str = "
    version = 2
    particles = 301
    forces = [{ kind = 'wind', drag = 0, velocity = [0, 0, 0] }]
    gauges = [{ position = [0, 0, 0] }, { kind = 'pressure', position = [0, 0, -0.45] }]
    [[solids]]
    shape = 'lathe'
    profile = [[0, -0.5], [0.5, -0.5], [0.5, 0.5], [0, 0.5]]
    thickness = 0.001
    spin = [0, 0, 1e-6]
    [model]
    sound_speed = 12
    tank_low = [-1, -1, -1]
    tank_high = [1, 1, 1]
    reserve = 0.1
    shapes = [{ shape = 'cylinder', position = [0, 0, -0.3], radius = 0.5, height = 0.4 }]
    taps = [{ position = [0, 0, 0.35], radius = 0.15, speed = 0 }]
    drains = [{ position = [9, 9, 9] }]";
const TUMBLING: [&str; 4] = [
    "solids.0.spin=[200, 90, 0]",
    "model.taps.0.speed=3",
    "model.drains.0.position=[0.4, 0, -0.4]",
    "forces.0.drag=0.5",
];

struct Tank {
    scene: Scene,
    setup: Setup,
    kind: &'static SolverKind,
}

impl Tank {
    fn new(kind: &str, keys: &[&str]) -> Self {
        let text = format!("{DRUM}\nkind = '{kind}'");
        let scene = parse(&text, &Vec::from_iter(keys.iter().map(|&key| key.to_owned()))).unwrap();
        let setup = Setup::new(&scene, 0, |_| None);
        let Motion::Solver(kind) = &catalog::model(&setup.layer).motion else { unreachable!() };
        Self { scene, setup, kind }
    }

    fn start(&self) -> Particles {
        (self.kind.start)(&self.setup).unwrap()
    }

    /// On the device, and on the CPU.
    fn solvers(&self, gpu: &Gpu, state: &Particles) -> [Box<dyn Solver>; 2] {
        let on_cpu = self.kind.on_cpu.unwrap();
        [
            (self.kind.on_device)(gpu, &self.setup, state).unwrap(),
            on_cpu(&self.setup, state).unwrap(),
        ]
    }

    fn steps_in(&self, time: f32) -> u64 {
        (time / self.scene.step()) as u64
    }

    fn run(&self, solver: &mut dyn Solver, numbers: Range<u64>) -> Particles {
        let dt = self.scene.step();
        for number in numbers {
            solver
                .step(&Step { number, time: number as f64 * widen(dt), dt, ..Step::default() })
                .unwrap();
        }
        assert!(solver.is_sound().unwrap());
        solver.read(0..self.scene.count()).unwrap()
    }
}

fn present(particles: &Particles) -> usize {
    particles.position.iter().filter(|&&position| position != WAITING).count()
}

#[test]
fn the_kernels_match_their_references_and_both_resume_bit_for_bit() {
    let gpu = Gpu::for_tests();
    for tank in KINDS.map(|kind| Tank::new(kind, &TUMBLING)) {
        let [_, mut leader] = tank.solvers(&gpu, &tank.start());
        let (mut state, mut changes) = (tank.start(), [0, 0]);
        for first in (0..60).step_by(2) {
            let next = tank.run(&mut *leader, first..first + 2);
            let [device, rebuilt] =
                tank.solvers(&gpu, &state).map(|mut it| tank.run(&mut *it, first..first + 2));
            assert!(rebuilt == next, "step {first}");
            let gaps = device
                .velocity
                .iter()
                .zip(&next.velocity)
                .map(|(&a, &b)| Vec3::from(a).distance(b.into()));
            assert!(
                gaps.fold(0.0, f32::max) < 5e-3 && present(&device) == present(&next),
                "step {first}"
            );
            for (before, after) in state.position.iter().zip(&next.position) {
                changes[usize::from(*after == WAITING)] +=
                    u32::from((*before == WAITING) != (*after == WAITING));
            }
            state = next;
        }
        assert!(changes.iter().all(|&count| count > 5), "{changes:?} were born and drained");

        let [mut unbroken, _] = tank.solvers(&gpu, &tank.start());
        let [mut resumed, _] = tank.solvers(&gpu, &tank.run(&mut *unbroken, 0..40));
        assert!(tank.run(&mut *resumed, 40..90) == tank.run(&mut *unbroken, 40..90));
    }
}

#[test]
fn a_violent_drum_leaks_nothing_and_does_not_blow_up() {
    let gpu = Gpu::for_tests();
    let keys = [
        "solids.0.spin=[500, 0, 200]",
        "solids.0.swing=[0.2, 0, 0]",
        "solids.0.period=0.2",
        "model.gravity=[0, 0, -3000]",
    ];
    for tank in KINDS.map(|kind| Tank::new(kind, &keys)) {
        let (start, steps) = (tank.start(), tank.steps_in(0.4));
        let drum = tank.scene.solids[0].at(steps as f64 * widen(tank.scene.step()));
        for mut solver in tank.solvers(&gpu, &start) {
            let end = tank.run(&mut *solver, 0..steps).without_waiting();
            assert_eq!(end.len(), present(&start));
            for position in end.position {
                let own = drum.orientation().transpose() * (Vec3::from(position) - drum.position);
                assert!(own.xy().length() < 0.5 && own.z.abs() < 0.5, "{own}");
            }
            assert_eq!(solver.facts().0[0].0, "speed_limit");
        }
    }
}

#[test]
fn a_tap_pours_the_reserve_and_the_gauges_weigh_it() {
    let gpu = Gpu::for_tests();
    for (kind, density) in [("fluid", 1000.0), ("grains", 0.6 * 2650.0)] {
        let keys = [
            "particles=700",
            "model.taps.0.speed=2",
            "solids.0.friction=0",
            "model.sound_speed=20",
        ];
        let tank = Tank::new(kind, &keys);
        let [mut solver, _] = tank.solvers(&gpu, &tank.start());
        let (first, last) = (tank.steps_in(2.0), tank.steps_in(3.0));
        let end = tank.run(&mut *solver, 0..first);
        assert!(present(&tank.start()) < 550 && present(&end) == 700);
        let read = |it: &mut dyn Solver| it.read_gauges(&tank.scene.gauges).unwrap().unwrap();
        let [device, reference] = tank.solvers(&gpu, &end).map(|mut it| read(&mut *it));
        assert_eq!(device, reference);

        // The mean height of the particles is half of the mean depth. Grains heap up under the tap.
        let level = end.position.iter().map(|it| f64::from(it[2]) + 0.5).sum::<f64>() / 350.0;
        let depth = device[0];
        let heaping = if kind == "fluid" { 0.9..1.1 } else { 1.0..1.5 };
        assert!(heaping.contains(&(depth / level)), "{kind}: {depth} m at a level of {level} m");

        // Sound still rings in the fluid, so the pressure is a mean over a second.
        let readings = Vec::from_iter((first..last).step_by(7).map(|from| {
            tank.run(&mut *solver, from..from + 7);
            read(&mut *solver)[1]
        }));
        let pressure = readings.iter().sum::<f64>() / readings.len() as f64;
        // Grains press less on the sides than on the floor, and the gauge takes the mean.
        let share = pressure / (density * 9.8 * (depth - 0.05));
        assert!(
            (if kind == "fluid" { 0.85..1.15 } else { 0.5..1.1 }).contains(&share),
            "{kind}: {share}"
        );
    }
}

#[test]
fn an_edited_solid_or_force_acts_at_once_and_waiting_particles_are_hidden() {
    let gpu = Gpu::for_tests();
    for kind in KINDS {
        let (tank, windy) = (
            Tank::new(kind, &[]),
            Tank::new(
                kind,
                &[
                    "forces.0.drag=9",
                    "forces.0.velocity=[5, 0, 0]",
                    "solids.0.position=[0, 0, -0.1]",
                ],
            ),
        );
        let start = tank.start();
        for (mut edited, mut fresh) in
            tank.solvers(&gpu, &start).into_iter().zip(windy.solvers(&gpu, &start))
        {
            assert!(edited.update_settings(&windy.setup).unwrap());
            let end = windy.run(&mut *edited, 0..3);
            assert!(end == windy.run(&mut *fresh, 0..3));
            assert!(end.velocity.iter().map(|velocity| velocity[0]).sum::<f32>() > 20.0);
        }
        let (mut device, buffer) = (
            (tank.kind.on_device)(&gpu, &tank.setup, &start).unwrap(),
            gpu.buffer::<Vertex>(301).unwrap(),
        );
        let (mut reference, mut vertices) =
            (tank.kind.on_cpu.unwrap()(&tank.setup, &start).unwrap(), [Vertex::default(); 301]);
        for in_order in [false, true] {
            device.publish_in_order(in_order);
            device.publish(&buffer).unwrap();
            reference.publish(&mut vertices);
            assert!(gpu.read::<Vertex>(&buffer, 0..301).unwrap() == vertices);
            assert_eq!(vertices.iter().filter(|it| it.level >= 0.0).count(), present(&start));
        }
    }
}

#[test]
fn a_slanting_hit_spins_grains_and_keeps_their_angular_momentum() {
    let keys = [
        "file=pair",
        "particles=2",
        "model.radius=0.05",
        "model.reserve=0",
        "model.gravity=[0, 0, 0]",
    ];
    let tank = Tank::new("grains", &keys);
    let position = vec![[-0.1, 0.03, 0.0], [0.1, -0.03, 0.0]];
    let start = Particles {
        position,
        velocity: vec![[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]],
        ..Particles::default()
    };
    for mut solver in tank.solvers(&Gpu::for_tests(), &start) {
        let end = tank.run(&mut *solver, 0..tank.steps_in(0.15));
        let orbit = Vec3::from(end.position[0]).cross(end.velocity[0].into()).z;
        let spin = 0.4 * 0.05 * end.extra[3];
        assert!(spin < -0.004 && ((orbit + spin) / -0.03 - 1.0).abs() < 0.03, "{orbit} + {spin}");
    }
}
