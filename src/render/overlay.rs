//! Paints egui's triangles with glium.

use anyhow::{Context as _, Result};
use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, ImageData, TextureId, TexturesDelta};
use glium::backend::{Context, Facade};
use glium::draw_parameters::TimeElapsedQuery;
use glium::index::PrimitiveType;
use glium::texture::{ClientFormat, MipmapsOption, RawImage2d, UncompressedFloatFormat};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction};
use glium::{
    Blend, BlendingFunction, DrawParameters, IndexBuffer, LinearBlendingFactor, Program, Rect,
    Surface, Texture2d, VertexBuffer, implement_vertex, uniform,
};
use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::take;
use std::rc::Rc;

#[derive(Clone, Copy)]
struct Vertex {
    position: [f32; 2],
    uv: [f32; 2],
    color: [u8; 4],
}
implement_vertex!(Vertex, position, uv, color);

pub struct Painter {
    context: Rc<Context>,
    program: Program,
    textures: HashMap<TextureId, Texture2d>,
}

impl Painter {
    pub fn new(facade: &impl Facade) -> Result<Self> {
        let vertex = include_str!("../../shaders/render/overlay.vert");
        let fragment = include_str!("../../shaders/render/overlay.frag");
        let program = Program::from_source(facade, vertex, fragment, None)
            .context("the OpenGL driver refused the overlay's shaders")?;
        Ok(Self { context: facade.get_context().clone(), program, textures: HashMap::new() })
    }

    /// Applies the changes to the textures, and blends the primitives over what `surface` holds.
    pub fn paint(
        &mut self,
        surface: &mut impl Surface,
        primitives: &[ClippedPrimitive],
        mut changes: TexturesDelta,
        pixels_per_point: f32,
        query: Option<&TimeElapsedQuery>,
    ) -> Result<()> {
        let (changed, freed) = (take(&mut changes.set), take(&mut changes.free));
        for (id, deltas) in changed {
            deltas.iter().try_for_each(|delta| self.upload(id, delta))?;
        }
        self.draw(surface, primitives, pixels_per_point, query)?;
        self.textures.retain(|id, _| !freed.contains(id));
        Ok(())
    }

    fn upload(&mut self, id: TextureId, delta: &ImageDelta) -> Result<()> {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.resolution().map(|side| side as u32);
        let data = Cow::Borrowed(image.as_raw());
        let pixels = RawImage2d { data, width, height, format: ClientFormat::U8U8U8U8 };
        match delta.pos {
            Some([x, y]) => {
                let texture = self.textures.get(&id).context("the overlay lost a texture")?;
                texture.write(Rect { left: x as u32, bottom: y as u32, width, height }, pixels);
            }
            None => {
                let (format, mipmaps) =
                    (UncompressedFloatFormat::U8U8U8U8, MipmapsOption::NoMipmap);
                let texture = Texture2d::with_format(&self.context, pixels, format, mipmaps)?;
                self.textures.insert(id, texture);
            }
        }
        Ok(())
    }

    fn draw(
        &self,
        surface: &mut impl Surface,
        primitives: &[ClippedPrimitive],
        pixels_per_point: f32,
        query: Option<&TimeElapsedQuery>,
    ) -> Result<()> {
        let size = surface.get_dimensions();
        let (mut vertices, mut indices, mut draws) = (Vec::new(), Vec::new(), Vec::new());
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let (first_vertex, first_index) = (vertices.len() as u32, indices.len());
            vertices.extend(mesh.vertices.iter().map(|vertex| Vertex {
                position: vertex.pos.into(),
                uv: vertex.uv.into(),
                color: vertex.color.to_array(),
            }));
            indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            let scissor = scissor(*clip_rect * pixels_per_point, size);
            draws.push((first_index..indices.len(), mesh.texture_id, scissor));
        }
        if indices.is_empty() {
            return Ok(());
        }
        let vertices = VertexBuffer::new(&self.context, &vertices)?;
        let indices = IndexBuffer::new(&self.context, PrimitiveType::TrianglesList, &indices)?;
        let screen = [size.0, size.1].map(|side| side as f32 / pixels_per_point);
        let over = BlendingFunction::Addition {
            source: LinearBlendingFactor::One,
            destination: LinearBlendingFactor::OneMinusSourceAlpha,
        };
        let blend = Blend { color: over, alpha: over, ..Blend::default() };
        for (range, texture, scissor) in draws {
            let (Some(slice), Some(texture)) = (indices.slice(range), self.textures.get(&texture))
            else {
                continue;
            };
            let atlas = texture
                .sampled()
                .magnify_filter(MagnifySamplerFilter::Linear)
                .minify_filter(MinifySamplerFilter::Linear)
                .wrap_function(SamplerWrapFunction::Clamp);
            let parameters = DrawParameters {
                blend,
                scissor: Some(scissor),
                time_elapsed_query: query,
                ..Default::default()
            };
            let uniforms = uniform! { screen: screen, atlas: atlas };
            surface.draw(&vertices, slice, &self.program, &uniforms, &parameters)?;
        }
        Ok(())
    }
}

/// From pixels counted down from the top to those within the surface, counted up from the bottom.
fn scissor(clip: egui::Rect, (width, height): (u32, u32)) -> Rect {
    let [left, right] = [clip.min.x, clip.max.x].map(|x| (x.round() as u32).min(width));
    let [top, bottom] = [clip.min.y, clip.max.y].map(|y| (y.round() as u32).min(height));
    Rect {
        left,
        bottom: height - bottom,
        width: right.saturating_sub(left),
        height: bottom.saturating_sub(top),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use egui::pos2;

    #[test]
    fn a_clip_is_flipped_and_kept_within_the_surface() {
        let clip = egui::Rect::from_min_max(pos2(-5.0, 10.0), pos2(900.0, 30.0));
        assert_eq!(scissor(clip, (200, 100)), Rect { left: 0, bottom: 70, width: 200, height: 20 });
        assert_eq!(scissor(egui::Rect::EVERYTHING, (200, 100)).height, 100);
        assert_eq!(scissor(egui::Rect::NOTHING, (200, 100)).width, 0);
    }
}
