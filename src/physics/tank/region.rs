//! The shapes that particles start in, and that drains empty.

use crate::scene::schema::{Describe, Key, Visitor, choices, key};
use glam::{Vec3, Vec3Swizzles};
use std::f64::consts::PI;
use std::ops::RangeInclusive;

pub(super) const PLACE: RangeInclusive<f32> = -1e6..=1e6;
pub(super) const LENGTH: RangeInclusive<f32> = 1e-4..=1e6;

choices! {
    /// A region's shape. Its sides follow the axes.
    Shape {
        Box = "box",
        Sphere = "sphere",
        /// Its axis is z.
        Cylinder = "cylinder",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub shape: Shape,
    pub position: Vec3,
    pub size: Vec3,
    pub radius: f32,
    pub height: f32,
}

impl Default for Region {
    fn default() -> Self {
        let (position, size) = (Vec3::splat(0.5), Vec3::splat(0.5));
        Self { shape: Shape::Box, position, size, radius: 0.25, height: 0.5 }
    }
}

impl Region {
    pub fn between(low: Vec3, high: Vec3) -> Self {
        Self { position: 0.5 * (low + high), size: high - low, ..Self::default() }
    }

    /// That of the box around it.
    pub fn half_size(&self) -> Vec3 {
        match self.shape {
            Shape::Box => 0.5 * self.size,
            Shape::Sphere => Vec3::splat(self.radius),
            Shape::Cylinder => Vec3::new(self.radius, self.radius, 0.5 * self.height),
        }
    }

    pub fn contains(&self, point: Vec3) -> bool {
        let offset = point - self.position;
        offset.abs().cmple(self.half_size()).all()
            && match self.shape {
                Shape::Box => true,
                Shape::Sphere => offset.length_squared() <= self.radius * self.radius,
                Shape::Cylinder => offset.xy().length_squared() <= self.radius * self.radius,
            }
    }

    pub fn volume(&self) -> f64 {
        let share_of_box = match self.shape {
            Shape::Box => 1.0,
            Shape::Sphere => PI / 6.0,
            Shape::Cylinder => PI / 4.0,
        };
        share_of_box * 8.0 * self.half_size().as_dvec3().element_product()
    }

    fn describe_with(&mut self, v: &mut dyn Visitor, mark: fn(Key) -> Key) {
        v.pick(mark(key("shape", "", "Its shape; a cylinder stands upright")), &mut self.shape);
        v.vector(mark(key("position", "m", "Its centre")), &mut self.position, PLACE);
        let size = mark(key("size", "m", "A box's sides"));
        if v.applies(size, self.shape == Shape::Box) {
            v.vector(size, &mut self.size, LENGTH);
        }
        let radius = mark(key("radius", "m", "A sphere's or a cylinder's radius"));
        if v.applies(radius, self.shape != Shape::Box) {
            v.number(radius, &mut self.radius, LENGTH);
        }
        let height = mark(key("height", "m", "A cylinder's length"));
        if v.applies(height, self.shape == Shape::Cylinder) {
            v.number(height, &mut self.height, LENGTH);
        }
    }
}

impl Describe for Region {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.describe_with(v, |key| key);
    }
}

/// A region that is full of particles at the start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StartShape {
    pub region: Region,
    pub velocity: Vec3,
}

impl Describe for StartShape {
    fn describe(&mut self, v: &mut dyn Visitor) {
        self.region.describe_with(v, Key::restarts);
        let velocity = key("velocity", "m/s", "The velocity that its particles start with");
        v.vector(velocity.restarts(), &mut self.velocity, PLACE);
    }
}
