//! A simulation's state as sums and as files.

use super::Simulation;
use crate::formats::{self, Columns, checkpoint};
use crate::particles::{CHUNK, Particles};
use crate::plan::pieces;
use anyhow::Result;
use glam::{DVec3, Vec3};
use serde::Serialize;
use std::path::Path;

/// Sums over all particles, in `f64`. Where a model has no masses, each particle counts as 1.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub mass: f64,
    pub momentum: [f64; 3],
    pub kinetic_energy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub potential_energy: Option<f64>,
}

impl Simulation {
    /// The whole state, a bounded piece at a time.
    pub fn chunks(&mut self) -> impl Iterator<Item = Result<Particles>> {
        pieces(0..self.scene().count(), CHUNK).map(|range| self.read(range))
    }

    pub fn totals(&mut self) -> Result<Totals> {
        let mut totals = Totals { potential_energy: self.potential_energy()?, ..Totals::default() };
        let mut momentum = DVec3::ZERO;
        for chunk in self.chunks() {
            let chunk = chunk?;
            for (index, &velocity) in chunk.velocity.iter().enumerate() {
                let mass = chunk.mass.get(index).map_or(1.0, |&mass| f64::from(mass));
                let velocity = Vec3::from(velocity).as_dvec3();
                totals.mass += mass;
                totals.kinetic_energy += 0.5 * mass * velocity.length_squared();
                momentum += mass * velocity;
            }
        }
        Ok(Totals { momentum: momentum.into(), ..totals })
    }

    /// Writes a checkpoint or a particle file, by the extension.
    pub fn save(&mut self, path: &Path) -> Result<()> {
        let columns = Columns::of(&self.read(0..1)?);
        let (count, origin, time) = (self.scene().count(), self.source.origin(), self.time());
        if formats::extension(path) == "spark" {
            let step = self.steps();
            let layers = vec![checkpoint::LayerHeader { count, step, time, origin }];
            let header = checkpoint::Header { scene: self.scene().to_toml(), step, time, layers };
            let mut writer = checkpoint::Writer::create(path, &header)?;
            self.chunks().try_for_each(|chunk| writer.write(&chunk?))?;
            return writer.finish();
        }
        let mut writer =
            formats::Writer::create(path, &formats::Header { count, origin, time, columns })?;
        self.chunks().try_for_each(|chunk| writer.write(&chunk?))?;
        writer.finish()
    }
}
