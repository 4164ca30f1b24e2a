//! Grains: bounces, sliding, and a pile that comes to rest.

use crate::catalog::builtin;
use crate::particles::Particles;
use crate::verify::{Check, VerifyContext};
use anyhow::Result;
use glam::Vec3;

const GRAVITY: f64 = 9.8;
const RADIUS: f32 = 0.02;
const SIZED: [&str; 2] = ["file=none", "model.radius=0.02"];

/// Pairs meet head on along a slanting line, each at another moment within a step.
pub fn collision(context: &VerifyContext) -> Result<Vec<Check>> {
    const SPEEDS: [f32; 2] = [1.5, -0.5];
    let line = Vec3::new(2.0, -1.0, 2.0) / 3.0;
    let mut start = Particles::default();
    for pair in (0..13_u8).map(f32::from) {
        let first = Vec3::new(0.0, 0.25 * pair - 1.5, 1.0);
        let second = first + line * RADIUS * (2.5 + 0.007 * pair);
        start.position.extend([first, second].map(<[f32; 3]>::from));
        start.velocity.extend(SPEEDS.map(|speed| <[f32; 3]>::from(line * speed)));
    }
    let mut checks = Vec::new();
    let mut gains = Vec::new();
    for restitution in [0.2, 0.5, 0.9] {
        let bounce = format!("model.restitution={restitution}");
        let keys = [&SIZED[..], &["model.gravity=[0, 0, 0]", &bounce]].concat();
        let mut run = context.start_from(&builtin::scene("grains", &keys)?, &start)?;
        run.advance_to(0.06)?;
        let after: Vec<_> = run.read()?.velocity.into_iter().map(Vec3::from).collect();
        let parting = after.chunks(2).map(|pair| (pair[1] - pair[0]).dot(line));
        let shares = parting.map(|speed| f64::from(speed / (SPEEDS[0] - SPEEDS[1])));
        checks.push(Check::worst(
            format!("restitution of {restitution}"),
            restitution,
            shares,
            0.02,
        ));
        let momentum = line * (SPEEDS[0] + SPEEDS[1]);
        gains.extend(after.chunks(2).map(|pair| f64::from((pair[0] + pair[1]).distance(momentum))));
    }
    checks.push(Check::worst("change of momentum", 0.0, gains, 1e-5));
    Ok(checks)
}

/// A grain on a floor that is tilted a little less, then more, than its friction can hold.
pub fn friction(context: &VerifyContext) -> Result<Vec<Check>> {
    let start = Particles { position: vec![[0.0, 0.0, RADIUS]], ..Particles::default() };
    let slide = |pull: f64| -> Result<f64> {
        let gravity = format!("model.gravity=[{}, 0, {}]", pull * GRAVITY, -GRAVITY);
        let keys = [&SIZED[..], &["model.friction=0.5", &gravity]].concat();
        let mut run = context.start_from(&builtin::scene("grains", &keys)?, &start)?;
        run.advance_to(0.5)?;
        Ok(f64::from(run.read()?.velocity[0][0]) / (0.5 * GRAVITY))
    };
    Ok(vec![
        Check::near("acceleration / g, held", 0.0, slide(0.45)?, 1e-5),
        Check::near("acceleration / g, sliding", 0.2, slide(0.7)?, 0.005),
    ])
}

/// The built-in scene, watched for a second once it has had time to settle.
pub fn pile(context: &VerifyContext) -> Result<Vec<Check>> {
    let mut scene = builtin::scene("grains", &[])?;
    scene.set_count(if context.is_gpu() { 30_000 } else { 1500 });
    let mut run = context.start(&scene)?;
    let mut energies = Vec::new();
    // The heap rings like a spring, and trades height for squeeze, which is not counted here.
    // One of finer grains rings for longer.
    let settled = if context.is_gpu() { 32 } else { 12 };
    for quarter in settled..=settled + 4 {
        run.advance_to(0.25 * f64::from(quarter))?;
        let grains = run.read()?;
        let speeds = grains.velocity.iter().map(|&v| f64::from(Vec3::from(v).length_squared()));
        let heights = grains.position.iter().map(|position| f64::from(position[2]));
        energies.push((0.5 * speeds.sum::<f64>(), GRAVITY * heights.sum::<f64>()));
    }
    let (kinetic, potential) = energies[0];
    let gains = energies.iter().map(|now| ((now.0 + now.1) / (kinetic + potential) - 1.0).max(0.0));
    Ok(vec![
        Check::worst("gain of energy once settled", 0.0, gains, 1e-4),
        Check::worst(
            "kinetic / potential energy",
            0.0,
            energies.iter().map(|it| it.0 / it.1),
            1e-3,
        ),
    ])
}
