//! The energy that a simulation should keep, and a warning for when it has not.

use super::motion::Motion;
use super::simulation::Simulation;
use crate::jobs::Control;
use anyhow::Result;

/// A run whose energy changes by more than this share gets a warning.
const LARGEST_DRIFT: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Energy {
    pub kinetic: f64,
    pub potential: f64,
}

impl Energy {
    pub fn total(self) -> f64 {
        self.kinetic + self.potential
    }

    /// The change since `start`, as a share of the energy then. Where the kinetic and potential
    /// parts nearly cancel, as in a parabolic orbit, it is a share of a tenth of their size.
    pub fn drift_since(self, start: Self) -> f64 {
        let scale = start.total().abs().max(0.1 * (start.kinetic + start.potential.abs()));
        if scale > 0.0 { (self.total() - start.total()) / scale } else { 0.0 }
    }

    /// What to tell the user, if the drift is too large for the motion to be trusted.
    pub fn warning_since(self, start: Self) -> Option<String> {
        let drift = self.drift_since(start);
        (drift.abs() > LARGEST_DRIFT).then(|| {
            let [from, to] = [start, self].map(|energy| three_figures(energy.total()));
            format!(
                "the energy has drifted by {}%, from {from} to {to}, so the step is too long for \
                 the closest encounters; lower dt or raise model.softening",
                three_figures(100.0 * drift)
            )
        })
    }
}

fn three_figures(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if (1e-3..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}

impl Simulation {
    /// The sum over the layers that conserve energy, if there are any. No step may be under way.
    pub async fn conserved_energy(&self, control: &Control) -> Result<Option<Energy>> {
        let mut sum = None;
        for (index, layer) in self.scene().layers.iter().enumerate() {
            if self.scene().conserves_energy(layer) {
                let energy = self.energy_of(index, control).await?;
                let sum: &mut Energy = sum.get_or_insert_default();
                sum.kinetic += energy.kinetic;
                sum.potential += energy.potential;
            }
        }
        Ok(sum)
    }

    async fn energy_of(&self, layer: usize, control: &Control) -> Result<Energy> {
        let potential = self.potential_energy(Some(layer), control).await?.unwrap_or(0.0);
        let in_place =
            |motion: &mut Motion| motion.solver().map_or(Ok(None), |it| it.kinetic_energy());
        let kinetic = match self.layer(layer)?.with_motion(in_place).await? {
            Some(kinetic) => kinetic,
            None => self.totals(Some(layer), control).await?.kinetic_energy,
        };
        Ok(Energy { kinetic, potential })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_drift_gets_a_warning() {
        let energy = |kinetic, potential| Energy { kinetic, potential };
        let warning = energy(45.0, -0.2).warning_since(energy(0.0, -1.0)).unwrap();
        assert!(warning.contains("by 4580%, from -1 to 44.8"), "{warning}");
        for (start, end) in [
            (energy(1.0, -2.0), energy(3.0, -4.005)),
            (energy(1.0, -1.0), energy(2.0, -2.0001)),
            (energy(0.0, 0.0), energy(0.0, 0.0)),
        ] {
            assert_eq!(end.warning_since(start), None);
        }
    }
}
