use super::build::{Moments, Node};
use super::walk::Findings;
use super::*;
use crate::gpu::layout::{check, layout};
use crate::models::gravity::settings::DEFAULT_TOLERANCE;
use crate::random::Random;
use crate::stats::quantiles;
use glam::{DVec4, Vec3, Vec4, Vec4Swizzles};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Plummer's sphere, of equal masses.
fn sphere(count: usize, seed: u32) -> Vec<Vec4> {
    let mut random = Random::new(seed, 0, 0);
    let body = |_| {
        let place = random.in_ball() * 0.9996;
        (place / (1.0 - place.length_squared()).sqrt()).extend(1.0 / count as f32)
    };
    (0..count).map(body).collect()
}

type Reshape = fn(usize, Vec4) -> Vec4;

/// Ways to make a sphere hard for a tree.
const SHAPES: [(&str, Reshape); 8] = [
    ("sphere", |_, body| body),
    ("unequal masses", |i, body| body.with_w(body.w * 0.1_f32.powi(i as i32 % 7))),
    ("one heavy body", |i, body| if i == 1 { body.with_w(1e3) } else { body }),
    ("thin disc", |_, body| body.with_z(1e-4 * body.z)),
    (
        "half at one point",
        |i, body| if i % 2 == 0 { Vec4::new(0.3, 0.1, 0.2, body.w) } else { body },
    ),
    ("outliers", |i, body| if i % 100 == 7 { (1e7 * body).with_w(body.w) } else { body }),
    ("tracers", |i, body| if i % 20 == 0 { body } else { body.with_w(0.0) }),
    ("far from the origin", |_, body| body + Vec4::new(300.0, -200.0, 0.0, 0.0)),
];

fn shaped(bodies: &[Vec4], reshape: Reshape) -> Vec<Vec4> {
    bodies.iter().enumerate().map(|(index, &body)| reshape(index, body)).collect()
}

struct Trial {
    tree: Tree,
    sources: Buffer<u8>,
    fields: Buffer<u8>,
}

impl Trial {
    fn new(gpu: &Gpu, bodies: &[Vec4], units: Units, softening: f32, sizes: Sizes) -> Self {
        let sources: Vec<_> = bodies.iter().map(|&body| units.source(body)).collect();
        let squared = (softening * units.scale).powi(2);
        Self {
            tree: Tree::with_sizes(gpu, bodies.len(), units, squared, DEFAULT_TOLERANCE, sizes)
                .unwrap(),
            sources: gpu.upload(&sources).unwrap(),
            fields: gpu.upload(&vec![Vec4::NAN; bodies.len()]).unwrap(),
        }
    }

    fn usual(gpu: &Gpu, bodies: &[Vec4], softening: f32) -> Self {
        Self::new(gpu, bodies, Units::new(bodies), softening, Sizes::of(gpu.device()))
    }

    /// Each acceleration and depth, in the bodies' own units.
    fn fields(&mut self) -> Vec<Vec4> {
        for quantity in [Quantity::Acceleration, Quantity::Depth] {
            while self.tree.work(quantity, &self.sources, &self.fields).unwrap()
                == Progress::Partway
            {}
        }
        let fields = self.tree.gpu.read::<Vec4>(&self.fields, 0..self.tree.octree.count()).unwrap();
        fields.iter().map(|field| field.with_w(field.w / self.tree.units.scale)).collect()
    }
}

/// One body's acceleration and depth from all pairs, and the sum of the sizes of the pulls on it.
fn exact(bodies: &[Vec4], body: usize, softening: f32) -> (DVec4, f64) {
    let (mut field, mut gross) = (DVec4::ZERO, 0.0);
    for (index, source) in bodies.iter().enumerate() {
        let offset = source.xyz().as_dvec3() - bodies[body].xyz().as_dvec3();
        let distance = offset.length().hypot(softening.into());
        if index != body && distance > 0.0 {
            let depth = f64::from(source.w) / distance;
            field += (offset * depth / distance.powi(2)).extend(depth);
            gross += offset.length() * depth / distance.powi(2);
        }
    }
    (field, gross)
}

/// The median and 99th percentile of the relative errors, in acceleration and in depth.
fn errors(bodies: &[Vec4], fields: &[Vec4], softening: f32) -> [[f64; 2]; 2] {
    let error = |body: usize| {
        let (exact, _) = exact(bodies, body, softening);
        let error = fields[body].as_dvec4() - exact;
        (error.xyz().length() / exact.xyz().length(), (error.w / exact.w).abs())
    };
    let (forces, depths): (Vec<_>, Vec<_>) = (0..bodies.len()).step_by(13).map(error).unzip();
    [forces, depths].map(|errors| quantiles(&errors, [0.5, 0.99]))
}

#[test]
fn forces_and_potentials_match_all_pairs_in_every_shape() {
    let (gpu, sphere) = (Gpu::for_tests(), sphere(20_000, 1));
    for ((name, reshape), softening) in SHAPES.into_iter().flat_map(|it| [(it, 0.0), (it, 0.02)]) {
        let bodies = shaped(&sphere, reshape);
        let [force, depth] =
            errors(&bodies, &Trial::usual(&gpu, &bodies, softening).fields(), softening);
        // In a disc, or among few masses, the pulls on a body cancel more than in the sphere. The
        // same error is then a larger share of what is left.
        let limit = if name == "sphere" { [6e-4, 3e-3] } else { [1.2e-3, 8e-3] };
        assert!(
            force[0] < limit[0] && force[1] < limit[1],
            "{name}, softened by {softening}: {force:?}"
        );
        assert!(
            depth[0] < limit[0] / 6.0 && depth[1] < limit[1] / 6.0,
            "{name}, softened by {softening}: {depth:?}"
        );
    }
}

#[test]
fn no_shape_makes_a_leaf_sum_many_pairs() {
    let (gpu, sphere) = (Gpu::for_tests(), sphere(20_000, 2));
    for (name, reshape) in SHAPES {
        let bodies = shaped(&sphere, reshape);
        let sizes = Sizes { batch: bodies.len(), ..Sizes::of(gpu.device()) };
        let mut trial = Trial::new(&gpu, &bodies, Units::new(&bodies), 0.0, sizes);
        let Trial { tree, sources, fields } = &mut trial;
        while tree.work(Quantity::Acceleration, sources, fields).unwrap() == Progress::Partway {}
        let (walker, leaves) = (&trial.tree.walker, trial.tree.octree.leaves());
        let findings = walker.findings.read(&gpu, 0..leaves).unwrap();
        let lists = walker.lists.read(&gpu, 0..leaves * sizes.list).unwrap();
        let pairs = |(found, list): (&Findings, &[[u32; 2]])| {
            let ranges = found[12].y.to_bits() as usize;
            list[..ranges].iter().map(|[first, end]| (end - first) as usize).sum::<usize>()
        };
        let mean = findings.iter().zip(lists.chunks(sizes.list)).map(pairs).sum::<usize>() / leaves;
        assert!(
            mean < 2000 && leaves < bodies.len() / 10,
            "{name}: {leaves} leaves of {mean} pairs"
        );
    }
}

#[test]
fn any_few_bodies_are_right_with_short_lists_and_batches() {
    let gpu = Gpu::for_tests();
    let sizes = Sizes { leaf: 4, list: 4, lanes: 2, group: 4, batch: 7 };
    let config = Config { cases: 48, rng_seed: RngSeed::Fixed(5), ..Config::default() };
    let cases = (prop_oneof![1..10_usize, 1..700_usize], 0..SHAPES.len(), any::<u32>());
    let result = TestRunner::new(config).run(&cases, |(count, shape, seed)| {
        let bodies = shaped(&sphere(count, seed), SHAPES[shape].1);
        let fields = Trial::new(&gpu, &bodies, Units::new(&bodies), 0.0, sizes).fields();
        for (body, field) in fields.iter().enumerate() {
            let (exact, gross) = exact(&bodies, body, 0.0);
            let error = field.as_dvec4() - exact;
            let is_near = error.xyz().length() <= 1e-2 * gross && error.w.abs() <= 1e-2 * exact.w;
            prop_assert!(is_near, "body {body} has {field}, not {exact}");
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_bits_depend_on_neither_the_scale_nor_the_batches() {
    let (gpu, bodies) = (Gpu::for_tests(), sphere(5000, 3));
    let mut first = Trial::usual(&gpu, &bodies, 0.01);
    let fields = first.fields();
    assert!(first.fields() == fields, "a second run differs");
    let other_units = Units::new(&[&bodies[..], &[(Vec3::X * 3000.0).extend(0.0)]].concat());
    assert_ne!(other_units.scale, first.tree.units.scale);
    let sizes = Sizes { batch: 37, ..first.tree.sizes };
    assert!(Trial::new(&gpu, &bodies, other_units, 0.01, sizes).fields() == fields);
}

#[test]
fn the_reported_error_is_the_real_one_and_follows_the_tolerance() {
    let (gpu, bodies) = (Gpu::for_tests(), sphere(20_000, 4));
    let mut trial = Trial::usual(&gpu, &bodies, 0.01);
    let medians = [DEFAULT_TOLERANCE, DEFAULT_TOLERANCE / 10.0].map(|tolerance| {
        trial.tree.tolerance = tolerance;
        let [[median, p99], _] = errors(&bodies, &trial.fields(), 0.01);
        let reported = trial.tree.error(&trial.sources, &trial.fields).unwrap().unwrap();
        assert!((reported.median / median - 1.0).abs() < 0.15, "{reported:?}, not {median}");
        assert!((reported.p99 / p99 - 1.0).abs() < 0.4, "{reported:?}, not {p99}");
        median
    });
    assert!(medians[1] < medians[0] / 4.0, "{medians:?}");
}

#[test]
fn a_run_that_has_blown_up_still_ends_its_step() {
    let (gpu, sphere) = (Gpu::for_tests(), sphere(3000, 5));
    for bad in [f32::NAN, f32::INFINITY, f32::MAX] {
        let mut bodies = sphere.clone();
        bodies.iter_mut().step_by(3).for_each(|body| body.y = bad);
        let sizes = Sizes::of(gpu.device());
        let fields = Trial::new(&gpu, &bodies, Units::new(&sphere), 0.01, sizes).fields();
        assert_eq!(fields.len(), bodies.len());
    }
}

#[test]
fn the_structs_have_the_kernels_layout() {
    let gpu = Gpu::for_tests();
    let defines = Sizes::of(gpu.device()).defines(false, true);
    let walk = layout!(Walk = "Walk" {
        leaves, first_leaf, end_leaf, softening_squared, least_squared, tolerance
    });
    check(&FILES, &defines, &[walk]).unwrap();

    let sizes = "kernel void sizes(global uint4 *sizes) {
        *sizes = (uint4)(sizeof(Node), sizeof(Moments), sizeof(Findings), 0);
    }";
    let kernel = gpu.program_with(&FILES, &defines, sizes).unwrap().kernel("sizes").unwrap();
    let found = gpu.buffer::<u32>(4).unwrap();
    gpu.run_groups(&kernel, 1, 1, &[ocl_share::Arg::buffer(&found)]).unwrap();
    let expected = [size_of::<Node>(), size_of::<Moments>(), size_of::<Findings>()];
    assert_eq!(gpu.read::<u32>(&found, 0..3).unwrap(), expected.map(|size| size as u32));
}
