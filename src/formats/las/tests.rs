use std::io::Cursor;

use las::point::{Classification, Format};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::formats::tests::{assert_noted, assert_refused, attributes, load};

const CORNER: [f64; 3] = [637_000.0, 4_849_000.0, 0.0];

/// A file from the `las` crate's writer, with a point at each offset from `CORNER`, in millimetres.
fn scan(format: u8, is_compressed: bool, points: &[[i32; 3]], color: [u16; 3]) -> Vec<u8> {
    let mut header = las::Builder::from(if format < 6 { (1, 3) } else { (1, 4) });
    let format = Format { is_compressed, ..Format::new(format).unwrap() };
    let [x, y, z] = CORNER.map(|offset| las::Transform { scale: 0.001, offset });
    (header.point_format, header.transforms) = (format, las::Vector { x, y, z });
    let keys = bytemuck::cast_slice(&[1_u16, 1, 0, 1, 3076, 0, 1, 9002]).to_vec();
    let user_id = "LASF_Projection".into();
    header.vlrs.push(las::Vlr { user_id, record_id: 34735, data: keys, ..Default::default() });
    let mut writer =
        las::Writer::new(Cursor::new(Vec::new()), header.into_header().unwrap()).unwrap();
    for point in points {
        let [x, y, z] = [0, 1, 2].map(|axis| CORNER[axis] + f64::from(point[axis]) / 1000.0);
        let point = las::Point {
            x,
            y,
            z,
            intensity: 60_000,
            return_number: 2,
            number_of_returns: 3,
            classification: Classification::Building,
            is_withheld: true,
            gps_time: format.has_gps_time.then_some(0.25),
            color: format.has_color.then_some(las::Color::new(color[0], color[1], color[2])),
            nir: format.has_nir.then_some(7),
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

/// Three points in each generation of the format, plain and compressed.
pub fn small_files() -> [Vec<u8>; 4] {
    let points = [[0, 0, 0], [1500, 20, 3], [70, 9000, -4]];
    [(3, false), (3, true), (8, false), (8, true)]
        .map(|(format, is_compressed)| scan(format, is_compressed, &points, [65535, 32896, 0]))
}

#[test]
fn any_points_keep_their_millimetres_and_their_values() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    };
    let points = proptest::collection::vec([0..900_000, 0..900_000, 0..9000], 1..20);
    let formats = proptest::sample::select(&[0, 1, 2, 3, 6, 7, 8][..]);
    let outcome = TestRunner::new(config).run(
        &(formats, any::<bool>(), points),
        |(format, is_compressed, points)| {
            let loaded = load(scan(format, is_compressed, &points, [65535, 32896, 0])).unwrap();
            let millimetres = |point: &[f32; 3]| {
                [0, 1, 2].map(|axis| {
                    ((loaded.origin[axis] - CORNER[axis] + f64::from(point[axis])) * 1000.0).round()
                        as i32
                })
            };
            prop_assert_eq!(
                Vec::from_iter(loaded.particles.position.iter().map(millimetres)),
                points
            );
            for start in [
                "intensity: U16([60000",
                "return_number: U8([2",
                "returns: U8([3",
                "classification: U8([6",
                "flags: U8([4",
            ] {
                prop_assert!(attributes(&loaded).contains(start), "{start}");
            }
            prop_assert!(loaded.particles.color.iter().all(|&color| color == [255, 128, 0]));
            prop_assert_eq!(loaded.length_unit.as_deref(), Some("ft"));
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn colours_may_be_bytes_or_unused() {
    let with = |color| load(scan(2, false, &[[0; 3]], color)).unwrap();
    assert_eq!(with([200, 100, 0]).particles.color, [[200, 100, 0]]);
    assert_noted(&with([200, 100, 0]), "read as 8-bit");
    assert_eq!(with([255 * 256, 200 * 256, 0]).particles.color, [[255, 200, 0]]);
    assert!(with([0; 3]).particles.color.is_empty());
    assert_noted(&with([0; 3]), "all black");
}

#[test]
fn a_file_that_is_cut_or_miscounted_is_refused() {
    for file in small_files() {
        // The coder's last bytes are padding.
        let end = file.len() - if file[104] > 127 { 4 } else { 0 };
        (4..end).step_by(3).for_each(|length| assert_refused(&file[..length], "cut short"));
    }
    let [plain, compressed, ..] = small_files();
    let counted =
        |file: &[u8], count: u32| [&file[..107], &count.to_le_bytes(), &file[111..]].concat();
    assert_refused(counted(&plain, 2_000_000_000), "the 2000000000 that it announces");
    assert_refused(counted(&plain, 0), "holds more");
    assert_refused(counted(&compressed, 2_000_000_000), "no table of chunks that fits");
}
