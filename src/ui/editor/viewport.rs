//! Between the scene's world and the window's points, in either projection.

use crate::scene::Camera;
use egui::{Pos2, Rect, vec2};
use glam::{Vec2, Vec3};

#[derive(Clone, Copy)]
pub struct Viewport {
    pub camera: Camera,
    /// The whole picture.
    pub rect: Rect,
}

impl Viewport {
    fn half_height(&self) -> f32 {
        0.5 * self.rect.height().max(1.0)
    }

    /// Positive for what is far enough in front of the camera to be drawn.
    fn clearance(&self, point: Vec3) -> f32 {
        self.camera.to_depth().dot(point.extend(1.0)) - self.camera.near()
    }

    /// The length in the world that one point of the window covers there.
    pub fn length_per_point(&self, at: Vec3) -> f32 {
        let depth = match self.camera.is_orthographic() {
            true => self.camera.distance,
            false => self.clearance(at).max(0.0) + self.camera.near(),
        };
        depth / (self.camera.focal_length() * self.half_height())
    }

    fn place(&self, point: Vec3) -> Pos2 {
        let ([right, up, _], offset) = (self.camera.axes(), point - self.camera.target);
        self.rect.center() + vec2(offset.dot(right), -offset.dot(up)) / self.length_per_point(point)
    }

    pub fn project(&self, point: Vec3) -> Option<Pos2> {
        Some(self.place(point)).filter(|place| self.clearance(point) > 0.0 && place.is_finite())
    }

    /// The part of a segment that is in front of the camera.
    pub fn segment(&self, ends: [Vec3; 2]) -> Option<[Pos2; 2]> {
        let [a, b] = ends.map(|end| self.clearance(end));
        let crossing = || ends[0].lerp(ends[1], a / (a - b));
        let seen = match (a > 0.0, b > 0.0) {
            (true, true) => ends,
            (true, false) => [ends[0], crossing()],
            (false, true) => [crossing(), ends[1]],
            (false, false) => return None,
        };
        Some(seen.map(|end| self.place(end))).filter(|[a, b]| a.is_finite() && b.is_finite())
    }

    /// The origin and the direction of the ray through a place in the window.
    fn ray(&self, through: Pos2) -> (Vec3, Vec3) {
        let offset = (through - self.rect.center()) / self.half_height();
        let offset = Vec2::new(offset.x, -offset.y);
        (self.camera.ray_origin(offset), self.camera.ray(offset))
    }

    /// The way from the camera to a point.
    pub fn sight_to(&self, point: Vec3) -> Vec3 {
        self.ray(self.place(point)).1
    }

    /// What is under the pointer, at the depth of `beside`.
    pub fn at_depth_of(&self, beside: Vec3, pointer: Pos2) -> Vec3 {
        let ([right, up, _], offset) = (self.camera.axes(), pointer - self.place(beside));
        beside + (right * offset.x - up * offset.y) * self.length_per_point(beside)
    }

    /// How far along a line the point nearest to the pointer's ray is. `way` has unit length.
    /// `None` where the line is seen end on, or that point is behind the camera.
    pub fn along(&self, (origin, way): (Vec3, Vec3), pointer: Pos2) -> Option<f32> {
        let (eye, sight) = self.ray(pointer);
        let (cosine, apart) = (way.dot(sight), eye - origin);
        let sine_squared = 1.0 - cosine * cosine;
        let distance = (apart.dot(way) - cosine * apart.dot(sight)) / sine_squared;
        (sine_squared > 1e-3 && self.clearance(origin + way * distance) > 0.0).then_some(distance)
    }
}

pub fn distance_to_segment(point: Pos2, [a, b]: [Pos2; 2]) -> f32 {
    let share = (point - a).dot(b - a) / (b - a).length_sq().max(1e-9);
    point.distance(a.lerp(b, share.clamp(0.0, 1.0)))
}
