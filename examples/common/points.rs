//! Draws particles as glowing points.

use anyhow::Result;
use glium::index::{NoIndices, PrimitiveType};
use glium::vertex::VerticesSource;
use glium::{BlendingFunction, LinearBlendingFactor::One, Surface};
use ocl_share::{Gl, glium};

/// One particle, laid out exactly as the kernels declare it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Particle {
    /// x, y and z in metres, with z up. The fourth number is the age, from 0 to 1.
    pub position: [f32; 4],
    /// In metres per second. The fourth number is padding.
    pub velocity: [f32; 4],
}
glium::implement_vertex!(Particle, position, velocity);

pub struct Points(glium::Program);

impl Points {
    pub fn new(gl: &Gl) -> Result<Self> {
        let (vertex, fragment) = (include_str!("points.vert"), include_str!("points.frag"));
        Ok(Self(glium::Program::from_source(gl, vertex, fragment, None)?))
    }

    pub fn draw<'a>(
        &self,
        target: &mut impl Surface,
        particles: impl Into<VerticesSource<'a>>,
    ) -> Result<()> {
        let (width, height) = target.get_dimensions();
        let uniforms = glium::uniform! { aspect: width as f32 / height as f32 };
        // Light adds up, so the order of the points does not matter.
        let color = BlendingFunction::Addition { source: One, destination: One };
        let blend = glium::Blend { color, ..Default::default() };
        let parameters =
            glium::DrawParameters { blend, point_size: Some(2.0), ..Default::default() };
        let points = NoIndices(PrimitiveType::Points);
        Ok(target.draw(particles, points, &self.0, &uniforms, &parameters)?)
    }
}
