//! What explains a picture, from the engine's terms to the overlay's.

use crate::engine::Engine;
use crate::scene::palette;
use crate::styles::channels::ColorScale;
use crate::ui::{Captions, Legend};

pub fn captions(engine: &Engine) -> Captions {
    let (bounds, origin, unit) = engine.run().simulation.measures();
    Captions {
        legends: engine.color_scales().into_iter().map(legend).collect(),
        bounds,
        origin,
        unit,
    }
}

fn legend(scale: ColorScale) -> Legend {
    let ColorScale { title, range: [mut low, mut high], is_log, palette, categories } = scale;
    let encode =
        |color: &glam::Vec3| color.to_array().map(|it| (it.powf(1.0 / 2.2) * 255.0).round() as u8);
    let mut colors: Vec<_> = match categories.len() {
        0 => palette::table(palette).iter().step_by(5).map(encode).collect(),
        count => palette::distinct().iter().take(count).map(encode).collect(),
    };
    if low > high {
        colors.reverse();
        (low, high) = (high, low);
    }
    Legend { title, low, high, is_log, colors, categories }
}
