//! Spheres that collide, rub and pile up in a tank.

use crate::physics::grid::material::SpeedLimit;
use crate::physics::tank::Tank;
use crate::scene::schema::{Describe, Visitor, choices, key};
use crate::scene::{Layer, Settings, StartRegion};
use glam::DVec3;
use std::f32::consts::SQRT_2;

/// A grain's diameter as a fraction of the starting spacing. The rest leaves room for jitter.
pub const FILL: f64 = 0.9;
/// Rows start out of line by up to this, in pitches. Grains that cannot roll would otherwise stay
/// standing in strings, or lock into a crystal.
const STAGGER: DVec3 = DVec3::new(1.0, 1.0, 0.0);

choices! {
    /// Whether friction turns the grains.
    Rotation {
        Free = "free",
        Locked = "locked",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grains {
    pub tank: Tank,
    pub restitution: f32,
    pub friction: f32,
    pub rotation: Rotation,
    pub rolling_friction: f32,
    pub sound_speed: f32,
    pub density: f32,
    pub speed_limit: SpeedLimit,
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
            rotation: Rotation::Free,
            rolling_friction: 0.1,
            sound_speed: 12.0,
            density: 2650.0,
            speed_limit: SpeedLimit::Sound,
        }
    }
}

impl Grains {
    pub fn spins(&self) -> bool {
        self.rotation == Rotation::Free
    }

    /// The distances between grains in the lattice that they start in.
    pub fn pitch(&self, count: usize) -> DVec3 {
        let along = DVec3::from(self.tank.lattice(count).map(|along| along as f64));
        self.tank.block() / (along + STAGGER)
    }

    pub fn diameter(&self, count: usize) -> f32 {
        if self.tank.radius > 0.0 {
            2.0 * self.tank.radius
        } else if self.tank.is_plain_block() {
            (FILL * self.pitch(count).min_element()) as f32
        } else {
            (FILL * self.tank.spacing(count)) as f32
        }
    }

    /// The angular frequency of a pair's spring: that at which a row carries sound at its speed.
    pub fn frequency(&self, count: usize) -> f32 {
        SQRT_2 * self.sound_speed / self.diameter(count)
    }
}

impl Describe for Grains {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let restitution =
            key("restitution", "", "The fraction of its speed that a grain keeps after a bounce");
        v.number(restitution, &mut self.restitution, 0.1..=1.0);
        let friction = key(
            "friction",
            "",
            "The coefficient of sliding (Coulomb) friction, between grains and on the walls",
        );
        v.number(friction, &mut self.friction, 0.0..=2.0);
        let rotation = key("rotation", "", "`free` grains spin and roll; `locked` ones only slide");
        v.pick(rotation, &mut self.rotation);
        let rolling =
            "The steepest slope (rise/run) that a free grain rests on; 0 is marbles, 0.2 sand";
        v.number(key("rolling_friction", "", rolling), &mut self.rolling_friction, 0.0..=1.0);
        let sound = "Sets hardness and time step; keep it above twice the fastest impact speed";
        v.number(key("sound_speed", "m/s", sound), &mut self.sound_speed, 0.01..=1e5);
        let density = key(
            "density",
            "kg/m³",
            "A grain's density. It scales the pressures but does not change the motion",
        );
        v.number(density, &mut self.density, 1e-6..=1e9);
        self.speed_limit.describe(v);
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

    fn start_region(&mut self) -> Option<&mut dyn StartRegion> {
        Some(&mut self.tank)
    }

    fn feels_surroundings(&self) -> bool {
        true
    }

    fn defaults_of_version_1(&self) -> &'static [(&'static str, &'static str)] {
        &[("rotation", "locked"), SpeedLimit::OF_VERSION_1]
    }

    fn bytes_per_particle(&self) -> u64 {
        if self.spins() { 1000 } else { 582 }
    }

    /// Each grain also remembers twelve contacts.
    fn state_bytes(&self) -> u64 {
        if self.spins() { 460 } else { 252 }
    }

    fn conflict_with(&self, layer: &Layer) -> Option<(&'static str, String)> {
        self.tank.conflict_with(layer)
    }
}
