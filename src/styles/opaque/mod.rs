//! What spheres and opaque points share: both are discs with a depth, which either a kernel or
//! OpenGL draws, and which are shaded by the depths around them.

mod by_kernel;
mod by_opengl;
mod params;
mod part;
mod raster;
mod sorted;
#[cfg(test)]
mod tests;

pub use params::Shape;

use super::{Drawer, Input, LayerFrame, glow, points};
use crate::machine::Renderer;
use crate::render::pass::Pass;
use crate::scene::schema::{Describe, Visitor, key};
use crate::scene::{Layer, StyleSettings};
use crate::view::{Projection, View};
use anyhow::Result;
use glium::index::{NoIndices, PrimitiveType};
use glium::uniforms::Uniforms;
use glium::vertex::EmptyVertexAttributes;
use glium::{Blend, Program, Surface};

/// The most particles that `auto` leaves to OpenGL, with a GPU and without. The kernels' picture
/// has a fixed cost, which OpenGL's takes about this many to reach.
const MOST_BY_OPENGL: [usize; 2] = [200_000, 20_000];
/// The kernels' strength for a `look.ambient_occlusion` of 1.
const OCCLUSION: f32 = 2.0;
/// How far ambient occlusion looks, as a share of `look.extent`.
const OCCLUSION_REACH: f32 = 0.04;

/// What sets one such style apart.
pub struct Kind {
    pub shape: fn(&LayerFrame) -> Shape,
    /// OpenGL's vertex and fragment shaders for a particle's square.
    pub shaders: [&'static str; 2],
    /// Its own changes to how a frame places and colours particles.
    pub adjust: fn(&mut Projection),
    /// Whether to sort vertices that stand still. They must then be drawn with no `lead`.
    pub sorts: bool,
}

impl Kind {
    pub fn drawer(&'static self, input: Input) -> Box<dyn Drawer> {
        match input {
            Input::Raster => Box::new(by_kernel::ByKernel::new(self)),
            Input::VertexBuffers => Box::new(by_opengl::ByOpenGl::new(self)),
            // The splat renderer can only add light.
            _ => (glow::STYLE.drawer)(input),
        }
    }

    fn view(&self, frame: &LayerFrame) -> View {
        let mut view = frame.view.clone();
        (self.adjust)(&mut view.projection);
        view
    }
}

pub fn input(layer: &Layer, renderer: Renderer, is_gpu: bool) -> Input {
    let most = MOST_BY_OPENGL[usize::from(!is_gpu)];
    match renderer {
        Renderer::Auto if layer.count() > most => Input::Raster,
        Renderer::Raster => Input::Raster,
        _ => points::input_unless_splat(layer, renderer, is_gpu),
    }
}

/// The keys of `[look]` that all these styles read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub occlusion: f32,
}

impl StyleSettings for Settings {}

impl Describe for Settings {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let help = "How much the gaps and hollows among spheres or a scan's points are darkened";
        v.number(key("ambient_occlusion", "", help), &mut self.occlusion, 0.0..=4.0);
    }
}

/// A flat, unlit disc of this radius in metres, with all that the look says of any shape.
pub fn plain_shape(frame: &LayerFrame, radius: f32) -> Shape {
    let look = &frame.layer.look;
    Shape {
        radius,
        // More than any picture, and still small enough to square.
        most_pixels: 1e9,
        scale: 1.0,
        focal_pixels: frame.view.focal_pixels,
        brightness: look.brightness,
        occlusion: OCCLUSION * look.settings::<Settings>().occlusion,
        occlusion_reach: OCCLUSION_REACH * look.extent,
        has_sizes: look.binds_size().into(),
        largest_size: if look.binds_size() { look.size_factors.max_element() } else { 1.0 },
        ..Shape::default()
    }
}

/// Runs a shader that gives each pixel a colour and a depth, over the scene's opaque targets.
fn cover_with_depth(
    pass: Pass,
    frame: &LayerFrame,
    program: &Program,
    uniforms: &impl Uniforms,
) -> Result<()> {
    let (corners, triangle) =
        (EmptyVertexAttributes { len: 3 }, NoIndices(PrimitiveType::TrianglesList));
    let parameters = points::with_depth(pass.parameters(Blend::default()));
    Ok(frame.targets.opaque(pass.gl)?.draw(corners, triangle, program, uniforms, &parameters)?)
}
