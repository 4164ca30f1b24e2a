//! The classic fountain against the closed form of its steps, and the curl noise.

use crate::catalog::builtin;
use crate::particles::Particles;
use crate::random::Random;
use crate::verify::{Check, VerifyContext, free_flight};
use anyhow::{Result, ensure};
use glam::{DMat3, Vec3};

const LIFE_STEPS: usize = 101;

pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let mut run = context.start(&builtin::scene("fountain", &["particles=2003"])?)?;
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
            errors.push(f64::from(z) - free_flight(*age));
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

/// Under a huge drag, one step gives a particle the air's velocity at the place where it was put.
/// Six particles around a point then give the air's gradient there.
pub fn curl(context: &VerifyContext) -> Result<Vec<Check>> {
    const POINTS: usize = 256;
    const HALF_WIDTH: f32 = 1.0 / 1024.0;
    let mut probes = Particles::default();
    for point in 0..=POINTS {
        let centre = 4.0 * Random::new(1, point as u32, 0).in_cube();
        for offset in Vec3::AXES.map(|axis| axis * HALF_WIDTH) {
            probes.position.extend([centre + offset, centre - offset].map(<[f32; 3]>::from));
        }
    }
    let keys = [
        "model.drag=1e6",
        "model.curl=1",
        "model.emitters.0.launch=true",
        "model.emitters.0.life=100",
    ];
    let mut run = context.start_from(&builtin::scene("curl", &keys)?, &probes)?;
    run.advance(1)?;
    // The first particle is born anew in the first step, so its point is left out.
    let air: Vec<_> = run.read()?.velocity[6..].iter().map(|&v| Vec3::from(v).as_dvec3()).collect();

    let (mut divergence, mut gradient) = (0.0, 0.0);
    for six in air.chunks(6) {
        let change = DMat3::from_cols(six[0] - six[1], six[2] - six[3], six[4] - six[5]);
        divergence += change.diagonal().element_sum().powi(2);
        gradient += change.to_cols_array().iter().map(|part| part * part).sum::<f64>();
    }
    let speed = (air.iter().map(|v| v.length_squared()).sum::<f64>() / air.len() as f64).sqrt();
    Ok(vec![
        Check::near("divergence / gradient", 0.0, (divergence / gradient).sqrt(), 2e-3),
        Check::near("RMS speed", 1.0, speed, 0.2),
    ])
}
