//! Lit, opaque balls.

use super::points::{self, ParticleUniforms, Primitive};
use super::{Drawer, GlVertices, Input, LayerFrame, Stage, Style, glow};
use crate::bench::Case;
use crate::render::Palette;
use crate::render::pass::{LazyProgram, Pass, glsl};
use crate::scene::Layer;
use anyhow::Result;
use glam::{Mat3, Vec3};
use glium::{Blend, uniform};
use ocl_share::Share;

pub const STYLE: Style = Style {
    name: "spheres",
    settings: || Box::new(()),
    input: points::input_unless_splat,
    // The splat renderer can only add light.
    drawer: |input| match input {
        Input::VertexBuffers => Box::<Spheres>::default(),
        _ => (glow::STYLE.drawer)(input),
    },
};

pub const BENCHMARKS: &[Case] = &[];

fn radius(layer: &Layer) -> f32 {
    let unless_solid = || 0.2 * layer.look.extent / (layer.count() as f32).cbrt();
    layer.model.settings().radius(layer.count()).unwrap_or_else(unless_solid) * layer.look.size
}

#[derive(Default)]
struct Spheres {
    program: LazyProgram,
    palette: Palette,
}

impl Drawer for Spheres {
    fn names(&self) -> (&'static str, &'static str) {
        ("points", "particles")
    }

    fn stage(&self) -> Stage {
        Stage::Opaque
    }

    fn radius_in_pixels(&self, frame: &LayerFrame, depth: f32) -> f32 {
        radius(frame.layer) * frame.view.focal_pixels / depth
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        _: Option<&Share>,
    ) -> Result<()> {
        let LayerFrame { layer, view, .. } = frame;
        let [right, up, forward] = frame.scene.camera.axes();
        let as_seen = Mat3::from_cols(right, up, -forward).transpose();
        let to_sun = as_seen * crate::render::solids::to_sun();
        let own = uniform! {
            usual_radius: radius(layer),
            brightness: layer.look.brightness,
            to_sun: to_sun.to_array(),
            halfway: (to_sun + Vec3::Z).normalize_or_zero().to_array(),
            to_sky: (as_seen * Vec3::Z).to_array(),
        };
        let palette = points::opaque_palette(frame);
        let uniforms = ParticleUniforms::new(view, self.palette.get(pass.gl, palette)?, own);
        let shaders = (
            glsl!("render/camera.glsl", "styles/particle.glsl", "styles/spheres/sphere.vert"),
            None,
            glsl!("styles/spheres/sphere.frag", "render/camera.glsl"),
        );
        let pixels = 2.0 * radius(layer) * view.focal_pixels / frame.scene.camera.distance;
        let primitive = Primitive::for_squares(pass.gl, pixels);
        let macros = [("SIZED", layer.look.binds_size()), ("QUADS", primitive == Primitive::Quad)];
        let program = self.program.get(pass.gl, shaders, &macros)?;
        let parameters = points::with_depth(pass.parameters(Blend::default()));
        let mut target = frame.targets.opaque(pass.gl)?;
        points::draw(&mut target, (buffers, primitive), program, &uniforms, &parameters)
    }
}
