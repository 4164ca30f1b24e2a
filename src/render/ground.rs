//! A grid on the ground and the edges of a tank, to judge height and distance by.

use super::full_screen::{Blending, FullScreenPass};
use super::pass::{self, LazyProgram, Pass, glsl};
use crate::scene::{Scene, palette};
use anyhow::Result;
use glam::{DMat3, DVec2, DVec3, DVec4, Mat4, Vec2, Vec3, Vec4Swizzles};
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::Texture2d;
use glium::vertex::EmptyVertexAttributes;
use glium::{Surface, uniform};

pub struct Ground {
    grid: FullScreenPass,
    tank: LazyProgram,
}

impl Ground {
    pub fn new() -> Self {
        Self {
            grid: FullScreenPass::new(glsl!("render/ground.glsl")),
            tank: LazyProgram::default(),
        }
    }

    /// It is drawn before the particles, and hides none of them.
    pub fn draw(
        &mut self,
        pass: Pass,
        target: &Texture2d,
        scene: &Scene,
        blending: Blending,
    ) -> Result<()> {
        let (look, size) = (&scene.look, Vec2::new(target.width() as f32, target.height() as f32));
        let widest = &scene.widest().look;
        let pool = match &widest.over_life.color[..] {
            stops @ [_, ..] if widest.color_by.is("age") => palette::blend(stops, 0.6),
            _ => palette::table(widest.palette)[palette::LEN * 2 / 5],
        };
        let clip_from_world = scene.camera.clip_from_world(size.x / size.y);
        let (ground_from_picture, depth_from_ground) =
            unproject(clip_from_world, widest.extent, look.ground_level);
        let line_color = (Vec3::new(0.016, 0.022, 0.045) * look.ground).to_array();
        let uniforms = uniform! {
            ground_from_picture: ground_from_picture.as_mat3().to_cols_array_2d(),
            depth_from_ground: depth_from_ground.as_vec3().to_array(),
            pixel: size.recip().to_array(),
            line_color: line_color,
            pool_color: (pool * 0.05 * look.ground).to_array(),
        };
        self.grid.run(pass, target, &uniforms, blending)?;

        for [low, high] in scene.layers.iter().filter_map(|layer| layer.model.settings().tank()) {
            let shaders = (glsl!("render/tank.vert"), None, glsl!("render/line.frag"));
            let uniforms = uniform! {
                clip_from_world: clip_from_world.to_cols_array_2d(),
                line_color: line_color,
                low: low.to_array(),
                high: high.to_array(),
            };
            let (ends, edges) =
                (EmptyVertexAttributes { len: 24 }, NoIndices(PrimitiveType::LinesList));
            let (program, parameters) =
                (self.tank.get(pass.gl, shaders, &[])?, pass.parameters(pass::add()));
            pass.onto(target)?.draw(ends, edges, program, &uniforms, &parameters)?;
        }
        Ok(())
    }
}

/// `ground_from_picture` and `depth_from_ground` of `shaders/render/ground.glsl`. A ground that is
/// seen edge on covers no pixel.
fn unproject(clip_from_world: Mat4, reach: f32, height: f32) -> (DMat3, DVec3) {
    let (reach, origin) = (f64::from(reach), DVec4::new(0.0, 0.0, height.into(), 1.0));
    let [x, y, w] =
        [DVec4::X * reach, DVec4::Y * reach, origin].map(|it| clip_from_world.as_dmat4() * it);
    let clip_from_ground = DMat3::from_cols(x.xyw(), y.xyw(), w.xyw());
    let clip_from_picture =
        DMat3::from_scale_angle_translation(DVec2::splat(2.0), 0.0, DVec2::NEG_ONE);
    let ground_from_clip = clip_from_ground.try_inverse().unwrap_or(DMat3::ZERO);
    (ground_from_clip * clip_from_picture, DVec3::new(x.z, y.z, w.z))
}
