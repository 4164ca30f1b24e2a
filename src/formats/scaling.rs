//! Fitting a file's numbers into `f32` positions and 8-bit colours.
//!
//! Both depend on the whole file, yet keeping it in `f64` meanwhile would double the memory.
//! So they are guessed from its start, and in the rare case of a wrong guess it is read again.

use anyhow::{Result, ensure};

use super::Loaded;
use super::field::Field;
use crate::particles::Particles;

/// The most particles in a file.
pub const MAX_PARTICLES: usize = i32::MAX as usize;

/// Data is far from zero when its centre lies this many of its own widths away...
const FAR: f64 = 8.0;
/// ...and beyond this, where the steps of an `f32` pass a thousandth.
const COARSE: f64 = 16384.0;
/// It is also far, at any scale, when it lies this many widths away.
const VERY_FAR: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    pub origin: [f64; 3],
    /// The value of a colour channel at full strength: 1, 255 or 65535.
    pub full_color: f64,
}

impl Scaling {
    pub const NONE: Self = Self { origin: [0.0; 3], full_color: 255.0 };

    pub fn channel(&self, value: f64) -> u8 {
        (value * (255.0 / self.full_color) + 0.5) as u8
    }
}

/// Why a value is unusable, if it is.
pub fn fault(field: Field, value: f64) -> Option<&'static str> {
    match field {
        _ if !value.is_finite() => Some("is not a finite number"),
        _ if !(value as f32).is_finite() => Some("is beyond the limit of 3.4e38"),
        Field::Mass if value < 0.0 => Some("is negative"),
        Field::Red | Field::Green | Field::Blue if !(0.0..=65535.0).contains(&value) => {
            Some("is outside 0 to 65535")
        }
        _ => None,
    }
}

/// The result of one reading.
#[derive(Default)]
pub struct Rows {
    pub particles: Particles,
    /// The highest colour channel, as the file has it.
    pub brightest: f64,
    /// While text is read: each attribute's cells, with `\n` after each.
    pub cells: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// About the first megabyte.
    Start,
    Whole,
}

/// Reads with the scaling that suits the file. `byte_colors` run to 255, however dark they are.
pub fn load(byte_colors: bool, read: impl Fn(&Scaling, Extent) -> Result<Rows>) -> Result<Loaded> {
    let best = |rows: &Rows, used: &Scaling| best(rows, used, byte_colors);
    let (mut scaling, _) = best(&read(&Scaling::NONE, Extent::Start)?, &Scaling::NONE);
    let mut rows = read(&scaling, Extent::Whole)?;
    if let (better, true) = best(&rows, &scaling) {
        drop(rows);
        scaling = better;
        rows = read(&scaling, Extent::Whole)?;
    }
    ensure!(!rows.particles.is_empty(), "it has no particles");
    let mut coordinates = rows.particles.position.as_flattened().iter();
    let finite = scaling.origin == [0.0; 3] || coordinates.all(|value| value.is_finite());
    ensure!(finite, "its coordinates span more than the limit of 3.4e38");
    Ok(Loaded { particles: rows.particles, origin: scaling.origin, ..Loaded::default() })
}

/// The scaling for rows that were read with `used`, and whether it is worth reading them again.
fn best(rows: &Rows, used: &Scaling, byte_colors: bool) -> (Scaling, bool) {
    let (centre, width) = bulk(&rows.particles.position);
    let centre = [0, 1, 2].map(|axis| centre[axis] + used.origin[axis]);
    let distance = centre.iter().fold(0.0, |most: f64, c| most.max(c.abs()));
    let far = distance > COARSE.max(FAR * width) || (width > 0.0 && distance > VERY_FAR * width);
    // Adding zero turns a negative zero into a plain one.
    let origin = centre.map(|c| if far && c.abs() > width { c.round() + 0.0 } else { 0.0 });
    let full_color = match rows.brightest {
        _ if rows.particles.color.is_empty() => used.full_color,
        ..=1.0 if !byte_colors => 1.0,
        ..=255.0 => 255.0,
        _ => 65535.0,
    };
    let moved = (0..3).any(|axis| (origin[axis] - used.origin[axis]).abs() > FAR * width + 1.0)
        || (origin == [0.0; 3]) != (used.origin == [0.0; 3]);
    (Scaling { origin, full_color }, moved || full_color != used.full_color)
}

/// The median point and the longest side of a sample, leaving out strays such as a scanner's
/// (0, 0, 0) for "no return".
fn bulk(positions: &[[f32; 3]]) -> ([f64; 3], f64) {
    const SAMPLE: usize = 2000;
    let mut centre = [0.0; 3];
    let mut width = 0.0_f64;
    for axis in (0..3).filter(|_| !positions.is_empty()) {
        let sample = positions.iter().step_by(positions.len().div_ceil(SAMPLE));
        let mut values: Vec<f64> = sample.map(|position| position[axis].into()).collect();
        values.sort_unstable_by(f64::total_cmp);
        let strays = values.len() / 20;
        centre[axis] = values[values.len() / 2];
        width = width.max(values[values.len() - 1 - strays] - values[strays]);
    }
    (centre, width)
}
