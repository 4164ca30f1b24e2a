use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::write::preamble;
use crate::formats::tests::{assert_noted, assert_refused, attributes, load, load_with, with_file};
use crate::formats::{Frames, ReadOptions};

fn file(descr: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let dictionary = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    [&preamble(&dictionary), data].concat()
}

/// An array of floats that count up from 1 in the file.
pub fn counting(order: &str, shape: &[usize]) -> Vec<u8> {
    let data =
        Vec::from_iter((1..=shape.iter().product()).flat_map(|n: usize| (n as f32).to_be_bytes()));
    file("'>f4'", order, &format!("{shape:?}"), &data)
}

#[test]
fn any_shape_in_either_order_gives_its_frames() {
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &(1..4_usize, 2..30_usize, any::<bool>()),
        |(frames, count, is_fortran)| {
            let bytes = counting(if is_fortran { "True" } else { "False" }, &[frames, count, 3]);
            let strides = if is_fortran { [1, frames, frames * count] } else { [3 * count, 3, 1] };
            let last = with_file(bytes, |path| {
                Frames::open(path, &ReadOptions::default())?.read(frames - 1)
            });
            let point = |row| {
                [0, 1, 2].map(|axis| {
                    (1 + (frames - 1) * strides[0] + row * strides[1] + axis * strides[2]) as f32
                })
            };
            prop_assert_eq!(
                last.unwrap().particles.position,
                Vec::from_iter((0..count).map(point))
            );
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn columns_without_names_are_guessed_aloud_or_asked_for() {
    let transposed = load(counting("False", &[3, 20])).unwrap();
    assert_eq!(transposed.particles.position[1], [2.0, 22.0, 42.0]);
    assert_noted(&transposed, "read as 20 particles");
    assert_noted(&load(counting("False", &[2, 6])).unwrap(), "--columns x,y,z,vx,vy,vz");
    assert_refused(counting("False", &[2, 4]), "--columns x,y,z,mass");
    assert_eq!(load(counting("False", &[5, 1, 3])).unwrap().particles.len(), 5);
    let named = load_with("--columns mass,x,y,T", counting("False", &[2, 4])).unwrap();
    assert_eq!(
        (&named.particles.mass[..], &*attributes(&named)),
        (&[1.0, 5.0][..], "T: F32([4.0, 8.0])")
    );
}

#[test]
fn records_may_have_vectors_padding_titles_and_text() {
    let descr = r#"[('x', '|u1', (3,)), ('', '|V1'), (('Title', "it's \xe9"), '|S2'), ('n', [('a', '>i2')])]"#;
    let loaded = load(file(descr, "False", "(1L,)", b"\x01\x02\x03\xFFa\0\xFF\xFE")).unwrap();
    assert_eq!(loaded.particles.position, [[1.0, 2.0, 3.0]]);
    assert_eq!(attributes(&loaded), r#"it's é: Text(["a"]), n_a: I64([-2])"#);
}

#[test]
fn what_cannot_be_read_says_why() {
    for (descr, shape, words) in [
        ("'<f4'", "(2000000000, 3)", "cut short at byte"),
        ("'<f4'", "(18446744073709551615, 18446744073709551615)", "cut short at byte"),
        ("'<f4'", "(1, 2)", "save one array to each file"),
        ("'<f4'", "(3,)", "a row for each particle"),
        ("'<f4'", "(0, 3)", "is empty"),
        ("'|O'", "(1, 3)", "never unpickled"),
        ("'<f2'", "(2, 3)", "astype(numpy.float32)"),
        ("[('a', '<f4', (3,))]", "(1,)", "have no x and y"),
        ("[('x', '<f4', (99999, 99999))]", "(1,)", "limit of 4096 columns"),
        (&"[".repeat(9999), "(1,)", "header is cut short or damaged"),
    ] {
        assert_refused(file(descr, "False", shape, &[0; 12]), words);
    }
}
