//! A stable radix sort of keys with values. `kernels/gpu/sort.cl` explains the method.

use super::{Buffer, Gpu, MAX_COUNT, Scan, group, sources};
use anyhow::{Result, ensure};
use bytemuck::Pod;
use ocl_share::{Arg, Kernel};
use std::mem::swap;

/// The keys that one work item takes. The kernels say why it is 15.
const PER_ITEM: usize = 15;

/// An unsigned integer that can be sorted by.
pub trait Key: Pod + Into<u64> {
    const BITS: u32;
}

impl Key for u32 {
    const BITS: u32 = u32::BITS;
}

impl Key for u64 {
    const BITS: u32 = u64::BITS;
}

/// Sorts keys in ascending order, each with a `u32` value. Equal keys keep their order.
///
/// It holds a second copy of the keys and values, and on a GPU about 0.3 bytes a key more.
pub struct RadixSort<K> {
    gpu: Gpu,
    group: usize,
    kernels: [Kernel; 2],
    scan: Scan,
    /// How often each digit occurs in each tile, and then where those keys go.
    counts: Buffer<u32>,
    spare_keys: Buffer<K>,
    spare_values: Buffer<u32>,
}

/// The bits that a pass sorts by. The tile of a small group would have more counts than keys.
fn digit_bits(group: usize) -> u32 {
    if group >= 32 { 8 } else { 4 }
}

impl<K: Key> RadixSort<K> {
    /// For buffers of exactly `len` keys and values.
    pub fn new(gpu: &Gpu, len: usize) -> Result<Self> {
        Self::with_group(gpu, len, group::preferred(gpu))
    }

    pub(super) fn with_group(gpu: &Gpu, len: usize, wanted: usize) -> Result<Self> {
        ensure!(len <= MAX_COUNT, "a sort takes up to {MAX_COUNT} keys, not {len}");
        // Each item has its entries, 16 counters with their padding, and a place for a sum.
        let local_bytes = |group| 4 * (group * (PER_ITEM + 18) + (1 << digit_bits(group)));
        let (group, kernels) = group::build(gpu, wanted, local_bytes, |group| {
            let defines = [
                ("GROUP", group),
                ("SCAN_LANES", 1),
                ("KEY_BITS", K::BITS as usize),
                ("DIGIT_BITS", digit_bits(group) as usize),
                ("PER_ITEM", PER_ITEM),
            ];
            let program = gpu.program(&sources!("gpu/group_scan", "gpu/sort"), &defines)?;
            Ok([program.kernel("sort_count")?, program.kernel("sort_scatter")?])
        })?;
        let counts = len.div_ceil(group * PER_ITEM) << digit_bits(group);
        Ok(Self {
            gpu: gpu.clone(),
            group,
            kernels,
            scan: Scan::with_group(gpu, counts, wanted)?,
            counts: Buffer::zeroed(gpu, counts)?,
            spare_keys: Buffer::zeroed(gpu, len)?,
            spare_values: Buffer::zeroed(gpu, len)?,
        })
    }

    /// Enqueues the sort of the first `count` keys and values by the keys' lowest `bits`. Higher
    /// bits are carried along. The time is in proportion to `bits`, rounded up to whole digits.
    ///
    /// Each pass swaps the buffers with the sort's own, so what was past `count` is lost.
    pub fn run(
        &mut self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<u32>,
        count: usize,
        bits: u32,
    ) -> Result<()> {
        let Self { gpu, group, kernels, scan, counts, spare_keys, spare_values } = self;
        let len = spare_keys.len();
        ensure!(
            (keys.len(), values.len()) == (len, len),
            "a sort of {len} was given {} keys and {} values",
            keys.len(),
            values.len()
        );
        keys.ensure_holds(count)?;
        ensure!(bits <= K::BITS, "a key has {} bits, not {bits}", K::BITS);
        let (tiles, most_bits) = (count.div_ceil(*group * PER_ITEM), digit_bits(*group));
        let [count_digits, scatter] = kernels;
        for shift in (0..bits).step_by(most_bits as usize) {
            let pass_bits = most_bits.min(bits - shift);
            let numbers = [count as u32, shift, pass_bits];
            let pass = numbers.each_ref().map(Arg::value);
            let buffers = [keys.argument(), counts.argument()];
            gpu.run_groups(count_digits, tiles, *group, &[&pass[..], &buffers].concat())?;
            scan.run(counts, counts, tiles << pass_bits)?;
            let buffers = [
                keys.argument(),
                values.argument(),
                counts.argument(),
                spare_keys.argument(),
                spare_values.argument(),
            ];
            gpu.run_groups(scatter, tiles, *group, &[&pass[..], &buffers].concat())?;
            swap(keys, spare_keys);
            swap(values, spare_values);
        }
        Ok(())
    }
}
