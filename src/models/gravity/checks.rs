//! Gravity against orbits that are known, and against sums in `f64`.

use super::solar_system;
use crate::catalog::{self, builtin};
use crate::particles::Particles;
use crate::scene::Scene;
use crate::stats::Summary;
use crate::verify::{Check, NeedsOpenCl, Run, VerifyContext};
use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// The most by which the tree's forces may be off in a Plummer sphere, at the default tolerance.
pub const TREE_ERROR: Summary = Summary { median: 6e-4, p99: 3e-3 };

fn scene(dt: f64, softening: f32) -> Result<Scene> {
    let (dt, softening) = (format!("dt={dt}"), format!("model.softening={softening}"));
    builtin::scene(
        "cluster",
        &[&dt, &softening, "model.method=direct", "model.bodies={shape='plummer'}"],
    )
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn kinetic_energy(state: &Particles) -> f64 {
    let bodies = state.mass.iter().zip(&state.velocity);
    bodies.map(|(&mass, &velocity)| 0.5 * f64::from(mass) * wide(velocity).length_squared()).sum()
}

/// Three equal masses chase each other round one curve. The known values are from an integration
/// in `f64` with a tolerance of 1e-13.
pub fn figure_eight(context: &VerifyContext) -> Result<Vec<Check>> {
    const PERIOD: f64 = 6.325_913_98;
    const ENERGY: f64 = -1.287_141_992;
    let place = DVec3::new(0.970_004_36, -0.243_087_53, 0.0).as_vec3();
    let velocity = DVec3::new(-0.932_407_37, -0.864_731_46, 0.0).as_vec3();
    let start = Particles {
        position: [place, -place, Vec3::ZERO].map(<[f32; 3]>::from).into(),
        velocity: [-0.5 * velocity, -0.5 * velocity, velocity].map(<[f32; 3]>::from).into(),
        mass: vec![1.0; 3],
        ..Particles::default()
    };
    let after = |time: f64, steps: u64| -> Result<(Particles, f64)> {
        let mut run = context.start_from(&scene(time / steps as f64, 0.0)?, &start)?;
        run.advance(steps)?;
        let state = run.read()?;
        let energy = kinetic_energy(&state) + run.potential_energy()?;
        Ok((state, energy))
    };
    let ((early, early_energy), (late, late_energy)) = (after(1.0, 500)?, after(PERIOD, 3000)?);
    let gaps = late.position.iter().zip(&start.position).map(|(&a, &b)| wide(a).distance(wide(b)));
    Ok(vec![
        Check::near("x at t = 1", 0.993_582_92, early.position[0][0].into(), 2e-5),
        Check::near("y at t = 1", 0.219_204_95, early.position[0][1].into(), 2e-5),
        Check::worst("gap after a period", 0.0, gaps, 2e-4),
        Check::worst("energy", ENERGY, [early_energy, late_energy], 2e-5),
    ])
}

/// Two unequal masses on an ellipse.
pub fn kepler(context: &VerifyContext) -> Result<Vec<Check>> {
    const MASSES: [f64; 2] = [1.5, 0.5];
    const AXIS: f64 = 1.5;
    const ECCENTRICITY: f64 = 0.3;
    let mass = MASSES[0] + MASSES[1];
    let period = TAU * (AXIS.powi(3) / mass).sqrt();
    let farthest = AXIS * (1.0 + ECCENTRICITY);
    let speed = (mass * (2.0 / farthest - 1.0 / AXIS)).sqrt();
    let arms = [-MASSES[1] / mass, MASSES[0] / mass];
    let start = Particles {
        position: arms.map(|arm| [(arm * farthest) as f32, 0.0, 0.0]).into(),
        velocity: arms.map(|arm| [0.0, (arm * speed) as f32, 0.0]).into(),
        mass: MASSES.map(|mass| mass as f32).into(),
        ..Particles::default()
    };
    let orbit = |steps: u64| context.start_from(&scene(period / steps as f64, 0.0)?, &start);
    let separation = |state: &Particles| wide(state.position[1]) - wide(state.position[0]);
    let after_a_period = |steps: u64| -> Result<DVec3> {
        let mut run = orbit(steps)?;
        run.advance(steps)?;
        Ok(separation(&run.read()?))
    };
    let error = |steps| after_a_period(steps).map(|end| end.distance(DVec3::X * farthest));

    // The leapfrog's energy error swings with the orbit but never grows. Its largest value over
    // the first ten orbits is compared with that over the last ten.
    const STEPS: u64 = 40;
    let mut run = orbit(STEPS)?;
    let mut swings = [0.0_f64; 2];
    for (swing, orbits_before) in swings.iter_mut().zip([0, 980]) {
        run.advance(orbits_before * STEPS)?;
        for _ in 0..10 * STEPS {
            run.advance(1)?;
            let state = run.read()?;
            let energy = kinetic_energy(&state) / (MASSES[0] * MASSES[1])
                - 1.0 / separation(&state).length();
            *swing = swing.max((energy + 0.5 / AXIS).abs());
        }
    }
    Ok(vec![
        Check::near("period", period, period - after_a_period(1000)?.y / speed, 1e-3),
        Check::near("error at dt / error at half dt", 4.0, error(100)? / error(200)?, 0.1),
        Check::near("energy error, 1,000th orbit / first", 1.0, swings[1] / swings[0], 0.05),
    ])
}

/// The Sun and the planets for a year, in steps so short that plain sums in `f32` would go wrong.
pub fn solar_system(context: &VerifyContext) -> Result<Vec<Check>> {
    const STEPS: u64 = 10_000;
    const EARTH: usize = 3;
    /// In Julian years.
    const SIDEREAL_YEAR: f64 = 365.256_363 / 365.25;
    let (g, dt) = (format!("model.g={}", solar_system::G), format!("dt={}", 1.0 / STEPS as f64));
    let set =
        ["model.kind=gravity", "model.start=solar-system", "model.softening=0", "particles=9"];
    let set: Vec<_> = set.map(String::from).into_iter().chain([g, dt]).collect();
    let scene = catalog::parse("", &set)?;
    let mut run = context.start(&scene)?;
    let start = run.read()?;
    let start_energy = kinetic_energy(&start) + run.potential_energy()?;
    run.advance(STEPS)?;
    let end = run.read()?;
    let energy = kinetic_energy(&end) + run.potential_energy()?;

    let exact = leapfrog_in_f64(&start, solar_system::G.into(), scene.step().into(), STEPS);
    let gaps = end.position.iter().zip(exact).map(|(&got, exact)| wide(got).distance(exact));
    let from_sun = |of: &[[f32; 3]]| wide(of[EARTH]) - wide(of[0]);
    let beyond = (from_sun(&end.position) - from_sun(&start.position)).dot(from_sun(&end.velocity));
    let year = 1.0 - beyond / from_sun(&end.velocity).length_squared();
    Ok(vec![
        Check::worst("gap from a leapfrog in f64, AU", 0.0, gaps, 1e-5),
        // The other planets make one year differ from the next by some minutes.
        Check::near("Earth's year", SIDEREAL_YEAR, year, 1e-4),
        Check::near("energy / energy at the start", 1.0, energy / start_energy, 1e-6),
    ])
}

/// The positions after some steps with no softening.
pub fn leapfrog_in_f64(start: &Particles, g: f64, dt: f64, steps: u64) -> Vec<DVec3> {
    let mut positions: Vec<_> = start.position.iter().copied().map(wide).collect();
    let mut velocities: Vec<_> = start.velocity.iter().copied().map(wide).collect();
    for step in 0..steps {
        // The kick that ends one step and the kick that starts the next are taken as one.
        let kick = if step == 0 { 0.5 * dt } else { dt };
        for first in 0..positions.len() {
            for second in 0..first {
                let offset = positions[second] - positions[first];
                let change = offset * (g * kick / offset.length().powi(3));
                velocities[first] += change * f64::from(start.mass[second]);
                velocities[second] -= change * f64::from(start.mass[first]);
            }
        }
        for (position, velocity) in positions.iter_mut().zip(&velocities) {
            *position += velocity * dt;
        }
    }
    positions
}

/// A sampled sphere must stay as it is. The tolerances allow for the noise of so few bodies.
pub fn plummer(context: &VerifyContext) -> Result<Vec<Check>> {
    const HALF_MASS_RADIUS: f64 = 1.304_766;
    const STEPS: u64 = 64;
    let crossing_time = (3.0 * PI / 32.0).powf(-1.5);
    let mut scene = scene(crossing_time / STEPS as f64, 0.06)?;
    scene.set_count(2048);
    let mut run = context.start(&scene)?;
    let (mut radii, mut ratios) = (Vec::new(), Vec::new());
    for crossing in 0..=10 {
        run.advance(if crossing == 0 { 0 } else { STEPS })?;
        let state = run.read()?;
        let mut distances: Vec<_> = state.position.iter().map(|&at| wide(at).length()).collect();
        distances.sort_by(f64::total_cmp);
        radii.push(distances[distances.len() / 2]);
        ratios.push(-2.0 * kinetic_energy(&state) / run.potential_energy()?);
    }
    Ok(vec![
        Check::near("half-mass radius at the start", HALF_MASS_RADIUS, radii[0], 0.03),
        Check::worst("half-mass radius, 10 crossings", HALF_MASS_RADIUS, radii, 0.13),
        Check::worst("2K / |W|, 10 crossings", 1.0, ratios, 0.08),
    ])
}

/// One step from rest, with enough bodies that the device sums them as it does a large scene's.
pub fn forces(context: &VerifyContext) -> Result<Vec<Check>> {
    let mut scene = builtin::scene("galaxy", &["model.method=direct"])?;
    scene.set_count(if context.is_gpu() { 100_003 } else { 4099 });
    let mut run = at_rest(context, &scene)?;
    let before = run.read()?;
    run.advance(1)?;
    let error = force_error(&scene, &before, &run.read()?);
    Ok(vec![Check::near("error / RMS, against f64", 0.0, error, 1e-5)])
}

fn at_rest(context: &VerifyContext, scene: &Scene) -> Result<Run> {
    let start = super::start::start(&scene.layers[0], scene.layers[0].model.require()?);
    context.start_from(scene, &Particles { velocity: Vec::new(), ..start })
}

/// A Plummer sphere of scale 1, so lightly softened that the tree gains nothing by it.
pub fn tree_scene(count: u64, dt: f64) -> Result<Scene> {
    let dt = format!("dt={dt}");
    let set = ["model.method=tree", "model.softening=0.001", "model.bodies={shape='plummer'}", &dt];
    let mut scene = builtin::scene("cluster", &set)?;
    scene.set_count(count);
    Ok(scene)
}

/// The tree's errors at its default tolerance. The step is too short to change the tree.
pub fn tree(context: &VerifyContext) -> Result<Vec<Check>> {
    // The built-in engine has no tree.
    ensure!(context.0.device().is_some(), NeedsOpenCl);
    let scene = tree_scene(if context.is_gpu() { 200_003 } else { 30_011 }, 1e-6)?;
    let mut run = at_rest(context, &scene)?;
    let before = run.read()?;
    run.advance(1)?;
    let sample = accelerations(&scene, &before, &run.read()?, 2000);
    let errors = sample.iter().map(|[found, exact]| found.distance(*exact) / exact.length());
    let Summary { median, p99 } = Summary::of(&errors.collect::<Vec<_>>());

    let mut direct = builtin::scene("cluster", &["model.method=direct", "model.softening=0.001"])?;
    direct.set_count(scene.particles());
    let energy =
        run.potential_energy()? / context.start_from(&direct, &before)?.potential_energy()?;
    Ok(vec![
        Check::near("median force error", 0.0, median, TREE_ERROR.median),
        Check::near("99th percentile of the force error", 0.0, p99, TREE_ERROR.p99),
        Check::near("potential energy / that of all pairs", 1.0, energy, 1e-4),
    ])
}

/// The error of one step's accelerations against sums in `f64`, relative to their RMS, over a
/// sample of the bodies.
pub fn force_error(scene: &Scene, before: &Particles, after: &Particles) -> f64 {
    let sample = accelerations(scene, before, after, 128);
    let error: f64 = sample.iter().map(|[found, exact]| found.distance_squared(*exact)).sum();
    (error / sample.iter().map(|[_, exact]| exact.length_squared()).sum::<f64>()).sqrt()
}

/// For a sample of the bodies, the acceleration that one step gave and that from sums in `f64`.
/// The step changes a velocity by the mean of the accelerations at its two ends.
fn accelerations(
    scene: &Scene,
    before: &Particles,
    after: &Particles,
    samples: usize,
) -> Vec<[DVec3; 2]> {
    let Some(gravity) = scene.layers[0].model.get::<super::settings::Gravity>() else {
        return Vec::new();
    };
    let softening = f64::from(gravity.softening);
    let acceleration = |state: &Particles, target: usize| -> DVec3 {
        let pull = |source: usize| {
            let offset = wide(state.position[source]) - wide(state.position[target]);
            let squared = offset.length_squared() + softening * softening;
            offset * (f64::from(state.mass[source]) / (squared * squared.sqrt()))
        };
        let others = (0..state.len()).filter(|&source| source != target);
        f64::from(gravity.g) * others.map(pull).sum::<DVec3>()
    };
    let sample = (0..before.len()).into_par_iter().step_by((before.len() / samples) | 1);
    let both = sample.map(|target| {
        let exact = 0.5 * (acceleration(before, target) + acceleration(after, target));
        let change = wide(after.velocity[target]) - wide(before.velocity[target]);
        [change / f64::from(scene.step()), exact]
    });
    both.collect()
}
