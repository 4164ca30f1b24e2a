//! Gravity's starting arrays, and the units in which pairs are summed.

use super::settings;
use crate::particles::Particles;
use crate::scene::Layer;
use glam::{Vec3, Vec4};

/// Up to this many bodies, forces use compensated summation, which costs little for so few.
pub const MOST_COMPENSATED: usize = 256;

/// What rounding has left out of a body's position, and out of its velocity.
pub type Residuals = [Vec3; 2];

/// Each position and mass. Particles without masses share a mass of 1 equally.
pub fn bodies(particles: &Particles) -> Vec<Vec4> {
    let equal = 1.0 / particles.len() as f32;
    let mass = |index| particles.mass.get(index).copied().unwrap_or(equal);
    particles.position.iter().enumerate().map(|(i, &at)| Vec3::from(at).extend(mass(i))).collect()
}

/// Each velocity, with a fourth lane of zero.
pub fn velocities(particles: &Particles) -> Vec<Vec4> {
    let velocity = |index| particles.velocity.get(index).copied().unwrap_or_default();
    (0..particles.len()).map(|index| Vec3::from(velocity(index)).extend(0.0)).collect()
}

/// Those that a checkpoint holds. Other states, and checkpoints of version 1, have none.
pub fn residuals(particles: &Particles) -> Vec<Residuals> {
    let stored = bytemuck::try_cast_slice(&particles.extra).ok();
    let stored = stored.filter(|stored| stored.len() == particles.len());
    stored.map_or_else(|| vec![Residuals::default(); particles.len()], <[_]>::to_vec)
}

/// The state of some particles.
pub fn particles(bodies: &[Vec4], velocities: &[Vec4], residuals: &[Residuals]) -> Particles {
    let column = |values: &[Vec4]| values.iter().map(|value| value.truncate().to_array()).collect();
    let mass = bodies.iter().map(|body| body.w).collect();
    Particles {
        position: column(bodies),
        velocity: column(velocities),
        mass,
        extra: bytemuck::cast_slice(residuals).to_vec(),
        ..Particles::default()
    }
}

/// Lengths scaled to about 1, so that 1/r³ fits an `f32` whatever the user's units.
///
/// The scale is a power of two, so it changes no rounding: a resumed run may pick another.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub scale: f32,
    /// The gravitational constant.
    pub g: f32,
    heaviest: f32,
}

impl Units {
    /// With G = 1.
    pub fn new(bodies: &[Vec4]) -> Self {
        let largest = bodies.iter().fold(Vec4::ZERO, |most, body| most.max(body.abs()));
        let size = largest.truncate().max_element();
        let exponent = if size > 0.0 { size.log2().clamp(-100.0, 100.0) as i32 } else { 0 };
        Self { scale: f32::from_bits(((127 - exponent) as u32) << 23), g: 1.0, heaviest: largest.w }
    }

    pub fn with_g(self, g: f32) -> Self {
        Self { g, ..self }
    }

    /// A body as the pair sums see it, with G in its mass. Scaling the mass twice leaves
    /// accelerations unchanged.
    pub fn source(&self, body: Vec4) -> Vec4 {
        let mass = f64::from(body.w) * f64::from(self.g) * f64::from(self.scale).powi(2);
        (body * self.scale).with_w(mass as f32)
    }

    /// The scale is 2 to this power.
    pub fn scale_exponent(&self) -> i32 {
        (self.scale.to_bits() >> 23) as i32 - 127
    }

    /// A squared distance, in the scaled units, below which m/r³ might overflow.
    pub fn least_squared(&self) -> f32 {
        let heaviest = f64::from(self.source(Vec4::W * self.heaviest).w.max(1.0));
        (heaviest / 1e37).powf(2.0 / 3.0) as f32
    }

    /// The binary exponents of the heaviest mass: as it is, and as the pair sums see it.
    pub fn mass_exponents(&self) -> [i32; 2] {
        [self.heaviest, self.source(Vec4::W * self.heaviest).w]
            .map(|mass| mass.log2().clamp(-126.0, 127.0) as i32)
    }

    /// The square of the scene's softening, in the scaled units; `None` for another model or G.
    /// One too small to keep m/r³ finite counts as 0, for which the sums test r first.
    pub fn softening_squared(&self, layer: &Layer) -> Option<f32> {
        let gravity = layer.model.get::<settings::Gravity>().filter(|it| it.g == self.g)?;
        let softening = (gravity.softening * self.scale).min(1e18);
        let heaviest = self.source(Vec4::W * self.heaviest).w.max(1.0);
        let is_finite = f64::from(heaviest) < 1e37 * f64::from(softening).powi(3);
        Some(if is_finite { softening * softening } else { 0.0 })
    }
}
