//! A grid on the ground and the edges of a tank, to judge height and distance by.

use super::pass::{self, Pass, glsl};
use crate::plan::view::View;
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
            tank: pass::program(
                gl,
                glsl!("render/tank.vert"),
                None,
                glsl!("styles/glow/dot.frag"),
            )?,
        })
    }

    /// It is drawn before the particles, and hides none of them.
    pub fn draw(
        &self,
        pass: Pass,
        target: &mut impl Surface,
        scene: &Scene,
        view: &View,
    ) -> Result<()> {
        let look = &scene.look;
        if look.ground == 0.0 {
            return Ok(());
        }
        let pool = palette::table(look.palette)[palette::LEN * 2 / 5];
        let uniforms = uniform! {
            clip_from_world: view.clip_from_world.to_cols_array_2d(),
            reach: look.extent,
            height: look.ground_level,
            line_color: (Vec3::new(0.016, 0.022, 0.045) * look.ground).to_array(),
            pool_color: (pool * 0.05 * look.ground).to_array(),
        };
        let (corners, strip) =
            (EmptyVertexAttributes { len: 4 }, NoIndices(PrimitiveType::TriangleStrip));
        let parameters = pass.parameters(pass::add());
        target.draw(corners, strip, &self.grid, &uniforms, &parameters)?;
        if let Some(tank) = scene.model.settings().tank() {
            let uniforms =
                uniforms.add("low", tank.low.to_array()).add("high", tank.high.to_array());
            let (ends, edges) =
                (EmptyVertexAttributes { len: 24 }, NoIndices(PrimitiveType::LinesList));
            target.draw(ends, edges, &self.tank, &uniforms, &parameters)?;
        }
        Ok(())
    }
}
