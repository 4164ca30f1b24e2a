//! The chunks of a LAZ file. `laz` trusts the sizes in a file, so each is checked before it sees it.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{RecordDecompressor, SequentialPointRecordDecompressor};
use laz::{LazItemType, LazVlr};

use super::Header;
use crate::formats::columns::Slots;
use crate::formats::records::{Layout, Piece, Scalar, read_pieces};
use crate::formats::scaling::{Scaling, Tally};
use crate::formats::text;

/// The coder cannot fit more points into a byte, even if they are all the same.
const MOST_POINTS_IN_A_BYTE: u64 = 4096;
/// The bytes with which the coder may end a chunk.
const MOST_PADDING: usize = 4;

pub struct Chunks {
    vlr: LazVlr,
    /// The offset of the first.
    start: u64,
    entries: Vec<ChunkTableEntry>,
    /// How many sizes follow a chunk's first point and its count. Only formats 6 to 10 have any.
    layers: usize,
}

impl Chunks {
    pub fn read(path: &Path, header: &Header) -> Result<Self> {
        let record_bytes = u64::from(header.raw.point_data_record_length);
        let vlr = header.record(LazVlr::USER_ID, LazVlr::RECORD_ID).filter(|data| data.len() > 2);
        let vlr = vlr.context("it is compressed, but does not say how")?;
        ensure!(vlr[0] > 1, "it is LAZ from before 2011; compress it again with laszip");
        let vlr = LazVlr::from_buffer(vlr).ok().filter(|vlr| is_sound(vlr, record_bytes));
        let vlr = vlr.context("the description of its compression is damaged")?;
        let start = u64::from(header.raw.offset_to_point_data) + 8;
        let entries = entries(path, header, &vlr, start).with_context(|| {
            format!(
                "it ends at byte {} with no table of chunks that fits its {} points; it is cut short \
                 or damaged",
                header.size, header.count
            )
        })?;
        let layers = vlr.items().iter().map(|item| layers(item.item_type())).sum();
        Ok(Self { vlr, start, entries, layers })
    }

    /// Fills `slots` with the first points, decompressing the chunks in parallel.
    pub fn decode(
        &self,
        path: &Path,
        layout: &Layout,
        mut slots: Slots,
        scaling: &Scaling,
    ) -> Result<Tally> {
        let count: u64 = self.entries.iter().map(|entry| entry.point_count).sum();
        let is_all = slots.len() as u64 == count;
        let (mut pieces, mut offset) = (Vec::new(), self.start);
        for entry in &self.entries {
            let piece = Piece {
                offset,
                bytes: entry.byte_count as usize,
                slots: slots.take(entry.point_count as usize),
            };
            pieces.extend((piece.slots.len() > 0).then_some(piece));
            offset += entry.byte_count;
        }
        read_pieces(path, pieces, |bytes, offset, slots| {
            let damaged = || anyhow!("its compressed points are damaged, from byte {offset} on");
            let size = slots.len() * layout.record_bytes;
            let mut records = bytemuck::try_zeroed_vec(size).map_err(|()| damaged())?;
            // LAZ has no checksum, but damage seldom leaves a chunk ending in the same place.
            let unused = self.decompress(bytes, &mut records).ok_or_else(damaged)?;
            ensure!(!is_all || unused <= MOST_PADDING, damaged());
            layout.decode(&records, slots, scaling, |_| format!("the chunk at byte {offset}"))
        })
    }

    /// Fills `records` from a chunk, and returns how many of its bytes no point has used.
    fn decompress(&self, mut chunk: &[u8], records: &mut [u8]) -> Option<usize> {
        if self.layers == 0 {
            let mut decompressor = SequentialPointRecordDecompressor::new(&mut chunk);
            decompressor.set_fields_from(self.vlr.items()).ok()?;
            decompressor.decompress_many(records).ok()?;
            drop(decompressor);
            return Some(chunk.len());
        }
        let record_bytes = self.vlr.items_size() as usize;
        let (sizes, rest) = chunk.get(record_bytes + 4..)?.split_at_checked(4 * self.layers)?;
        let mut sizes = sizes.chunks(4).map(|size| Scalar::U32.value(false, size) as usize);
        let unused = sizes.try_fold(rest.len(), usize::checked_sub)?;
        let point_count = (records.len() / record_bytes) as u64;
        let entry = ChunkTableEntry { point_count, byte_count: chunk.len() as u64 };
        laz::par_decompress(chunk, records, &self.vlr, &[entry]).ok().map(|()| unused)
    }
}

/// Whether the items make up a record, and are all of one generation of the format.
fn is_sound(vlr: &LazVlr, record_bytes: u64) -> bool {
    use LazItemType::*;
    let is_layered = |item: &laz::LazItem| layers(item.item_type()) > 0;
    let has_its_size = |item: &laz::LazItem| match item.item_type() {
        Point10 => item.size() == 20,
        Point14 => item.size() == 30,
        GpsTime | RGBNIR14 => item.size() == 8,
        RGB12 | RGB14 => item.size() == 6,
        WavePacket13 | WavePacket14 => item.size() == 29,
        Byte(_) | Byte14(_) => item.size() > 0,
    };
    let items = vlr.items();
    items.iter().map(|item| u64::from(item.size())).sum::<u64>() == record_bytes
        && matches!(items[0].item_type(), Point10 | Point14)
        && items.iter().all(|item| has_its_size(item) && is_layered(item) == is_layered(&items[0]))
}

fn layers(item: LazItemType) -> usize {
    match item {
        LazItemType::Point14 => 9,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => count.into(),
        _ => 0,
    }
}

/// The size and count of each chunk, if they agree with the header and with the file's size.
fn entries(path: &Path, header: &Header, vlr: &LazVlr, start: u64) -> Option<Vec<ChunkTableEntry>> {
    let mut file = BufReader::new(text::open(path).ok()?);
    let mut eight_bytes = |offset: u64| {
        let mut bytes = [0; 8];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
        Some(u64::from_le_bytes(bytes))
    };
    // A writer that cannot seek puts the table's offset at the end of the file.
    let table = match eight_bytes(start - 8)? {
        u64::MAX => eight_bytes(header.size - 8)?,
        offset => offset,
    };
    let room = table.checked_sub(start)?;
    // The table starts with its version and its length. Each chunk starts with a plain record.
    let length = eight_bytes(table)? >> 32;
    (length <= 1 + room / vlr.items_size()).then_some(())?;
    file.seek(SeekFrom::Start(table)).ok()?;
    let is_variable = vlr.uses_variable_size_chunks();
    let mut entries = ChunkTable::read(&mut file, is_variable).ok()?.as_ref().to_vec();
    let (mut points_left, mut bytes_left) = (header.count, room);
    for entry in &mut entries {
        if !is_variable {
            entry.point_count = points_left.min(vlr.chunk_size().into());
        }
        points_left = points_left.checked_sub(entry.point_count)?;
        bytes_left = bytes_left.checked_sub(entry.byte_count)?;
        let is_lost = entry.point_count == 0 && entry.byte_count > vlr.items_size() + 128;
        (!is_lost && entry.point_count <= MOST_POINTS_IN_A_BYTE * entry.byte_count).then_some(())?;
    }
    (points_left == 0).then_some(entries)
}
