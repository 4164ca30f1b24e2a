//! A camera that orbits a target, with z up.

use super::schema::{ANY, Describe, POSITIVE, Visitor, choices, key};
use glam::{Mat4, Vec2, Vec3, Vec4};

/// An orthographic view reaches this many times the camera's distance each way from the eye. A
/// 24-bit depth buffer then still resolves a twentieth of a pixel at 1080p.
const ORTHO_REACH: f32 = 256.0;

choices! {
    ProjectionKind {
        Perspective = "perspective",
        /// The rays are parallel, and everything has the size that it would at the target's depth.
        Orthographic = "orthographic",
    }
}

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
    pub projection: ProjectionKind,
}

impl Default for Camera {
    fn default() -> Self {
        let projection = ProjectionKind::Perspective;
        Self { target: Vec3::ZERO, distance: 4.0, yaw: 30.0, pitch: 20.0, fov: 40.0, projection }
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

    pub fn is_orthographic(&self) -> bool {
        self.projection == ProjectionKind::Orthographic
    }

    /// The depth at which an orthographic view takes everything's size; 0 in perspective.
    pub fn ortho_depth(&self) -> f32 {
        if self.is_orthographic() { self.distance } else { 0.0 }
    }

    /// Where the rays meet, for shading. In an orthographic view that is very far away.
    pub fn viewpoint(&self) -> Vec3 {
        self.eye() - self.axes()[2] * (ORTHO_REACH * self.ortho_depth()).min(1e18)
    }

    /// The depth in front of which nothing is drawn. In an orthographic view it is far behind the
    /// eye, so that zooming in cuts nothing off.
    pub fn near(&self) -> f32 {
        self.distance * if self.is_orthographic() { -ORTHO_REACH } else { 0.01 }
    }

    /// A position's dot product with this is its depth: how far it is ahead of the eye.
    pub fn to_depth(self) -> Vec4 {
        let forward = self.axes()[2];
        forward.extend(-forward.dot(self.eye()))
    }

    /// The distance to the picture's plane, in half picture heights.
    pub fn focal_length(&self) -> f32 {
        1.0 / (0.5 * self.fov.to_radians()).tan()
    }

    /// From the world to OpenGL's clip space, in which w is the depth, or else the `ortho_depth`.
    pub fn clip_from_world(&self, aspect: f32) -> Mat4 {
        let [right, up, forward] = self.axes().map(|axis| axis.extend(-axis.dot(self.eye())));
        let focal = self.focal_length();
        let (z, w) = match self.projection {
            ProjectionKind::Perspective => (forward - Vec4::W * (2.0 * self.near()), forward),
            ProjectionKind::Orthographic => (forward / ORTHO_REACH, Vec4::W * self.distance),
        };
        Mat4::from_cols(right * (focal / aspect), up * focal, z, w).transpose()
    }

    /// The direction through a point of the picture, given in half heights from its centre.
    pub fn ray(&self, point: Vec2) -> Vec3 {
        let [right, up, forward] = self.axes();
        if self.is_orthographic() {
            return forward;
        }
        (right * point.x + up * point.y + forward * self.focal_length()).normalize()
    }

    /// The point at depth 0 of that [`Camera::ray`].
    pub fn ray_origin(&self, point: Vec2) -> Vec3 {
        let [right, up, _] = self.axes();
        self.eye() + (right * point.x + up * point.y) * (self.ortho_depth() / self.focal_length())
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
        v.vector(
            key("target", "m", "The point looked at").labelled("Looks at"),
            &mut self.target,
            ANY,
        );
        v.number(key("distance", "m", "From the eye to the target"), &mut self.distance, POSITIVE);
        v.number(key("yaw", "°", "The turn about z; at 0 it looks along +y"), &mut self.yaw, ANY);
        v.number(
            key("pitch", "°", "The camera's angle above the horizon"),
            &mut self.pitch,
            -90.0..=90.0,
        );
        v.number(
            key("fov", "°", "The vertical field of view").labelled("Field of view"),
            &mut self.fov,
            1.0..=150.0,
        );
        let projection = "An orthographic view draws near and far things at the same scale";
        v.pick(key("projection", "", projection), &mut self.projection);
    }
}
