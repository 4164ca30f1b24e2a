//! What the engine needs of a style, and what it gives to one.

use super::Scenery;
use crate::gpu::vertices::Vertices;
use crate::jobs::{Boxed, Control, Worker};
use crate::machine::{Backend, Costs, Renderer};
use crate::particles::Vertex;
use crate::render::Targets;
use crate::render::pass::Pass;
use crate::scene::{Layer, Scene, StyleSettings};
use crate::splat;
use crate::view::View;
use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glium::VertexBuffer;
use ocl_share::Share;

/// An entry in the list of styles.
pub struct Style {
    /// Its `look.style`.
    pub name: &'static str,
    pub settings: fn() -> Box<dyn StyleSettings>,
    /// What it draws from, given the renderer that was asked for and whether the device is a GPU.
    pub input: fn(&Layer, Renderer, bool) -> Input,
    /// This is quick: a drawer makes what it needs when it first draws.
    pub drawer: fn(Input) -> Box<dyn Drawer>,
}

/// The form in which a style takes a layer's particles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The layer is not drawn.
    None,
    /// Vertex buffers that OpenGL draws.
    VertexBuffers,
    /// Vertices that only kernels read.
    Vertices,
    /// The same with their sizes, for a kernel to rasterise. The built-in engine, which has no
    /// kernels, gives [`Input::VertexBuffers`] instead.
    Raster,
    /// Light in a splat image. A stream adds its own as it steps, and needs no vertices.
    Splat,
}

/// When a layer is drawn. Each stage may be hidden by those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It writes depth.
    Opaque,
    /// It ray traces the solids and the ground along with itself, and shows what is opaque through
    /// itself. It writes the depth at which the view through it ends.
    Refractive,
    /// It covers what is behind it in part, and notes that in the occlusion texture.
    Volume,
    /// It adds light, less what the occlusion texture hides.
    Additive,
}

/// One layer in one frame.
pub struct LayerFrame<'a> {
    pub backend: &'a Backend,
    pub scene: &'a Scene,
    pub layer: &'a Layer,
    pub view: &'a View,
    /// The simulated time that the frame shows.
    pub time: f64,
    pub targets: Targets<'a>,
    /// Slow drawing reports to this, and stops when asked.
    pub control: &'a Control,
}

/// A factor on one particle's size.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Size {
    pub size_factor: f32,
}

glium::implement_vertex!(Size, size_factor);
glium::implement_vertex!(
    Vertex,
    position normalize(false),
    level normalize(false),
    velocity normalize(false),
    tint normalize(true)
);

/// The built-in engine's vertices, and their sizes if those are bound.
pub struct HostVertices {
    pub vertices: Vec<Vertex>,
    pub sizes: Vec<Size>,
}

/// The vertices of any input that OpenGL does not draw. There may be none.
#[derive(Clone, Copy)]
pub enum Buffers<'a> {
    Device(Vertices<'a>),
    Host(&'a Worker<HostVertices>),
}

/// One buffer of [`Input::VertexBuffers`].
#[derive(Clone)]
pub struct GlVertices<'a> {
    pub vertices: glium::vertex::VerticesSource<'a>,
    pub sizes: Option<glium::vertex::VerticesSource<'a>>,
}

impl<'a> GlVertices<'a> {
    pub fn of(vertices: &'a VertexBuffer<Vertex>, sizes: Option<&'a VertexBuffer<Size>>) -> Self {
        Self { vertices: vertices.into(), sizes: sizes.map(Into::into) }
    }
}

/// Draws one layer. Each frame calls `prepare`, steps the layer, and calls `rasterize` and `draw`.
pub trait Drawer {
    /// The renderer's name, and that of the shared object that carries the layer to OpenGL.
    fn names(&self) -> (&'static str, &'static str);

    fn stage(&self) -> Stage;

    /// How far a particle at this apparent depth reaches in the picture, for its label to stand clear.
    fn radius_in_pixels(&self, frame: &LayerFrame, depth: f32) -> f32 {
        2.0 * frame.view.sprite.unwrap_or(0.5) * (frame.scene.camera.distance / depth).min(4.0)
    }

    /// Whether a particle bulges towards the eye, so that its middle is nearer than its rim.
    fn draws_balls(&self, _frame: &LayerFrame) -> bool {
        false
    }

    /// Called before each frame of a drawer whose stage is [`Stage::Refractive`].
    fn set_scenery(&mut self, _scenery: Scenery) {}

    /// Gives the image for [`Input::Splat`].
    fn prepare<'a>(
        &'a mut self,
        _frame: &'a LayerFrame,
    ) -> Boxed<'a, Result<Option<splat::Target>>> {
        Box::pin(async { Ok(None) })
    }

    /// Runs the style's kernels. The costs leave out the time of those on a device.
    fn rasterize<'a>(
        &'a mut self,
        _frame: &'a LayerFrame,
        _vertices: Buffers<'a>,
    ) -> Boxed<'a, Result<Costs>> {
        Box::pin(async { Ok(Costs::default()) })
    }

    /// Draws with OpenGL. The built-in engine has no `share`.
    fn draw(
        &mut self,
        pass: Pass,
        frame: &LayerFrame,
        buffers: Vec<GlVertices>,
        share: Option<&Share>,
    ) -> Result<()>;
}
