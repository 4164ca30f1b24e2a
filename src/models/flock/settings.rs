//! Birds that steer by their neighbours, over a roost at the origin.

use crate::physics::tank;
use crate::scene::schema::{Describe, FRACTION, Visitor, key};
use crate::scene::{Layer, Settings};

/// The range and the starting flock are this many times wider than they are high.
pub const FLATNESS: f32 = 2.0;
/// The most of its sight that a cruising bird may cross in a step.
const STRIDE: f32 = 0.4;

#[derive(Clone, Debug, PartialEq)]
pub struct Flock {
    pub separation: f32,
    pub alignment: f32,
    pub cohesion: f32,
    pub neighbours: f32,
    pub cruise: f32,
    pub homing: f32,
    pub gusts: f32,
    pub fear: f32,
    pub range: f32,
    pub spread: f32,
    pub disorder: f32,
}

impl Default for Flock {
    fn default() -> Self {
        Self {
            separation: 1.0,
            alignment: 1.2,
            cohesion: 1.1,
            neighbours: 10.0,
            cruise: 20.0,
            homing: 16.0,
            gusts: 10.0,
            fear: 60.0,
            range: 100.0,
            spread: 0.8,
            disorder: 0.5,
        }
    }
}

impl Flock {
    /// How far a bird sees: far enough to have `neighbours` at the start.
    pub fn sight(&self, count: usize) -> f32 {
        self.spread * self.range * (self.neighbours / (FLATNESS * count.max(1) as f32)).cbrt()
    }
}

impl Describe for Flock {
    fn describe(&mut self, v: &mut dyn Visitor) {
        for (name, help, weight) in [
            ("separation", "How hard a bird steers away from close ones", &mut self.separation),
            ("alignment", "How hard it matches its neighbours' velocity", &mut self.alignment),
            ("cohesion", "How hard it steers towards their centre", &mut self.cohesion),
        ] {
            v.number(key(name, "", help), weight, 0.0..=4.0);
        }
        let neighbours =
            "How many others a bird sees at the starting density; this sets how far it sees";
        v.number(key("neighbours", "", neighbours), &mut self.neighbours, 1.0..=200.0);
        v.number(
            key("cruise", "m/s", "The speed that birds keep to"),
            &mut self.cruise,
            1e-3..=1e6,
        );
        for (name, help, acceleration) in [
            (
                "homing",
                "The pull towards the roost on a bird at the edge of `range`",
                &mut self.homing,
            ),
            ("gusts", "The strength of the changing wind", &mut self.gusts),
            ("fear", "How hard birds flee an unseen hawk", &mut self.fear),
        ] {
            v.number(key(name, "m/s²", help), acceleration, 0.0..=1e6);
        }
        let range = key("range", "m", "How far from the origin the birds roam");
        v.number(range.restarts_and_acts_later(), &mut self.range, 1e-3..=1e6);
        let spread = key("spread", "", "The fraction of `range` that the flock starts in");
        v.number(spread.restarts(), &mut self.spread, 0.01..=1.0);
        let disorder = key(
            "disorder",
            "",
            "At 0 the birds start out circling; at 1 they start in random directions",
        );
        v.number(disorder.restarts(), &mut self.disorder, FRACTION);
    }
}

impl Settings for Flock {
    fn longest_step(&self, count: usize) -> f32 {
        STRIDE * self.sight(count) / self.cruise
    }

    fn measures_density(&self) -> bool {
        true
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn feels_solids(&self) -> bool {
        false
    }

    fn bytes_per_particle(&self) -> u64 {
        160
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        tank::too_many(layer)
    }
}
