//! Opaque points with eye-dome lighting, which shows the form of a scan without any normals.

mod bench;

use super::opaque::{self, Kind, Shape};
use super::{LayerFrame, Style};
use crate::bench::Case;
use crate::render::pass::glsl;
use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, Visitor, key};
use crate::view::Projection;

pub const STYLE: Style = Style {
    name: "scan",
    settings: || Box::<Settings>::default(),
    input: opaque::input,
    drawer: |input| KIND.drawer(input),
};

pub const BENCHMARKS: &[Case] = &[Case::full("frame-cloud", bench::frame_cloud)];

static KIND: Kind = Kind {
    shape,
    shaders: [
        glsl!(
            "render/camera.glsl",
            "styles/particle.glsl",
            "styles/opaque/radius.glsl",
            "styles/scan/point.vert"
        ),
        glsl!("styles/scan/point.frag"),
    ],
    adjust,
    sorts: true,
};

/// A point's radius, in spacings of an even grid across `look.extent`. Points that are scattered
/// at random over a surface of that size then leave few gaps.
const RADIUS: f32 = 1.3;
/// The largest radius before `look.size`, as a share of the picture's height.
const LARGEST: f32 = 0.007;
/// Where no colour bar gives a scale, the palette starts here, since its dark end would not show.
const DARKEST: f32 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub eye_dome: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { eye_dome: 1.0 }
    }
}

impl StyleSettings for Settings {
    fn borrows_keys_of(&self) -> Option<&'static str> {
        Some("spheres")
    }
}

impl Describe for Settings {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let help = "How much a scan's slopes and outlines are darkened (eye-dome lighting)";
        v.number(key("eye_dome", "", help), &mut self.eye_dome, 0.0..=10.0);
    }
}

/// Points are drawn where the last step left them, since a file's velocities move nothing.
fn adjust(projection: &mut Projection) {
    projection.lead = 0.0;
    projection.tone_base = DARKEST + (1.0 - DARKEST) * projection.tone_base;
    projection.tone_per_level *= 1.0 - DARKEST;
    projection.tone_per_speed *= 1.0 - DARKEST;
}

fn shape(frame: &LayerFrame) -> Shape {
    let look = &frame.layer.look;
    let spacing = look.extent / (frame.layer.sizing_count() as f32).sqrt();
    Shape {
        least_pixels: 0.5,
        most_pixels: (LARGEST * frame.view.size().1 as f32).max(1.0),
        scale: look.size,
        eye_dome: look.settings::<Settings>().eye_dome,
        ..opaque::plain_shape(frame, RADIUS * spacing)
    }
}
