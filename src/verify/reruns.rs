//! Every model, run twice, must end with the same bits.

use super::{Check, Lab};
use crate::particles::{Particles, Vertex};
use crate::plan::cloud::{self, Swing};
use crate::random::Random;
use crate::scene::{Model, builtin, parse};
use anyhow::{Context, Result, ensure};

const STEPS: u64 = 12;

pub fn checks(lab: &Lab) -> Result<Vec<Check>> {
    // Enough particles that many work groups race each other.
    let count = if lab.is_gpu() { 100_003 } else { 3001 };
    let check = |&kind: &&str| match differences(lab, kind, count) {
        Ok(differing) => {
            Check::near(format!("{kind}, values that differ"), 0.0, differing as f64, 0.0)
        }
        Err(error) => Check::broken(kind, &error),
    };
    Ok(Model::KINDS.iter().map(check).collect())
}

fn differences(lab: &Lab, kind: &str, count: usize) -> Result<usize> {
    let start = || {
        if kind == "cloud" {
            return lab
                .start_from(&parse("file = 'none'\nmodel.kind = 'cloud'", &[])?, &shaken(count));
        }
        // The last scene of a kind uses the most of its model.
        let scenes = builtin::ALL.iter().rev().filter_map(|(_, text)| parse(text, &[]).ok());
        let mut scenes = scenes.filter(|scene| scene.model.kind() == kind);
        let mut scene = scenes.next().context("no built-in scene has this model")?;
        scene.set_count(count as u64);
        lab.start(&scene)
    };
    let (mut first, mut second) = (start()?, start()?);
    let before = bits(&first.read()?);
    first.advance(STEPS)?;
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

/// A cloud as the pointer would leave it.
fn shaken(count: usize) -> Particles {
    let mut random = Random::new(1, 0, 0);
    let point = |_| {
        let home = Vertex { position: random.in_cube().into(), ..Vertex::default() };
        (home, Swing { offset: random.in_cube(), motion: random.in_cube() })
    };
    let (homes, swings): (Vec<_>, Vec<_>) = (0..count).map(point).unzip();
    cloud::particles(Particles::default(), &homes, &swings)
}
