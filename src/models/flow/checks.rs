//! The Lorenz system, against a precise integration.

use crate::catalog::builtin;
use crate::verify::{Check, VerifyContext};
use anyhow::Result;

/// Where (1, 1, 1) is at t = 1, from an integration in `f64` with a tolerance of 1e-13.
const LORENZ_END: [f64; 3] = [-9.378_570_01, -8.357_033_79, 29.362_325_34];

pub fn lorenz(context: &VerifyContext) -> Result<Vec<Check>> {
    let keys = ["particles=67", "dt=0.005", "model.start=[1, 1, 1]", "model.spread=0"];
    let mut run = context.start(&builtin::scene("lorenz", &keys)?)?;
    run.advance(200)?;
    let end = run.read()?.position;
    let check = |(axis, name)| {
        let values = end.iter().map(|position: &[f32; 3]| f64::from(position[axis]));
        Check::worst(format!("{name} at t = 1"), LORENZ_END[axis], values, 2e-4)
    };
    Ok(["x", "y", "z"].into_iter().enumerate().map(check).collect())
}
