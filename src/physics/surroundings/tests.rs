use super::*;
use crate::formats::mesh::{Mesh, samples};
use crate::physics::scene_code::explain;
use crate::random::Random;
use crate::scene::movement::Movement;
use crate::scene::schema::Code;
use crate::scene::solid::Shape;
use glam::{Vec3, Vec4, vec2, vec3};

/// Each kernel takes a position and a velocity, and gives two results in their place.
const KERNELS: Source = (
    "tests.cl",
    "#define KERNEL(name, body) kernel void name(global float4 *pairs, uint count, float4 radius_time_dt, \\
         constant Forces *forces, constant Solid *solids, global const float *grids) { \\
         if (get_global_id(0) >= count) return; \\
         global float4 *pair = pairs + 2 * get_global_id(0); \\
         float3 p = pair[0].xyz, v = pair[1].xyz; body; pair[0].xyz = p; pair[1].xyz = v; }
     #if FORCES
     KERNEL(push, v = scene_acceleration(forces, p, v, radius_time_dt.y, radius_time_dt.z))
     #endif
     #if SOLIDS
     KERNEL(measure, Surface it = nearest_surface(solids, grids, p); p = it.distance; v = it.normal)
     KERNEL(fly, move_among_solids(solids, grids, &p, &v, radius_time_dt.x, radius_time_dt.z))
     #endif",
);

type Pair = (Vec3, Vec3);

fn step(time: f32, dt: f32) -> Step {
    Step { time: crate::scene::schema::widen(time), dt, ..Step::default() }
}

fn on_device(
    it: &Surroundings,
    kernel: &str,
    pairs: &[Pair],
    radius_time_dt: Vec3,
) -> Result<Vec<Pair>> {
    let gpu = Gpu::for_tests();
    let program = gpu.program_with(&[&SOURCES[..], &[KERNELS]].concat(), &it.defines(), &it.code());
    let kernel = program.map_err(|error| explain(&it.functions, error))?.kernel(kernel)?;
    let padded: Vec<_> = pairs.iter().map(|(p, v)| [p.extend(0.0), v.extend(0.0)]).collect();
    let (buffer, around) = (gpu.upload(&padded)?, it.upload(&gpu)?);
    around.place_solids(&step(radius_time_dt.y, radius_time_dt.z))?;
    let (count, numbers) = (pairs.len() as u32, radius_time_dt.extend(0.0));
    let own = [Arg::buffer(&buffer), Arg::value(&count), Arg::value(&numbers)];
    gpu.run(&kernel, pairs.len(), &[own, around.arguments()].concat())?;
    let results = gpu.read::<[Vec4; 2]>(&buffer, 0..pairs.len())?;
    Ok(results.iter().map(|[p, v]| (p.truncate(), v.truncate())).collect())
}

/// A move of every particle, by the CPU reference and by the kernel.
fn fly_both_ways(it: &Surroundings, pairs: &[Pair], radius: f32, dt: f32) -> [Vec<Pair>; 2] {
    fly_from(0.0, it, pairs, radius, dt)
}

fn fly_from(time: f32, it: &Surroundings, pairs: &[Pair], radius: f32, dt: f32) -> [Vec<Pair>; 2] {
    let solids = it.solids.during(&step(time, dt));
    let reference = pairs.iter().map(|&(p, v)| solids.move_among(p, v, radius, dt));
    [reference.collect(), on_device(it, "fly", pairs, vec3(radius, time, dt)).unwrap()]
}

fn bake(triangles: &[[Vec3; 3]], max_nodes: usize) -> Arc<DistanceGrid> {
    Arc::new(DistanceGrid::bake(&Mesh::new(triangles).unwrap(), max_nodes))
}

fn among(solids: &[Solid], grid: Option<&Arc<DistanceGrid>>) -> Surroundings {
    Surroundings::new((solids, &[]), "", 1, |_| grid.cloned())
}

fn under(forces: &[Force]) -> Surroundings {
    Surroundings::new((&[], forces), "", 1, |_| None)
}

fn solid(shape: Shape) -> Solid {
    Solid { shape, file: "mesh".into(), ..Solid::default() }
}

fn lathe(profile: &[[f32; 2]], thickness: f32) -> Solid {
    Solid {
        profile: profile.iter().map(|&[r, z]| vec2(r, z)).collect(),
        thickness,
        ..solid(Shape::Lathe)
    }
}

/// Positions in a cube of this side, and velocities up to this speed.
fn random_pairs(count: u32, side: f32, speed: f32) -> Vec<Pair> {
    let pair = |mut random: Random| (random.in_cube() * side, random.in_ball() * speed);
    (0..count).map(|index| pair(Random::new(7, index, 0))).collect()
}

#[track_caller]
fn assert_near(found: Vec3, wanted: Vec3, tolerance: f32) {
    assert!(found.distance(wanted) <= tolerance, "{found} is not {wanted}");
}

#[test]
fn distances_and_normals_are_exact() {
    let cuboid = Solid { size: vec3(2.0, 4.0, 6.0), ..solid(Shape::Box) };
    // About x and then z, which takes the solid's x, y and z to the world's y, z and x.
    let turned = Solid { rotation: vec3(90.0, 0.0, 90.0), position: Vec3::X, ..cuboid.clone() };
    let slope = Solid { rotation: vec3(0.0, 45.0, 0.0), ..solid(Shape::Plane) };
    let cylinder = Solid { radius: 2.0, height: 6.0, ..solid(Shape::Cylinder) };
    let cup = lathe(&[[0.0, 0.0], [0.5, 0.0], [0.5, 1.0]], 0.02);
    let cases = [
        (&cuboid, vec3(-4.0, 6.0, 0.0), 5.0, vec3(-0.6, 0.8, 0.0)),
        (&cuboid, vec3(0.0, -1.75, 1.0), -0.25, -Vec3::Y),
        (&turned, vec3(5.0, 0.0, 0.0), 1.0, Vec3::X),
        (&turned, vec3(1.0, 0.0, -5.0), 3.0, -Vec3::Z),
        (&slope, vec3(1.0, 9.0, 1.0), 2.0f32.sqrt(), vec3(1.0, 0.0, 1.0).normalize()),
        (&solid(Shape::Sphere), vec3(0.0, 0.3, 0.0), -0.2, Vec3::Y),
        (&solid(Shape::Sphere), Vec3::ZERO, -0.5, Vec3::Z),
        (&cylinder, vec3(3.0, 4.0, -7.0), 5.0, vec3(0.36, 0.48, -0.8)),
        (&cylinder, vec3(0.0, 0.0, 2.5), -0.5, Vec3::Z),
        (&cylinder, Vec3::ZERO, -2.0, Vec3::X),
        (&cup, vec3(0.0, 0.3, 0.8), 0.19, -Vec3::Y),
        (&cup, vec3(0.0, 0.0, 0.005), -0.005, Vec3::Z),
        (&cup, vec3(0.8, 0.0, 1.4), 0.49, vec3(0.6, 0.0, 0.8)),
    ];
    for (solid, point, distance, normal) in cases {
        let surface = among(std::slice::from_ref(solid), None).solids.nearest_surface(point);
        assert!((surface.distance - distance).abs() < 1e-5, "{surface:?} at {point}");
        assert_near(surface.normal, normal, 1e-5);
    }
}

#[test]
fn a_baked_mesh_matches_the_box_that_it_describes() {
    // Two parts that overlap, in millimetres and away from the origin.
    let mut triangles = samples::cuboid(vec3(0.0, -300.0, -200.0), vec3(600.0, 300.0, 200.0));
    triangles.extend(samples::cuboid(vec3(400.0, -300.0, -200.0), vec3(1000.0, 300.0, 200.0)));
    let (grid, rotation) = (bake(&triangles, MAX_NODES), vec3(20.0, 30.0, 40.0));
    let exact = Solid { size: vec3(1.0, 0.6, 0.4), rotation, ..solid(Shape::Box) };
    let position = exact.orientation() * vec3(-0.5, 0.0, 0.0);
    let mesh =
        among(&[Solid { scale: 0.001, position, rotation, ..solid(Shape::Mesh) }], Some(&grid));
    let (exact, cell) = (among(&[exact], None), grid.cell * 0.001);
    assert_eq!(grid.thickening, 0.0);
    for (point, _) in random_pairs(20_000, 1.5, 0.0) {
        let [found, wanted] = [&mesh, &exact].map(|it| it.solids.nearest_surface(point).distance);
        if wanted.abs() < cell {
            assert!(
                (found - wanted).abs() < 0.5 * cell || found.max(wanted) < 0.0,
                "{found} {wanted}"
            );
        } else {
            // Sphere tracing relies on this bound.
            assert!(found * wanted > 0.0 && 0.8 * found <= wanted.abs(), "{found} {wanted}");
        }
    }
}

#[test]
fn the_kernel_measures_and_moves_as_the_reference_does() {
    let grids = [bake(&samples::cup(0.1), 100_000), bake(&samples::cup(0.3), 50_000)];
    let shapes =
        [Shape::Box, Shape::Sphere, Shape::Cylinder, Shape::Mesh, Shape::Mesh, Shape::Plane];
    let places = [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y, Vec3::Z, -Vec3::Z];
    let place = |index: usize| Solid {
        position: places[index] * 1.2,
        rotation: vec3(10.0, -20.0, 30.0) * (5.5 - index as f32),
        file: (index % 2).to_string(),
        scale: 0.9,
        height: 0.7,
        ..solid(shapes[index])
    };
    let solids: Vec<_> = (0..shapes.len()).map(place).collect();
    let it = Surroundings::new((&solids, &[]), "", 1, |file| {
        Some(grids[usize::from(file == "1")].clone())
    });
    let mut pairs = random_pairs(5000, 4.0, 30.0);
    let measured = on_device(&it, "measure", &pairs, Vec3::ZERO).unwrap();
    for ((point, _), (distance, normal)) in pairs.iter().zip(measured) {
        let surface = it.solids.nearest_surface(*point);
        assert!((distance.x - surface.distance).abs() < 1e-5);
        assert_near(normal, surface.normal, 2e-3);
    }
    pairs.retain(|(point, _)| it.solids.nearest_surface(*point).distance > 0.02);
    let [reference, kernel] = fly_both_ways(&it, &pairs, 0.02, 0.02);
    let hits = pairs.iter().zip(&reference).filter(|(before, after)| before.1 != after.1).count();
    // Rounding decides whether a particle clips an edge, and which cell of a grid it hits.
    let apart = reference.iter().zip(&kernel).filter(|(a, b)| a.0.distance(b.0) > 1e-3).count();
    assert!(hits > 300 && apart <= hits / 100, "{apart} of {hits}");
}

#[test]
fn a_hit_bounces_and_rubs_as_the_coefficients_say() {
    let floor = among(&[Solid { bounce: 0.5, friction: 0.2, ..solid(Shape::Plane) }], None);
    let pairs = [
        (vec3(0.0, 0.0, 1.1), vec3(3.0, 0.0, -2.0)),
        (vec3(0.0, 0.0, 1.1), vec3(0.5, 0.0, -2.0)),
        (vec3(0.0, 0.0, -3.0), Vec3::ZERO),
    ];
    // They land after half a second, and friction takes up to 0.2 × (1 + 0.5) × 2 m/s.
    let wanted = [
        (vec3(2.7, 0.0, 0.6), vec3(2.4, 0.0, 1.0)),
        (vec3(0.25, 0.0, 0.6), Vec3::Z),
        (vec3(0.0, 0.0, 0.1), Vec3::ZERO),
    ];
    for results in fly_both_ways(&floor, &pairs, 0.1, 1.0) {
        for (found, wanted) in results.into_iter().zip(wanted) {
            assert_near(found.0, wanted.0, 1e-4);
            assert_near(found.1, wanted.1, 1e-5);
        }
    }
}

#[test]
fn a_particle_slides_down_a_slope_or_sticks_as_coulomb_says() {
    for (friction, dt) in [(0.0, 0.01), (0.3, 0.01), (0.3, 0.001), (0.7, 0.01)] {
        let slope =
            Solid { rotation: vec3(0.0, 30.0, 0.0), bounce: 0.0, friction, ..solid(Shape::Plane) };
        let (slope, mut p, mut v) = (among(&[slope], None), Vec3::ZERO, Vec3::ZERO);
        for _ in 0..(1.0f32 / dt).round() as u32 {
            (p, v) = slope.solids.move_among(p, v - Vec3::Z * (10.0 * dt), 0.0, dt);
        }
        let speed = (10.0 * (0.5 - friction * 0.75f32.sqrt())).max(0.0);
        assert!((v.length() - speed).abs() < 0.01, "{v} with {friction} and {dt}");
        assert!((p.length() - 0.5 * speed).abs() < 0.03, "{p} with {friction} and {dt}");
    }
}

#[test]
fn nothing_tunnels_through_a_thin_sheet() {
    let rotation = vec3(25.0, 10.0, 0.0);
    let sheet = Solid { size: vec3(1e3, 1e3, 1e-6), rotation, ..solid(Shape::Box) };
    let disc = Solid { radius: 1e3, height: 1e-6, rotation, ..solid(Shape::Cylinder) };
    let up = sheet.orientation().z_axis;
    let mut pairs = random_pairs(3000, 2.0, 3000.0);
    pairs.retain(|(p, _)| p.dot(up) > 1e-3);
    for solid in [sheet, disc] {
        for results in fly_both_ways(&among(&[solid], None), &pairs, 0.0, 0.01) {
            assert!(results.iter().all(|(p, _)| p.dot(up) > 0.0));
        }
    }
}

#[test]
fn nothing_leaks_from_a_mesh_with_thin_walls() {
    // The second wall is a twentieth of a cell, and has to be thickened.
    for (wall, max_nodes) in [(0.02, MAX_NODES), (0.001, 200_000)] {
        let (grid, rotation) = (bake(&samples::cup(wall), max_nodes), vec3(20.0, 30.0, 0.0));
        assert_eq!(grid.thickening > 0.0, wall < 0.01);
        let cup = Solid { rotation, bounce: 0.9, friction: 0.0, ..solid(Shape::Mesh) };
        let axes = cup.orientation();
        let lid = Solid {
            position: axes.z_axis * 0.95,
            rotation: rotation + Vec3::X * 180.0,
            ..solid(Shape::Plane)
        };
        let it = among(&[cup, lid], Some(&grid));
        let mut pairs = random_pairs(300, 0.4, 200.0);
        pairs.iter_mut().for_each(|(p, _)| *p += axes.z_axis * 0.5);
        for step in 0..12 {
            let results = fly_both_ways(&it, &pairs, 0.0, 0.01);
            for (p, _) in results.iter().flatten() {
                let own = axes.transpose() * *p;
                assert!(own.truncate().length() < 0.4 && own.z > 0.0 && own.z < 0.951, "{own}");
            }
            pairs = results[step % 2].clone();
        }
        assert!(pairs.iter().any(|(_, v)| v.length() > 5.0));
    }
}

#[test]
fn a_moving_solid_hits_as_hard_as_a_still_one_that_is_flown_into() {
    let movement = Movement { velocity: vec3(3.0, 0.0, 2.0), ..Movement::default() };
    let floor =
        among(&[Solid { movement, bounce: 0.5, friction: 0.2, ..solid(Shape::Plane) }], None);
    // The first case of the test above, seen from the particle, and a second later.
    for results in fly_from(1.0, &floor, &[(vec3(0.0, 0.0, 3.1), Vec3::ZERO)], 0.1, 1.0) {
        assert_near(results[0].0, vec3(0.3, 0.0, 4.6), 1e-3);
        assert_near(results[0].1, vec3(0.6, 0.0, 3.0), 1e-5);
    }
}

#[test]
fn nothing_passes_a_thin_paddle_or_leaves_a_tumbling_drum() {
    let spin = vec3(700.0, -300.0, 200.0);
    let movement =
        Movement { spin, swing: vec3(0.3, 0.0, 0.2), period: 0.4, ..Movement::default() };
    let drum = lathe(&[[0.0, -0.5], [0.5, -0.5], [0.5, 0.5], [0.0, 0.5]], 0.004);
    let paddle = Solid { size: vec3(2.0, 2.0, 1e-5), ..solid(Shape::Box) };
    let solids = [drum, paddle].map(|it| Solid { movement: movement.clone(), ..it });
    let it = among(&solids, None);
    for radius in [0.0, 0.01] {
        let mut pairs = random_pairs(150, 0.3, 20.0);
        pairs.iter_mut().for_each(|(p, _)| p.z += 0.25);
        for number in 0..40_u8 {
            let results = fly_from(f32::from(number) / 128.0, &it, &pairs, radius, 1.0 / 128.0);
            let drum = solids[0].at(f64::from(number + 1) / 128.0);
            for (p, _) in results.iter().flatten() {
                let own = drum.orientation().transpose() * (*p - drum.position);
                assert!(
                    own.truncate().length() < 0.5 && own.z > 0.0 && own.z < 0.5,
                    "{own} in step {number}"
                );
            }
            pairs = results[usize::from(number % 2)].clone();
        }
    }
}

#[test]
fn forces_have_their_exact_values_and_the_kernel_agrees() {
    let wind = Force { velocity: vec3(2.0, 0.0, 0.0), drag: 3.0, ..Force::default() };
    let after = |wind: &Force, dt| {
        under(std::slice::from_ref(wind)).forces.acceleration(Vec3::ZERO, Vec3::ZERO, 0.0, dt) * dt
    };
    assert_near(after(&wind, 0.5), Vec3::X * 2.0 * (1.0 - (-1.5f32).exp()), 1e-6);
    assert_near(after(&Force { drag: 1e9, ..wind.clone() }, 0.5), Vec3::X * 2.0, 1e-6);

    let attractor =
        Force { kind: Kind::Attractor, radius: 2.0, pull: 8.0, vortex: 4.0, ..Force::default() };
    let at_core = under(std::slice::from_ref(&attractor)).forces.acceleration(
        Vec3::X * 2.0,
        Vec3::ZERO,
        0.0,
        0.1,
    );
    assert_near(at_core, vec3(-8.0, 4.0, 0.0) / 8.0f32.sqrt(), 1e-5);

    let curl = Force { kind: Kind::Curl, strength: 5.0, size: 2.0, ..Force::default() };
    let (eddies, pairs) = (under(std::slice::from_ref(&curl)), random_pairs(2000, 20.0, 5.0));
    let field = |p| eddies.forces.acceleration(p, Vec3::ZERO, 1.0, 0.1);
    let slope = |p, axis: Vec3| (field(p + axis * 1e-3) - field(p - axis * 1e-3)).dot(axis) / 2e-3;
    let mean = |of: &dyn Fn(Vec3) -> f32| pairs.iter().map(|pair| of(pair.0)).sum::<f32>() / 2000.0;
    assert!((mean(&|p| field(p).length()) - 5.0).abs() < 1.0);
    let divergence = mean(&|p| Vec3::AXES.iter().map(|&axis| slope(p, axis)).sum::<f32>().abs());
    assert!(divergence < 0.01 * mean(&|p| slope(p, Vec3::X).abs()));

    let code = |text: &str| Force {
        kind: Kind::Code,
        code: Code { text: text.into(), line: 1 },
        ..Force::default()
    };
    let all = under(&[
        wind,
        curl.clone(),
        attractor,
        curl,
        code("return -4.0f * p;"),
        code("return v * t;"),
    ]);
    let pushed = on_device(&all, "push", &pairs, vec3(0.0, 3.0, 0.01)).unwrap();
    for (&(p, v), (_, found)) in pairs.iter().zip(pushed) {
        assert_near(found, all.forces.acceleration(p, v, 3.0, 0.01) - 4.0 * p + 3.0 * v, 2e-3);
    }
}

#[test]
fn a_mistake_in_code_is_blamed_on_its_key_and_line() {
    let code = |text: &str, line| Force {
        kind: Kind::Code,
        code: Code { text: text.into(), line },
        ..Force::default()
    };
    let it =
        under(&[Force::default(), code("return p;", 5), code("float k = 2;\nreturn q * k;", 9)]);
    let message = on_device(&it, "push", &[], Vec3::ZERO).unwrap_err().to_string();
    assert!(
        message.starts_with("line 10: `forces.2.code` does not build") && message.contains("'q'"),
        "{message}"
    );
    assert!(
        it.check_without_opencl().unwrap_err().to_string().contains("`forces.1.code` is OpenCL C")
    );
}

#[test]
fn a_layer_gets_only_what_names_it_or_no_layer() {
    let solids =
        [solid(Shape::Box), Solid { layers: vec!["Sparks".into()], ..solid(Shape::Sphere) }];
    let forces = [Force { layers: vec!["smoke".into()], ..Force::default() }];
    let counts = ["sparks", "smoke"].map(|layer| {
        let it = Surroundings::new((&solids, &forces), layer, 1, |_| None);
        (it.solids.len(), it.has_forces())
    });
    assert_eq!(counts, [(2, false), (1, true)]);
}
