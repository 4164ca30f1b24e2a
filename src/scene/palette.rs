//! Palettes whose lightness rises steadily, so that brighter always reads as more.

use glam::Vec3;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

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

/// The most colours in a list.
pub const MOST_STOPS: usize = 64;

struct Palette {
    stops: Vec<[u8; 3]>,
    table: [Vec3; LEN],
}

impl Palette {
    /// It is never freed, so that a scene can hold a palette as a plain number. One takes 3 KB.
    fn kept(stops: Vec<[u8; 3]>) -> &'static Self {
        let table = std::array::from_fn(|entry| blend(&stops, entry as f32 / (LEN - 1) as f32));
        Box::leak(Box::new(Self { stops, table }))
    }
}

/// The named palettes, and then every list of colours that a scene has had.
fn all() -> MutexGuard<'static, Vec<&'static Palette>> {
    static ALL: LazyLock<Mutex<Vec<&Palette>>> = LazyLock::new(|| {
        let named =
            |text: &&str| Palette::kept(text.split_whitespace().filter_map(parse_hex).collect());
        Mutex::new(STOPS.iter().map(named).collect())
    });
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The number of the palette that has these evenly spaced sRGB colours, of which there must be some.
pub fn custom(stops: &[[u8; 3]]) -> usize {
    let mut all = all();
    let known = (NAMES.len()..all.len()).rfind(|&index| all[index].stops == stops);
    known.unwrap_or_else(|| {
        all.push(Palette::kept(stops.to_vec()));
        all.len() - 1
    })
}

pub fn stops(palette: usize) -> Vec<[u8; 3]> {
    all()[palette].stops.clone()
}

/// A palette in linear light, from dark to bright.
pub fn table(palette: usize) -> &'static [Vec3; LEN] {
    &all()[palette].table
}

/// Reads `#ff8800` or `#f80`. The `#` may be left out.
pub fn parse_hex(text: &str) -> Option<[u8; 3]> {
    let digits = text.trim().trim_start_matches('#').chars().map(|it| Some(it.to_digit(16)? as u8));
    match digits.collect::<Option<Vec<_>>>()?[..] {
        [red, green, blue] => Some([red, green, blue].map(|digit| 17 * digit)),
        [a, b, c, d, e, f] => Some([16 * a + b, 16 * c + d, 16 * e + f]),
        _ => None,
    }
}

pub fn to_hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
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

/// The linear light at a place from 0 to 1 among evenly spaced sRGB colours.
pub fn blend(stops: &[[u8; 3]], place: f32) -> Vec3 {
    let (last, place) = (stops.len() - 1, place * (stops.len() - 1) as f32);
    let below = (place as usize).min(last.saturating_sub(1));
    let color = |index: usize| Vec3::from(stops[index.min(last)].map(|it| f32::from(it) / 255.0));
    color(below).lerp(color(below + 1), place - below as f32).powf(2.2)
}
