use super::{GROUPS, awkward_counts, for_random, random_bits};
use crate::gpu::layout::{self, layout};
use crate::gpu::reduce::{Element, Partial, defines};
use crate::gpu::{Buffer, Gpu, Operation, Reduction, sources};
use crate::random::unit_interval;
use glam::{DVec4, Vec4};
use proptest::prelude::any;

/// Reduces the values, in a buffer that goes on with one that would spoil any result.
fn reduce<T: Element>(gpu: &Gpu, operation: Operation, group: usize, values: &[T]) -> T::Wide {
    let spoiler = if operation == Operation::Min { f32::MIN } else { f32::MAX };
    let buffer = [values, bytemuck::cast_slice(&[Vec4::splat(spoiler)])].concat();
    let buffer = Buffer::from_slice(gpu, &buffer).unwrap();
    let reduction = Reduction::with_group(gpu, operation, values.len(), group).unwrap();
    reduction.compute(&buffer, values.len()).unwrap()
}

/// Numbers of both signs, with sizes from 1 down to 2^-`octaves`.
fn numbers(seed: u32, count: usize, octaves: u32) -> Vec<f32> {
    let number = |bits| (unit_interval(bits) - 0.5) / 2.0_f32.powi((bits % 256 % octaves) as i32);
    (0..count).map(|i| number(random_bits(seed, i))).collect()
}

/// A plain sum of floats would be wrong by about 1e-7 of the sum of the sizes.
fn assert_is_sum(found: f64, values: impl Iterator<Item = f32> + Clone) {
    let sum: f64 = values.clone().map(f64::from).sum();
    let size: f64 = values.clone().map(|value| f64::from(value.abs())).sum();
    assert!((found - sum).abs() <= 1e-12 * size, "{found} for {sum}, of {}", values.count());
}

#[test]
fn sums_of_awkward_counts_match_double_precision() {
    let gpu = Gpu::for_tests();
    for group in GROUPS {
        let tile = 64 * group;
        // With the last count, an item of the second kernel takes several tiles.
        let counts =
            awkward_counts(group, tile).into_iter().chain([(2 * group.min(32) + 1) * tile]);
        for count in counts {
            let values: Vec<_> = numbers(4, count, 20).into_iter().map(f32::abs).collect();
            assert_is_sum(reduce(&gpu, Operation::Sum, group, &values), values.iter().copied());
        }
    }
}

#[test]
fn random_vectors_reduce_lane_by_lane_and_repeat_bit_for_bit() {
    let gpu = Gpu::for_tests();
    for_random((0..5000_usize, 1..60_u32, any::<u32>()), |(count, octaves, seed)| {
        let values = numbers(seed, 4 * count, octaves);
        let values: Vec<_> = values.chunks(4).map(Vec4::from_slice).collect();
        let sum = reduce(&gpu, Operation::Sum, 32, &values);
        (0..4).for_each(|lane| assert_is_sum(sum[lane], values.iter().map(|it| it[lane])));
        assert_eq!(sum, reduce(&gpu, Operation::Sum, 32, &values));
        let wide = || values.iter().map(|value| value.as_dvec4());
        let (min, max) = (
            wide().fold(DVec4::INFINITY, DVec4::min),
            wide().fold(DVec4::NEG_INFINITY, DVec4::max),
        );
        assert_eq!(reduce(&gpu, Operation::Min, 32, &values), min);
        assert_eq!(reduce(&gpu, Operation::Max, 32, &values), max);
    });
}

#[test]
fn an_extreme_is_found_in_every_place() {
    let gpu = Gpu::for_tests();
    let count = 2 * 64 * 4 + 7;
    for place in 0..count {
        let mut values = vec![2.0_f32; count];
        values[place] = 1.0;
        values[(place + 1) % count] = f32::NAN;
        assert_eq!(reduce(&gpu, Operation::Min, 4, &values), 1.0, "{place}");
        values.iter_mut().for_each(|value| *value = -*value);
        assert_eq!(reduce(&gpu, Operation::Max, 4, &values), -1.0, "{place}");
    }
    assert_eq!(reduce::<f32>(&gpu, Operation::Min, 4, &[]), f64::INFINITY);
}

#[test]
fn a_sum_survives_cancellation_and_passes_on_what_is_not_finite() {
    let gpu = Gpu::for_tests();
    let sum = |values: &[f32]| reduce(&gpu, Operation::Sum, 32, values);
    assert_eq!(sum(&[1.0, f32::INFINITY, 2.0]), f64::INFINITY);
    assert_eq!(sum(&[f32::MIN; 2]), f64::NEG_INFINITY);
    assert!(sum(&[1.0, f32::NAN, 2.0]).is_nan());

    // A kernel that reads the result as one float gets the compensated sum too.
    let values = Buffer::from_slice(&gpu, &[1e10_f32, 1.0, -1e10].repeat(1000)).unwrap();
    let reduction = Reduction::new(&gpu, Operation::Sum, 3000).unwrap();
    let result = reduction.run(&values, 3000).unwrap().read(&gpu, 0..1).unwrap()[0];
    assert_eq!((result.value, result.error), (Vec4::splat(1000.0), Vec4::ZERO));
    assert!(reduction.run(&values, 3001).is_err());
}

#[test]
fn a_result_has_the_kernels_layout() {
    let layouts = [layout!(Partial = "Partial" { value, error })];
    layout::check(&sources!("gpu/reduce"), &defines(1, 1, Operation::Sum), &layouts).unwrap();
}
