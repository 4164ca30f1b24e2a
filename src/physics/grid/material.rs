//! What a tank's particles are made of, and what exports and gauges say about them.

use super::params::GridModel;
use crate::particles::{Attribute, Particles, Values, WAITING};
use crate::physics::Facts;
use crate::physics::tank::Tank;
use crate::scene::gauge::{Gauge, Kind};
use crate::scene::schema::{Visitor, choices, key};
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f64::consts::PI;

/// How far a gauge reaches, in sides of the cube that a particle fills.
const GAUGE_REACH: f32 = 2.5;
/// A gauge that is less immersed than this reads less than the pressure of the particles around it.
/// One in a corner of three walls is immersed by an eighth.
const LEAST_IMMERSION: f64 = 0.1;

choices! {
    /// What happens to a particle that outruns the model's step.
    SpeedLimit {
        /// It is held to the speed of sound.
        Sound = "sound",
        /// It flies on, and the simulation may blow up.
        None = "none",
    }
}

impl SpeedLimit {
    /// The key, with the value that it has in version 1 scenes.
    pub const OF_VERSION_1: (&str, &str) = ("speed_limit", "none");

    pub fn describe(&mut self, v: &mut dyn Visitor) {
        let help = "`sound` caps speeds at `sound_speed`, so that a violent scene cannot blow up";
        v.pick(key("speed_limit", "", help), self);
    }

    /// In m/s. Its square is finite.
    pub fn speed(self, sound_speed: f32) -> f32 {
        if self == Self::Sound { sound_speed } else { 1e19 }
    }
}

#[derive(Clone, Debug)]
pub struct Material {
    pub tank: Tank,
    pub radius: f32,
    /// The space that a particle fills in the settled material, in m³.
    pub volume: f64,
    /// In kg/m³.
    pub density: f32,
    pub speed_limit: f32,
    /// The distance between particles in a tap's jet.
    pub jet_spacing: f32,
    /// The least distances of a newborn particle from a surface and from another particle.
    pub room: Vec2,
}

impl Material {
    /// Whether any particle waits for a tap, or may come to.
    pub fn needs_pool(&self, particles: &Particles) -> bool {
        !self.tank.drains.is_empty() || particles.position.contains(&WAITING)
    }

    /// Adds the `pressure`, `density` and `radius` of particles that a solver has read.
    pub fn add_attributes<M: GridModel>(&self, model: &M, particles: &mut Particles) {
        let each = particles.extra.chunks(1 + 4 * M::SLOTS);
        let (density, pressure) = each.map(|extra| model.density_and_pressure(self, extra)).unzip();
        let radius = vec![self.radius; particles.len()];
        let columns = [("pressure", pressure), ("density", density), ("radius", radius)];
        let attribute = |(name, values): (&str, _)| Attribute {
            name: name.into(),
            values: Values::F32(values),
        };
        particles.attributes = columns.map(attribute).into();
    }

    /// The axis and the radius of the upright column that holds all that a gauge measures.
    pub fn column(&self, gauge: &Gauge) -> (Vec2, f32) {
        let (reach, Tank { low, high, .. }) = (GAUGE_REACH * self.volume.cbrt() as f32, &self.tank);
        let axis = gauge.position.xy();
        if gauge.kind == Kind::Pressure || axis.clamp(low.xy(), high.xy()) != axis {
            return (axis, reach);
        }
        // A depth is taken far enough from the walls for all of the column to be in the tank.
        let margin = (0.5 * (high - low).xy()).min(Vec2::splat(reach));
        (axis.max(low.xy() + margin).min(high.xy() - margin), reach)
    }

    /// What a gauge reads, given the particles in its column. Each has the weight (1 − q²)², where q
    /// is its distance over the reach.
    pub fn reading<M: GridModel>(&self, model: &M, gauge: &Gauge, column: &Particles) -> f64 {
        let (axis, reach) = self.column(gauge);
        let weight = |squared: f32| f64::from(1.0 - squared / (reach * reach)).max(0.0).powi(2);
        let (points, reach) = (column.position.iter().map(|&it| Vec3::from(it)), f64::from(reach));
        if gauge.kind == Kind::Height {
            let weights = points.map(|point| weight(point.xy().distance_squared(axis)));
            return weights.fold(0.0, |sum, it| sum + it) * self.volume
                / (PI / 3.0 * reach * reach);
        }
        let (mut weights, mut sum) = (0.0, 0.0);
        for (point, extra) in points.zip(column.extra.chunks(1 + 4 * M::SLOTS)) {
            let weight = weight(point.distance_squared(gauge.position));
            weights += weight;
            sum += weight * f64::from(model.density_and_pressure(self, extra).1);
        }
        let when_immersed = 32.0 / 105.0 * PI * reach.powi(3) / self.volume;
        sum / weights.max(LEAST_IMMERSION * when_immersed)
    }
}

/// The speed from which a particle counts as held back by the limit.
pub fn limited_speed(material: Option<&Material>) -> f32 {
    material.map_or(1e19, |material| 0.999 * material.speed_limit)
}

/// What a solver says of itself, once it has or has not seen a particle at the speed limit.
pub fn facts(was_limited: bool) -> Facts {
    if was_limited { Facts::default().with("speed_limit", "reached") } else { Facts::default() }
}
