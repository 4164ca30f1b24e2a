//! Every model, run twice, must end with the same bits.

use super::context::Run;
use super::{Check, VerifyContext};
use crate::catalog::{builtin, parse};
use crate::models;
use crate::particles::Particles;
use anyhow::{Result, ensure};

const STEPS: u64 = 12;

/// Enough particles that many work groups race each other.
pub fn count(context: &VerifyContext) -> usize {
    if context.is_gpu() { 100_003 } else { 3001 }
}

/// A model that can only start from a file has this check among its own.
pub fn checks(context: &VerifyContext) -> Result<Vec<Check>> {
    let check = |kind: &str| {
        // The last scene of a kind uses the most of its model.
        let scenes = builtin::ALL.iter().rev().map(|&(_, text)| text.to_owned());
        let scenes = scenes.chain([format!("model.kind = '{kind}'")]);
        let mut scenes =
            scenes.filter_map(|text| parse(&text, &[]).ok()).filter(|it| context.can_run(it));
        let mut scene =
            scenes.find(|it| matches!(&it.layers[..], [only] if only.model.kind() == kind))?;
        scene.set_count(count(context) as u64);
        Some(match differences(|| context.start(&scene)) {
            Ok(differing) => {
                Check::near(format!("{kind}, values that differ"), 0.0, differing as f64, 0.0)
            }
            Err(error) => Check::broken(kind, &error),
        })
    };
    Ok(models::ALL.iter().filter_map(|model| check(model.name)).collect())
}

/// How many values differ between two runs from the same start.
pub fn differences(start: impl Fn() -> Result<Run>) -> Result<usize> {
    let (mut first, mut second) = (start()?, start()?);
    let before = bits(&first.read()?);
    first.advance(STEPS)?;
    // Two runs that have blown up would agree too.
    first.check()?;
    // How the steps are grouped into frames must not matter either.
    (0..STEPS).try_for_each(|_| second.advance(1))?;
    let (first, second) = (bits(&first.read()?), bits(&second.read()?));
    ensure!(first != before, "nothing moved in {STEPS} steps");
    Ok(first.iter().zip(&second).filter(|(first, second)| first != second).count())
}

fn bits(state: &Particles) -> Vec<u32> {
    let columns = [state.position.as_flattened(), state.velocity.as_flattened(), &state.extra];
    columns.into_iter().flatten().map(|value| value.to_bits()).collect()
}
