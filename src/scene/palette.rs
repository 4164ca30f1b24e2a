//! Palettes whose lightness rises steadily, so that brighter always reads as more.

use glam::Vec3;
use std::sync::LazyLock;

/// Entries in a palette's table.
pub const LEN: usize = 256;

macro_rules! palettes {
    ($($name:literal),*) => {
        pub const NAMES: &[&str] = &[$($name),*];
        /// Evenly spaced sRGB colours, in hexadecimal.
        const STOPS: &[&str] = &[$(include_str!(concat!("../../assets/palettes/", $name, ".txt"))),*];
    };
}

palettes!("ember", "aurora", "ocean", "orchid", "starlight", "sand", "moss", "silver", "flame");

/// A palette in linear light, from dark to bright.
pub fn table(palette: usize) -> &'static [Vec3; LEN] {
    static TABLES: LazyLock<Vec<[Vec3; LEN]>> =
        LazyLock::new(|| STOPS.iter().map(|stops| interpolate(stops)).collect());
    &TABLES[palette]
}

fn interpolate(stops: &str) -> [Vec3; LEN] {
    let stops: Vec<Vec3> = stops
        .split_whitespace()
        .filter_map(|hex| u32::from_str_radix(hex, 16).ok())
        .map(|rgb| Vec3::from([16, 8, 0].map(|shift| f32::from((rgb >> shift) as u8) / 255.0)))
        .collect();
    std::array::from_fn(|entry| {
        let place = entry as f32 / (LEN - 1) as f32 * (stops.len() - 1) as f32;
        let below = (place as usize).min(stops.len() - 2);
        stops[below].lerp(stops[below + 1], place - below as f32).powf(2.2)
    })
}
