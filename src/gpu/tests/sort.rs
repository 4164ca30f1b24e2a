use super::{GROUPS, awkward_counts, for_random, random_bits};
use crate::gpu::{Buffer, Gpu, Key, RadixSort};
use proptest::prelude::any;

/// Compares with the standard library's stable sort. The buffers have `spare` places more.
fn check<K: Key + Eq>(gpu: &Gpu, group: usize, keys: &[K], bits: u32, spare: usize) {
    let (count, len) = (keys.len(), keys.len() + spare);
    let mut expected: Vec<_> = keys.iter().copied().zip((0..).map(|i: u32| !i)).collect();
    expected.sort_by_key(|&(key, _)| key.into().unbounded_shl(64 - bits));

    let mut keys = Buffer::from_slice(gpu, &[keys, &vec![K::zeroed(); spare]].concat()).unwrap();
    let values: Vec<_> = (0..len as u32).map(|i| !i).collect();
    let mut values = Buffer::from_slice(gpu, &values).unwrap();
    let mut sort = RadixSort::with_group(gpu, len, group).unwrap();
    // Sorting again reuses the counts and the swapped buffers, and must change nothing.
    for round in 0..2 {
        sort.run(&mut keys, &mut values, count, bits).unwrap();
        let found = keys.read(gpu, 0..count).unwrap().into_iter();
        assert!(
            found.zip(values.read(gpu, 0..count).unwrap()).eq(expected.iter().copied()),
            "{count} keys by {bits} of {} bits in groups of {group}, round {round}",
            K::BITS
        );
    }
}

fn random_key(seed: u32, index: usize) -> u64 {
    u64::from(random_bits(seed, index)) << 32 | u64::from(random_bits(!seed, index))
}

#[test]
fn awkward_counts_match_the_host() {
    let gpu = Gpu::for_tests();
    for group in GROUPS {
        for count in awkward_counts(group, 15 * group) {
            let keys: Vec<_> = (0..count).map(|i| random_bits(2, i)).collect();
            check(&gpu, group, &keys, 32, 0);
        }
    }
    for count in awkward_counts(256, 15 * 256) {
        check(&gpu, 256, &(0..count).map(|i| random_key(3, i)).collect::<Vec<_>>(), 64, 0);
    }
}

#[test]
fn equal_ordered_and_reversed_keys_stay_stable() {
    let gpu = Gpu::for_tests();
    let patterns: [fn(u32) -> u32; 5] = [|_| 0, |_| u32::MAX, |i| i, |i| !i, |i| (i % 2) << 31];
    for (group, pattern) in GROUPS.into_iter().flat_map(|group| patterns.map(|it| (group, it))) {
        check(&gpu, group, &(0..4001).map(pattern).collect::<Vec<_>>(), 32, 0);
    }
}

#[test]
fn random_keys_sort_by_any_number_of_bits() {
    let gpu = Gpu::for_tests();
    let cases = (0..GROUPS.len(), 0..9000_usize, 0..=64_u32, 0..600_usize, any::<(u64, u32)>());
    for_random(cases, |(group, count, bits, spare, (mask, seed))| {
        // The mask makes many keys equal.
        let keys: Vec<_> = (0..count).map(|i| random_key(seed, i) & mask).collect();
        check(&gpu, 256, &keys, bits, spare);
        let keys: Vec<_> = keys.into_iter().map(|key| key as u32).collect();
        check(&gpu, GROUPS[group], &keys, bits / 2, spare);
    });
    check(&gpu, 32, &[3_u32, 1, 2], 0, 0);
}

#[test]
fn other_lengths_and_too_many_bits_are_refused() {
    let gpu = Gpu::for_tests();
    let mut sort = RadixSort::<u32>::new(&gpu, 10).unwrap();
    let mut refusal = |keys, values, count, bits| {
        let [mut keys, mut values] = [keys, values].map(|len| Buffer::zeroed(&gpu, len).unwrap());
        sort.run(&mut keys, &mut values, count, bits).unwrap_err().to_string()
    };
    assert!(refusal(9, 10, 5, 8).contains("given 9 keys"));
    assert!(refusal(10, 11, 5, 8).contains("11 values"));
    assert!(refusal(10, 10, 11, 8).contains("do not fit"));
    assert!(refusal(10, 10, 10, 33).contains("32 bits"));
}
