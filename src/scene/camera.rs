//! A camera that orbits a target, with z up.

use super::schema::{ANY, Describe, POSITIVE, Visitor, key};
use glam::{Mat4, Vec2, Vec3, Vec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub target: Vec3,
    pub distance: f32,
    /// Degrees about z. At 0 the camera looks along +y.
    pub yaw: f32,
    /// Degrees above the horizon.
    pub pitch: f32,
    /// Degrees from the bottom of the picture to its top.
    pub fov: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { target: Vec3::ZERO, distance: 4.0, yaw: 30.0, pitch: 20.0, fov: 40.0 }
    }
}

impl Camera {
    /// The unit vectors that point right, up and forward in the picture.
    pub fn axes(&self) -> [Vec3; 3] {
        let (sin_yaw, cos_yaw) = self.yaw.to_radians().sin_cos();
        let (sin_pitch, cos_pitch) = self.pitch.to_radians().sin_cos();
        let forward = Vec3::new(-sin_yaw * cos_pitch, cos_yaw * cos_pitch, -sin_pitch);
        let right = Vec3::new(cos_yaw, sin_yaw, 0.0);
        [right, right.cross(forward), forward]
    }

    pub fn eye(&self) -> Vec3 {
        self.target - self.axes()[2] * self.distance
    }

    /// The depth in front of which nothing is drawn. There is no far limit.
    pub fn near(&self) -> f32 {
        0.01 * self.distance
    }

    /// The distance to the picture's plane, in half picture heights.
    pub fn focal_length(&self) -> f32 {
        1.0 / (0.5 * self.fov.to_radians()).tan()
    }

    /// From the world to OpenGL's clip space, in which w is the depth.
    pub fn clip_from_world(&self, aspect: f32) -> Mat4 {
        let [right, up, forward] = self.axes().map(|axis| axis.extend(-axis.dot(self.eye())));
        let focal = self.focal_length();
        let depth = forward - Vec4::W * (2.0 * self.near());
        Mat4::from_cols(right * (focal / aspect), up * focal, depth, forward).transpose()
    }

    /// The direction through a point of the picture, given in half heights from its centre.
    pub fn ray(&self, point: Vec2) -> Vec3 {
        let [right, up, forward] = self.axes();
        (right * point.x + up * point.y + forward * self.focal_length()).normalize()
    }

    /// Turns about the target, by degrees.
    pub fn orbit(&mut self, yaw: f32, pitch: f32) {
        self.yaw = (self.yaw + yaw).rem_euclid(360.0);
        self.pitch = (self.pitch + pitch).clamp(-90.0, 90.0);
    }

    /// Moves what is at the target's depth across the picture, by half heights.
    pub fn pan(&mut self, by: Vec2) {
        let [right, up, _] = self.axes();
        self.target -= (right * by.x + up * by.y) * (self.distance / self.focal_length());
    }

    /// Moves closer for a factor below 1.
    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance * factor).clamp(1e-15, 1e18);
    }

    /// Stands back just far enough to see a sphere.
    pub fn frame(&mut self, centre: Vec3, radius: f32) {
        (self.target, self.distance) = (centre, radius);
        self.zoom(1.0 / (0.5 * self.fov.to_radians()).sin());
    }
}

impl Describe for Camera {
    fn describe(&mut self, v: &mut dyn Visitor) {
        v.vector(key("target", "m", "The point looked at"), &mut self.target, ANY);
        v.number(key("distance", "m", "From the eye to the target"), &mut self.distance, POSITIVE);
        v.number(key("yaw", "°", "The turn about z; at 0 it looks along +y"), &mut self.yaw, ANY);
        v.number(key("pitch", "°", "The height above the horizon"), &mut self.pitch, -90.0..=90.0);
        v.number(key("fov", "°", "The vertical field of view"), &mut self.fov, 1.0..=150.0);
    }
}
