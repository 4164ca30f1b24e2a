//! One body's orbit trail.
//!
//! Its length is counted by how far the body's direction has turned, which is one whole turn for
//! each orbit whatever its size and period. So one setting suits Mercury and Neptune, in any units.

use glam::{DVec3, Vec3};
use std::collections::VecDeque;
use std::f64::consts::TAU;

/// A path turns by about this many radians at each of its points.
const BEND: f64 = TAU / 240.0;

/// A body at one time.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub position: DVec3,
    pub velocity: DVec3,
    pub time: f64,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    position: Vec3,
    /// The radians by which the body had turned, in all, when it was here.
    turned: f64,
}

pub struct Path {
    /// The oldest is first.
    points: VecDeque<Point>,
    last: Sample,
    turned: f64,
}

impl Path {
    pub fn new(start: Sample) -> Self {
        let first = Point { position: start.position.as_vec3(), turned: 0.0 };
        Self { points: [first].into(), last: start, turned: 0.0 }
    }

    /// Points from the last sample to the next, on the cubic that has both their velocities.
    fn towards(&self, next: Sample) -> impl Iterator<Item = Point> + use<> {
        let (last, turned, time) = (self.last, self.turned, next.time - self.last.time);
        let (from, to) = (last.velocity, next.velocity);
        let angle = from.cross(to).length().atan2(from.dot(to)).max(0.0);
        let pieces = (angle / BEND).ceil().max(1.0);
        (1..=pieces as u32).map(move |piece| {
            let along = f64::from(piece) / pieces;
            let rest = 1.0 - along;
            let position = last.position.lerp(next.position, along * along * (1.0 + 2.0 * rest))
                + (from * rest - to * along) * (time * along * rest);
            Point { position: position.as_vec3(), turned: turned + along * angle }
        })
    }

    /// Goes on to the next sample, and forgets what lies more than `turns` behind it.
    pub fn extend(&mut self, next: Sample, turns: f32) {
        for point in self.towards(next) {
            self.turned = point.turned;
            if self.points.back().is_none_or(|last| point.turned - last.turned >= 0.5 * BEND) {
                self.points.push_back(point);
            }
        }
        self.last = next;
        let oldest = self.turned - TAU * f64::from(turns);
        while self.points.get(1).is_some_and(|second| second.turned < oldest) {
            self.points.pop_front();
        }
    }

    /// Its points up to `now`, each with a strength that falls from 1 there to 0 `turns` behind.
    pub fn points(&self, now: Sample, turns: f32) -> Vec<(Vec3, f32)> {
        let points = Vec::from_iter(self.points.iter().copied().chain(self.towards(now)));
        let turned = points.last().map_or(0.0, |last| last.turned);
        let strength = |point: &Point| 1.0 - ((turned - point.turned) / TAU) as f32 / turns;
        points.iter().map(|point| (point.position, strength(point).max(0.0))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_circle(radius: f64, period: f64, time: f64) -> Sample {
        let (sin, cos) = (TAU * time / period).sin_cos();
        let velocity = DVec3::new(-sin, cos, 0.0) * (TAU * radius / period);
        Sample { position: DVec3::new(cos, sin, 0.0) * radius, velocity, time }
    }

    #[test]
    fn a_path_is_smooth_and_as_long_as_asked_in_any_units_and_at_any_sampling() {
        for (radius, period, samples) in [(1.0, 1.0, 12), (4e12, 5e9, 30), (1e-9, 1e-3, 5000)] {
            let sample =
                |at: u32| on_a_circle(radius, period, f64::from(at) * period / f64::from(samples));
            let mut path = Path::new(sample(0));
            (1..3 * samples).for_each(|at| path.extend(sample(at), 0.5));
            let points = path.points(sample(3 * samples), 0.5);
            assert!((120..300).contains(&points.len()), "{}", points.len());
            for &(position, strength) in &points {
                let position = position.as_dvec3() / radius;
                assert!((position.length() - 1.0).abs() < 3e-4, "{position}");
                // It ends on the x axis, having come through negative y.
                let behind = (-position.y).atan2(position.x) / TAU;
                let expected = if behind < -1e-6 { 0.0 } else { 1.0 - behind / 0.5 };
                assert!((f64::from(strength) - expected).abs() < 1e-3, "{position}: {strength}");
            }
        }
    }

    #[test]
    fn a_body_that_stands_still_or_goes_straight_adds_no_points() {
        for velocity in [DVec3::ZERO, DVec3::X, DVec3::NAN] {
            let sample = |time: f64| Sample { position: velocity * time, velocity, time };
            let mut path = Path::new(sample(0.0));
            (1..100).for_each(|time| path.extend(sample(time.into()), 1.0));
            assert_eq!(path.points(sample(100.0), 1.0).len(), 2);
        }
    }
}
