//! Whether a simulation's numbers can still be trusted: blow-ups, escapes and a coarse clock.

use super::layer::RunningLayer;
use crate::particles::Particles;
use crate::scene::{Layer, Scene, count};
use anyhow::{Error, Result};

/// Steps between checks that the simulation has not blown up.
pub const CHECK_EVERY: u64 = 32;
/// The particles of a stream that such a check looks at.
const CHECK_SAMPLE: usize = 256;
/// Particles that on average escape within this many steps are following no field.
const SHORTEST_STAY: u64 = 16;
/// After this many steps, a time in 32 bits may be off by a sixteenth of a step.
const MOST_EXACT_STEPS: f64 = (1 << 20) as f64;

/// The numbers have stopped being finite, or have run far out of bounds.
#[derive(Debug)]
pub struct BlewUp {
    step: u64,
    advice: String,
}

impl BlewUp {
    fn of(layer: &Layer, step: u64) -> Error {
        layer.blame(Self { step, advice: advice(layer) }.into())
    }
}

impl std::fmt::Display for BlewUp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the simulation blew up by step {}; {}", self.step, self.advice)
    }
}

impl std::error::Error for BlewUp {}

fn advice(layer: &Layer) -> String {
    let shorter = format!("try a smaller dt, as with --set dt={:?}", layer.step() / 4.0);
    match layer.model.settings().likely_fault() {
        Some(fault) => format!("{fault}, or {shorter}"),
        None => shorter,
    }
}

/// Fails with [`BlewUp`] unless the particles' state is finite.
pub fn ensure_finite(particles: &Particles, layer: &Layer, step: u64) -> Result<()> {
    let columns = [particles.position.as_flattened(), particles.velocity.as_flattened()];
    let is_finite = columns.iter().all(|column| column.iter().all(|value| value.is_finite()));
    if is_finite { Ok(()) } else { Err(BlewUp::of(layer, step)) }
}

/// How often the particles of one layer have escaped and been started again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Restarts {
    pub total: u64,
    /// Those since the layer's step `since`.
    recent: u64,
    since: u64,
}

impl Restarts {
    pub fn from_step(since: u64) -> Self {
        Self { since, ..Self::default() }
    }

    /// Counts more, up to the layer's step `step`, and says whether they are few enough.
    fn add(&mut self, more: u64, step: u64, particles: u64) -> bool {
        (self.total, self.recent) = (self.total + more, self.recent + more);
        let steps = step.saturating_sub(self.since);
        let are_few =
            self.recent <= particles.saturating_mul(steps.max(CHECK_EVERY)) / SHORTEST_STAY;
        if steps >= CHECK_EVERY {
            (self.recent, self.since) = (0, step);
        }
        are_few
    }
}

/// Fails with [`BlewUp`] if the layer has blown up. Call it between steps. `step` is the scene's.
pub async fn check(layer: &RunningLayer, restarts: &mut Restarts, step: u64) -> Result<()> {
    let found = layer.with_motion(|motion| {
        Ok((motion.solver().map(|it| it.is_sound()).transpose()?, motion.take_restarts()?))
    });
    let (is_sound, restarted) = found.await?;
    if is_sound == Some(false)
        || !restarts.add(restarted, layer.clock.steps, layer.layer().particles)
    {
        return Err(BlewUp::of(layer.layer(), step));
    } else if is_sound.is_none() {
        let sample = layer.read(0..layer.layer().count().min(CHECK_SAMPLE)).await?;
        ensure_finite(&sample, layer.layer(), step)?;
    }
    Ok(())
}

/// What a user should know of the run so far, at this simulated time.
pub fn notes(scene: &Scene, restarts: &[Restarts], time: f64) -> Vec<String> {
    let escapes = scene.layers.iter().zip(restarts).filter(|(_, restarts)| restarts.total > 0);
    let escapes = escapes.map(|(layer, restarts)| {
        let which = match restarts.total {
            1 => "1 particle escaped and was".into(),
            total => format!("{} particles escaped and were", count::grouped(total)),
        };
        let note = format!("{which} restarted; if none should escape, {}", advice(layer));
        layer.note(note)
    });
    let forces = scene.forces.iter().filter(|force| force.kind == crate::scene::force::Kind::Code);
    let models = scene.layers.iter().filter_map(|layer| layer.model.settings().code());
    let mut codes = models.chain(forces.map(|force| &*force.code.text));
    let is_coarse = time.abs() > MOST_EXACT_STEPS * f64::from(scene.step()) && codes.any(uses_time);
    let coarse = is_coarse.then(|| {
        let time = time.abs() as f32;
        format!(
            "the scene's code gets the time `t` in 32 bits, so at t = {time} it moves in steps of \
             {:.1e}; anything that depends on `t` loses accuracy from about a million steps on",
            time.next_up() - time
        )
    });
    escapes.chain(coarse).collect()
}

fn uses_time(code: &str) -> bool {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == "t")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_escapes_are_a_blow_up_however_often_they_are_counted() {
        for every in [1, 5, 32, 1000] {
            let holds = |stay: u64| {
                let mut restarts = Restarts::from_step(7);
                (1..=100).all(|check| restarts.add(1200 * every / stay, 7 + check * every, 1200))
            };
            assert_eq!([4, 12, 20, 400].map(holds), [false, false, true, true], "every {every}");
        }
    }
}
