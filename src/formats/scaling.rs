//! Fitting a file's numbers into `f32` positions and 8-bit colours.
//!
//! Both depend on the whole file, yet keeping it in `f64` meanwhile would double the memory.
//! So they are guessed from its start, and in the rare case of a wrong guess it is read again.

use anyhow::Result;

use super::field::Field;
use super::{Loaded, ReadOptions};
use crate::particles::Particles;

/// The most particles in a file.
pub const MAX_PARTICLES: usize = i32::MAX as usize;

pub const TOO_WIDE: &str = "its coordinates span more than the limit of 3.4e38";

/// Data is far from zero when its centre lies this many of its own widths away...
const FAR: f64 = 8.0;
/// ...and beyond this, where the steps of an `f32` pass a thousandth.
const COARSE: f64 = 16384.0;
/// It is also far, at any scale, when it lies this many widths away.
const VERY_FAR: f64 = 1000.0;

/// The values that a colour channel may have at full strength.
const FULL_COLORS: [f64; 3] = [1.0, 255.0, 65535.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    pub origin: [f64; 3],
    /// One of `FULL_COLORS`.
    pub full_color: f64,
    /// Whether a row with a NaN or an infinity is listed in `Tally::invalid`, and not refused.
    pub skips_invalid: bool,
}

impl Scaling {
    /// Leaves positions and byte colours as they are.
    pub fn none(options: &ReadOptions) -> Self {
        Self { origin: [0.0; 3], full_color: 255.0, skips_invalid: options.skip_invalid }
    }

    #[inline]
    pub fn channel(&self, value: f64) -> u8 {
        // LAS widens a byte by 256, and others by 257. The high byte undoes both.
        if self.full_color == FULL_COLORS[2] {
            return (value / 256.0) as u8;
        }
        (value * (255.0 / self.full_color) + 0.5) as u8
    }
}

/// Filters leave colours a little below 0.
#[inline]
pub fn is_channel(value: f64) -> bool {
    (-0.5..=65535.0).contains(&value)
}

/// Why a value is unusable, if it is.
#[inline]
pub fn fault(field: Field, value: f64) -> Option<&'static str> {
    match field {
        _ if !value.is_finite() => Some("is not a finite number (--skip-invalid drops such rows)"),
        _ if !(value as f32).is_finite() => Some("is beyond the limit of 3.4e38"),
        Field::Mass if value < 0.0 => Some("is negative"),
        Field::Red | Field::Green | Field::Blue if !is_channel(value) => {
            Some("is outside 0 to 65535")
        }
        _ => None,
    }
}

/// What was noticed in some rows while they were decoded.
#[derive(Default)]
pub struct Tally {
    /// How many colour channels lie between 0 and 1, above that up to 255, and above 255.
    pub channels: [usize; 3],
    /// The rows to drop.
    pub invalid: Vec<usize>,
}

impl Tally {
    #[inline(always)]
    pub fn count_channel(&mut self, value: f64) {
        self.channels[0] += usize::from((value > 0.0) & (value < 1.0));
        self.channels[1] += usize::from((value > 1.0) & (value <= 255.0));
        self.channels[2] += usize::from(value > 255.0);
    }

    /// Adds the tally of the rows from `first_row` on.
    pub fn add(&mut self, more: Self, first_row: usize) {
        self.channels.iter_mut().zip(more.channels).for_each(|(count, more)| *count += more);
        self.invalid.extend(more.invalid.iter().map(|row| first_row + row));
    }
}

/// The result of one reading.
#[derive(Default)]
pub struct Rows {
    pub particles: Particles,
    pub tally: Tally,
    /// While text is read: each attribute's cells, with `\n` after each.
    pub cells: Vec<Vec<u8>>,
    /// The counts that stand between the scans of a PTS file.
    pub counts: Vec<usize>,
}

impl Rows {
    pub fn new(particles: Particles, tally: Tally) -> Self {
        Self { particles, tally, ..Self::default() }
    }

    /// Drops the invalid rows. They must have been read with `scaling`.
    pub fn into_loaded(self, scaling: &Scaling) -> Loaded {
        let Self { mut particles, tally, .. } = self;
        let (count, mut notes) = (particles.len(), Vec::new());
        if !tally.invalid.is_empty() {
            let mut kept = vec![true; count];
            tally.invalid.iter().for_each(|&row| kept[row] = false);
            particles.retain(&kept);
            let dropped = count - particles.len();
            notes.push(format!("skipped {dropped} of {count} rows, for a NaN or an infinity"));
        }
        Loaded { particles, origin: scaling.origin, notes, ..Loaded::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// A few thousand rows, or about a megabyte.
    Start,
    Whole,
}

impl Extent {
    /// How many of a binary file's `count` records to read.
    pub fn of(self, count: usize) -> usize {
        if self == Self::Start { count.min(4096) } else { count }
    }
}

/// Reads with the scaling that suits the file. `byte_colors` run to 255, however dark they are.
pub fn load(
    options: &ReadOptions,
    byte_colors: bool,
    read: impl Fn(&Scaling, Extent) -> Result<Rows>,
) -> Result<Loaded> {
    let attempt = |scaling: &Scaling, extent| {
        let rows = read(scaling, extent)?;
        let channels = rows.tally.channels;
        let loaded = rows.into_loaded(scaling);
        let has_scale = !byte_colors && !loaded.particles.color.is_empty();
        // The scale on which most channels lie, so that one stray does not darken the rest.
        let most = (0..3).max_by_key(|&scale| channels[scale]).filter(|&most| channels[most] > 0);
        let scale = if has_scale { most.unwrap_or(0) } else { 1 };
        let (origin, is_moved) = best_origin(&loaded);
        let best = Scaling { origin, full_color: FULL_COLORS[scale], ..*scaling };
        let differs = is_moved || best.full_color != scaling.full_color;
        let note = has_scale.then(|| color_note(channels, scale)).flatten();
        anyhow::Ok((loaded, note, best, differs))
    };
    let (.., guess, _) = attempt(&Scaling::none(options), Extent::Start)?;
    let (mut loaded, mut note, best, differs) = attempt(&guess, Extent::Whole)?;
    if differs {
        drop(loaded);
        (loaded, note, ..) = attempt(&best, Extent::Whole)?;
    }
    loaded.notes.extend(note);
    Ok(loaded)
}

fn color_note(channels: [usize; 3], scale: usize) -> Option<String> {
    let note = format!("its colours were taken to run from 0 to {}", FULL_COLORS[scale]);
    match channels[scale + 1..].iter().sum() {
        0 => (scale != 1).then_some(note),
        over => Some(format!("{note}, and values above that ({over}) were lowered")),
    }
}

/// The origin that suits the particles, and whether it is worth reading them again with it.
fn best_origin(loaded: &Loaded) -> ([f64; 3], bool) {
    let used = loaded.origin;
    let (centre, width) = bulk(loaded);
    let centre = [0, 1, 2].map(|axis| centre[axis] + used[axis]);
    let distance = centre.iter().fold(0.0, |most: f64, c| most.max(c.abs()));
    let far = distance > COARSE.max(FAR * width) || (width > 0.0 && distance > VERY_FAR * width);
    // Adding zero turns a negative zero into a plain one.
    let origin = centre.map(|c| if far && c.abs() > width { c.round() + 0.0 } else { 0.0 });
    let is_moved = (0..3).any(|axis| (origin[axis] - used[axis]).abs() > FAR * width + 1.0)
        || (origin == [0.0; 3]) != (used == [0.0; 3]);
    (origin, is_moved)
}

/// The median point and the longest side of a sample, leaving out strays.
fn bulk(loaded: &Loaded) -> ([f64; 3], f64) {
    const SAMPLE: usize = 2000;
    let positions = &loaded.particles.position;
    let mut sample =
        Vec::from_iter(positions.iter().step_by(positions.len().div_ceil(SAMPLE).max(1)));
    // A scanner writes (0, 0, 0) for "no return", but a star may really be there.
    let is_scan = loaded.particles.mass.is_empty();
    let zero = loaded.origin.map(|origin| -origin as f32);
    if is_scan && sample.iter().filter(|&&&position| position != zero).count() > 2 {
        sample.retain(|&&position| position != zero);
    }
    let strays = (sample.len() / 20).max(usize::from(is_scan && sample.len() > 4));
    let mut centre = [0.0; 3];
    let mut width = 0.0_f64;
    for axis in (0..3).filter(|_| !sample.is_empty()) {
        let mut values = Vec::from_iter(sample.iter().map(|position| f64::from(position[axis])));
        values.sort_unstable_by(f64::total_cmp);
        centre[axis] = values[values.len() / 2];
        width = width.max(values[values.len() - 1 - strays] - values[strays]);
    }
    (centre, width)
}
