//! Each building block alone, against the host, at awkward sizes.

mod grid;
mod reduce;
mod scan;
mod sort;

use super::layout::{check, layout};
use super::{Gpu, group, sources};
use crate::particles::Vertex;
use crate::random::Random;
use proptest::prelude::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Work-group sizes: the least, a small one, a CPU's and a GPU's.
const GROUPS: [usize; 4] = [1, 4, 32, 256];

/// Counts around a vector, a work group and a tile, and some primes.
fn awkward_counts(group: usize, tile: usize) -> Vec<usize> {
    let around = [1, 4, group, 4 * group, tile, 2 * tile].map(|size| [size - 1, size, size + 1]);
    let mut counts = [around.as_flattened(), &[67, 1031, 10_007]].concat();
    counts.sort_unstable();
    counts.dedup();
    counts
}

fn random_bits(seed: u32, index: usize) -> u32 {
    Random::new(seed, index as u32, 0).bits()
}

/// Runs a test on the same 48 random cases every time.
fn for_random<S: Strategy>(cases: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&cases, |case| {
        test(case);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_group_is_a_power_of_two_that_fits_local_memory() {
    let gpu = Gpu::for_tests();
    let room = gpu.device().local_memory as usize;
    let size = |wanted, per_item: usize| {
        group::build(&gpu, wanted, |size| size * per_item, |_| Ok([])).map(|(size, [])| size)
    };
    assert_eq!(size(100, 1).unwrap(), 64);
    assert_eq!(size(256, room / 20).unwrap(), 16);
    assert!(size(256, room).unwrap_err().to_string().contains("too little local memory"));
}

#[test]
fn a_vertex_has_the_kernels_layout() {
    let layouts = [layout!(Vertex = "Vertex" { position + level, velocity + tint })];
    check(&sources!("gpu/vertex"), &[], &layouts).unwrap();
}
