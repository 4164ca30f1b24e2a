//! One frame of the surface: its kernels in order, and the hand-overs with OpenGL.

use super::field::{Field, Particles};
use super::grid::Grid;
use super::optics::Optics;
use super::picture::{Picture, World};
use super::settings::Surface;
use super::solids::DeviceSolids;
use crate::gpu::Gpu;
use crate::gpu::texels::Access;
use crate::jobs::{self, Boxed, offload};
use crate::machine::Costs;
use crate::machine::texture::{self, SharedTexture};
use crate::render::camera::CameraUniforms;
use crate::render::pass::{LazyProgram, Pass, exact, glsl, smooth};
use crate::styles::{Buffers, Drawer, GlVertices, LayerFrame, Scenery, Stage};
use crate::view::View;
use anyhow::{Context, Result, bail};
use glium::index::{NoIndices, PrimitiveType};
use glium::vertex::EmptyVertexAttributes;
use glium::{Blend, Depth, DepthTest, DrawParameters, Surface as _, uniform};
use ocl_share::{Flow, Format, Shape, Share};

const IMAGE: &str = "surface image";
/// The rays for a pixel at an edge, on a GPU.
const RAYS_ON_GPU: f32 = 4.0;
/// The most rays in a frame of the window, where there is no GPU.
const RAYS_IN_CPU_WINDOW: f32 = 130_000.0;

/// What depends on the picture's size.
struct Images {
    picture: Picture,
    image: SharedTexture,
    /// Brings what OpenGL has drawn to the kernels, in a scene that needs it.
    backdrop: Option<SharedTexture>,
}

#[derive(Default)]
pub struct SurfaceDrawer {
    scenery: Scenery,
    field: Option<Field>,
    solids: Option<DeviceSolids>,
    images: Option<Images>,
    pack_backdrop: LazyProgram,
    composite: LazyProgram,
}

/// The size of the picture that gets a ray for each pixel, and the extra rays at its edges.
fn ray_counts(frame: &LayerFrame) -> ((u32, u32), u32) {
    let rays = match frame.layer.look.settings::<Surface>().rays {
        0.0 if frame.backend.is_gpu() => RAYS_ON_GPU,
        0.0 if jobs::is_in_task() => (RAYS_IN_CPU_WINDOW / frame.view.pixels() as f32).min(1.0),
        0.0 => RAYS_ON_GPU,
        chosen => chosen,
    };
    let (width, height) = frame.view.size();
    let scaled = |side: u32| (side as f32 * rays.min(1.0).sqrt()).ceil().max(1.0) as u32;
    ((scaled(width), scaled(height)), (rays.round() as u32).saturating_sub(1))
}

impl Images {
    async fn new(
        gpu: &Gpu,
        frame: &LayerFrame<'_>,
        size: (u32, u32),
        has_backdrop: bool,
    ) -> Result<Self> {
        let (gpu, shape) = (gpu.clone(), Shape::D2(size.0, size.1));
        let staged = |name, format, flow| {
            SharedTexture::new(frame.backend, name, (shape, format), flow, Access::Staged)
        };
        Ok(Self {
            picture: offload(move || Picture::new(&gpu, size, has_backdrop)).await?,
            image: staged(IMAGE, Format::Rgba16F, Flow::ToGl).await?,
            backdrop: match has_backdrop {
                true => Some(staged("surface backdrop", Format::Rgba32F, Flow::ToCl).await?),
                false => None,
            },
        })
    }

    /// Copies the colour and depth so far to the picture's own memory, so that no long kernel runs
    /// while OpenCL holds the texture.
    async fn fetch_backdrop(
        &self,
        gpu: &Gpu,
        frame: &LayerFrame<'_>,
        program: &mut LazyProgram,
    ) -> Result<Costs> {
        let Some((shared, depth)) = self.backdrop.as_ref().zip(frame.targets.depth) else {
            return Ok(Costs::default());
        };
        let (backend, pass) = (frame.backend, Pass { gl: frame.backend.gl()?, query: None });
        {
            let share = backend.share().await?;
            let shader = glsl!("render/camera.glsl", "styles/surface/backdrop.frag");
            let own = uniform! { colors: exact(frame.targets.color.sampled()), depths: exact(depth.sampled()) };
            let uniforms = CameraUniforms::new(&frame.scene.camera, frame.view.size(), own);
            let mut target = pass.onto(share.texture_2d(shared.id())?)?;
            pass.cover(
                &mut target,
                program.screen(pass.gl, shader, &[])?,
                &uniforms,
                Blend::default(),
            )?;
        }
        let own = self.picture.backdrop.bytes();
        texture::holding(backend, &[shared], |guard| gpu.copy(guard.texels(shared.id())?, own))
            .await
    }
}

impl SurfaceDrawer {
    async fn trace(&mut self, frame: &LayerFrame<'_>, vertices: Buffers<'_>) -> Result<Costs> {
        let LayerFrame { backend, scene, layer, control, .. } = *frame;
        let (Some(gpu), Buffers::Device(vertices)) = (&backend.gpu, vertices) else {
            bail!(
                "the surface style needs OpenCL, and the built-in engine is running; install a \
                 driver such as PoCL (`sparkfield doctor` says how), or --set look.style=spheres"
            );
        };
        let grid = Grid::new(scene, layer, backend.is_gpu(), gpu.device().max_allocation);
        let field = match self.field.take().filter(|field| field.nodes == grid.nodes) {
            Some(field) => field,
            None => {
                let gpu = gpu.clone();
                offload(move || Field::new(&gpu, &grid)).await?
            }
        };
        let mut solids = match self.solids.take().filter(|it| it.suits(&self.scenery.solids)) {
            Some(solids) => solids,
            None => {
                let (gpu, solids) = (gpu.clone(), self.scenery.solids.clone());
                offload(move || DeviceSolids::new(&gpu, solids)).await?
            }
        };
        solids.place(gpu, &self.scenery.solids)?;
        let (field, solids) = (&*self.field.insert(field), &*self.solids.insert(solids));

        let (size, extra_rays) = ray_counts(frame);
        let has_backdrop = self.scenery.follows_layers || scene.look.sky > 0.0;
        let suits = |it: &Images| (it.picture.size, it.backdrop.is_some()) == (size, has_backdrop);
        let images = match self.images.take().filter(suits) {
            Some(images) => images,
            None => Images::new(gpu, frame, size, has_backdrop).await?,
        };
        let images = &*self.images.insert(images);
        let (picture, surface) = (&images.picture, layer.look.settings::<Surface>());
        let fetching = images.fetch_backdrop(gpu, frame, &mut self.pack_backdrop).await?;

        let between = frame.view.projection.lead / frame.view.projection.dt;
        let view = View::new(layer, &scene.camera, size, between);
        let optics = Optics::new(frame, &self.scenery, &view, &grid, solids, picture.sky_side);
        let optics = Optics { has_backdrop: has_backdrop.into(), ..optics };
        let foaminess = if layer.model.settings().makes_foam() { surface.foam } else { 0.0 };
        let particles = Particles { vertices, projection: view.projection, foaminess };
        let world = World { grid: &grid, optics: &optics, field, solids, particles: &particles };

        field.fill(&particles, &grid, solids, surface.smoothing)?;
        picture.cast_sunlight(world)?;
        picture.trace(world, 0)?;
        if extra_rays > 0 {
            backend.finish_in_task().await?;
            control.progress(1, 2)?;
            picture.trace(world, extra_rays)?;
        }
        picture.add_spray(world)?;
        // The hand-over gives OpenGL a turn, which must not break into a long kernel.
        backend.finish().await?;
        let image = &images.image;
        let resolve =
            |guard: &ocl_share::Guard| picture.resolve(&optics, guard.texels(image.id())?);
        Ok(fetching + texture::holding(backend, &[image], resolve).await?)
    }
}

impl Drawer for SurfaceDrawer {
    fn names(&self) -> (&'static str, &'static str) {
        ("surface", IMAGE)
    }

    fn stage(&self) -> Stage {
        Stage::Refractive
    }

    fn set_scenery(&mut self, scenery: Scenery) {
        self.scenery = scenery;
    }

    fn rasterize<'a>(
        &'a mut self,
        frame: &'a LayerFrame,
        vertices: Buffers<'a>,
    ) -> Boxed<'a, Result<Costs>> {
        Box::pin(self.trace(frame, vertices))
    }

    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        _: Vec<GlVertices>,
        share: Option<&Share>,
    ) -> Result<()> {
        let (images, share) = self.images.as_ref().zip(share).context("nothing has been traced")?;
        let (image, camera) = (share.texture_2d(images.image.id())?, &frame.scene.camera);
        let own = uniform! { picture: smooth(image.sampled()), target_distance: camera.distance };
        let shader = glsl!("render/camera.glsl", "styles/surface/picture.frag");
        // The kernels have already compared depths.
        let depth = Depth { test: DepthTest::Overwrite, write: true, ..Depth::default() };
        Ok(frame.targets.opaque(pass.gl)?.draw(
            EmptyVertexAttributes { len: 3 },
            NoIndices(PrimitiveType::TrianglesList),
            self.composite.screen(pass.gl, shader, &[])?,
            &CameraUniforms::new(camera, frame.view.size(), own),
            &DrawParameters { depth, ..pass.parameters(Blend::default()) },
        )?)
    }
}
