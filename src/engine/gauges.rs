//! Reading a scene's gauges.

use super::motion::Motion;
use super::simulation::Simulation;
use crate::physics::surroundings::acts_on;
use anyhow::Result;

impl Simulation {
    /// Each gauge's name, and its reading summed over the layers that it measures. That is NaN if
    /// none of their models can say. No step may be under way.
    pub async fn read_gauges(&self) -> Result<Vec<(String, f64)>> {
        self.ensure_settled()?;
        let gauges = &self.scene().at(self.time()).gauges.clone();
        let mut sums = vec![None; gauges.len()];
        for layer in &self.layers {
            let is_own = |&index: &usize| acts_on(&gauges[index].layers, &layer.layer().name);
            let places: Vec<_> = (0..gauges.len()).filter(is_own).collect();
            if places.is_empty() {
                continue;
            }
            let own: Vec<_> = places.iter().map(|&index| gauges[index].clone()).collect();
            let read = move |motion: &mut Motion| {
                motion.solver().map_or(Ok(None), |it| it.read_gauges(&own))
            };
            for (index, value) in
                places.into_iter().zip(layer.with_motion(read).await?.unwrap_or_default())
            {
                *sums[index].get_or_insert(0.0) += value;
            }
        }
        let labels = gauges.iter().enumerate().map(|(index, gauge)| gauge.label(index));
        Ok(labels.zip(sums.into_iter().map(|sum| sum.unwrap_or(f64::NAN))).collect())
    }
}
