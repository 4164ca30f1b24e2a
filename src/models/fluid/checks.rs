//! Water: the dam break against an experiment, and a tank at rest.

use crate::catalog::builtin;
use crate::particles::Particles;
use crate::scene::{Scene, count::short};
use crate::verify::{Check, VerifyContext};
use anyhow::Result;
use glam::Vec3;

/// The scene's column is a = 1 m wide and 2 m high.
const HEIGHT: f64 = 2.0;
const GRAVITY: f64 = 9.8;

/// T and Z of Martin and Moyce's dam break (1952), as commonly digitised.
pub const EXPERIMENT: [(f64, f64); 15] = [
    (0.41, 1.11),
    (0.84, 1.22),
    (1.19, 1.44),
    (1.43, 1.67),
    (1.63, 1.89),
    (1.83, 2.11),
    (1.98, 2.33),
    (2.20, 2.56),
    (2.32, 2.78),
    (2.51, 3.00),
    (2.65, 3.22),
    (2.83, 3.44),
    (2.98, 3.67),
    (3.11, 3.89),
    (3.33, 4.11),
];

/// The time at which T = t √(2g/a) has this value.
pub fn seconds(scaled_time: f64) -> f64 {
    scaled_time / (2.0 * GRAVITY).sqrt()
}

/// Checks the front: where a thousandth of the water is further on, so that no drop decides it.
pub fn front(scene: &Scene, water: &Particles, (time, expected): (f64, f64)) -> Check {
    let count = water.len();
    let mut along: Vec<f32> = water.position.iter().map(|position| position[0]).collect();
    let centre = *along.select_nth_unstable_by(count - 1 - count / 1000, f32::total_cmp).1;
    let edge = centre + scene.layers[0].model.settings().radius(count).unwrap_or(0.0);
    let name = format!("{}, Z at T = {time:.2}", short(count as u64));
    Check::near(name, expected, edge.into(), 0.15 * expected)
}

/// The built-in scene, with nothing changed but the count.
pub fn dam_break(context: &VerifyContext) -> Result<Vec<Check>> {
    let counts: &[u64] = match (context.is_gpu(), context.0.is_large_gpu()) {
        (_, true) => &[4000, 1_000_000],
        (true, _) => &[4000, 100_000],
        _ => &[4000],
    };
    let (mut scene, mut checks) = (builtin::scene("dam-break", &[])?, Vec::new());
    for &count in counts {
        scene.set_count(count);
        let mut run = context.start(&scene)?;
        for point in EXPERIMENT {
            run.advance_to(seconds(point.0))?;
            checks.push(front(&scene, &run.read()?, point));
        }
    }
    Ok(checks)
}

/// The same column, with the far wall moved up against it.
pub fn tank(context: &VerifyContext) -> Result<Vec<Check>> {
    let mut scene = builtin::scene("dam-break", &["model.tank_high=[1, 1.5, 3]"])?;
    scene.set_count(if context.is_gpu() { 30_000 } else { 1500 });
    let mut run = context.start(&scene)?;
    run.advance_to(1.5)?;
    let water = run.read()?;
    // A particle's one extra value is its density.
    let densities = || water.extra.iter().map(|&density| f64::from(density));
    let heights = || water.position.iter().map(|position| f64::from(position[2]));
    let under_water = densities().zip(heights()).filter(|&(_, height)| height < 0.9 * HEIGHT);
    let brim = Vec3::new(1.0, 1.5, 1.05 * HEIGHT as f32);
    let is_kept = |&&at: &&[f32; 3]| Vec3::from(at).clamp(Vec3::ZERO, brim) == Vec3::from(at);
    let count = water.len() as f64;
    let speeds = water.velocity.iter().map(|&v| f64::from(Vec3::from(v).length_squared()));
    let stirring = (speeds.sum::<f64>() / count / (GRAVITY * HEIGHT)).sqrt();
    let kept = water.position.iter().filter(is_kept).count();
    Ok(vec![
        Check::near("highest density / rest density", 1.0, densities().fold(0.0, f64::max), 0.02),
        Check::near("mean density under the surface", 1.0, mean(under_water.map(|it| it.0)), 0.02),
        Check::near("depth / starting depth", 1.0, 2.0 * mean(heights()) / HEIGHT, 0.02),
        Check::near("RMS speed / wave speed", 0.0, stirring, 0.02),
        Check::near("particles kept", scene.particles() as f64, kept as f64, 0.0),
    ])
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
