//! How a solid moves. Its pose is a function of the simulated time alone, so runs resume exactly.

use super::schema::{POSITIVE, Visitor, key};
use glam::{DQuat, DVec3, Vec3};
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

const LIMITS: RangeInclusive<f32> = -1e6..=1e6;

#[derive(Clone, Debug, PartialEq)]
pub struct Movement {
    pub velocity: Vec3,
    /// Degrees a second, about the axis that it points along.
    pub spin: Vec3,
    pub swing: Vec3,
    /// Degrees, about the axis that it points along.
    pub swing_angle: Vec3,
    pub period: f32,
    /// Degrees.
    pub phase: f32,
    pub pause: f32,
}

impl Default for Movement {
    fn default() -> Self {
        let [velocity, spin, swing, swing_angle] = [Vec3::ZERO; 4];
        Self { velocity, spin, swing, swing_angle, period: 1.0, phase: 0.0, pause: 0.0 }
    }
}

impl Movement {
    pub fn is_still(&self) -> bool {
        [self.velocity, self.spin, self.swing, self.swing_angle] == [Vec3::ZERO; 4]
    }

    /// How far the solid has been shifted by this time, and how it has been turned about its position.
    pub fn at(&self, time: f64) -> (DVec3, DQuat) {
        let time = self.time_in_motion(time);
        let wave = (TAU * time / f64::from(self.period) + f64::from(self.phase).to_radians()).sin();
        let turn = |degrees: Vec3, factor: f64| {
            DQuat::from_scaled_axis(degrees.as_dvec3() * factor.to_radians())
        };
        (
            self.velocity.as_dvec3() * time + self.swing.as_dvec3() * wave,
            turn(self.spin, time) * turn(self.swing_angle, wave),
        )
    }

    /// The time that is left without the pauses. It speeds up and slows down smoothly between them.
    fn time_in_motion(&self, time: f64) -> f64 {
        let (pause, period) = (f64::from(self.pause), f64::from(self.period));
        if pause == 0.0 {
            return time;
        }
        let share = (time.rem_euclid(pause + period) - pause).max(0.0) / period;
        period * (time.div_euclid(pause + period) + share - (TAU * share).sin() / TAU)
    }

    /// Shows its keys as keys of the solid's own table.
    pub fn describe(&mut self, v: &mut dyn Visitor) {
        v.heading("Movement", false);
        v.vector(key("velocity", "m/s", "Its steady velocity"), &mut self.velocity, LIMITS);
        let spin =
            "Its steady spin about its position; [0, 0, 90] is a quarter turn about z per second";
        v.vector(key("spin", "°/s", spin), &mut self.spin, LIMITS);
        let swing = key(
            "swing",
            "m",
            "How far it swings to either side of its position, following a sine wave",
        );
        v.vector(swing, &mut self.swing, LIMITS);
        let angle = key("swing_angle", "°", "How far it rocks either way, about this axis");
        v.vector(angle, &mut self.swing_angle, LIMITS);
        let swings = [self.swing, self.swing_angle] != [Vec3::ZERO; 2];
        let period = "The time of one swing there and back, and of the motion between two pauses";
        v.number(
            key("period", "s", period).shown_if(swings || self.pause > 0.0),
            &mut self.period,
            POSITIVE,
        );
        let phase =
            key("phase", "°", "Where in the swing it starts; at -90 it starts at rest, at one end")
                .shown_if(swings);
        v.number(phase, &mut self.phase, -360.0..=360.0);
        let pause = key("pause", "s", "How long it stands still before each period of motion")
            .shown_if(!self.is_still());
        v.number(pause, &mut self.pause, 0.0..=1e6);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solid_travels_swings_and_turns() {
        let movement = Movement {
            velocity: Vec3::X,
            swing: 2.0 * Vec3::Y,
            spin: 60.0 * Vec3::Z,
            swing_angle: 30.0 * Vec3::Z,
            period: 4.0,
            ..Movement::default()
        };
        let (shift, turn) = movement.at(1.0);
        assert!(shift.abs_diff_eq(DVec3::new(1.0, 2.0, 0.0), 1e-12));
        assert!((turn * DVec3::X).abs_diff_eq(DVec3::Y, 1e-12));
    }

    #[test]
    fn it_stands_still_in_each_pause() {
        let movement =
            Movement { velocity: Vec3::X, period: 2.0, pause: 3.0, ..Movement::default() };
        for (time, x) in [(0.0, 0.0), (3.0, 0.0), (4.0, 1.0), (5.0, 2.0), (7.9, 2.0), (10.0, 4.0)] {
            assert!((movement.at(time).0.x - x).abs() < 1e-12, "at {time}");
        }
    }
}
