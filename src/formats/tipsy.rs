//! Tipsy, the N-body snapshot format: a header, then gas, dark and star records.

use std::io::{Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::atomic::Stream;
use super::columns::{Columns, FIRST_ATTRIBUTE, Slots};
use super::field::Column;
use super::field::Field::{self, Mass, Vx, Vy, Vz, X, Y, Z};
use super::records::{Layout, Scalar};
use super::scaling::Scaling;
use super::writer::Chunk;
use super::{Loaded, text};
use crate::particles::{Attribute, Values};

/// What every record starts with. All values have four bytes.
const COMMON: [Field; 7] = [Mass, X, Y, Z, Vx, Vy, Vz];
/// The other values that some family has.
pub(super) const ATTRIBUTES: [&str; 7] =
    ["rho", "temp", "hsmooth", "metals", "tform", "eps", "phi"];
/// Gas, dark matter and stars, in the file's order: which of `ATTRIBUTES` end each one's record,
/// and the colour that it is drawn in, which is also how the writer knows it again.
const FAMILIES: [(&[usize], [u8; 3]); 3] = [
    (&[0, 1, 2, 3, 6], [255, 122, 150]),
    (&[5, 6], [58, 66, 122]),
    (&[3, 4, 5, 6], [255, 236, 208]),
];
const DARK: usize = 1;
const HEADER_BYTES: u64 = 32;

/// Tipsy has no magic number. Its count of dimensions serves as one, and gives the byte order.
pub(super) fn is_big_endian(start: &[u8]) -> Option<bool> {
    match start.get(12..16)? {
        [0, 0, 0, 2 | 3] => Some(true),
        [2 | 3, 0, 0, 0] => Some(false),
        _ => None,
    }
}

pub(super) fn read(path: &Path) -> Result<Loaded> {
    let mut file = text::open(path)?;
    let size = file.metadata()?.len();
    ensure!(size >= HEADER_BYTES, "it is cut short at byte {size}, in its Tipsy header");
    let mut header = [0; HEADER_BYTES as usize];
    file.read_exact(&mut header)?;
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
    let layouts = FAMILIES.map(|(own, _)| {
        let columns = common.into_iter().chain(own.iter().copied().map(Column::Attribute));
        Layout { values: columns.map(|column| (column, Scalar::F32)).collect(), big_endian }
    });
    let bytes = [0, 1, 2].map(|family| (layouts[family].record_bytes() * counts[family]) as u64);
    let end = HEADER_BYTES + bytes.iter().sum::<u64>();
    ensure!(
        size == end,
        "it ends at byte {size}, but the {total} particles of its Tipsy header should end at {end}; {}",
        if size < end { "it is cut short" } else { "only single-precision Tipsy is read" }
    );

    let attributes =
        ATTRIBUTES.map(|name| Attribute { name: name.into(), values: Values::F32(vec![]) });
    let mut particles = Columns::holding(&common, attributes.into()).allocate(total)?;
    let (mut all, mut start) = (Slots::new(&mut particles), HEADER_BYTES);
    for (family, (own, _)) in FAMILIES.iter().enumerate() {
        let mut slots = all.take(counts[family]);
        for missing in (0..ATTRIBUTES.len()).filter(|index| !own.contains(index)) {
            bytemuck::cast_slice_mut(slots.0[FIRST_ATTRIBUTE + missing]).fill(f32::NAN);
        }
        layouts[family].read(path, start, slots, &Scaling::NONE)?;
        start += bytes[family];
    }
    // Dark matter alone would be too dim to see, and is also how plain particles are written.
    for (&(_, color), count) in FAMILIES.iter().zip(counts).filter(|_| dark < total) {
        particles.color.extend(std::iter::repeat_n(color, count));
    }
    // Programs write zeros for what they do not have.
    let is_used = |values: &[f32]| values.iter().any(|value| value.abs() > 0.0);
    particles.attributes.retain(|each| matches!(&each.values, Values::F32(all) if is_used(all)));
    if !is_used(&particles.mass) {
        particles.mass = Vec::new();
    }
    Ok(Loaded { particles, time, ..Loaded::default() })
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
