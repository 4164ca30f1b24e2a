//! A grid on the ground and the edges of a tank, to judge height and distance by.

use super::pass::{self, Pass, glsl};

use crate::scene::{Scene, palette};
use anyhow::Result;
use glam::Vec3;
use glium::index::{NoIndices, PrimitiveType};
use glium::vertex::EmptyVertexAttributes;
use glium::{Program, Surface, uniform};
use ocl_share::Gl;

pub struct Ground {
    grid: Program,
    tank: Program,
}

impl Ground {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            grid: pass::program(
                gl,
                glsl!("render/ground.vert"),
                None,
                glsl!("render/ground.frag"),
            )?,
            tank: pass::program(gl, glsl!("render/tank.vert"), None, glsl!("render/line.frag"))?,
        })
    }

    /// It is drawn before the particles, and hides none of them.
    pub fn draw(
        &self,
        pass: Pass,
        target: &mut impl Surface,
        scene: &Scene,
        size: (u32, u32),
    ) -> Result<()> {
        let look = &scene.look;
        if look.ground == 0.0 {
            return Ok(());
        }
        let widest = &scene.widest().look;
        let pool = match &widest.over_life.color[..] {
            stops @ [_, ..] if widest.color_by.is("age") => palette::blend(stops, 0.6),
            _ => palette::table(widest.palette)[palette::LEN * 2 / 5],
        };
        let uniforms = uniform! {
            clip_from_world: scene.camera.clip_from_world(size.0 as f32 / size.1 as f32).to_cols_array_2d(),
            reach: widest.extent,
            height: look.ground_level,
            line_color: (Vec3::new(0.016, 0.022, 0.045) * look.ground).to_array(),
            pool_color: (pool * 0.05 * look.ground).to_array(),
        };
        let (corners, strip) =
            (EmptyVertexAttributes { len: 4 }, NoIndices(PrimitiveType::TriangleStrip));
        let parameters = pass.parameters(pass::add());
        target.draw(corners, strip, &self.grid, &uniforms, &parameters)?;
        for [low, high] in scene.layers.iter().filter_map(|layer| layer.model.settings().tank()) {
            let uniforms = uniforms.add("low", low.to_array()).add("high", high.to_array());
            let (ends, edges) =
                (EmptyVertexAttributes { len: 24 }, NoIndices(PrimitiveType::LinesList));
            target.draw(ends, edges, &self.tank, &uniforms, &parameters)?;
        }
        Ok(())
    }
}
