//! Lit, opaque balls.

mod bench;

use super::opaque::{self, Kind, Shape};
use super::{LayerFrame, Style};
use crate::bench::Case;
use crate::render::pass::glsl;
use crate::scene::Layer;
use glam::{Mat3, Vec3};

pub const STYLE: Style = Style {
    name: "spheres",
    settings: || Box::<opaque::Settings>::default(),
    input: opaque::input,
    drawer: |input| KIND.drawer(input),
};

pub const BENCHMARKS: &[Case] = &[Case::full("frame-spheres", bench::frame_spheres)];

static KIND: Kind = Kind {
    shape,
    shaders: [
        glsl!("render/camera.glsl", "styles/particle.glsl", "styles/spheres/sphere.vert"),
        glsl!("styles/spheres/sphere.frag", "render/camera.glsl"),
    ],
    adjust: |_| {},
    sorts: false,
};

fn radius(layer: &Layer) -> f32 {
    let unless_solid = || 0.2 * layer.look.extent / (layer.sizing_count() as f32).cbrt();
    layer.model.settings().radius(layer.count()).unwrap_or_else(unless_solid) * layer.look.size
}

fn shape(frame: &LayerFrame) -> Shape {
    let [right, up, forward] = frame.scene.camera.axes();
    let as_seen = Mat3::from_cols(right, up, -forward).transpose();
    let to_sun = as_seen * crate::render::solids::to_sun();
    Shape {
        to_sun: to_sun.extend(0.0),
        halfway: (to_sun + Vec3::Z).normalize_or_zero().extend(0.0),
        to_sky: as_seen.z_axis.extend(0.0),
        is_ball: 1,
        ..opaque::plain_shape(frame, radius(frame.layer))
    }
}
