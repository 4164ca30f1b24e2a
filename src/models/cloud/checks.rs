//! A cloud that the pointer has shaken springs back, and does so the same way in every run.

use super::params::{self as cloud, Swing};
use crate::catalog::parse;
use crate::particles::Particles;
use crate::random::Random;
use crate::verify::{Check, VerifyContext, reruns};
use anyhow::Result;

pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let scene = parse("file = 'none'\nmodel.kind = 'cloud'", &[])?;
    let start = shaken(reruns::count(context));
    let differing = reruns::differences(|| context.start_from(&scene, &start))?;
    let mut run = context.start_from(&scene, &start)?;
    run.advance_to(10.0)?;
    let homes = cloud::homes(&start).into_owned().into_iter().flatten();
    let points = run.read()?.position.into_iter().flatten();
    let errors = points.zip(homes).map(|(found, home)| f64::from(found - home));
    Ok(vec![
        Check::near("values that differ between runs", 0.0, differing as f64, 0.0),
        Check::worst("distance from home after 10 s", 0.0, errors, 1e-6),
    ])
}

/// A cloud as the pointer would leave it.
fn shaken(count: usize) -> Particles {
    let mut random = Random::new(1, 0, 0);
    let point = |_| {
        let home = random.in_cube().to_array();
        (home, Swing { offset: random.in_cube(), motion: random.in_cube() })
    };
    let (homes, swings): (Vec<_>, Vec<_>) = (0..count).map(point).unzip();
    cloud::particles(homes, Vec::new(), &swings)
}
