//! Taps and drains: their keys, and the parameters and the CPU reference of
//! `kernels/physics/taps.cl`, which explains the method.

use super::region::{LENGTH, PLACE, Region, Shape};
use crate::physics::Step;
use crate::scene::schema::{ANY, Describe, NOT_NEGATIVE, Visitor, key, widen};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4, Vec4Swizzles};
use std::f32::consts::{PI, TAU};

pub const MAX_TAPS: usize = 8;
pub const MAX_DRAINS: usize = 8;
/// The golden angle, where 2³² is a whole turn.
const GOLDEN_TURN: u32 = 0x9e37_79b9;

#[derive(Clone, Debug, PartialEq)]
pub struct Tap {
    pub position: Vec3,
    pub direction: Vec3,
    pub radius: f32,
    pub speed: f32,
    pub start: f32,
    /// 0 means never.
    pub stop: f32,
    /// 0 means that it opens once.
    pub period: f32,
}

impl Default for Tap {
    fn default() -> Self {
        let (position, direction) = (Vec3::new(0.5, 0.5, 0.9), Vec3::NEG_Z);
        Self { position, direction, radius: 0.1, speed: 1.0, start: 0.0, stop: 0.0, period: 0.0 }
    }
}

impl Describe for Tap {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.vector(key("position", "m", "The centre of its mouth"), &mut self.position, PLACE);
        v.vector(key("direction", "", "The way that it points"), &mut self.direction, ANY);
        v.number(key("radius", "m", "The radius of its jet"), &mut self.radius, LENGTH);
        v.number(key("speed", "m/s", "The speed of its jet"), &mut self.speed, 0.0..=1e4);
        v.number(key("start", "s", "The time at which it opens"), &mut self.start, NOT_NEGATIVE);
        let stop = key("stop", "s", "The time at which it closes; at 0 it stays open");
        v.number(stop, &mut self.stop, NOT_NEGATIVE);
        let period =
            key("period", "s", "The time from one opening to the next; at 0 it opens once");
        v.number(period, &mut self.period, NOT_NEGATIVE);
    }

    fn conflict(&self) -> Option<(&'static str, String)> {
        if self.direction.try_normalize().is_none() {
            Some(("direction", "has no length, so it points nowhere; try [0, 0, -1]".into()))
        } else if self.stop > 0.0 && self.stop <= self.start {
            Some(("stop", "must be later than `start`, or 0 for a tap that stays open".into()))
        } else if self.period > 0.0 && !(self.stop > 0.0 && self.stop - self.start < self.period) {
            Some((
                "period",
                "needs a `stop`, and must be longer than the time from `start` to `stop`".into(),
            ))
        } else {
            None
        }
    }
}

impl Tap {
    /// When it last opened before `time`, or first will.
    fn opening(&self, time: f64) -> f64 {
        let (start, period) = (f64::from(self.start), f64::from(self.period));
        if period > 0.0 {
            start + ((time - start) / period).floor().max(0.0) * period
        } else {
            start
        }
    }
}

/// The kernel's `Jet`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
struct Jet {
    front: Vec3,
    spacing: f32,
    direction: Vec3,
    speed: f32,
    across: Vec4,
    count: u32,
    per_disc: u32,
    first_disc: u32,
    unused: u32,
}

/// The particles that a tank's taps give in one step. It is the kernel's `Births`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Births([Jet; MAX_TAPS]);

impl Births {
    /// `spacing` is the side of the cube that a particle fills. No two are closer than 0.87 of it.
    pub fn new(taps: &[Tap], step: &Step, spacing: f32) -> Self {
        let mut births = Self::default();
        for (jet, tap) in births.0.iter_mut().zip(taps) {
            let rate = f64::from(tap.speed) / f64::from(spacing);
            let end = step.time + widen(step.dt);
            let opening = tap.opening(end);
            let discs_by = |time: f64| (time - opening) * rate;
            let duration = f64::from(tap.stop) - f64::from(tap.start);
            let last = if tap.stop > 0.0 { duration * rate } else { f64::MAX };
            // The offset keeps the births off the borders of steps, where rounding could lose one.
            let given = |time| (discs_by(time).min(last) - 1.234_567e-5).ceil().max(0.0);
            let (first, direction) = (given(step.time), tap.direction.normalize());
            let per_disc = (PI * (tap.radius / spacing).powi(2)).round().clamp(1.0, 1e8);
            *jet = Jet {
                front: tap.position + direction * spacing * (discs_by(end) - first) as f32,
                spacing,
                direction,
                speed: tap.speed,
                across: direction.any_orthonormal_vector().extend(0.0),
                count: ((given(end) - first) * f64::from(per_disc)).min(1e8) as u32,
                per_disc: per_disc as u32,
                first_disc: first as u64 as u32,
                unused: 0,
            };
        }
        births
    }

    /// Of all the taps together.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|jet| jet.count).sum()
    }

    /// The position at the end of the step, and the velocity, of one of the [`Births::count`].
    pub fn birth(&self, mut index: u32) -> (Vec3, Vec3) {
        let mut tap = 0;
        while tap + 1 < MAX_TAPS && index >= self.0[tap].count {
            index -= self.0[tap].count;
            tap += 1;
        }
        let jet = &self.0[tap];
        let (disc, site) = (index / jet.per_disc, index % jet.per_disc);
        let turns = site.wrapping_add(jet.first_disc).wrapping_add(disc).wrapping_mul(GOLDEN_TURN);
        let (sin, cos) = (TAU * crate::random::unit_interval(turns)).sin_cos();
        let radius = if jet.per_disc > 1 { ((site as f32 + 0.5) / PI).sqrt() } else { 0.0 };
        let outwards = jet.across.xyz() * cos + jet.direction.cross(jet.across.xyz()) * sin;
        let offset = outwards * radius - jet.direction * disc as f32;
        (jet.front + offset * jet.spacing, jet.direction * jet.speed)
    }
}

/// The kernel's `Drain`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
struct Drain {
    centre: Vec3,
    radius_squared: f32,
    half_size: Vec3,
    roundness: f32,
}

/// A tank's drains. It is the kernel's `Drains`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Drains([Drain; MAX_DRAINS]);

impl Drains {
    pub fn new(regions: &[Region]) -> Self {
        let mut drains = Self::default();
        for (drain, region) in drains.0.iter_mut().zip(regions) {
            *drain = Drain {
                centre: region.position,
                radius_squared: if region.shape == Shape::Box {
                    f32::MAX
                } else {
                    region.radius.powi(2)
                },
                half_size: region.half_size(),
                roundness: (region.shape == Shape::Sphere).into(),
            };
        }
        drains
    }

    pub fn contain(&self, position: Vec3) -> bool {
        self.0.iter().take_while(|drain| drain.radius_squared > 0.0).any(|drain| {
            let offset = position - drain.centre;
            offset.abs().cmplt(drain.half_size).all()
                && offset.with_z(offset.z * drain.roundness).length_squared() < drain.radius_squared
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::layout::{check, layout};

    #[test]
    fn the_parameters_have_the_kernels_layout() {
        let layouts = [
            layout!(Jet = "Jet" {
                front + spacing, direction + speed, across, count, per_disc, first_disc, unused,
            }),
            layout!(Drain = "Drain" { centre + radius_squared: "centre_radius_squared", half_size + roundness }),
        ];
        check(&super::super::SOURCES, &[], &layouts).unwrap();
    }
}
