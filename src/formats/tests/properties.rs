//! Seeded property tests of the readers that have no writer to be checked against.

use proptest::collection::{hash_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Eighths, which are exact in text and in either precision.
fn points() -> impl Strategy<Value = Vec<[f32; 3]>> {
    let eighths = |point: [i16; 3]| point.map(|it| f32::from(it) / 8.0);
    hash_set([-999..999_i16, -999..999, -999..999], 3..12).prop_map(move |set| {
        let mut points = Vec::from_iter(set);
        points.sort_unstable();
        points.into_iter().map(eighths).collect()
    })
}

/// Dark matter. `doubles` says which of a record's nine values have double precision.
pub fn tipsy(
    points: &[[f32; 3]],
    doubles: [usize; 2],
    big_endian: bool,
    is_padded: bool,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut put = |value: &[u8]| match big_endian {
        true => bytes.extend(value.iter().rev()),
        false => bytes.extend(value),
    };
    put(&0.5_f64.to_le_bytes());
    let count = points.len() as u32;
    [count, 3, 0, count, 0, 0][..5 + usize::from(is_padded)]
        .iter()
        .for_each(|it| put(&it.to_le_bytes()));
    for &[x, y, z] in points {
        for (at, value) in [2.0, x, y, z, z, y, x, 0.25, -1.0].into_iter().enumerate() {
            match (doubles[0]..doubles[1]).contains(&at) {
                true => put(&f64::from(value).to_le_bytes()),
                false => put(&value.to_le_bytes()),
            }
        }
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn atoms_columns_may_come_in_any_order(
        points in points(),
        ids in vec(any::<i64>(), 12),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
    ) {
        let in_order = |cells: [&str; 4], between| order.map(|at| cells[at]).join(between);
        let row = |([x, y, z], id): (&[f32; 3], &i64)| {
            let (position, force) = (format!("{x} {y} {z}"), format!("{z} {x} {y}"));
            in_order(["Cu", &position, &force, &id.to_string()], " ") + "\n"
        };
        let (count, rows) = (points.len(), String::from_iter(points.iter().zip(&ids).map(row)));
        let properties = in_order(["species:S:1", "pos:R:3", "forces:R:3", "id:I:1"], ":");
        let names = in_order(["element", "x y z", "fx fy fz", "id"], " ");
        for header in [
            format!("{count}\nProperties={properties}\n"),
            format!("ITEM: NUMBER OF ATOMS\n{count}\nITEM: ATOMS {names}\n"),
        ] {
            let particles = load(header + &rows).unwrap().particles;
            prop_assert_eq!(&particles.position, &points);
            prop_assert!(particles.velocity.is_empty() && particles.attributes.len() == 5);
            let found = &particles.attribute("id").unwrap().values;
            prop_assert_eq!(found, &crate::particles::Values::I64(ids[..count].to_vec()));
        }
    }

    #[test]
    fn any_strip_of_triangles_gives_each_vertex_once(points in points()) {
        let lines = |keyword: &str, points: &[[f32; 3]]| {
            String::from_iter(points.iter().map(|[x, y, z]| format!("{keyword} {x} {y:e} {z}\n")))
        };
        let faces = (3..=points.len()).map(|last| format!("f {} {} {last}\n", last - 2, last - 1));
        let obj = lines("v", &points) + &String::from_iter(faces);
        let facet = |corners| {
            format!("facet normal 0 0 1\nouter loop\n{}endloop\nendfacet\n", lines("vertex", corners))
        };
        let stl = format!("solid\n{}endsolid\n", String::from_iter(points.windows(3).map(facet)));
        for bytes in [obj.into(), stl.into(), vertices::binary_stl(&points)] {
            prop_assert_eq!(&load(bytes).unwrap().particles.position, &points);
        }
    }

    #[test]
    fn tipsy_may_have_any_precision_byte_order_and_padding(
        points in points(),
        doubles in proptest::sample::select(&[[0, 0], [1, 4], [1, 7], [0, 9]][..]),
        [big_endian, is_padded] in any::<[bool; 2]>(),
    ) {
        let loaded = load(tipsy(&points, doubles, big_endian, is_padded)).unwrap();
        let velocities = Vec::from_iter(points.iter().map(|&[x, y, z]| [z, y, x]));
        prop_assert_eq!(loaded.particles.mass, vec![2.0; points.len()]);
        prop_assert_eq!(loaded.particles.velocity, velocities);
        prop_assert_eq!(loaded.particles.position, points);
    }
}
