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

/// Colours for categories, in linear light: neighbours are far apart in hue. The last is a grey.
pub fn distinct() -> &'static [Vec3; LEN] {
    const FIRST: [u32; 10] = [
        0x4f9dff, 0xff9a2e, 0x4fd16a, 0xf5504e, 0xb887ff, 0xf7e14a, 0x3fdcd8, 0xff8fcb, 0xb5835a,
        0xe8e8e8,
    ];
    static TABLE: LazyLock<[Vec3; LEN]> = LazyLock::new(|| {
        std::array::from_fn(|entry| match FIRST.get(entry) {
            Some(&rgb) => from_hex(rgb).powf(2.2),
            None if entry == LEN - 1 => Vec3::splat(0.15),
            // The rest go round the colour wheel by the golden angle, at three levels of light.
            None => {
                let phases = Vec3::new(0.0, 2.094, 4.189) + 2.39996 * entry as f32;
                (0.62 + 0.38 * phases.map(f32::cos)).powf(2.2) * [0.45, 1.0, 0.7][entry % 3]
            }
        })
    });
    &TABLE
}

fn from_hex(rgb: u32) -> Vec3 {
    Vec3::from([16, 8, 0].map(|shift| f32::from((rgb >> shift) as u8) / 255.0))
}

fn interpolate(stops: &str) -> [Vec3; LEN] {
    let stops: Vec<Vec3> = stops
        .split_whitespace()
        .filter_map(|hex| u32::from_str_radix(hex, 16).ok())
        .map(from_hex)
        .collect();
    std::array::from_fn(|entry| {
        let place = entry as f32 / (LEN - 1) as f32 * (stops.len() - 1) as f32;
        let below = (place as usize).min(stops.len() - 2);
        stops[below].lerp(stops[below + 1], place - below as f32).powf(2.2)
    })
}
