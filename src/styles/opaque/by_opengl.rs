//! The `points` renderer: OpenGL draws a square for each vertex.

use super::Kind;
use super::params::Shape;
use crate::render::camera::CameraUniforms;
use crate::render::pass::{LazyProgram, Pass, exact, glsl};
use crate::render::{LazyTexture, Palette, Targets};
use crate::styles::points::{self, ParticleUniforms, Primitive};
use crate::styles::{Drawer, GlVertices, LayerFrame, Stage};
use anyhow::{Context, Result};
use glium::texture::{DepthFormat, DepthTexture2d, MipmapsOption};
use glium::uniforms::{AsUniformValue, Uniforms, UniformsStorage};
use glium::{Blend, Surface, uniform};
use ocl_share::{Gl, Share};

pub struct ByOpenGl {
    kind: &'static Kind,
    squares: LazyProgram,
    palette: Palette,
    /// The layer by itself, where its depth shades it.
    color: LazyTexture,
    depth: Option<DepthTexture2d>,
    relief: LazyProgram,
}

/// Those of `shaders/styles/opaque/radius.glsl`.
fn radius_uniforms(shape: &Shape) -> UniformsStorage<'static, impl AsUniformValue, impl Uniforms> {
    uniform! {
        usual_radius: shape.radius,
        pixel_limits: [shape.least_pixels, shape.most_pixels],
        scale: shape.scale,
    }
}

fn depth_texture(gl: &Gl, (width, height): (u32, u32)) -> Result<DepthTexture2d> {
    DepthTexture2d::empty_with_format(gl, DepthFormat::I24, MipmapsOption::NoMipmap, width, height)
        .context("OpenGL cannot make a depth buffer; try a smaller --size")
}

impl ByOpenGl {
    pub fn new(kind: &'static Kind) -> Self {
        let (squares, palette, color, depth, relief) = Default::default();
        Self { kind, squares, palette, color, depth, relief }
    }
}

impl Drawer for ByOpenGl {
    fn names(&self) -> (&'static str, &'static str) {
        ("points", "particles")
    }

    fn stage(&self) -> Stage {
        Stage::Opaque
    }

    fn draws_balls(&self, frame: &LayerFrame) -> bool {
        (self.kind.shape)(frame).is_ball != 0
    }

    fn radius_in_pixels(&self, frame: &LayerFrame, depth: f32) -> f32 {
        (self.kind.shape)(frame).radius_in_pixels(depth)
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        _: Option<&Share>,
    ) -> Result<()> {
        let (gl, view, shape) = (pass.gl, self.kind.view(frame), (self.kind.shape)(frame));
        let own = radius_uniforms(&shape)
            .add("brightness", shape.brightness)
            .add("to_sun", shape.to_sun.truncate().to_array())
            .add("halfway", shape.halfway.truncate().to_array())
            .add("to_sky", shape.to_sky.truncate().to_array());
        let palette = self.palette.get(gl, points::opaque_palette(frame))?;
        let uniforms = ParticleUniforms::new(&view, palette, own);
        let pixels = 2.0 * shape.radius_in_pixels(view.camera.distance) * shape.largest_size;
        let primitive = Primitive::for_squares(gl, pixels);
        let macros = [("SIZED", shape.has_sizes != 0), ("QUADS", primitive == Primitive::Quad)];
        let [vertex, fragment] = self.kind.shaders;
        let program = self.squares.get(gl, (vertex, None, fragment), &macros)?;
        let (parameters, squares) =
            (points::with_depth(pass.parameters(Blend::default())), (buffers, primitive));

        let macros = [("OCCLUSION", shape.occlusion > 0.0), ("EYE_DOME", shape.eye_dome > 0.0)];
        if macros.iter().all(|(_, is_on)| !is_on) {
            let mut target = frame.targets.opaque(gl)?;
            return points::draw(&mut target, squares, program, &uniforms, &parameters);
        }
        let kept = self.depth.take().filter(|it| it.dimensions() == view.size());
        let depth = &*self.depth.insert(kept.map_or_else(|| depth_texture(gl, view.size()), Ok)?);
        let color = self.color.sized(gl, view.size())?;
        let mut target = Targets { color, depth: Some(depth), ..frame.targets }.opaque(gl)?;
        target.clear_depth(1.0);
        points::draw(&mut target, squares, program, &uniforms, &parameters)?;

        let own = radius_uniforms(&shape)
            .add("colors", exact(color.sampled()))
            .add("depths", exact(depth.sampled()))
            .add("occlusion", shape.occlusion)
            .add("occlusion_reach", shape.occlusion_reach)
            .add("eye_dome", shape.eye_dome);
        let source =
            glsl!("render/camera.glsl", "styles/opaque/radius.glsl", "styles/opaque/relief.frag");
        let uniforms = CameraUniforms::new(&view.camera, view.size(), own);
        super::cover_with_depth(pass, frame, self.relief.screen(gl, source, &macros)?, &uniforms)
    }
}
