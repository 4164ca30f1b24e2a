//! Glass in a scene that no style ray traces. `shaders/render/glass.frag` says how it is drawn.

use super::{Geometry, normal_matrix, placement, to_sun};
use crate::render::pass::{self, LazyProgram, Pass, glsl};
use crate::render::{LazyTexture, Targets};
use crate::scene::Scene;
use crate::scene::solid::{Shape, Solid};
use anyhow::Result;
use glium::draw_parameters::BackfaceCullingMode;
use glium::index::{NoIndices, PrimitiveType};
use glium::uniforms::MagnifySamplerFilter;
use glium::{Blend, BlendingFunction, Depth, DepthTest, DrawParameters, LinearBlendingFactor};
use glium::{Surface, uniform};

/// The thickness that a mesh's walls are taken to have, as a share of its least side.
const MESH_WALL: f32 = 0.04;

#[derive(Default)]
pub struct Glass {
    program: LazyProgram,
    behind: LazyTexture,
}

/// Whether it is one lump, which refracts, and not a wall, which hardly does.
fn is_thick(solid: &Solid) -> bool {
    !matches!(solid.shape, Shape::Mesh | Shape::Lathe)
}

impl Glass {
    pub(super) fn draw(
        &mut self,
        pass: Pass,
        targets: Targets,
        solids: &[(&Solid, &Geometry)],
        scene: &Scene,
    ) -> Result<()> {
        let refracts = solids.iter().any(|(solid, _)| is_thick(solid));
        let (width, height) = targets.color.dimensions();
        let behind = self.behind.sized(pass.gl, if refracts { (width, height) } else { (1, 1) })?;
        pass.onto(targets.color)?.fill(&pass.onto(behind)?, MagnifySamplerFilter::Nearest);
        let shaders =
            (glsl!("render/solid.vert"), None, glsl!("render/studio.glsl", "render/glass.frag"));
        let (program, mut target) =
            (self.program.get(pass.gl, shaders, &[])?, targets.opaque(pass.gl)?);
        let clip_from_world = scene.camera.clip_from_world(width as f32 / height as f32);

        for (part, blend) in (0_i32..).zip([Blend::default(), multiply(), pass::add()]) {
            let parameters = DrawParameters {
                depth: Depth { test: DepthTest::IfLess, ..Depth::default() },
                backface_culling: match part {
                    0 => BackfaceCullingMode::CullClockwise,
                    _ => BackfaceCullingMode::CullingDisabled,
                },
                ..pass.parameters(blend)
            };
            for (solid, geometry) in solids.iter().filter(|(solid, _)| part > 0 || is_thick(solid))
            {
                let least_side = 2.0 * (geometry.bounds.1 * solid.stretch()).min_element();
                let uniforms = uniform! {
                    part: part,
                    clip_from_world: clip_from_world.to_cols_array_2d(),
                    world_from_shape: placement(solid).to_cols_array_2d(),
                    normal_matrix: normal_matrix(solid).to_cols_array_2d(),
                    eye: scene.camera.viewpoint().to_array(),
                    to_sun: to_sun().to_array(),
                    daylight: scene.look.lighting.sun,
                    absorption: solid.absorption().to_array(),
                    thickness: match solid.shape {
                        Shape::Lathe => solid.thickness,
                        Shape::Mesh => MESH_WALL * least_side,
                        _ => least_side,
                    },
                    behind: pass::smooth(behind.sampled()),
                };
                let triangles = NoIndices(PrimitiveType::TrianglesList);
                target.draw(&geometry.corners, triangles, program, &uniforms, &parameters)?;
            }
        }
        Ok(())
    }
}

/// Multiplies the colour that is there, and adds to its coverage.
fn multiply() -> Blend {
    let (source, destination) = (LinearBlendingFactor::Zero, LinearBlendingFactor::SourceColor);
    let function = BlendingFunction::Addition { source, destination };
    Blend { color: function, ..pass::over() }
}
