//! A colour bar, from the engine's terms to the overlay's.

use crate::scene::palette;
use crate::styles::channels::ColorScale;
use crate::ui::Legend;

pub fn legend(scale: &ColorScale) -> Legend {
    let encode =
        |color: &glam::Vec3| color.to_array().map(|it| (it.powf(1.0 / 2.2) * 255.0).round() as u8);
    let mut colors: Vec<_> = palette::table(scale.palette).iter().step_by(5).map(encode).collect();
    let [mut low, mut high] = scale.range.map(|end| end as f32);
    if low > high {
        colors.reverse();
        (low, high) = (high, low);
    }
    Legend { title: scale.title.clone(), low, high, is_log: scale.is_log, colors }
}
