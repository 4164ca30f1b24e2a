use super::{awkward_counts, for_random};
use crate::gpu::grid::{self, Bodies, CROWD_LIMIT, GridLayout, NeighbourGrid, SORT_PASSES, tagged};
use crate::gpu::layout::{self, layout};
use crate::gpu::{Buffer, Gpu};
use crate::random::Random;
use crate::ranges::pieces;
use glam::{Vec3, Vec4, vec3};
use proptest::prelude::any;

/// Points in and around a box, on sixteenths so that distances are exact.
fn scattered(seed: u32, count: usize, size: Vec3) -> Vec<Vec3> {
    let point = |id| (Random::new(seed, id, 0).in_cube() * 1.1 + 0.5) * size;
    (0..count as u32).map(|id| (point(id) * 16.0).round() / 16.0).collect()
}

/// Sorts the points in slices, with the ids falling, and returns them as they were given.
fn sort(gpu: &Gpu, grid: &mut NeighbourGrid, points: &[Vec3], slice: usize) -> Vec<Vec4> {
    let positions: Vec<_> =
        points.iter().rev().enumerate().rev().map(|(id, &at)| tagged(at, id)).collect();
    let velocities: Vec<_> = positions.iter().map(|&position| -position).collect();
    let [on_device, velocities] =
        [&positions, &velocities].map(|it| Buffer::from_slice(gpu, it).unwrap());
    let bodies = Bodies { positions: on_device, velocities };
    for pass in 0..SORT_PASSES {
        pieces(0..points.len(), slice).for_each(|slice| grid.sort(&bodies, pass, &slice).unwrap());
    }
    positions
}

#[test]
fn awkward_counts_are_ordered_by_cell_and_then_by_id() {
    let (gpu, size) = (Gpu::for_tests(), vec3(9.0, 7.0, 400.0));
    for count in awkward_counts(64, 256) {
        let layout = GridLayout::new(Vec3::ZERO..size, 1.0, 2, count);
        let mut grid = NeighbourGrid::new(&gpu, layout, count, true).unwrap();
        // The second sort relies on the first to have cleared the counts.
        for (seed, slice) in [(1, count.max(1)), (2, 100)] {
            let given = sort(&gpu, &mut grid, &scattered(seed, count, size), slice);
            let key = |origin: &u32| {
                let position = given[*origin as usize];
                (layout.cell(position.truncate()), grid::id_of(position))
            };
            let mut origins: Vec<_> = (0..count as u32).collect();
            origins.sort_by_key(key);
            let sorted = || origins.iter().map(|&origin| given[origin as usize]);
            let cells = 0..layout.table_len() as u32;
            let starts = cells.map(|cell| origins.partition_point(|it| key(it).0 < cell) as u32);

            let read = |buffer: &Buffer<Vec4>| buffer.read(&gpu, 0..count).unwrap();
            assert!(grid.origins.read(&gpu, 0..count).unwrap() == origins, "{count}");
            assert!(sorted().eq(read(&grid.sorted.positions)), "{count}");
            assert!(sorted().map(|it| -it).eq(read(&grid.sorted.velocities)), "{count}");
            assert!(starts.eq(grid.starts.read(&gpu, 0..layout.table_len()).unwrap()), "{count}");
            assert_eq!(grid.fault.read(&gpu, 0..1).unwrap(), [0]);
        }
    }
}

#[test]
fn a_search_finds_the_same_neighbours_as_all_pairs() {
    let gpu = Gpu::for_tests();
    let cases = (0..400_usize, [1.0..12.0_f32, 1.0..12.0, 1.0..90.0], 1..5_u32, any::<u32>());
    for_random(cases, |(count, size, split, seed)| {
        let points = scattered(seed, count, size.into());
        let layout = GridLayout::new(Vec3::ZERO..size.into(), 1.0, split, count);
        let found = grid::neighbours(&gpu, layout, &points).unwrap();
        for (i, j) in (0..count).flat_map(|i| (0..count).map(move |j| (i, j))) {
            let is_found = found[i * count.div_ceil(32) + j / 32] >> (j % 32) & 1 == 1;
            assert_eq!(is_found, points[i].distance_squared(points[j]) < 1.0, "{i} and {j}");
        }
    });
}

#[test]
fn a_crowd_is_reported_only_past_the_limit() {
    let gpu = Gpu::for_tests();
    for extra in [0, 1] {
        let count = (CROWD_LIMIT + extra) as usize;
        let layout = GridLayout::new(Vec3::ZERO..Vec3::splat(4.0), 1.0, 1, count);
        let mut grid = NeighbourGrid::new(&gpu, layout, count, false).unwrap();
        sort(&gpu, &mut grid, &vec![Vec3::splat(1.5); count], count);
        assert_eq!(grid.fault.read(&gpu, 0..1).unwrap(), [extra]);
    }
}

#[test]
fn a_grid_has_the_kernels_layout() {
    let layouts = [
        layout!(GridLayout = "Grid" { low, high, scale, cells, reach, reach_in_cells, split, fold_bits }),
    ];
    let defines = [("FIRST_TAG", 0), ("CROWD_LIMIT", 1)];
    layout::check(&crate::gpu::sources!("gpu/grid"), &defines, &layouts).unwrap();
}
