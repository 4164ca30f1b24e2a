//! Velocity fields: a known Lorenz trajectory, and the divergence of the curl noise.

use super::{Check, Lab};
use crate::particles::Particles;
use crate::random::Random;
use crate::scene::builtin;
use anyhow::Result;
use glam::{DMat3, Vec3};

/// Where (1, 1, 1) is at t = 1, from an integration in `f64` with a tolerance of 1e-13.
const LORENZ_END: [f64; 3] = [-9.378_570_01, -8.357_033_79, 29.362_325_34];

pub fn lorenz(lab: &Lab) -> Result<Vec<Check>> {
    let keys = ["particles=67", "dt=0.005", "model.start=[1, 1, 1]", "model.spread=0"];
    let mut run = lab.start(&builtin::scene("lorenz", &keys)?)?;
    run.advance(200)?;
    let end = run.read()?.position;
    let check = |(axis, name)| {
        let values = end.iter().map(|position: &[f32; 3]| f64::from(position[axis]));
        Check::worst(format!("{name} at t = 1"), LORENZ_END[axis], values, 2e-4)
    };
    Ok(["x", "y", "z"].into_iter().enumerate().map(check).collect())
}

/// Under a huge drag, one step gives a particle the air's velocity at the place where it was put.
/// Six particles around a point then give the air's gradient there.
pub fn curl(lab: &Lab) -> Result<Vec<Check>> {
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
    let mut run = lab.start_from(&builtin::scene("curl", &keys)?, &probes)?;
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
