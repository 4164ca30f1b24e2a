use super::pools::{allot, needed_by_counts};
use super::{Inputs, StatefulEmitters};
use crate::catalog::{builtin, parse_layer};
use crate::gpu::Gpu;
use crate::models::emitter::settings::Emitters;
use crate::particles::{Particles, WAITING};
use crate::physics::stream::Stateful;
use crate::physics::{Setup, Step};
use crate::scene::Layer;
use crate::splat::device::Variant;
use glam::{Vec3, vec3};
use proptest::prelude::*;

/// Emitters over a floor, with steps of 0.01 s. They all build the same program.
struct Run {
    layer: Layer,
    stream: StatefulEmitters,
    steps: u64,
}

impl Run {
    fn new(particles: usize, gravity: f32, emitters: &str) -> Self {
        let text = format!(
            "particles = {particles}\n[model]\ngravity = [0, 0, {gravity}]\nemitters = [{emitters}]\n\
             colliders = [{{ position = [0, 0, -5], bounce = 0.5, friction = 0 }}]"
        );
        Self::of(parse_layer(&text, &[]).unwrap())
    }

    fn of(layer: Layer) -> Self {
        let inputs = Inputs::new(&Setup::from(&layer), layer.model.get().unwrap());
        let variant = Variant { spots: 1, is_occluded: false };
        let stream = StatefulEmitters::new(&Gpu::for_tests(), inputs, variant).unwrap();
        Self { layer, stream, steps: 0 }
    }

    fn until(&mut self, steps: u64) -> &mut Self {
        for number in self.steps..steps {
            let step = Step { number, time: 0.01 * number as f64, dt: 0.01, ..Step::default() };
            self.stream.pass(&step, true, None).unwrap();
        }
        self.steps = steps;
        self
    }

    fn state(&self) -> Particles {
        self.stream.read(0..self.layer.count()).unwrap()
    }

    /// The position, velocity and colour of each of an emitter's living particles.
    fn alive(&self, emitter: usize) -> Vec<(Vec3, Vec3, [u8; 3])> {
        let it = self.stream.read(self.stream.rules[emitter].pool.range.clone()).unwrap();
        let alive = (0..it.len()).filter(|&index| it.position[index] != WAITING);
        alive.map(|at| (it.position[at].into(), it.velocity[at].into(), it.color[at])).collect()
    }
}

const SHELL: &str = r#"{ name = "shell", count = 1, velocity = [2, 0, 0], life = 0.495, pause = 9, color = [1, 0.2, 0] }"#;

#[test]
fn children_are_born_where_their_parent_dies_with_its_velocity_and_colour() {
    let children = r#"{ parent = "shell", count = 40, velocity = [0, 0, 0], blast = 1, inherit_velocity = 0.5 }"#;
    let mut run = Run::new(100, 0.0, &format!("{SHELL}, {children}"));
    assert!(run.until(49).alive(1).is_empty());
    let born = run.until(50).alive(1);
    assert_eq!(born.len(), 40);
    for (position, velocity, color) in born {
        assert!((position - 0.01 * velocity).distance(vec3(0.99, 0.0, 0.0)) < 0.011, "{position}");
        assert!((velocity.distance(Vec3::X) - 1.0).abs() < 1e-5, "{velocity}");
        assert_eq!(color, [255, 51, 0]);
    }
    assert_eq!([run.until(150).alive(0).len(), run.alive(1).len()], [0, 40]);
    assert!(run.until(151).alive(1).is_empty());
}

#[test]
fn children_on_a_path_are_evenly_spaced_along_it() {
    let children = r#"{ parent = "shell", on = "path", count = 125, velocity = [0, 0, 0], inherit_velocity = 0 }"#;
    let mut run = Run::new(300, 0.0, &format!("{SHELL}, {children}"));
    let mut places = Vec::from_iter(run.until(60).alive(1).iter().map(|it| it.0.x));
    places.sort_by(f32::total_cmp);
    assert!((122..=126).contains(&places.len()), "{}", places.len());
    assert!((0.0..0.01).contains(&places[0]), "{places:?}");
    assert!(places.windows(2).all(|pair| (pair[1] - pair[0] - 0.008).abs() < 2e-4), "{places:?}");
}

#[test]
fn only_the_first_hit_has_children_however_long_a_particle_bounces() {
    for dies in [false, true] {
        let emitters = format!(
            r#"{{ name = "drops", count = 7, bursts = 1, position = [0, 0, -4.9], velocity = [0, 0, -1], life = 4, dies_on_hit = {dies} }},
               {{ parent = "drops", on = "collision", count = 3, velocity = [0, 0, 0], inherit_velocity = 0, life = 3.5 }}"#
        );
        let mut run = Run::new(100, -10.0, &emitters);
        assert!(run.until(5).alive(1).is_empty());
        assert_eq!(run.until(300).alive(0).len(), if dies { 0 } else { 7 });
        assert_eq!(run.alive(1).len(), 21);
        assert!(run.alive(1).iter().all(|it| (it.0.z + 5.0).abs() < 0.01));
    }
}

#[test]
fn births_keep_to_start_and_stop_and_held_particles_wait() {
    let mut run = Run::new(1000, 0.0, "{ start = 0.2, stop = 0.5, life = 0.995 }");
    assert_eq!(
        [20, 30, 100, 140, 150].map(|step| run.until(step).alive(0).len()),
        [0, 100, 300, 100, 0]
    );

    let line = r#"{ shape = "line", length = 2, bursts = 1, hold = 0.1, sweep = 1 }"#;
    let mut run = Run::new(1000, 0.0, line);
    assert!(run.until(10).alive(0).iter().all(|it| it.0.z == 0.0));
    for (position, ..) in run.until(60).alive(0) {
        assert!(position.x.abs() < 0.3 || (position.z > 0.0) == (position.x < 0.0), "{position}");
    }
}

#[test]
fn a_cone_fills_its_angle_about_its_turned_axis() {
    let cone = r#"{ shape = "cone", angle = 30, rotation = [0, 90, 0], velocity = [0, 0, 0], blast = 2, bursts = 1 }"#;
    let born = Run::new(1000, 0.0, cone).until(1).alive(0);
    let angles = Vec::from_iter(born.iter().map(|it| it.1.angle_between(Vec3::X).to_degrees()));
    assert!((29.5..30.01).contains(&angles.iter().copied().fold(0.0, f32::max)));
    // The cap within 15 degrees has 25.4% of the area.
    assert!((245..265).contains(&angles.iter().filter(|&&angle| angle < 15.0).count()));
}

#[test]
fn particles_take_the_places_and_colours_of_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let born = |shape: &str, file: &str| {
        let path = folder.path().join(file);
        let keys = format!(
            "{{ shape = '{shape}', file = '{}', velocity = [0, 0, 0], bursts = 1 }}",
            path.display()
        );
        Run::new(900, 0.0, &keys).until(1).alive(0)
    };
    let count = |born: &[(Vec3, Vec3, [u8; 3])], color, low: Vec3, high: Vec3| {
        let is_within = |it: Vec3| it.cmpge(low).all() && it.cmple(high).all();
        born.iter().filter(|it| it.2 == color && is_within(it.0)).count() as i32
    };
    let (red, blue) = ([255, 0, 0], [0, 0, 255]);

    // Red at the top left, and blue of half its opacity at the bottom right.
    let pixels = [[255, 0, 0, 254], [0; 4], [0; 4], [0, 0, 255, 127]].concat();
    image::RgbaImage::from_raw(2, 2, pixels).unwrap().save(folder.path().join("a.png")).unwrap();
    let image = born("image", "a.png");
    assert!((count(&image, red, Vec3::NEG_X, Vec3::Z) - 600).abs() <= 1);
    assert!((count(&image, blue, Vec3::NEG_Z, Vec3::X) - 300).abs() <= 1);

    // An open mesh, whose blue triangle has twice the area of its red one.
    let obj = "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nv 0 0 1 0 0 1\nv 2 0 1 0 0 1\nv 0 1 1 0 0 1\nf 1 2 3\nf 4 5 6";
    std::fs::write(folder.path().join("a.obj"), obj).unwrap();
    let mesh = born("mesh", "a.obj");
    assert!((count(&mesh, red, Vec3::ZERO, vec3(1.0, 1.0, 0.0)) - 300).abs() <= 1);
    assert!(mesh.iter().all(|(it, ..)| it.x / (1.0 + it.z) + it.y < 1.0001));

    std::fs::write(
        folder.path().join("a.csv"),
        "x,y,z,red,green,blue\n1,2,3,255,0,0\n4,5,6,0,0,255\n",
    )
    .unwrap();
    let point = vec3(4.0, 5.0, 6.0);
    assert_eq!(count(&born("particles", "a.csv"), blue, point, point), 450);

    // A T is the right way up: wide at the top, and only a stem at the bottom.
    let text =
        Run::new(900, 0.0, "{ shape = 'text', text = 'T', velocity = [0, 0, 0], bursts = 1 }")
            .until(1)
            .alive(0);
    let reach = |up: f32| {
        text.iter().filter(|it| it.0.z * up > 0.0).map(|it| it.0.x.abs()).fold(0.0, f32::max)
    };
    assert!(reach(1.0) > 0.25 && reach(-1.0) < 0.06, "{} and {}", reach(1.0), reach(-1.0));
}

#[test]
fn a_family_repeats_and_resumes_exactly() {
    let emitters = r#"
        { name = "a", count = 30, position = [0, 0, -4.8], velocity = [0, 0, 0], spread = 2, life = 0.4, life_spread = 0.5 },
        { name = "b", parent = "a", on = "collision", count = 3, blast = 1, life = 0.2, hold = 0.05 },
        { name = "c", parent = "b", spread = 1, life = 0.3 },
        { parent = "c", on = "path", life = 0.1, rate = 5 }"#;
    let mut whole = Run::new(2000, -10.0, emitters);
    let mut resumed = Run::of(whole.layer.clone());
    let halfway = whole.until(77).state();
    assert_eq!(Run::of(whole.layer.clone()).until(77).state(), halfway);
    resumed.stream.write(0, &halfway.slice(0..700)).unwrap();
    resumed.stream.write(700, &halfway.slice(700..2000)).unwrap();
    resumed.steps = 77;
    assert_eq!(
        resumed.until(160).state().without_waiting(),
        whole.until(160).state().without_waiting()
    );
    assert!((0..4).all(|emitter| whole.alive(emitter).len() > 10));
}

#[test]
fn an_emitter_cannot_be_its_own_ancestor() {
    for (emitters, phrase) in [
        ("{ name = 'a', parent = 'a' }", "spawn without end"),
        ("{ name = 'a', parent = 'b' }, { name = 'b', parent = 'a' }", "spawn without end"),
        ("{ name = 'a' }, { parent = 'c' }", "no emitter has that `name`"),
        ("{ name = 'a' }, { name = 'A' }", "rename one"),
    ] {
        let error = parse_layer(&format!("model.emitters = [{emitters}]"), &[]).unwrap_err();
        assert!(error.to_string().contains(phrase), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_pools_share_out_any_count(bits in 0.0..31.0, name in prop::sample::select(&["title", "rain", "rockets"][..])) {
        let mut layer = builtin::layer(name, &[]).unwrap();
        layer.set_count(f64::exp2(bits) as u64);
        let model: &Emitters = layer.model.get().unwrap();
        let pools = allot(model, &layer);
        prop_assert_eq!(pools.iter().map(|pool| pool.range.len()).sum::<usize>(), layer.count());
        prop_assert!(pools.iter().all(|pool| pool.slots <= pool.range.len()));
        prop_assert!(pools.iter().map(|pool| pool.slots).sum::<usize>() + 100 > layer.count());
        if layer.count() >= needed_by_counts(model, layer.dt) && model.emitters[0].count > 0 {
            prop_assert_eq!(pools[0].slots as u64, model.emitters[0].count);
        }
        // Every slot of an emitter with no parent is due once in a period.
        let due = (0..pools[0].period).filter_map(|tick| pools[0].due(tick));
        prop_assert_eq!(due.map(|(_, slots)| slots.len()).sum::<usize>(), pools[0].slots);
    }
}
