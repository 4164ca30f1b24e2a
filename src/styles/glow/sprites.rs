//! The `points` renderer: OpenGL draws each vertex as a sprite, or in a crowd as one pixel.

use super::batches::Batches;
use super::image::LightImage;
use super::trails::{Spot, Trails};
use crate::render::pass::{self, LazyProgram, Pass, glsl};
use crate::render::{LazyTexture, Palette, is_software};
use crate::styles::points::{self, ParticleUniforms, Primitive};
use crate::styles::{Drawer, GlVertices, LayerFrame, Stage};
use anyhow::Result;
use glium::{Surface, uniform};
use ocl_share::Share;

/// In pixels. A software renderer draws a sprite that is smaller than this as one triangle.
const SMALL_DEVIATION: f32 = 2.0;

type Shaders = (&'static str, Option<&'static str>, &'static str);

const SPRITES: Shaders = (
    glsl!("render/camera.glsl", "styles/particle.glsl", "styles/glow/sprite.vert"),
    Some(glsl!("render/camera.glsl", "styles/glow/stretch.glsl", "styles/glow/sprite.geom")),
    glsl!("render/camera.glsl", "styles/glow/occlusion.glsl", "styles/glow/sprite.frag"),
);
const QUAD_SPRITES: Shaders = (
    glsl!(
        "render/camera.glsl",
        "styles/particle.glsl",
        "styles/glow/stretch.glsl",
        "styles/glow/sprite.vert"
    ),
    None,
    SPRITES.2,
);
const DOTS: Shaders = (
    glsl!("render/camera.glsl", "styles/particle.glsl", "styles/glow/dot.vert"),
    None,
    glsl!("render/camera.glsl", "styles/glow/occlusion.glsl", "styles/glow/dot.frag"),
);

#[derive(Default)]
pub struct Sprites {
    program: LazyProgram,
    palette: Palette,
    /// The layer's own light, where it waits to be graded.
    light: LazyTexture,
    image: LightImage,
    trails: Trails,
    batches: Batches,
}

impl Drawer for Sprites {
    fn names(&self) -> (&'static str, &'static str) {
        ("points", "particles")
    }

    fn stage(&self) -> Stage {
        Stage::Additive
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        _: Option<&Share>,
    ) -> Result<()> {
        let LayerFrame { layer, view, targets, .. } = frame;
        let gl = pass.gl;
        let (shaders, primitive) = match (view.sprite, Primitive::for_geometry_shader(gl)) {
            (None, _) => (DOTS, Primitive::Point),
            (Some(_), Primitive::Point) => (SPRITES, Primitive::Point),
            (Some(_), _) => (QUAD_SPRITES, Primitive::Quad),
        };
        let is_batched = is_software(gl) && view.sprite.is_some() && primitive == Primitive::Point;
        let macros = [
            ("SIZED", layer.look.binds_size()),
            ("OCCLUDED", view.is_occluded),
            ("QUADS", primitive == Primitive::Quad),
            ("TRIANGLES", is_batched && view.sprite.is_some_and(|it| it < SMALL_DEVIATION)),
        ];
        let program = self.program.get(gl, shaders, &macros)?;
        let palette = self.palette.get(gl, view.palette)?;
        let own = uniform! {
            streak: view.projection.streak,
            exposure: view.exposure,
            final_size: layer.look.final_size,
            target_depth: frame.scene.camera.distance,
            deviation: view.sprite.unwrap_or(0.0),
            // Without occlusion the shader reads none, and any texture will do.
            occlusion: pass::exact(targets.occlusion.unwrap_or(palette).sampled()),
        };
        let (uniforms, parameters) =
            (ParticleUniforms::new(view, palette, own), pass.parameters(pass::add()));
        let light = LightImage::is_graded(frame).then(|| self.light.sized(gl, view.size()));
        let light = light.transpose()?;
        let mut canvas = pass.onto(light.unwrap_or(targets.color))?;
        if light.is_some() {
            canvas.clear_color(0.0, 0.0, 0.0, 0.0);
        }
        let spot = Spot { exposure: view.exposure, deviation: view.sprite.unwrap_or(0.0) };
        if !self.trails.draw(pass, frame, &mut canvas, (&buffers, palette), spot)? {
            if is_batched {
                self.batches.draw((gl, &mut canvas), buffers, program, &uniforms, &parameters)?;
            } else {
                points::draw(&mut canvas, (buffers, primitive), program, &uniforms, &parameters)?;
            }
        }
        light.map_or(Ok(()), |light| self.image.draw(pass, frame, light, None))
    }
}
