//! The scene's solids, lit by the sky, the sun and a lamp. The sun casts shadows.

mod glass;
mod shapes;

pub use shapes::Triangles;

use super::pass::{self, Pass, glsl};
use crate::render::Targets;
use crate::scene::lighting::Lighting;
use crate::scene::schema::Choice;
use crate::scene::solid::{Material, Shape, Solid};
use crate::scene::{Camera, Scene};
use anyhow::{Context, Result};
use glam::{Mat3, Mat4, Vec3};
use glium::draw_parameters::BackfaceCullingMode;
use glium::framebuffer::SimpleFrameBuffer;
use glium::index::{NoIndices, PrimitiveType};
use glium::texture::{DepthFormat, DepthTexture2d, MipmapsOption};
use glium::uniforms::DepthTextureComparison;
use glium::{Blend, Depth, DepthTest, DrawParameters};
use glium::{Program, Surface, VertexBuffer, uniform};
use ocl_share::Gl;
use shapes::Corner;
use std::sync::Arc;

/// The direction towards the sun, for solids and spheres alike.
pub fn to_sun() -> Vec3 {
    Vec3::new(-0.25, -0.55, 0.8).normalize()
}

/// Texels along a side of the shadow map.
const SHADOW_SIDE: u32 = 1024;
/// A plane's radius, as a multiple of the camera's distance from its target.
const PLANE_REACH: f32 = 2.0;

/// A solid, with its triangles if it is a mesh.
pub type Item<'a> = (&'a Solid, Option<&'a Arc<Triangles>>);

struct Geometry {
    corners: VertexBuffer<Corner>,
    bounds: (Vec3, Vec3),
}

impl Geometry {
    fn new(gl: &Gl, triangles: &Triangles) -> Result<Self> {
        let corners = VertexBuffer::immutable(gl, &triangles.0);
        let corners = corners.context("OpenGL has no room for a mesh; simplify it")?;
        Ok(Self { corners, bounds: triangles.bounds() })
    }
}

pub struct Solids {
    lit: Program,
    depth_only: Program,
    glass: glass::Glass,
    /// In the order of [`Shape::ALL`].
    shapes: Vec<Geometry>,
    meshes: Vec<(Arc<Triangles>, Geometry)>,
    /// Each with a solid that has its form.
    lathes: Vec<(Solid, Geometry)>,
    shadows: DepthTexture2d,
    /// What the shadow map shows, so that it is only drawn when a solid has changed.
    casters: Option<Vec<Solid>>,
    sun_from_world: Mat4,
}

impl Solids {
    pub fn new(gl: &Gl) -> Result<Self> {
        let shapes = Shape::ALL.iter().map(|&shape| Geometry::new(gl, &Triangles::of_shape(shape)));
        let (format, mipmaps) = (DepthFormat::I24, MipmapsOption::NoMipmap);
        Ok(Self {
            lit: pass::program(
                gl,
                glsl!("render/solid.vert"),
                None,
                glsl!("render/studio.glsl", "render/solid.frag"),
            )?,
            depth_only: pass::program(
                gl,
                glsl!("render/solid.vert"),
                None,
                glsl!("render/shadow.frag"),
            )?,
            glass: Default::default(),
            shapes: shapes.collect::<Result<_>>()?,
            meshes: Vec::new(),
            lathes: Vec::new(),
            shadows: DepthTexture2d::empty_with_format(
                gl,
                format,
                mipmaps,
                SHADOW_SIDE,
                SHADOW_SIDE,
            )?,
            casters: None,
            sun_from_world: Mat4::IDENTITY,
        })
    }

    /// Draws all but glass into a target that has depth, before anything else that has.
    pub fn draw(
        &mut self,
        pass: Pass,
        target: &mut impl Surface,
        items: &[Item],
        camera: &Camera,
        lighting: &Lighting,
    ) -> Result<()> {
        self.upload_meshes(pass.gl, items)?;
        self.upload_lathes(pass.gl, items)?;
        let (planes, bodies): (Vec<Item>, Vec<Item>) = items
            .iter()
            .filter(|(solid, _)| solid.material != Material::Glass)
            .partition(|(solid, _)| solid.shape == Shape::Plane);
        self.draw_shadows(pass, &bodies)?;

        let (width, height) = target.get_dimensions();
        let clip_from_world = camera.clip_from_world(width as f32 / height as f32);
        let shadows = pass::smooth(self.shadows.sampled())
            .depth_texture_comparison(Some(DepthTextureComparison::LessOrEqual));
        // Planes come last, since their faded edges blend with what is behind them.
        for &item @ (solid, _) in bodies.iter().chain(&planes) {
            let is_plane = solid.shape == Shape::Plane;
            let placement =
                if is_plane { plane_placement(solid, camera) } else { placement(solid) };
            let uniforms = uniform! {
                clip_from_world: clip_from_world.to_cols_array_2d(),
                world_from_shape: placement.to_cols_array_2d(),
                normal_matrix: normal_matrix(solid).to_cols_array_2d(),
                fades: is_plane,
                is_metal: solid.material == Material::Metal,
                albedo: solid.color.to_array(),
                eye: camera.viewpoint().to_array(),
                to_sun: to_sun().to_array(),
                daylight: lighting.sun,
                lamp: lighting.lamp.to_array(),
                lamp_position: lighting.lamp_position.to_array(),
                sun_from_world: self.sun_from_world.to_cols_array_2d(),
                shadows: shadows,
            };
            let parameters = DrawParameters {
                backface_culling: BackfaceCullingMode::CullClockwise,
                ..with_depth(pass, if is_plane { pass::over() } else { Blend::default() })
            };
            let corners = &self.geometry(item).corners;
            target.draw(
                corners,
                NoIndices(PrimitiveType::TrianglesList),
                &self.lit,
                &uniforms,
                &parameters,
            )?;
        }
        Ok(())
    }

    /// Draws the glass over all that is opaque, after [`Solids::draw`] of the same items.
    pub fn draw_glass(
        &mut self,
        pass: Pass,
        targets: Targets,
        items: &[Item],
        scene: &Scene,
    ) -> Result<()> {
        let mut glass = std::mem::take(&mut self.glass);
        let clear = items.iter().filter(|(solid, _)| solid.material == Material::Glass);
        let solids: Vec<_> = clear.map(|&item| (item.0, self.geometry(item))).collect();
        let result = glass.draw(pass, targets, &solids, scene);
        self.glass = glass;
        result
    }

    fn upload_meshes(&mut self, gl: &Gl, items: &[Item]) -> Result<()> {
        let wanted = || items.iter().filter_map(|(_, triangles)| *triangles);
        self.meshes.retain(|(kept, _)| wanted().any(|it| Arc::ptr_eq(it, kept)));
        for triangles in wanted() {
            if !self.meshes.iter().any(|(kept, _)| Arc::ptr_eq(kept, triangles)) {
                self.meshes.push((triangles.clone(), Geometry::new(gl, triangles)?));
                self.casters = None;
            }
        }
        Ok(())
    }

    fn upload_lathes(&mut self, gl: &Gl, items: &[Item]) -> Result<()> {
        self.lathes.retain(|(kept, _)| items.iter().any(|(solid, _)| is_same_lathe(solid, kept)));
        for &(solid, _) in items.iter().filter(|(solid, _)| solid.shape == Shape::Lathe) {
            if !self.lathes.iter().any(|(kept, _)| is_same_lathe(solid, kept)) {
                let triangles = Triangles::of_lathe(&solid.profile, solid.thickness);
                self.lathes.push((solid.clone(), Geometry::new(gl, &triangles)?));
            }
        }
        Ok(())
    }

    fn geometry(&self, (solid, triangles): Item) -> &Geometry {
        if let Some((_, geometry)) = self.lathes.iter().find(|(kept, _)| is_same_lathe(solid, kept))
        {
            return geometry;
        }
        let mesh =
            self.meshes.iter().find(|(kept, _)| triangles.is_some_and(|it| Arc::ptr_eq(it, kept)));
        mesh.map_or(&self.shapes[solid.shape as usize], |(_, geometry)| geometry)
    }

    /// Draws the depth of the bodies as the sun sees them.
    fn draw_shadows(&mut self, pass: Pass, bodies: &[Item]) -> Result<()> {
        let solids = || bodies.iter().map(|(solid, _)| *solid);
        if self.casters.as_ref().is_some_and(|casters| casters.iter().eq(solids())) {
            return Ok(());
        }
        let (across, up) = to_sun().any_orthonormal_pair();
        let view = Mat4::from_mat3(Mat3::from_cols(across, up, -to_sun()).transpose());
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        for &item in bodies {
            let ((centre, half), seen) = (self.geometry(item).bounds, view * placement(item.0));
            let (centre, half) =
                (seen.transform_point3(centre), Mat3::from_mat4(seen).abs() * half);
            (low, high) = (low.min(centre - half), high.max(centre + half));
        }
        if !bodies.is_empty() {
            // A cube, with a margin in which the blurred edges of shadows end.
            let scale = Vec3::splat(1.9 / (high - low).max_element());
            self.sun_from_world =
                Mat4::from_scale(scale) * Mat4::from_translation(-0.5 * (low + high)) * view;
        }
        let mut map = SimpleFrameBuffer::depth_only(pass.gl, &self.shadows)?;
        map.clear_depth(1.0);
        for &item in bodies {
            let uniforms = uniform! {
                clip_from_world: self.sun_from_world.to_cols_array_2d(),
                world_from_shape: placement(item.0).to_cols_array_2d(),
            };
            let (corners, parameters) =
                (&self.geometry(item).corners, with_depth(pass, Blend::default()));
            map.draw(
                corners,
                NoIndices(PrimitiveType::TrianglesList),
                &self.depth_only,
                &uniforms,
                &parameters,
            )?;
        }
        self.casters = Some(solids().cloned().collect());
        Ok(())
    }
}

fn is_same_lathe(a: &Solid, b: &Solid) -> bool {
    (a.shape, &a.profile, a.thickness) == (b.shape, &b.profile, b.thickness)
}

fn placement(solid: &Solid) -> Mat4 {
    let axes = solid.orientation() * Mat3::from_diagonal(solid.stretch());
    Mat4::from_translation(solid.position) * Mat4::from_mat3(axes)
}

/// Normals are stretched by the inverse of a shape's stretch, up to a factor.
fn normal_matrix(solid: &Solid) -> Mat3 {
    let stretch = if solid.shape == Shape::Plane { Vec3::ONE } else { solid.stretch() };
    solid.orientation() * Mat3::from_diagonal(stretch.min_element() / stretch)
}

/// A plane has no end, so it is drawn as a disc around the point nearest to the camera's target.
fn plane_placement(plane: &Solid, camera: &Camera) -> Mat4 {
    let axes = plane.orientation();
    let height = (camera.target - plane.position).dot(axes.z_axis);
    let radius = PLANE_REACH * (camera.distance + height.abs());
    Mat4::from_translation(camera.target - axes.z_axis * height) * Mat4::from_mat3(axes * radius)
}

fn with_depth(pass: Pass<'_>, blend: Blend) -> DrawParameters<'_> {
    let depth = Depth { test: DepthTest::IfLess, write: true, ..Depth::default() };
    DrawParameters { depth, ..pass.parameters(blend) }
}
