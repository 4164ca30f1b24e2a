//! What a point's record holds, in each of the formats 0 to 10 of LAS 1.4.

use anyhow::{Context, Result, ensure};

use super::Header;
use crate::formats::field::{self, COLOR, Column, MAX_COLUMNS, POSITION};
use crate::formats::records::Scalar::{self, *};
use crate::formats::records::{Coding, Coding::*, Layout, Value};
use crate::formats::{Columns, text};
use crate::particles::Attribute;

/// A name, a type, an offset in the record, and a coding.
type Dimension = (&'static str, Scalar, usize, Coding);

/// What follows the position in formats 0 to 5.
const OLD: &[Dimension] = &[
    ("intensity", U16, 12, Plain),
    ("return_number", U8, 14, Bits(0, 3)),
    ("number_of_returns", U8, 14, Bits(3, 3)),
    ("scan_direction_flag", U8, 14, Bits(6, 1)),
    ("edge_of_flight_line", U8, 14, Bits(7, 1)),
    ("classification", U8, 15, Bits(0, 5)),
    ("classification_flags", U8, 15, Bits(5, 3)),
    ("scan_angle", I8, 16, Scaled(1.0, 0.0)),
    ("user_data", U8, 17, Plain),
    ("point_source_id", U16, 18, Plain),
];
/// The same in formats 6 to 10.
const NEW: &[Dimension] = &[
    ("intensity", U16, 12, Plain),
    ("return_number", U8, 14, Bits(0, 4)),
    ("number_of_returns", U8, 14, Bits(4, 4)),
    ("scan_direction_flag", U8, 15, Bits(6, 1)),
    ("edge_of_flight_line", U8, 15, Bits(7, 1)),
    ("classification", U8, 16, Plain),
    ("classification_flags", U8, 15, Bits(0, 4)),
    ("scanner_channel", U8, 15, Bits(4, 2)),
    ("scan_angle", I16, 18, Scaled(0.006, 0.0)),
    ("user_data", U8, 17, Plain),
    ("point_source_id", U16, 20, Plain),
];
const WAVE_PACKET_BYTES: usize = 29;

pub struct Description {
    pub layout: Layout,
    pub columns: Columns,
    pub notes: Vec<String>,
}

pub fn describe(header: &Header) -> Result<Description> {
    let raw = &header.raw;
    let format = raw.point_data_record_format & 0x3F;
    ensure!(format <= 10, "its points have format {format}, and LAS 1.4 has only 0 to 10");
    let scales = [raw.x_scale_factor, raw.y_scale_factor, raw.z_scale_factor];
    let shifts = [raw.x_offset, raw.y_offset, raw.z_offset];
    let is_sound = scales.iter().all(|it| it.is_normal()) && shifts.iter().all(|it| it.is_finite());
    ensure!(is_sound, "the scale or offset in its header is damaged");

    let (mut named, mut notes) = (Vec::new(), Vec::new());
    let mut add = |name: &str, column, scalar, offset, coding| {
        named.push((name.to_owned(), Value { coding, ..Value::new(column, scalar, offset) }));
    };
    for (axis, field) in POSITION.into_iter().enumerate() {
        add("", Column::Field(field), I32, 4 * axis, Scaled(scales[axis], shifts[axis]));
    }
    let (common, mut end) = if format < 6 { (OLD, 20) } else { (NEW, 22) };
    for &(name, scalar, offset, coding) in common {
        add(name, Column::Ignored, scalar, offset, coding);
    }
    let mut append = |name, column, scalar: Scalar| {
        add(name, column, scalar, end, Plain);
        end += scalar.bytes();
    };
    if !matches!(format, 0 | 2) {
        append("gps_time", Column::Ignored, F64);
    }
    if matches!(format, 2 | 3 | 5 | 7 | 8 | 10) {
        COLOR.into_iter().for_each(|field| append("", Column::Field(field), U16));
    }
    if matches!(format, 8 | 10) {
        append("nir", Column::Ignored, U16);
    }
    if matches!(format, 4 | 5 | 9 | 10) {
        notes.push("its waveforms were left out".into());
        end += WAVE_PACKET_BYTES;
    }
    let record_bytes = usize::from(raw.point_data_record_length);
    // Programs that drop the extra bytes often leave their descriptions behind.
    let described =
        header.record("LASF_Spec", 4).filter(|_| record_bytes > end).unwrap_or_default();
    for descriptor in described.as_chunks().0 {
        extra_dimension(descriptor, &mut end, &mut named)
            .context("the description of its extra bytes is damaged")?;
    }
    ensure!(
        end <= record_bytes && named.len() <= MAX_COLUMNS,
        "its points have {record_bytes} bytes each, but the fields in its header need {end}"
    );
    if end < record_bytes {
        notes.push(format!(
            "{} bytes of each point have no description, and were left out",
            record_bytes - end
        ));
    }

    let (names, mut values): (Vec<_>, Vec<_>) = named.into_iter().unzip();
    let mut columns = Vec::from_iter(values.iter().map(|value| value.column));
    let names = field::name_attributes(&names, &mut columns);
    values.iter_mut().zip(&columns).for_each(|(value, &column)| value.column = column);
    let kept = values.iter().filter(|value| matches!(value.column, Column::Attribute(_)));
    let attributes =
        names.into_iter().zip(kept).map(|(name, it)| Attribute { name, values: it.no_values() });
    let columns = Columns::holding(&columns, attributes.collect());
    Ok(Description { layout: Layout { values, record_bytes }, columns, notes })
}

/// Adds the values that an "extra bytes" descriptor declares at `end`, and moves that past them.
fn extra_dimension(
    descriptor: &[u8; 192],
    end: &mut usize,
    named: &mut Vec<(String, Value)>,
) -> Option<()> {
    const HAS_SCALE: u8 = 1 << 3;
    const HAS_OFFSET: u8 = 1 << 4;
    let (kind, options) = (usize::from(descriptor[2]), descriptor[3]);
    let name = text::to_string(descriptor[4..36].split(|&byte| byte == 0).next()?);
    let (scalar, count, options) = match kind {
        // Plain bytes, whose count stands in place of the options.
        0 => (U8, options.into(), 0),
        1..=30 => (
            [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64][(kind - 1) % 10],
            kind.div_ceil(10),
            options,
        ),
        _ => return None,
    };
    for (at, name) in field::components(&name, count).into_iter().enumerate() {
        let number = |flag, start: usize| {
            (options & flag != 0).then(|| F64.value(false, &descriptor[start + 8 * at..]))
        };
        let coding = match (number(HAS_SCALE, 112), number(HAS_OFFSET, 136)) {
            (None, None) => Plain,
            (scale, shift) => Scaled(scale.unwrap_or(1.0), shift.unwrap_or(0.0)),
        };
        named.push((name, Value { coding, ..Value::new(Column::Ignored, scalar, *end) }));
        *end += scalar.bytes();
    }
    Some(())
}
