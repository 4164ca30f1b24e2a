//! Spheres that collide, rub and pile up in a tank.

use crate::physics::tank::Tank;
use crate::scene::schema::{Describe, Visitor, key};
use crate::scene::{Layer, Settings};
use glam::DVec3;
use std::f32::consts::SQRT_2;

/// A grain's diameter beside the spacing at the start. The rest is room to be out of line.
const FILL: f64 = 0.9;
/// Rows start out of line by up to this, in pitches. Grains that cannot roll would otherwise stay
/// standing in strings, or lock into a crystal.
const STAGGER: DVec3 = DVec3::new(1.0, 1.0, 0.0);

#[derive(Clone, Debug, PartialEq)]
pub struct Grains {
    pub tank: Tank,
    pub restitution: f32,
    pub friction: f32,
    pub sound_speed: f32,
}

impl Default for Grains {
    fn default() -> Self {
        Self {
            tank: Tank::new(
                [[-2.0, -2.0, 0.0], [2.0, 2.0, 2.5]],
                [[-0.45, -0.45, 0.0], [0.45, 0.45, 1.8]],
            ),
            restitution: 0.4,
            friction: 0.5,
            sound_speed: 12.0,
        }
    }
}

impl Grains {
    /// The distances between grains in the lattice that they start in.
    pub fn pitch(&self, count: usize) -> DVec3 {
        let along = DVec3::from(self.tank.lattice(count).map(|along| along as f64));
        self.tank.block() / (along + STAGGER)
    }

    pub fn diameter(&self, count: usize) -> f32 {
        let filling = || (FILL * self.pitch(count).min_element()) as f32;
        if self.tank.radius > 0.0 { 2.0 * self.tank.radius } else { filling() }
    }

    /// The angular frequency of a pair's spring: that at which a row carries sound at its speed.
    pub fn frequency(&self, count: usize) -> f32 {
        SQRT_2 * self.sound_speed / self.diameter(count)
    }
}

impl Describe for Grains {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let restitution = key("restitution", "", "The share of its speed that a bounce gives back");
        v.number(restitution, &mut self.restitution, 0.1..=1.0);
        let friction = key("friction", "", "Coulomb's coefficient, among grains and on the walls");
        v.number(friction, &mut self.friction, 0.0..=2.0);
        let sound = "Sets the hardness and the step; keep it above twice the fastest impact";
        v.number(key("sound_speed", "m/s", sound), &mut self.sound_speed, 0.01..=1e5);
        self.tank.describe(v);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        self.tank.conflict()
    }
}

impl Settings for Grains {
    /// With w the radians that a spring turns through in a step and z its damping ratio, a packed
    /// pile is stable while w² + 4zw < 0.8. A bounce also gets some six steps.
    fn longest_step(&self, count: usize) -> f32 {
        // A fit to the ratio that gives this restitution.
        let ratio = 0.37 * (self.restitution.powf(-0.68) - 1.0);
        let turn = (4.0 * ratio * ratio + 0.8).sqrt() - 2.0 * ratio;
        turn.min(0.5) / self.frequency(count)
    }

    fn radius(&self, count: usize) -> Option<f32> {
        Some(0.5 * self.diameter(count))
    }

    fn tank(&self) -> Option<[glam::Vec3; 2]> {
        Some([self.tank.low, self.tank.high])
    }

    fn bytes_per_particle(&self) -> u64 {
        550
    }

    /// Each grain also remembers twelve contacts.
    fn state_bytes(&self) -> u64 {
        224
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        self.tank.conflict_with(layer)
    }
}
