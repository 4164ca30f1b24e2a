//! Drawing a vertex buffer of particles: as sprites, single pixels or lit spheres.

use super::pass::{self, Pass, glsl};
use crate::particles::Vertex;
use crate::plan::view::View;
use crate::scene::Scene;
use anyhow::Result;
use glam::{Mat3, Vec3};
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::Texture2d;
use glium::vertex::VerticesSource;
use glium::{Blend, Depth, DepthTest, DrawParameters, Program, Surface, uniform};
use ocl_share::Gl;

glium::implement_vertex!(
    Vertex,
    position normalize(false),
    level normalize(false),
    velocity normalize(false),
    tint normalize(true)
);

/// The radius at which spheres are drawn, or `None` if the scene's particles glow.
pub fn sphere_radius(scene: &Scene) -> Option<f32> {
    let unless_solid = || 0.2 * scene.look.extent / (scene.count() as f32).cbrt();
    let radius = scene.model.settings().radius(scene.count()).unwrap_or_else(unless_solid);
    (scene.look.style == crate::scene::look::Style::Spheres).then_some(radius * scene.look.size)
}

pub struct Points {
    dots: Program,
    sprites: Program,
    spheres: Program,
}

impl Points {
    pub fn new(gl: &Gl) -> Result<Self> {
        let (sprite, stretch) = (
            glsl!("styles/particle.glsl", "styles/glow/sprite.vert"),
            glsl!("styles/glow/sprite.geom"),
        );
        Ok(Self {
            dots: pass::program(
                gl,
                glsl!("styles/particle.glsl", "styles/glow/dot.vert"),
                None,
                glsl!("styles/glow/dot.frag"),
            )?,
            sprites: pass::program(gl, sprite, Some(stretch), glsl!("styles/glow/sprite.frag"))?,
            spheres: pass::program(
                gl,
                glsl!("styles/particle.glsl", "styles/spheres/sphere.vert"),
                None,
                glsl!("styles/spheres/sphere.frag"),
            )?,
        })
    }

    /// Spheres need a target with depth.
    pub fn draw(
        &self,
        pass: Pass,
        target: &mut impl Surface,
        buffers: Vec<VerticesSource>,
        (scene, view): (&Scene, &View),
        palette: &Texture2d,
    ) -> Result<()> {
        let (lens, radius) = (&view.lens, sphere_radius(scene));
        let [right, up, forward] = scene.camera.axes();
        let as_seen = Mat3::from_cols(right, up, -forward).transpose();
        let to_sun = as_seen * Vec3::new(-0.25, -0.55, 0.8).normalize();
        let uniforms = uniform! {
            clip_from_world: view.clip_from_world.to_cols_array_2d(),
            lead: lens.lead,
            dt: lens.dt,
            fade: lens.fade,
            tone_terms: [lens.tone_base, lens.tone_per_level, lens.tone_per_speed],
            palette: pass::smooth(palette.sampled()),
            near: lens.near,
            streak: lens.streak,
            exposure: view.exposure,
            final_size: scene.look.final_size,
            half_screen: [0.5 * lens.width as f32, 0.5 * lens.height as f32],
            target_depth: scene.camera.distance,
            deviation: view.sprite.unwrap_or(0.0),
            radius: radius.unwrap_or(0.0),
            focal_pixels: view.focal_pixels,
            brightness: scene.look.brightness,
            to_sun: to_sun.to_array(),
            halfway: (to_sun + Vec3::Z).normalize_or_zero().to_array(),
            to_sky: (as_seen * Vec3::Z).to_array(),
        };
        let (program, parameters) = if radius.is_some() {
            let depth = Depth { test: DepthTest::IfLess, write: true, ..Depth::default() };
            (&self.spheres, DrawParameters { depth, ..pass.parameters(Blend::default()) })
        } else {
            (
                if view.sprite.is_some() { &self.sprites } else { &self.dots },
                pass.parameters(pass::add()),
            )
        };
        for vertices in buffers {
            target.draw(
                vertices,
                NoIndices(PrimitiveType::Points),
                program,
                &uniforms,
                &parameters,
            )?;
        }
        Ok(())
    }
}
