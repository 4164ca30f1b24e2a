//! The columns that a solver passes through unchanged.

use crate::particles::Particles;
use std::ops::Range;

/// The columns that a model never changes, kept on the host until they are read again.
pub struct Carried(Particles);

impl Carried {
    pub fn new(particles: &Particles) -> Self {
        let Particles { mass, life, color, .. } = particles;
        let (mass, life, color) = (mass.clone(), life.clone(), color.clone());
        Self(Particles { mass, life, color, ..Particles::default() })
    }

    /// Those columns of some particles, and no others.
    pub fn slice(&self, range: Range<usize>) -> Particles {
        self.0.slice(range)
    }
}

/// A particle's own colour, or white, as a vertex holds it.
pub fn tint(particles: &Particles, index: usize) -> [u8; 4] {
    let [red, green, blue] = particles.color.get(index).copied().unwrap_or([255; 3]);
    [red, green, blue, 0]
}
