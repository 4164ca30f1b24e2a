//! LAS, the format of laser scans, and LAZ, its compressed form.

mod compressed;
mod point;
#[cfg(test)]
pub(super) mod tests;

use std::io::{BufReader, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use las::raw;

use super::columns::Slots;
use super::scaling::{self, Rows};
use super::{Loaded, ReadOptions, text};
use compressed::Chunks;

pub(super) const MAGIC: &[u8] = b"LASF";

/// The header, and the variable-length records that follow it.
struct Header {
    raw: raw::Header,
    records: Vec<raw::Vlr>,
    count: u64,
    /// Of the file, in bytes.
    size: u64,
}

impl Header {
    /// `las::Header` is not used, since it allocates whatever a damaged file asks for.
    fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(text::open(path)?);
        let size = file.get_ref().metadata()?.len();
        let damaged =
            || format!("its LAS header is cut short or damaged; the file ends at byte {size}");
        let raw = raw::Header::read_from(&mut file).ok().with_context(damaged)?;
        let (start, mut records) = (u64::from(raw.offset_to_point_data), Vec::new());
        ensure!(raw.header_size >= raw.version.header_size(), damaged());
        file.seek(SeekFrom::Start(raw.header_size.into()))?;
        for _ in 0..raw.number_of_variable_length_records {
            records.push(raw::Vlr::read_from(&mut file, false).ok().with_context(damaged)?);
            ensure!(file.stream_position()? <= start, damaged());
        }
        ensure!((raw.header_size.into()..=size).contains(&start), damaged());
        let (short, long) = (
            raw.number_of_point_records.into(),
            raw.large_file.map(|it| it.number_of_point_records),
        );
        let count = if short > 0 { short } else { long.unwrap_or(0) };
        ensure!(
            long.is_none_or(|long| long == count || long == 0),
            "its header has two counts of points that differ; repair it with `lasinfo -repair`"
        );
        Ok(Self { raw, records, count, size })
    }

    fn record(&self, user: &str, id: u16) -> Option<&[u8]> {
        let is_it = |it: &&raw::Vlr| it.record_id == id && it.user_id.starts_with(user.as_bytes());
        self.records.iter().find(is_it).map(|record| &record.data[..])
    }

    /// Fails unless the file holds just the uncompressed points that it announces.
    fn check_size(&self) -> Result<()> {
        let Self { raw, count, size, .. } = self;
        let record = u128::from(raw.point_data_record_length);
        let end = u128::from(raw.offset_to_point_data) + u128::from(*count) * record;
        let after =
            [raw.evlr.map(|it| it.start_of_first_evlr), raw.start_of_waveform_data_packet_record];
        let room = after.into_iter().flatten().filter(|&start| start > 0).fold(*size, u64::min);
        ensure!(
            end <= u128::from(room),
            "its points end at byte {room}, but the {count} that it announces should end at {end}; \
             it is cut short or its header is wrong"
        );
        ensure!(
            u128::from(room) - end < record || raw.evlr.is_some(),
            "it announces {count} points, but holds more; repair its header with `lasinfo -repair`"
        );
        Ok(())
    }

    /// The unit of x and y, from the coordinate system in GeoTIFF keys or in well-known text.
    fn unit(&self) -> Option<&'static str> {
        if let Some(wkt) = self.record("LASF_Projection", 2112) {
            let wkt = text::to_string(wkt).to_lowercase();
            let horizontal = wkt.split("vert").next()?;
            let name = horizontal.rsplit_once("unit[\"")?.1.split('"').next()?;
            let units = [("met", "m"), ("foot", "ft"), ("degree", DEGREES)];
            return units.iter().find(|unit| name.contains(unit.0)).map(|unit| unit.1);
        }
        // Each key is its id, a location, a count and its value.
        let keys = self.record("LASF_Projection", 34735)?.as_chunks::<8>().0.iter().skip(1);
        keys.map(|&key| bytemuck::cast::<_, [u16; 4]>(key)).find_map(|key| match key {
            [1024, 0, _, 2] => Some(DEGREES),
            [3076, 0, _, 9001] => Some("m"),
            [3076, 0, _, 9002 | 9003] => Some("ft"),
            _ => None,
        })
    }

    /// How many points lie well outside the box that the header gives.
    fn strays(&self, loaded: &Loaded) -> usize {
        let raw::Header { min_x, min_y, min_z, max_x, max_y, max_z, .. } = self.raw;
        let ranges =
            [(min_x, max_x, 0), (min_y, max_y, 1), (min_z, max_z, 2)].map(|(low, high, axis)| {
                let (margin, origin) = (1.0 + 0.01 * (high - low), loaded.origin[axis]);
                (low - margin - origin) as f32..=(high + margin - origin) as f32
            });
        let is_inside =
            |point: &&[f32; 3]| ranges.iter().zip(*point).all(|(range, at)| range.contains(at));
        loaded.particles.position.iter().filter(|point| !is_inside(point)).count()
    }
}

const DEGREES: &str = "degrees";

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let header = Header::read(path)?;
    let point::Description { layout, columns, mut notes } = point::describe(&header)?;
    // LASzip sets one of the two highest bits of the format's number.
    let chunks = match header.raw.point_data_record_format >> 6 {
        0 => header.check_size().map(|()| None)?,
        _ => Some(Chunks::read(path, &header)?),
    };
    let count = usize::try_from(header.count)?;
    // The standard asks for 16-bit colours, but many programs store bytes.
    let mut loaded = scaling::load(options, false, |scaling, extent| {
        let mut particles = columns.allocate(extent.of(count))?;
        let slots = Slots::new(&mut particles);
        let tally = match &chunks {
            Some(chunks) => chunks.decode(path, &layout, slots, scaling)?,
            None => layout.read(path, header.raw.offset_to_point_data.into(), slots, scaling)?,
        };
        Ok(Rows::new(particles, tally))
    })?;
    if columns.color && loaded.particles.color.iter().all(|&color| color == [0; 3]) {
        loaded.particles.color = Vec::new();
        loaded.notes = vec!["its colours are all black, and were left out".into()];
    }
    if !loaded.particles.color.is_empty() && !loaded.notes.iter().any(|it| it.contains("colours")) {
        notes.push("its 16-bit colours are all below 256, so they were read as 8-bit".into());
    }
    // Damage that the chunks do not show turns into points at random places.
    if let Some(strays @ 1..) = chunks.map(|_| header.strays(&loaded)) {
        notes.push(format!(
            "{strays} points lie outside the bounds in its header, so it may be damaged"
        ));
    }
    match header.unit() {
        Some(DEGREES) => notes.push(
            "its x and y are in degrees, so it will look stretched; project it with PDAL or las2las".into(),
        ),
        unit => loaded.length_unit = unit.map(Into::into),
    }
    loaded.notes.append(&mut notes);
    Ok(loaded)
}
