//! The classic fountain, against the closed form of its steps.

use super::{Check, Lab};
use crate::scene::builtin;
use anyhow::{Result, ensure};

const LIFE_STEPS: usize = 101;

/// The height `k` steps after a birth at 3 m/s, under 9.8 m/s² in steps of 0.01 s.
pub fn height(k: usize) -> f64 {
    0.03 * k as f64 - 0.00049 * (k * (k + 1)) as f64
}

pub fn checks(lab: &Lab) -> Result<Vec<Check>> {
    let mut run = lab.start(&builtin::scene("fountain", &["particles=2003"])?)?;
    let mut before = run.read()?;
    ensure!(before.life.len() == before.len(), "the particles have no lives");
    let radii: Vec<f64> = before.position.iter().map(|&[x, y, _]| x.hypot(y).into()).collect();
    let mean_life = before.life.iter().copied().map(f64::from).sum::<f64>() / before.len() as f64;

    // Each particle's steps since its birth; all of them start together.
    let mut ages = vec![0; before.len()];
    let mut reborn = vec![false; before.len()];
    let (mut errors, mut lives, mut peak) = (Vec::new(), Vec::new(), (f32::MIN, 0));
    for _ in 0..2 * LIFE_STEPS + 1 {
        run.advance(1)?;
        let now = run.read()?;
        for (index, age) in ages.iter_mut().enumerate() {
            // Gravity only ever slows the rise, so a particle that has not slowed is new.
            if now.velocity[index][2] >= before.velocity[index][2] {
                lives.extend(reborn[index].then_some(*age as f64));
                (*age, reborn[index]) = (0, true);
            }
            *age += 1;
            let z = now.position[index][2];
            errors.push(f64::from(z) - height(*age));
            if z > peak.0 {
                peak = (z, *age);
            }
        }
        before = now;
    }
    Ok(vec![
        Check::near("inner radius", 0.2, radii.iter().copied().fold(f64::NAN, f64::min), 0.005),
        Check::near("outer radius", 0.5, radii.iter().copied().fold(f64::NAN, f64::max), 0.005),
        Check::near("mean life at the start", 0.5, mean_life, 0.02),
        Check::worst("height error at any step", 0.0, errors, 2e-5),
        Check::near("peak height", 0.4443, peak.0.into(), 1e-5),
        Check::near("steps to the peak", 30.0, peak.1 as f64, 0.0),
        Check::worst("steps in a life", LIFE_STEPS as f64, lives, 0.0),
    ])
}
