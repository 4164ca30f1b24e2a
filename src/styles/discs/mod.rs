//! Round markers that stay visible at any distance, as planets are drawn on a chart.

use super::points::{self, ParticleUniforms, Primitive};
use super::{Drawer, GlVertices, Input, LayerFrame, Stage, Style, glow};
use crate::bench::Case;
use crate::render::Palette;
use crate::render::pass::{self, LazyProgram, Pass, glsl};
use crate::scene::StyleSettings;
use crate::scene::schema::{Describe, Visitor, key};
use anyhow::Result;
use glium::uniform;
use ocl_share::Share;
use std::f32::consts::PI;

pub const STYLE: Style = Style {
    name: "discs",
    settings: || Box::<Settings>::default(),
    input: points::input_unless_splat,
    // The splat renderer can only add light.
    drawer: |input| match input {
        Input::VertexBuffers => Box::<Discs>::default(),
        _ => (glow::STYLE.drawer)(input),
    },
};

pub const BENCHMARKS: &[Case] = &[];

/// A disc's radius at a depth of `look.extent`, as a share of the picture's height.
const RADIUS: f32 = 0.004;
/// Elsewhere it follows the square root of its nearness, within these factors.
const PERSPECTIVE: [f32; 2] = [0.4, 2.0];
/// The mean over a disc of the shading in `disc.frag`.
const MEAN_SHADE: f32 = 0.78;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub shine: f32,
}

impl StyleSettings for Settings {}

impl Describe for Settings {
    fn describe(&mut self, v: &mut dyn Visitor) {
        let shine = "The extra light of discs at the top of `size_range`, such as a star's";
        v.number(key("disc_shine", "", shine), &mut self.shine, 0.0..=100.0);
    }
}

fn usual_radius(frame: &LayerFrame) -> f32 {
    RADIUS * frame.layer.look.size * frame.view.size().1 as f32
}

#[derive(Default)]
struct Discs {
    program: LazyProgram,
    palette: Palette,
    trails: glow::Trails,
}

impl Drawer for Discs {
    fn names(&self) -> (&'static str, &'static str) {
        ("points", "particles")
    }

    fn stage(&self) -> Stage {
        Stage::Opaque
    }

    fn radius_in_pixels(&self, frame: &LayerFrame, depth: f32) -> f32 {
        let [least, most] = PERSPECTIVE;
        usual_radius(frame) * (frame.layer.look.extent / depth).sqrt().clamp(least, most)
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        _: Option<&Share>,
    ) -> Result<()> {
        let (view, look) = (frame.view, &frame.layer.look);
        let own = uniform! {
            usual_radius: usual_radius(frame),
            extent: look.extent,
            perspective: PERSPECTIVE,
            brightness: look.brightness,
            shine: if look.binds_size() { look.settings::<Settings>().shine } else { 0.0 },
            size_factors: look.size_factors.to_array(),
        };
        let radius = self.radius_in_pixels(frame, frame.scene.camera.distance);
        let palette = self.palette.get(pass.gl, points::opaque_palette(frame))?;
        let exposure = MEAN_SHADE * PI * radius * radius * look.brightness;
        let (spot, mut canvas) =
            (glow::Spot { exposure, deviation: 0.5 * radius }, pass.onto(frame.targets.color)?);
        if self.trails.draw(pass, frame, &mut canvas, (&buffers, palette), spot)? {
            return Ok(());
        }
        let uniforms = ParticleUniforms::new(view, palette, own);
        let shaders = (
            glsl!("render/camera.glsl", "styles/particle.glsl", "styles/discs/disc.vert"),
            None,
            glsl!("styles/discs/disc.frag"),
        );
        let program = self.program.get(pass.gl, shaders, &[("SIZED", look.binds_size())])?;
        let parameters = points::with_depth(pass.parameters(pass::over()));
        let mut target = frame.targets.opaque(pass.gl)?;
        points::draw(&mut target, (buffers, Primitive::Quad), program, &uniforms, &parameters)
    }
}
