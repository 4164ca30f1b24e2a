//! A flock finds a heading, and each of its rules steers the way that it should.

use crate::catalog::builtin;
use crate::particles::Particles;
use crate::scene::Scene;
use crate::verify::{Check, VerifyContext};
use anyhow::Result;
use glam::Vec3;

/// Birds in still air with room to fly off, and with only the rules that are named.
fn still_air(rules: &[&str]) -> Result<Scene> {
    let still = ["model.homing=0", "model.gusts=0", "model.fear=0", "model.disorder=1"];
    let roomy = ["model.range=1000", "model.spread=0.02", "model.cruise=5", "dt=0.1"];
    let idle = ["model.separation=0", "model.alignment=0", "model.cohesion=0"];
    builtin::scene("flock", &[&still[..], &roomy, &idle, rules].concat())
}

/// The length of the mean heading: 1 if all fly one way, and near 0 if at random.
fn order(birds: &Particles) -> f64 {
    let sum: Vec3 = birds.velocity.iter().map(|&velocity| Vec3::from(velocity).normalize()).sum();
    f64::from(sum.length()) / birds.len() as f64
}

pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let rules = ["model.alignment=4", "model.cohesion=2", "model.separation=1"];
    let mut run = context.start(&still_air(
        &[&rules[..], &["particles=1000", "cpu_particles=0", "model.neighbours=150"]].concat(),
    )?)?;
    let before = order(&run.read()?);
    run.advance_to(30.0)?;
    let after = order(&run.read()?);

    // Two birds fly side by side. With 4 neighbours wanted, they see 20 m.
    let (position, velocity) = (vec![[0.0; 3], [0.0, 10.0, 0.0]], vec![[5.0, 0.0, 0.0]; 2]);
    let pair = Particles { position, velocity, ..Particles::default() };
    let closing = |rule| -> Result<f64> {
        let mut run = context.start_from(&still_air(&[rule, "model.neighbours=4"])?, &pair)?;
        run.advance(1)?;
        let velocity = run.read()?.velocity;
        Ok(f64::from(velocity[0][1] - velocity[1][1]) / 2.0 / 0.1)
    };
    // At half the sight a neighbour weighs 3/4, and a rule's unit is 5² / 20 m/s².
    let (weight, unit) = (0.75_f64, 1.25);
    let (towards, away) = (unit * 0.5 * weight / (1.0 + weight), -unit * weight.powi(3) / 1.6);
    Ok(vec![
        Check::near("order at the start", 0.0, before, 0.1),
        Check::near("order after 30 s", 1.0, after, 0.1),
        Check::near("cohesion of a pair", towards, closing("model.cohesion=1")?, 1e-3),
        Check::near("separation of a pair", away, closing("model.separation=1")?, 1e-3),
    ])
}
