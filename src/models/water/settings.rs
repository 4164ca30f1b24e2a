//! Incompressible water in a tank.

use super::params::Grid;
use crate::physics::tank::Tank;
use crate::scene::schema::{Describe, FRACTION, Visitor, key};
use crate::scene::{Layer, Settings, StartRegion};

/// The longest step, as a share of √(cell / g), which is about how fast the shortest waves move.
const WAVE_LIMIT: f32 = 0.45;
/// The most cells that water may cross in a step, once it has fallen the height of the tank.
const FALL_LIMIT: f32 = 4.0;
const FRAME: f32 = 1.0 / 60.0;
/// What the solver's buffers hold for a particle, and for a cell.
const PARTICLE_BYTES: u64 = 89;
const CELL_BYTES: u64 = 182;

#[derive(Clone, Debug, PartialEq)]
pub struct Water {
    pub tank: Tank,
    pub flip: f32,
    pub foam: f32,
}

impl Default for Water {
    fn default() -> Self {
        Self {
            tank: Tank::new([[0.0, 0.0, 0.0], [3.0, 1.0, 1.0]], [[0.0, 0.0, 0.0], [1.0, 1.0, 0.6]]),
            flip: 0.96,
            foam: 1.0,
        }
    }
}

impl Water {
    /// The side of the cube of water that a particle stands for.
    pub fn spacing(&self, count: usize) -> f32 {
        if self.tank.radius > 0.0 {
            2.0 * self.tank.radius
        } else {
            self.tank.spacing(count) as f32
        }
    }

    pub fn grid(&self, count: usize) -> Grid {
        Grid::new(self, count, self.spacing(count))
    }
}

impl Describe for Water {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let flip =
            "The fraction of its own velocity that a particle keeps per step; less is calmer";
        v.number(key("flip", "", flip), &mut self.flip, FRACTION);
        let foam = "How readily rough water turns white; this changes only its look";
        v.number(key("foam", "", foam), &mut self.foam, 0.0..=100.0);
        self.tank.describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.tank.conflict()
    }
}

impl Settings for Water {
    /// A whole number of steps makes a sixtieth of a second, so that frames take equally long.
    fn longest_step(&self, count: usize) -> f32 {
        let (side, gravity) = (self.grid(count).side, self.tank.gravity);
        let fall_speed = (2.0 * gravity.abs().dot(self.tank.high - self.tank.low)).sqrt();
        let limit =
            (WAVE_LIMIT * (side / gravity.length()).sqrt()).min(FALL_LIMIT * side / fall_speed);
        FRAME / (FRAME / limit).ceil().max(1.0)
    }

    /// The pressure takes more iterations as taps deepen the water.
    fn growth_of_step_time(&self) -> f64 {
        if self.tank.taps.is_empty() { 1.0 } else { 1.5 }
    }

    fn radius(&self, count: usize) -> Option<f32> {
        Some(0.5 * self.spacing(count))
    }

    fn tank(&self) -> Option<[glam::Vec3; 2]> {
        Some([self.tank.low, self.tank.high])
    }

    /// The cells for each particle hardly depend on the count.
    fn bytes_per_particle(&self) -> u64 {
        let count = 1_000_000;
        PARTICLE_BYTES + CELL_BYTES * u64::from(self.grid(count).cells) / count as u64
    }

    fn start_region(&mut self) -> Option<&mut dyn StartRegion> {
        Some(&mut self.tank)
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn makes_foam(&self) -> bool {
        true
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        self.tank.conflict_with(layer)
    }
}
