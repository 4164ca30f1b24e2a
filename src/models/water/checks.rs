//! Water against an experiment and three exact results. All run at the model's default settings.

use crate::catalog::{builtin, parse};
use crate::particles::Particles;
use crate::scene::{Scene, count::short};
use crate::verify::{Check, VerifyContext};
use anyhow::{Context, Result};
use glam::Vec3;
use std::f64::consts::{PI, TAU};

const GRAVITY: f64 = 9.8;
const DENSITY: f64 = 1000.0;

/// MARIN's dam break with an obstacle (Kleefsman and others, 2005), as means over 0.05 s: the time,
/// the depth in metres at x = 2.638 and at x = 0.992, and the pressure on the box in pascals.
pub const EXPERIMENT: [(f64, [f64; 3]); 15] = [
    (0.25, [0.500, 0.001, 0.0]),
    (0.5, [0.427, 0.098, 6653.0]),
    (0.75, [0.347, 0.140, 3748.0]),
    (1.0, [0.279, 0.180, 2974.0]),
    (1.5, [0.182, 0.238, 2770.0]),
    (2.0, [0.130, 0.286, 3079.0]),
    (2.5, [0.104, 0.281, 2536.0]),
    (3.0, [0.202, 0.203, 1832.0]),
    (3.5, [0.199, 0.202, 1636.0]),
    (3.75, [0.324, 0.178, 1407.0]),
    (4.0, [0.332, 0.137, 1254.0]),
    (4.5, [0.260, 0.145, 1037.0]),
    (5.0, [0.233, 0.250, 2368.0]),
    (5.5, [0.218, 0.219, 1886.0]),
    (6.0, [0.186, 0.214, 1981.0]),
];
/// The pressure is compared from this time on. Before it, the blow's timing decides the value.
const PRESSURE_FROM: f64 = 0.75;
pub const WINDOW: f64 = 0.05;

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / count
}

fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|it| it * it)).sqrt()
}

/// Compares the readings of `splash`'s three gauges with the experiment, as far as they go.
pub fn against_experiment(count: u64, readings: &[(f64, Vec<f64>)]) -> Vec<Check> {
    let end = readings.last().map_or(0.0, |reading| reading.0);
    let pairs = |gauge: usize, from: f64| {
        let points = EXPERIMENT.iter().filter(move |(time, _)| (from..=end).contains(time));
        points.map(move |(time, expected)| {
            let near = readings.iter().filter(|reading| (reading.0 - time).abs() <= 0.5 * WINDOW);
            (mean(near.map(|reading| reading.1[gauge])), expected[gauge])
        })
    };
    let error = |gauge, from| rms(pairs(gauge, from).map(|(got, expected)| got - expected));
    let pressure = error(2, PRESSURE_FROM) / rms(pairs(2, PRESSURE_FROM).map(|pair| pair.1));
    let name = |what| format!("{}, RMS error of {what}", short(count));
    let tolerance = if count >= 1_000_000 { 0.04 } else { 0.06 };
    vec![
        Check::near(name("depth at x = 2.638, m"), 0.0, error(0, 0.0), tolerance),
        Check::near(name("depth at x = 0.992, m"), 0.0, error(1, 0.0), tolerance),
        Check::near(name("pressure / its RMS"), 0.0, pressure, 0.25),
    ]
}

/// The built-in scene, with nothing changed but the count.
pub fn obstacle(context: &VerifyContext) -> Result<Vec<Check>> {
    let counts: &[u64] = match (context.is_gpu(), context.0.is_large_gpu()) {
        (_, true) => &[100_000, 1_000_000],
        (true, _) => &[100_000],
        _ => &[20_000],
    };
    let (mut scene, mut checks) = (builtin::scene("splash", &[])?, Vec::new());
    for &count in counts {
        scene.set_count(count);
        let (mut run, mut readings) = (context.start(&scene)?, Vec::new());
        for (time, _) in EXPERIMENT {
            run.advance_to(time - 0.5 * WINDOW)?;
            while run.time() <= time + 0.5 * WINDOW {
                readings.push((run.time(), run.gauges()?));
                run.advance(1)?;
            }
        }
        checks.extend(against_experiment(count, &readings));
    }
    Ok(checks)
}

/// Water `DEPTH` deep in a tank `LENGTH` long, with more of a scene file after it.
const LENGTH: f64 = 1.0;
const DEPTH: f64 = 0.4;
fn pool(context: &VerifyContext, more: &str) -> Result<Scene> {
    let count = if context.is_gpu() { 80_000 } else { 4096 };
    let text = format!(
        "version = 2\nparticles = {count}\ndt = 0.02\n\
         [model]\nkind = 'water'\ntank_high = [{LENGTH}, 0.16, 1.2]\n\
         block_high = [{LENGTH}, 0.16, {DEPTH}]\n{more}"
    );
    parse(&text, &[])
}

fn column<'a>(water: &'a Particles, name: &str) -> Result<impl Iterator<Item = f64> + 'a> {
    let values = &water.attribute(name).with_context(|| format!("water has no {name}"))?.values;
    Ok((0..values.len()).filter_map(|index| values.number(index)))
}

/// The mass over the volume of the water that bears the weight of more than `depth` of water, as
/// a share of the proper density.
pub fn density_under_surface(water: &Particles, depth: f64) -> Result<f64> {
    let both = column(water, "pressure")?.zip(column(water, "density")?);
    let deep = both.filter(|&(pressure, _)| pressure > DENSITY * GRAVITY * depth);
    Ok(1.0 / mean(deep.map(|(_, density)| DENSITY / density)))
}

/// The depth of level water, over the depth that the pool starts with.
fn level(water: &Particles) -> f64 {
    2.0 * mean(water.position.iter().map(|position| position[2].into())) / DEPTH
}

/// A standing wave, 2 cm high, against the linear theory's frequency.
pub fn sloshing(context: &VerifyContext) -> Result<Vec<Check>> {
    let (scene, number) = (pool(context, "")?, PI / LENGTH);
    let frequency = (GRAVITY * number * (number * DEPTH).tanh()).sqrt();
    let mut water = context.start(&scene)?.read()?;
    // The flow as the surface passes through level.
    let speed = (0.02 * frequency / (number * DEPTH).sinh()) as f32;
    for (position, velocity) in water.position.iter().zip(&mut water.velocity) {
        let [x, _, z] = position.map(|it| it * number as f32);
        *velocity = [speed * x.sin() * z.cosh(), 0.0, -speed * x.cos() * z.sinh()];
    }
    let flow = |water: &Particles| mean(water.velocity.iter().map(|velocity| velocity[0].into()));
    let mut run = context.start_from(&scene, &water)?;
    let (first, mut last) = (flow(&water), (0.0, flow(&water)));
    let (mut reversals, mut peak) = (Vec::new(), 0.0_f64);
    while run.time() < 3.3 * TAU / frequency {
        run.advance(2)?;
        let now = (run.time(), flow(&run.read()?));
        if now.1 * last.1 < 0.0 {
            reversals.push(last.0 + (now.0 - last.0) * last.1 / (last.1 - now.1));
        }
        peak = if reversals.len() == 6 { peak.max(now.1) } else { peak };
        last = now;
    }
    let period = 2.0 * mean(reversals.array_windows().map(|[before, after]| after - before));
    Ok(vec![
        Check::near("period / theory's", 1.0, period * frequency / TAU, 0.02),
        Check::near("amplitude kept after 3 periods", 1.0, peak / first, 0.2),
    ])
}

/// The pool is shaken near its own frequency for 30 s, so that waves break, and then brought to rest.
pub fn volume(context: &VerifyContext) -> Result<Vec<Check>> {
    let shaking = "[[forces]]\nkind = 'code'\n\
                   code = 'return t < 30.0f ? (float3)(3.0f * sin(5.0f * t), 0.0f, 0.0f) : -4.0f * v;'";
    let mut run = context.start(&pool(context, shaking)?)?;
    let (mut densities, mut highest) = (Vec::new(), 0.0_f32);
    for second in 1..=30 {
        run.advance_to(second.into())?;
        let water = run.read()?;
        densities.push(density_under_surface(&water, 0.25 * DEPTH)?);
        highest = water.position.iter().fold(highest, |highest, at| highest.max(at[2]));
    }
    anyhow::ensure!(f64::from(highest) > 2.0 * DEPTH, "the water only rose to {highest} m");
    run.advance_to(33.0)?;
    Ok(vec![
        Check::worst("density under the surface / rest density", 1.0, densities, 0.02),
        Check::near("volume after 30 s of shaking / before", 1.0, level(&run.read()?), 0.02),
    ])
}

/// Still water stays still, in a plain tank and on a slope that cuts across the grid's cells.
pub fn rest(context: &VerifyContext) -> Result<Vec<Check>> {
    let slope = "[[solids]]\nshape = 'plane'\nposition = [0.5, 0, 0]\nrotation = [0, -50, 0]";
    let mut checks = Vec::new();
    for (name, solids) in [("tank", ""), ("slope", slope)] {
        let mut run = context.start(&pool(context, solids)?)?;
        let heights = |water: &Particles| mean(water.position.iter().map(|at| at[2].into()));
        let before = heights(&run.read()?);
        run.advance_to(3.0)?;
        let water = run.read()?;
        let speed = rms(water.velocity.iter().map(|&it| Vec3::from(it).length().into()));
        let weights =
            water.position.iter().map(|at| DENSITY * GRAVITY * (DEPTH - f64::from(at[2])));
        let errors = column(&water, "pressure")?.zip(weights).map(|(got, weight)| got - weight);
        let name = |what| format!("{name}, {what}");
        checks.extend([
            Check::near(
                name("RMS speed / wave speed"),
                0.0,
                speed / (GRAVITY * DEPTH).sqrt(),
                0.01,
            ),
            Check::near(name("mean height / starting one"), 1.0, heights(&water) / before, 0.02),
            Check::near(
                name("RMS pressure error / that at the floor"),
                0.0,
                rms(errors) / (DENSITY * GRAVITY * DEPTH),
                0.03,
            ),
        ]);
    }
    Ok(checks)
}
