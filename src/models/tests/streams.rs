//! The emitter and flow kernels against their CPU references, in every layout.

use super::stream as stream_of;
use crate::catalog::{builtin, parse_layer};
use crate::gpu::vertices::Vertices;
use crate::gpu::{Gpu, sources};
use crate::models::{emitter::params as emitter, flow::params as flow};
use crate::particles::{Particles, Vertex};
use crate::physics::stream::Storage;
use crate::physics::stream::cpu::{OnCpu, Target};
use crate::physics::stream::dispatch::Span;
use crate::physics::stream::fused::Fused;
use crate::physics::stream::in_place::InPlace;
use crate::physics::stream::packing::{Packing, TOLERANCE};
use crate::physics::{Pointer, Step};
use crate::ranges::pieces;
use crate::scene::Layer;
use crate::splat::device::{Splat, Variant};
use crate::view::{Projection, View};
use glam::Vec3;
use ocl_share::Arg;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::mem::offset_of;

const EVERYTHING: &str = r#"
    [model]
    drag = 1
    curl = 1
    emitters = [
        { shape = "ring", inner_radius = 0.2, ribbons = 3, life = 0.05, launch = true },
        { shape = "sphere", blast = 2, spread = 1, life = 0.08, bursts = 3, scatter = [1, 1, 1], rainbow = 1 },
        { shape = "box", blast = 1, life = 0.04, rate = 2 },
        { shape = "point", blast = 1, rays = 5, life = 0.1, position = [0, 0, -0.3], rate = 0.5 },
    ]
    attractors = [{ pull = 5, vortex = 7, axis = [1, 0, 1] }]
    colliders = [
        { shape = "plane", position = [0, 0, -0.35] },
        { shape = "sphere", position = [0.4, 0, 0.2], radius = 0.2 },
        { shape = "box", position = [-0.4, 0, 0.2], size = [0.3, 0.4, 0.2] },
    ]"#;

const PLAIN: Variant = Variant { spots: 1, is_occluded: false };

const POINTER: Pointer = Pointer {
    position: [0.1, 0.0, 0.0],
    radius: 0.5,
    axis: [0.0, 1.0, 0.0],
    pull: 3.0,
    swirl: 2.0,
};

fn steps(layer: &Layer, count: u64, pointer: Pointer) -> impl Iterator<Item = Step> {
    let dt = layer.dt;
    (0..=count).map(move |number| Step { number, time: number as f64 * f64::from(dt), dt, pointer })
}

fn worst(a: &[[f32; 3]], b: &[[f32; 3]]) -> f32 {
    assert_eq!(a.len(), b.len());
    let errors = a.iter().zip(b).map(|(&a, &b)| (Vec3::from(a) - Vec3::from(b)).length());
    errors.max_by(f32::total_cmp).unwrap()
}

/// Runs the CPU reference and both kinds of kernel, the vertices in buffers of 50, and compares them.
fn assert_references_agree(gpu: &Gpu, layer: &Layer, tolerance: f32) {
    let (model, count) = (stream_of(layer), layer.count());
    let mut reference = OnCpu::new(model.clone(), count).unwrap();
    let mut planes = Fused::new(gpu, model.clone(), model.storage(false), count, PLAIN).unwrap();
    let points = InPlace::new(gpu, model).unwrap();
    let buffers: Vec<_> =
        pieces(0..count, 50).map(|part| gpu.buffer::<Vertex>(part.len()).unwrap()).collect();
    let buffers = Vec::from_iter(&buffers);
    let vertices = Vertices::new(&buffers, 50, count);
    points.start(vertices).unwrap();
    let mut expected_vertices = vec![Vertex::default(); count];
    let all: Vec<_> = steps(layer, 14, POINTER).collect();
    let (next, taken) = all.split_last().unwrap();
    for step in taken {
        reference.pass(step, true, &mut Target::Vertices(&mut expected_vertices)).unwrap();
        planes.pass(None, step, true, None).unwrap();
        points.step(vertices, step).unwrap();
    }
    let expected = reference.read(0..count, next).unwrap();
    for found in [planes.read(0..count, next).unwrap(), points.read(vertices, 0..count).unwrap()] {
        let errors = [
            worst(&found.position, &expected.position),
            worst(&found.velocity, &expected.velocity),
        ];
        assert!(
            errors[0] < tolerance && errors[1] < 30.0 * tolerance,
            "{count} particles: {errors:?}"
        );
    }
    for (found, expected) in
        gpu.read::<Vertex>(buffers[0], 0..count.min(50)).unwrap().iter().zip(expected_vertices)
    {
        assert!((found.level - expected.level).abs() < 1e-5, "{found:?} {expected:?}");
        assert!(
            found.tint.iter().zip(expected.tint).all(|(a, b)| a.abs_diff(b) <= 1),
            "{found:?} {expected:?}"
        );
    }
}

#[test]
fn the_general_emitter_matches_its_reference_at_any_count_and_seed() {
    let gpu = Gpu::for_tests();
    let agree = |count: u64, seed: u32| {
        let layer =
            parse_layer(EVERYTHING, &[format!("particles={count}"), format!("seed={seed}")])
                .unwrap();
        assert_references_agree(&gpu, &layer, 1e-4);
    };
    [1, 63, 64, 65, 2053].into_iter().for_each(|count| agree(count, 1));
    let config = ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    TestRunner::new(config)
        .run(&(1..300u64, any::<u32>()), |(count, seed)| {
            agree(count, seed);
            Ok(())
        })
        .unwrap();
}

#[test]
fn every_named_field_matches_its_reference() {
    let gpu = Gpu::for_tests();
    for (field, count) in
        [("lorenz", 1), ("lorenz", 1031), ("rossler", 63), ("thomas", 64), ("halvorsen", 65)]
    {
        let text = format!(
            "particles = {count}\ndt = 0.005\n[model]\nkind = \"flow\"\nfield = \"{field}\""
        );
        assert_references_agree(&gpu, &parse_layer(&text, &[]).unwrap(), 1e-4);
    }
}

#[test]
fn a_scenes_own_field_runs_and_its_errors_name_its_lines() {
    let gpu = Gpu::for_tests();
    let build = |code: &str| {
        let text = format!(
            "[model]\nkind = \"flow\"\nfield = \"code\"\nspread = 0\ncode = '''\n{code}\n'''"
        );
        let layer = parse_layer(&text, &[]).unwrap();
        let model = stream_of(&layer);
        assert!(OnCpu::new(model.clone(), 1).err().unwrap().to_string().contains("OpenCL"));
        Fused::new(&gpu, model, Storage::Positions, 1, PLAIN).map(|stream| (layer, stream))
    };
    let (layer, mut stream) = build("return (float3)(a, 2.0f * t, 0.0f);").unwrap();
    steps(&layer, 99, Pointer::default())
        .for_each(|step| stream.pass(None, &step, true, None).unwrap());
    assert!(
        worst(&stream.read(0..1, &Step::default()).unwrap().position, &[[2.0, 2.0, 1.0]]) < 1e-4
    );

    let error = |code| build(code).err().unwrap().to_string();
    assert!(
        error("float x = 1.0f;\nreturn p * typo;")
            .starts_with("line 7: `model.code` does not build: use of")
    );
    assert!(error("p.x = 1.0f;").contains("return"));
}

#[test]
fn packed_state_stays_within_its_tolerance_of_floats_life_after_life() {
    let gpu = Gpu::for_tests();
    let sideways = [
        "particles=1009",
        "model.emitters.0.blast=0.4",
        "model.emitters.0.spread=0.1",
        "model.emitters.0.life=0.6",
    ];
    for set in [&["particles=1009"][..], &sideways] {
        let layer = builtin::layer("fountain", set).unwrap();
        let (model, count) = (stream_of(&layer), layer.count());
        let storage = model.storage(true);
        assert!(matches!(storage, Storage::Packed(_)));
        let mut packed = Fused::new(&gpu, model.clone(), storage, count, PLAIN).unwrap();
        let mut reference = OnCpu::new(model, count).unwrap();
        for step in steps(&layer, 2020, Pointer::default()) {
            if step.number % 101 == 0 {
                let found = packed.read(0..count, &step).unwrap();
                let error =
                    worst(&found.position, &reference.read(0..count, &step).unwrap().position);
                assert!(error < TOLERANCE, "{error} at step {}", step.number);
                // A checkpoint holds what was read, so reading and writing must change nothing.
                packed.write(0, &found).unwrap();
                assert_eq!(packed.read(0..count, &step).unwrap(), found);
            }
            reference.pass(&step, true, &mut Target::Nowhere).unwrap();
            packed.pass(None, &step, true, None).unwrap();
        }
    }
}

#[test]
fn two_steps_in_one_pass_give_the_same_bits_and_light_as_one_after_the_other() {
    let gpu = Gpu::for_tests();
    for (life, may_pack) in [("0.07", true), ("0.01", true), ("0.07", false)] {
        let scene = builtin::scene(
            "fountain",
            &["particles=1009", &format!("model.emitters.0.life={life}")],
        )
        .unwrap();
        let layer = &scene.layers[0];
        let (model, view) = (stream_of(layer), View::new(layer, &scene.camera, (32, 18), 0.0));
        let all: Vec<_> = steps(layer, 20, Pointer::default()).collect();
        let [single, paired] = [false, true].map(|pairs| {
            let image = Splat::new(&gpu, &view).unwrap().target;
            let mut planes =
                Fused::new(&gpu, model.clone(), model.storage(may_pack), 1009, image.variant)
                    .unwrap();
            for [first, second] in all.as_chunks().0 {
                if !pairs {
                    planes.pass(None, first, true, None).unwrap();
                }
                planes.pass(pairs.then_some(first), second, true, Some(&image)).unwrap();
            }
            let light = gpu.read::<u32>(&image.counters, 0..view.pixels()).unwrap();
            (planes.read(0..1009, &all[20]).unwrap(), light)
        });
        assert!(single == paired && single.1.iter().any(|&light| light > 0), "{life}");
    }
}

#[test]
fn only_scenes_of_known_and_small_reach_are_packed() {
    let is_packed = |set| {
        matches!(
            stream_of(&builtin::layer("fountain", &[set]).unwrap()).storage(true),
            Storage::Packed(_)
        )
    };
    assert!(is_packed("seed=2"));
    for set in ["model.drag=1", "model.emitters.0.life=5", "model.emitters.0.position=[900,0,0]"] {
        assert!(!is_packed(set), "{set}");
    }
}

#[test]
fn a_part_can_be_written_and_read_alone() {
    let layer = parse_layer(EVERYTHING, &["particles=300".into()]).unwrap();
    let model = stream_of(&layer);
    let stream = Fused::new(&Gpu::for_tests(), model, Storage::Full, 300, PLAIN).unwrap();
    let mut expected = stream.read(0..300, &Step::default()).unwrap();
    let part = Particles {
        position: vec![[7.0; 3]; 130],
        velocity: vec![[8.0; 3]; 130],
        ..Particles::default()
    };
    stream.write(33, &part).unwrap();
    expected.position[33..163].fill([7.0; 3]);
    expected.velocity[33..163].fill([8.0; 3]);
    assert_eq!(stream.read(0..300, &Step::default()).unwrap(), expected);
}

#[test]
fn the_last_of_four_billion_particles_is_born_in_the_last_step_of_a_life() {
    let layer = builtin::layer("fountain", &["particles=4B"]).unwrap();
    let model = stream_of(&layer);
    let next = Step { number: 101, ..Step::default() };
    let life = |place: usize| model.lives(&(place..place + 1), &next).unwrap()[0];
    assert_eq!(life(3_999_999_999), 1.0);
    assert!((life(2_000_000_000) - 0.5).abs() < 1e-6 && life(0) < 1e-6);
}

#[test]
fn structs_have_the_same_layout_on_the_device() {
    let gpu = Gpu::for_tests();
    let measure = |files: &[_], facts: &[(&str, usize)]| {
        let stores: String = facts.iter().map(|(fact, _)| format!("*out++ = {fact};")).collect();
        let kernel = format!(
            "#define AT(type, field) __builtin_offsetof(type, field)\n\
             float3 scene_field(float3 p, float a, float b, float c, float t) {{ return p; }}\n\
             kernel void facts(global uint *out) {{ {stores} }}"
        );
        let defines = [
            "DRAG",
            "CURL",
            "RAINBOW",
            "ATTRACTORS",
            "COLLIDERS",
            "FIELD",
            "PACKED",
            "WORDS",
            "SLOTS",
            "SPOTS",
            "OCCLUDED",
        ];
        let files = [
            &sources!(
                "gpu/vertex",
                "gpu/random",
                "physics/pointer",
                "gpu/body",
                "physics/stream/planes",
                "gpu/projection",
                "splat/splat"
            )[..],
            files,
        ]
        .concat();
        let program = gpu.program_with(&files, &defines.map(|name| (name, 1)), &kernel).unwrap();
        let out = gpu.buffer::<u32>(facts.len()).unwrap();
        gpu.run_groups(&program.kernel("facts").unwrap(), 1, 1, &[Arg::buffer(&out)]).unwrap();
        for (found, (fact, expected)) in
            gpu.read::<u32>(&out, 0..facts.len()).unwrap().into_iter().zip(facts)
        {
            assert_eq!(found as usize, *expected, "{fact}");
        }
    };
    measure(
        &sources!("physics/forces", "physics/solids", "models/emitter/emitter"),
        &[
            ("sizeof(Vertex)", size_of::<Vertex>()),
            ("sizeof(Pointer)", size_of::<Pointer>()),
            ("sizeof(Span)", size_of::<Span>()),
            ("sizeof(Packing)", size_of::<Packing>()),
            ("sizeof(Projection)", size_of::<Projection>()),
            ("AT(Projection, tone_per_speed)", offset_of!(Projection, tone_per_speed)),
            ("sizeof(World)", size_of::<emitter::World>()),
            ("AT(World, colliders)", offset_of!(emitter::World, colliders)),
            ("sizeof(Params)", size_of::<emitter::Params>()),
            ("AT(Params, stride)", offset_of!(emitter::Params, stride)),
            ("AT(Params, pointer)", offset_of!(emitter::Params, pointer)),
        ],
    );
    let facts = [
        ("sizeof(Params)", size_of::<flow::Params>()),
        ("AT(Params, pointer)", offset_of!(flow::Params, pointer)),
    ];
    measure(&sources!("models/flow/flow"), &facts);
}
