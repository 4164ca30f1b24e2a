//! A minimal egui painter for glium. It draws text and shapes, and does no clipping.

use anyhow::Result;
use egui::{ClippedPrimitive, ImageData, ViewportId, epaint::Primitive};
use glium::{BlendingFunction, LinearBlendingFactor, Surface, Texture2d, texture::RawImage2d};
use ocl_share::{Gl, glium};

use crate::common::window::Window;

const ATLAS_SIDE: u32 = 2048;

#[derive(Clone, Copy)]
struct Vertex {
    position: [f32; 2],
    texel: [f32; 2],
    tint: [u8; 4],
}
glium::implement_vertex!(Vertex, position, texel, tint);

pub struct Overlay {
    gl: Gl,
    input: egui_winit::State,
    program: glium::Program,
    /// The font's letters. egui fills the corner of size `atlas_used`, which grows as needed.
    atlas: Texture2d,
    atlas_used: [f32; 2],
    triangles: Vec<Vertex>,
}

impl Overlay {
    pub fn new(window: &Window) -> Result<Self> {
        let (gl, side) = (window.gl.clone(), Some(ATLAS_SIDE as usize));
        let (vertex, fragment) = (include_str!("overlay.vert"), include_str!("overlay.frag"));
        let (context, root) = (egui::Context::default(), ViewportId::ROOT);
        let mut fonts = egui::FontDefinitions::empty();
        let hack = egui::FontData::from_static(epaint_default_fonts::HACK_REGULAR);
        fonts.font_data.insert("hack".into(), hack.into());
        fonts.families.values_mut().for_each(|family| family.push("hack".into()));
        context.set_fonts(fonts);
        Ok(Self {
            input: egui_winit::State::new(context, root, &window.winit, None, None, side),
            program: glium::Program::from_source(&gl, vertex, fragment, None)?,
            atlas: Texture2d::empty(&gl, ATLAS_SIDE, ATLAS_SIDE)?,
            atlas_used: [0.0; 2],
            triangles: Vec::new(),
            gl,
        })
    }

    /// Turns the window's events and these contents into triangles.
    pub fn lay_out(&mut self, window: &Window, contents: impl Fn(&mut egui::Ui)) {
        for event in &window.events.0 {
            let _ = self.input.on_window_event(&window.winit, event);
        }
        let context = self.input.egui_ctx().clone();
        let mut output = context.run_ui(self.input.take_egui_input(&window.winit), |ui| {
            egui::Window::new("Timing").fade_in(false).auto_sized().show(ui, &contents);
        });
        for change in output.textures_delta.set.values().flatten() {
            let ImageData::Color(image) = &change.image;
            let [width, height] = image.resolution().map(|side| side as u32);
            let [left, bottom] = change.pos.unwrap_or_default().map(|place| place as u32);
            let texels = RawImage2d::from_raw_rgba(image.as_raw().to_vec(), (width, height));
            self.atlas.write(glium::Rect { left, bottom, width, height }, texels);
            if change.pos.is_none() {
                self.atlas_used = [width as f32, height as f32];
            }
        }
        output.textures_delta.clear();

        self.triangles.clear();
        let scale = output.pixels_per_point;
        for ClippedPrimitive { primitive, .. } in context.tessellate(output.shapes, scale) {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let corners = mesh.indices.iter().map(|&index| mesh.vertices[index as usize]);
            self.triangles.extend(corners.map(|corner| Vertex {
                position: (corner.pos * scale).into(),
                texel: [corner.uv.x * self.atlas_used[0], corner.uv.y * self.atlas_used[1]],
                tint: corner.color.to_array(),
            }));
        }
    }

    pub fn paint(&self, frame: &mut glium::Frame) -> Result<()> {
        let (width, height) = frame.get_dimensions();
        let uniforms =
            glium::uniform! { pixels: [width as f32, height as f32], atlas: &self.atlas };
        // egui's colours are already multiplied by their alpha.
        let color = BlendingFunction::Addition {
            source: LinearBlendingFactor::One,
            destination: LinearBlendingFactor::OneMinusSourceAlpha,
        };
        let blend = glium::Blend { color, ..Default::default() };
        let parameters = glium::DrawParameters { blend, ..Default::default() };
        let vertices = glium::VertexBuffer::new(&self.gl, &self.triangles)?;
        let triangles = glium::index::NoIndices(glium::index::PrimitiveType::TrianglesList);
        Ok(frame.draw(&vertices, triangles, &self.program, &uniforms, &parameters)?)
    }
}
