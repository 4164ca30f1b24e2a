//! Soft light that adds up: as sprites that OpenGL draws, or splatted by a kernel.

mod batches;
mod image;
mod settings;
mod splatted;
mod sprites;
mod trails;

use super::{Input, Style};
use crate::bench::Case;
use crate::machine::Renderer;
use crate::scene::Layer;
use crate::view::MOST_SPRITES;
use settings::Glow;
pub use trails::{Spot, Trails};

/// Without a GPU, `auto` splats from this count, since drawing sprites in software is slow.
const MOST_SPRITES_ON_CPU: usize = 30_000;

pub const STYLE: Style = Style {
    name: "glow",
    settings: || Box::<Glow>::default(),
    input,
    drawer: |input| match input {
        Input::VertexBuffers => Box::<sprites::Sprites>::default(),
        _ => Box::<splatted::Splatted>::default(),
    },
};

pub const BENCHMARKS: &[Case] = &[];

fn input(layer: &Layer, renderer: Renderer, is_gpu: bool) -> Input {
    let most = if is_gpu { MOST_SPRITES } else { MOST_SPRITES_ON_CPU };
    // Only the splat draws dust.
    let is_dusty = layer.look.settings::<Glow>().dust > 0.0;
    match renderer {
        // Splatted particles all have one size.
        Renderer::Auto | Renderer::Raster
            if (layer.count() > most || is_dusty) && !layer.look.binds_size() =>
        {
            Input::Splat
        }
        Renderer::Auto | Renderer::Raster | Renderer::Points => Input::VertexBuffers,
        Renderer::Splat => Input::Splat,
    }
}
