use super::{GROUPS, awkward_counts, for_random, random_bits};
use crate::gpu::{Buffer, Gpu, Scan};
use proptest::prelude::any;

/// Scans into another buffer, in place, and with clearing. What is past the values must not change.
fn check(gpu: &Gpu, group: usize, values: &[u32]) {
    const BEYOND: [u32; 5] = [7; 5];
    let count = values.len();
    let running =
        |sum: &mut u32, value: &u32| Some(std::mem::replace(sum, sum.wrapping_add(*value)));
    let expected: Vec<_> = values.iter().scan(0, running).collect();
    let upload = |values: &[u32]| Buffer::from_slice(gpu, &[values, &BEYOND].concat()).unwrap();
    let holds = |buffer: &Buffer<u32>, values: &[u32]| {
        buffer.read(gpu, 0..buffer.len()).unwrap() == [values, &BEYOND].concat()
    };
    let scan = Scan::with_group(gpu, count, group).unwrap();

    let (input, sums) = (upload(values), upload(&vec![9; count]));
    scan.run(&input, &sums, count).unwrap();
    assert!(holds(&sums, &expected) && holds(&input, values), "{count} in groups of {group}");
    scan.run(&input, &input, count).unwrap();
    assert!(holds(&input, &expected), "in place, {count} in groups of {group}");

    let (mut input, sums) = (upload(values), upload(&vec![9; count]));
    scan.run_and_clear(&mut input, &sums, count).unwrap();
    assert!(holds(&sums, &expected), "clearing, {count} in groups of {group}");
    assert!(holds(&input, &vec![0; count]), "not cleared, {count} in groups of {group}");
}

#[test]
fn awkward_counts_match_the_host() {
    let gpu = Gpu::for_tests();
    for group in GROUPS {
        let tile = 16 * group;
        let mut counts = awkward_counts(group, tile);
        // From here on, the tiles' sums fill more than a tile themselves.
        if group < 256 {
            counts.extend([tile * tile - 1, tile * tile, tile * tile + 1, 3 * tile * tile + 5]);
        }
        for count in counts {
            check(&gpu, group, &(0..count).map(|i| random_bits(1, i)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn random_sparse_counts_match_the_host() {
    let gpu = Gpu::for_tests();
    for_random((0..GROUPS.len(), 0..20_000_usize, 1..40_u32, any::<u32>()), |case| {
        let (group, count, gap, seed) = case;
        let value = |i| u32::from(random_bits(seed, i).is_multiple_of(gap)) << (i % 32);
        check(&gpu, GROUPS[group], &(0..count).map(value).collect::<Vec<_>>());
    });
}

#[test]
fn a_count_past_a_buffer_or_the_capacity_is_refused() {
    let gpu = Gpu::for_tests();
    let [short, long] = [5, 20].map(|len| Buffer::zeroed(&gpu, len).unwrap());
    let scan = Scan::new(&gpu, 10).unwrap();
    for (values, sums, count) in [(&short, &long, 6), (&long, &short, 6), (&long, &long, 11)] {
        assert!(scan.run(values, sums, count).unwrap_err().to_string().contains("do not fit"));
    }
    assert!(short.read(&gpu, 3..6).is_err());
    assert!(Scan::new(&gpu, usize::MAX).is_err());
}
