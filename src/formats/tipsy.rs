//! Tipsy, the N-body snapshot format: a header, then gas, dark and star records.

use std::io::{Seek, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::atomic::Stream;
use super::columns::{Columns, Slots};
use super::field::Column;
use super::field::Field::{self, Mass, Vx, Vy, Vz, X, Y, Z};
use super::records::{Layout, Scalar};
use super::scaling::{self, Extent, Rows, Scaling, Tally};
use super::writer::Chunk;
use super::{Loaded, ReadOptions, text};
use crate::particles::{Attribute, Values};

/// What every record starts with.
const COMMON: [Field; 7] = [Mass, X, Y, Z, Vx, Vy, Vz];
/// The other values that some family has.
pub(super) const ATTRIBUTES: [&str; 7] =
    ["rho", "temp", "hsmooth", "metals", "tform", "eps", "phi"];
/// The colours that the families are drawn in, which is also how the writer knows them again.
pub(super) const GAS_COLOR: [u8; 3] = [255, 122, 150];
pub(super) const DARK_COLOR: [u8; 3] = [58, 66, 122];
pub(super) const STAR_COLOR: [u8; 3] = [255, 236, 208];
/// In the file's order: which of `ATTRIBUTES` end each family's record, and its colour.
const FAMILIES: [(&[usize], [u8; 3]); 3] =
    [(&[0, 1, 2, 3, 6], GAS_COLOR), (&[5, 6], DARK_COLOR), (&[3, 4, 5, 6], STAR_COLOR)];
const DARK: usize = 1;
const HEADER_BYTES: u64 = 32;
/// The header of a program whose compiler added no padding.
const SHORT_HEADER_BYTES: u64 = 28;

/// Which values of a record are doubles, and the note for that. Only the file's size tells.
const PRECISIONS: [(Range<usize>, Option<&str>); 4] = [
    (0..0, None),
    (1..4, Some("positions")),
    (1..7, Some("positions and velocities")),
    (0..usize::MAX, Some("values")),
];

/// Tipsy has no magic number. Its count of dimensions serves as one, and gives the byte order.
pub(super) fn is_big_endian(start: &[u8]) -> Option<bool> {
    match start.get(12..16)? {
        [0, 0, 0, 2 | 3] => Some(true),
        [2 | 3, 0, 0, 0] => Some(false),
        _ => None,
    }
}

pub(super) fn time(path: &Path) -> Option<f64> {
    let (header, _) = text::first_bytes(path, 16).ok()?;
    Some(Scalar::F64.value(is_big_endian(&header)?, &header))
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let (header, size) = text::first_bytes(path, 64)?;
    ensure!(size >= HEADER_BYTES, "it is cut short at byte {size}, in its Tipsy header");
    let big_endian = is_big_endian(&header).context("it is not a Tipsy file")?;
    let time = Scalar::F64.value(big_endian, &header);
    ensure!(time.is_finite(), "the time at byte 0 is not a finite number");
    let [total, counts @ ..] =
        [8, 16, 20, 24].map(|at| Scalar::U32.value(big_endian, &header[at..]) as usize);
    let [gas, dark, stars] = counts;
    ensure!(
        total == gas + dark + stars,
        "its Tipsy header is damaged: the total at byte 8 is {total}, but it has {gas} gas, {dark} \
         dark and {stars} star particles"
    );
    ensure!(total > 0, "it has no particles");
    let common = COMMON.map(Column::Field);
    let layouts_with = |doubles: &Range<usize>| {
        FAMILIES.map(|(own, _)| {
            let columns = common.into_iter().chain(own.iter().copied().map(Column::Attribute));
            let scalar = |at| if doubles.contains(&at) { Scalar::F64 } else { Scalar::F32 };
            Layout::packed(columns.zip((0..).map(scalar)), big_endian)
        })
    };
    let bytes = |layouts: &[Layout; 3]| {
        [0, 1, 2].map(|family| layouts[family].record_bytes as u64 * counts[family] as u64)
    };
    let fitting = PRECISIONS.iter().find_map(|(doubles, what)| {
        let layouts = layouts_with(doubles);
        let start = size.checked_sub(bytes(&layouts).iter().sum())?;
        // A whole header has padding where a short one has the first mass.
        let mass = || layouts[0].values[0].scalar.value(big_endian, &header[start as usize..]);
        let fits = start == HEADER_BYTES || start == SHORT_HEADER_BYTES && mass() > 1e-30;
        fits.then_some((start, layouts, *what))
    });
    let Some((start, layouts, doubles)) = fitting else {
        let end = HEADER_BYTES + bytes(&layouts_with(&(0..0))).iter().sum::<u64>();
        bail!(
            "it ends at byte {size}, but the {total} particles of its Tipsy header should end at \
             {end}{}; it is cut short or damaged",
            if size < end { "" } else { ", and double precision does not fit either" }
        );
    };

    let values = layouts[0].values[0].no_values();
    let attributes = ATTRIBUTES.map(|name| Attribute { name: name.into(), values: values.clone() });
    let columns = Columns::holding(&common, attributes.into());
    let read = |scaling: &Scaling, extent: Extent| {
        let mut particles = columns.allocate(extent.of(total))?;
        let (mut all, mut start, mut tally) = (Slots::new(&mut particles), start, Tally::default());
        let mut colors = Vec::new();
        for (family, &(own, color)) in FAMILIES.iter().enumerate() {
            let first_row = extent.of(total) - all.len();
            let mut slots = all.take(counts[family]);
            for missing in (0..ATTRIBUTES.len()).filter(|index| !own.contains(index)) {
                slots.fill_with_nan(missing);
            }
            // Dark matter alone would be too dim to see, and is how plain particles are written.
            colors.extend(std::iter::repeat_n(color, if dark < total { slots.len() } else { 0 }));
            tally.add(layouts[family].read(path, start, slots, scaling)?, first_row);
            start += bytes(&layouts)[family];
        }
        particles.color = colors;
        Ok(Rows::new(particles, tally))
    };
    let mut loaded = match (doubles, Scaling::none(options)) {
        (None, scaling) => read(&scaling, Extent::Whole)?.into_loaded(&scaling),
        (Some(_), _) => scaling::load(options, true, read)?,
    };
    // Programs write zeros for what they do not have.
    let particles = &mut loaded.particles;
    let is_used = |values: &Values| {
        (0..values.len()).filter_map(|at| values.number(at)).any(|value| value.abs() > 0.0)
    };
    particles.attributes.retain(|each| is_used(&each.values));
    if particles.mass.iter().all(|&mass| mass == 0.0) {
        particles.mass = Vec::new();
    }
    let doubles =
        doubles.map(|what| format!("judging by its size, its {what} are in double precision"));
    let short = (start == SHORT_HEADER_BYTES)
        .then(|| "judging by its size, its header has 28 bytes".into());
    loaded.notes.extend(doubles.into_iter().chain(short));
    Ok(Loaded { time, ..loaded })
}

/// Writes standard (big-endian) Tipsy. `counts` has the size of each family so far.
pub(super) fn write(file: &mut Stream, chunk: &Chunk, counts: &mut [u32; 3]) -> Result<()> {
    let Chunk { header, particles, done, .. } = *chunk;
    ensure!(
        i32::try_from(header.count).is_ok(),
        "Tipsy holds at most 2^31 - 1 particles; use .ply"
    );
    if done == 0 {
        // The families' sizes are known only at the end.
        file.write_all(&[0; HEADER_BYTES as usize])?;
    }
    let attributes = ATTRIBUTES.map(|name| particles.attributes.iter().find(|a| a.name == name));
    for index in 0..particles.len() {
        // The family only rises, since rows keep their order.
        let own = FAMILIES.iter().position(|(_, color)| Some(color) == particles.color.get(index));
        let family = own.unwrap_or(DARK).max(counts.iter().rposition(|&n| n > 0).unwrap_or(0));
        counts[family] += 1;

        let mass = particles.mass.get(index).copied().unwrap_or(0.0);
        let position = particles.position[index].into_iter().zip(header.origin);
        let position = position
            .map(|(v, origin)| if origin == 0.0 { v } else { (origin + f64::from(v)) as f32 });
        let velocity = particles.velocity.get(index).copied().unwrap_or_default();
        let others = FAMILIES[family].0.iter().map(|&which| {
            let value = attributes[which].and_then(|attribute| attribute.values.number(index));
            let softening = header.gravity.softening.filter(|_| ATTRIBUTES[which] == "eps");
            value.filter(|value| !value.is_nan()).map(|it| it as f32).or(softening).unwrap_or(0.0)
        });
        let mut record = [mass].into_iter().chain(position).chain(velocity).chain(others);
        record.try_for_each(|value| file.write_all(&value.to_be_bytes()))?;
    }
    if done + particles.len() == header.count {
        let [gas, dark, stars] = *counts;
        file.rewind()?;
        file.write_all(&header.time.to_be_bytes())?;
        file.write_all(
            [gas + dark + stars, 3, gas, dark, stars].map(u32::to_be_bytes).as_flattened(),
        )?;
    }
    Ok(())
}
