//! The camera as shaders see it.

use crate::scene::Camera;
use glam::{Mat3, Vec3};
use glium::uniforms::{UniformValue, Uniforms};

/// The uniforms of `shaders/render/camera.glsl`, and a pass's own.
pub struct CameraUniforms<U> {
    camera: Camera,
    size: (u32, u32),
    own: U,
}

impl<U: Uniforms> CameraUniforms<U> {
    /// `size` is that of the picture, in pixels.
    pub fn new(camera: &Camera, size: (u32, u32), own: U) -> Self {
        Self { camera: *camera, size, own }
    }
}

impl<U: Uniforms> Uniforms for CameraUniforms<U> {
    fn visit_values<'a, F: FnMut(&str, UniformValue<'a>)>(&'a self, mut visit: F) {
        let (camera, width, height) = (&self.camera, self.size.0 as f32, self.size.1 as f32);
        let clip_from_world = camera.clip_from_world(width / height).to_cols_array_2d();
        visit("clip_from_world", UniformValue::Mat4(clip_from_world));
        visit("near", UniformValue::Float(camera.near()));
        visit("ortho_depth", UniformValue::Float(camera.ortho_depth()));
        visit("focal_pixels", UniformValue::Float(0.5 * height * camera.focal_length()));
        visit("half_screen", UniformValue::Vec2([0.5 * width, 0.5 * height]));
        self.own.visit_values(visit);
    }
}

/// Two matrices that take (x, y, 1), with x and y from -1 to 1 across the picture, to a ray in the
/// world: its point at depth 0, and its direction, of any length.
pub fn rays_from_screen(camera: &Camera, (width, height): (u32, u32)) -> (Mat3, Mat3) {
    let [right, up, forward] = camera.axes();
    let across = Mat3::from_cols(right * (width as f32 / height as f32), up, Vec3::ZERO)
        / camera.focal_length();
    let (origins, directions) = match camera.is_orthographic() {
        true => (across * camera.distance, Mat3::ZERO),
        false => (Mat3::ZERO, across),
    };
    (Mat3 { z_axis: camera.eye(), ..origins }, Mat3 { z_axis: forward, ..directions })
}
